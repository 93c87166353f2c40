"""A topic as people have it: other terms, exclusions, a description, and verdicts that teach."""

import random
from dataclasses import replace

import pytest

from smartcrawler.errors import BadInputError
from smartcrawler.options.arguments import LocatorArguments
from smartcrawler.pages.links import Link
from smartcrawler.pages.urls import locate
from smartcrawler.providers.base import Answer
from smartcrawler.ranking.events import FetchResult
from smartcrawler.ranking.explorer import Bounds
from smartcrawler.ranking.frontier import Frontier
from smartcrawler.ranking.locator import LocatorOptions
from smartcrawler.store.state.journal import decode_event, encode_event
from smartcrawler.topic.judges import VocabularyJudge
from smartcrawler.topic.keyword import RELEVANT_SCORE, Description, FoundTerms, Keyword
from smartcrawler.topic.meaning import Embedding, Meaning, TopicEmbedding
from smartcrawler.topic.sample import Sample, Text, Verdict
from tests.support.harvesting import QuerySeeds, ScriptedHarvest
from tests.support.sites import SEARCH_FORM, word
from tests.support.webs import Catalogue

BIRDS, RAPTORS, GULLS, OTHERS = ([word(n) for n in range(start, start + 30)] for start in (0, 100, 200, 300))
SUBJECTS = '<select name=s><option value="">Any<option value=7>Raptors<option value=8>Ferns</select>'
ANYTHING = [word(n) for n in range(1000, 2500)]


def frontier_for(keyword, verdicts=None, **description):
    options = LocatorOptions(["engine"], verdicts=verdicts or {})
    return Frontier(Keyword(keyword, Description(**description)), Bounds(), options, VocabularyJudge())


def text_of(chance, opening, *vocabularies):
    return " ".join([opening, *(w for words in (*vocabularies, ANYTHING, ANYTHING) for w in chance.sample(words, 14))])


def visit(frontier, name, text, title="", links=(), embedding=None):
    sample, url = Sample.of_text(frontier.settings[0], title, text), f"http://{name}.test/"
    result = FetchResult(url, url, "entry", title=title, score=sample.score, fingerprint=url, terms=sample.words)
    result.phrases, result.excluded, result.embedding = sample.phrases, sample.excluded, embedding
    result.links = [Link(locate(f"http://{target}.test/")) for target in links]
    frontier.apply(result)
    return result


def relevant(frontier, *names):
    frontier.rerank()
    return [name for name in names if frontier.sites[f"{name}.test"].is_relevant]


def test_the_words_of_a_phrase_count_for_less_when_they_stand_apart():
    score = Keyword("birds of prey").score
    falcon = score("Falcons", "A falcon is a bird of prey. Like other birds of prey, it has hooked talons.")
    gull = score(
        "Gulls",
        "These birds follow boats at sea. They swallow prey whole, and each young bird begs loudly for its prey.",
    )

    assert falcon > RELEVANT_SCORE > gull


def test_a_narrow_topic_does_not_drift_to_its_parent():
    frontier, chance = frontier_for("birds of prey"), random.Random(1)
    for n in range(200):
        if n % 20 == 0:
            visit(frontier, f"s{n}", text_of(chance, "A bird of prey.", BIRDS, RAPTORS))
        else:
            opening = "This bird lives by the sea, where it dives for its prey." if n % 2 else "A noisy bird."
            visit(frontier, f"s{n}", text_of(chance, opening, BIRDS, GULLS))
    visit(frontier, "falcon", text_of(chance, "", BIRDS, RAPTORS, RAPTORS))
    visit(frontier, "gull", text_of(chance, "The bird follows ships, and often steals its prey.", BIRDS, GULLS))

    assert relevant(frontier, "falcon", "gull") == ["falcon"]


def test_each_other_term_is_searched_for_and_counts():
    frontier, asked = frontier_for("bird", also=("Vogel", "BIRD", "oiseau")), []
    while best := frontier.best_query(lambda name: True):
        asked.append(best[1].text)
        frontier.apply(Answer(best[1], []))
    visit(frontier, "de", "Der Vogel singt. Jeder Vogel baut ein Nest, und kein Vogel bleibt im Winter.", "Vogel")

    assert asked == ["bird", "Vogel", "oiseau"]
    assert relevant(frontier, "de") == ["de"]


def test_an_excluded_term_marks_a_site_unless_it_is_a_passing_mention():
    frontier, chance = frontier_for("jaguar", exclude=("car",)), random.Random(1)
    about = "The jaguar is quick. Every jaguar is sleek, and a young jaguar purrs."
    long = " ".join(chance.sample(ANYTHING, 250))
    visit(frontier, "dealer", about, "Jaguar cars")
    visit(frontier, "zoo", f"{about} {long} Come by car.", "Jaguar house")

    assert relevant(frontier, "dealer", "zoo") == ["zoo"]
    assert frontier.locator.assessor.reasons(frontier.sites["dealer.test"]) == [
        "its entry page has the excluded term 'car'"
    ]


def two_senses(frontier):
    """Half of the sites with the keyword are on raptors and half on gulls. Gives the scores of one more of each."""
    chance = random.Random(2)
    for n in range(48):
        visit(frontier, f"s{n}", text_of(chance, *[("kite", RAPTORS), ("kite", GULLS), ("", OTHERS)][min(n % 8, 2)]))
    visit(frontier, "raptor", text_of(chance, "", RAPTORS))
    visit(frontier, "gull", text_of(chance, "", GULLS))
    frontier.rerank()
    return frontier.sites["raptor.test"].score, frontier.sites["gull.test"].score


def test_verdicts_and_a_description_teach_the_judge_about_other_sites():
    def verdict(is_accepted, words):
        return Verdict(is_accepted, Text.of(Sample(dict.fromkeys(words, 1)), Keyword("kite")).weights)

    verdicts = {"a.test": verdict(True, RAPTORS[:20]), "r.test": verdict(False, GULLS[:20])}
    raptor, gull = two_senses(frontier_for("kite"))
    taught_raptor, taught_gull = two_senses(frontier_for("kite", verdicts))
    described_raptor, described_gull = two_senses(frontier_for("kite", about=" ".join(RAPTORS[:20])))

    assert taught_raptor / taught_gull > 10 * raptor / gull
    assert described_raptor / described_gull > 2 * raptor / gull


def test_a_rejected_site_is_no_candidate_and_an_accepted_one_is_explored_whatever_it_says():
    frontier = frontier_for("bird", {"no.test": Verdict(False, {}), "yes.test": Verdict(True, {})})

    visit(frontier, "yes", " ".join(OTHERS), links=["no", "friend"])

    assert sorted(frontier.sites) == ["friend.test", "yes.test"]
    assert (frontier.sites["yes.test"].is_relevant, frontier.sites["yes.test"].score < 0.5) == (True, True)


def test_links_from_sites_on_the_topic_count_and_are_among_the_reasons():
    def judged(*listed):
        frontier, chance = frontier_for("bird"), random.Random(3)
        for n in range(30):
            visit(frontier, f"s{n}", text_of(chance, *([("A bird, a fine bird.", BIRDS), ("", OTHERS)][n % 2])))
        visit(frontier, "doubtful", text_of(chance, "", BIRDS, OTHERS))
        visit(frontier, "list", text_of(chance, "A bird site for each bird."), "Bird links", [*listed, *"abcde"])
        frontier.rerank()
        site = frontier.sites["doubtful.test"]
        return site.score, frontier.locator.assessor.reasons(site)

    (cited, reasons), (alone, _) = judged("doubtful"), judged()

    assert cited > alone
    assert reasons[-2:] == [
        "a list of links on the topic names it",
        "it is linked from 1 site, 1 of them with the keyword",
    ]


def test_a_replay_judges_by_meaning_and_against_the_neighbours_without_a_model():
    live, replayed = frontier_for("bird"), frontier_for("bird")
    topic = TopicEmbedding(Embedding.of("m", [1.0, 0.0, 0.0]), 0.0, (Embedding.of("m", [0.6, 0.0, 0.8]),))
    live.apply(topic)
    vectors = {"near": ("m", [1, 1, -0.5]), "far": ("m", [0, 1, 0]), "rival": ("m", [1, 0, 1]), "odd": ("n", [1, 0, 0])}
    events = [visit(live, name, " ".join(OTHERS), embedding=Embedding.of(*v)) for name, v in vectors.items()]
    for event in (topic, *events):
        replayed.apply(decode_event(encode_event(event)))

    assert relevant(live, *vectors) == relevant(replayed, *vectors) == ["near"]
    assert live.sites["rival.test"].text.closeness.to_topic > live.sites["near.test"].text.closeness.to_topic


def test_verdicts_move_the_topics_meaning():
    topic = TopicEmbedding(Embedding.of("m", [1.0, 0.0, 0.0]), 0.1, (Embedding.of("m", [0.0, 1.0, 1.0]),))
    good, bad = Embedding.of("m", [1.0, 1.0, 0.0]), Embedding.of("m", [1.0, 0.0, 1.0])
    plain, taught = Meaning(topic), Meaning(topic, [(True, good), (False, bad)])

    assert taught.closeness(good).margin > plain.closeness(good).margin == pytest.approx(plain.closeness(bad).margin)
    assert taught.closeness(bad).margin < plain.closeness(bad).margin


def test_found_terms_count_as_the_keyword_unless_they_are_struck():
    found = FoundTerms("bird", ("oiseau", "avifauna"), ("seabird", "poultry"))
    whole, struck, doubted = (
        Keyword("Vogel", Description(strike=x), found) for x in ((), ("Oiseaux", "oiseau", "Seabirds"), ("birds",))
    )

    assert [[term.text for term in each.terms] for each in (whole, struck, doubted)] == [
        ["Vogel", "bird", "oiseau", "avifauna"],
        ["Vogel", "bird", "avifauna"],
        ["Vogel"],
    ]
    assert (whole.in_words, doubted.in_words, struck.found.narrower) == ("bird", "Vogel", ("poultry",))
    assert (whole.score("Birds", "") > 0, whole.count("bird Vogel")) == (True, 1)


def test_a_harvest_of_the_topic_asks_a_forms_own_subject_and_the_narrower_terms():
    catalogue = Catalogue(form=SEARCH_FORM.replace("</form>", SUBJECTS + "</form>"))

    def results(visit):
        return catalogue.results(replace(visit, target="/search?q=owl") if visit.given.get("s") == "7" else visit)

    seeds = QuerySeeds("raptor", found=FoundTerms(narrower=("tern",)), only_topic=True)
    harvest = ScriptedHarvest(catalogue.pages | {"/search": results}, seeds, details="false").run()

    assert {record.title for record in harvest.records.values()} == {
        catalogue.title(n) for n in range(35) if n % 5 in (1, 2)
    }


def test_a_harvest_of_the_topic_asks_for_each_term_and_leaves_out_what_is_excluded():
    seeds = QuerySeeds("owl", description=Description(also=("tern",), exclude=(word(1),)), only_topic=True)

    harvest = ScriptedHarvest(Catalogue().pages, seeds, details="false").run()

    wanted = {Catalogue().title(n) for n in range(2, 35) if n % 5 in (1, 2)}
    assert {record.title for record in harvest.records.values()} == wanted


@pytest.mark.parametrize(
    ("keyword", "hint"),
    [
        ("owl OR barn owl OR hawk", "-a keyword=owl -a 'also=barn owl,hawk'"),
        ('jaguar -car -"land rover"', "-a keyword=jaguar -a 'exclude=car,land rover'"),
        ("x-ray", None),
        ("rock or roll - a history at -5", None),
    ],
)
def test_a_keyword_with_operators_gets_a_hint(keyword, hint):
    notes = LocatorArguments.read({"keyword": keyword}).notes

    assert [note.text.partition("You may mean ")[2] for note in notes] == ([hint] if hint else [])


def test_terms_stand_between_commas_and_only_those_given_are_stored():
    arguments = LocatorArguments.read({"keyword": "bird", "also": ' sea bird,"Vogel" ,,鳥、野鳥', "exclude": ""})

    assert arguments.description == {"also": ("sea bird", "Vogel", "鳥", "野鳥"), "exclude": ()}
    with pytest.raises(BadInputError, match=r"bad argument also: .* '\*' is not"):
        LocatorArguments.read({"keyword": "bird", "also": "owl,*"})


@pytest.mark.parametrize(("typed", "english", "terms"), [("Astronomie", "astronomy", 2), ("Birds", "bird", 1)])
def test_the_english_name_is_searched_for_unless_it_is_the_keyword_itself(typed, english, terms):
    keyword = Keyword(typed, found=FoundTerms(english))

    assert (len(keyword.terms), keyword.in_words) == (terms, english)
