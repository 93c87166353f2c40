import json
import random
from collections import Counter

import pytest

from smartcrawler.pages.links import Link
from smartcrawler.pages.urls import locate
from smartcrawler.providers.base import Answer, Hit, Query
from smartcrawler.ranking.events import FetchResult, Sighting
from smartcrawler.ranking.explorer import Bounds
from smartcrawler.ranking.frontier import Frontier
from smartcrawler.ranking.locator import LocatorOptions
from smartcrawler.topic.judges import VocabularyJudge
from smartcrawler.topic.keyword import Keyword
from tests.support.sites import word

TOPIC_WORDS, OTHER_WORDS = [word(n) for n in range(40)], [word(n) for n in range(100, 900)]


def new_frontier(*providers):
    return Frontier(
        Keyword("mammal"), Bounds(), LocatorOptions(providers, skipped_sites={"social.test"}), VocabularyJudge()
    )


def visit(url, words=(), score=0.0, links=(), roles=(), kind="entry"):
    anchors = [Link(locate(target), anchor) for target, anchor in links]
    return FetchResult(
        url,
        url,
        kind,
        int(kind != "entry"),
        score=score,
        fingerprint=url,
        terms=dict(Counter(words)),
        forms=[Sighting(role, role) for role in roles],
        links=anchors,
    )


def waiting(frontier, site):
    """The site's paths in the order in which they would be fetched."""
    paths = []
    while best := frontier.best_candidate(lambda candidate: candidate.name == site):
        frontier.take(best[1])
        paths.append(best[1].address.path)
    return paths


def test_a_site_on_the_topic_is_relevant_without_the_keyword():
    frontier, chance = new_frontier(), random.Random(1)
    for n in range(40):
        words = ["mammal"] * 3 + chance.sample(TOPIC_WORDS, 20) if n % 2 else chance.sample(OTHER_WORDS, 23)
        frontier.apply(visit(f"http://s{n}.test/", words, 0.7 * (n % 2)))

    frontier.apply(visit("http://otters.test/", chance.sample(TOPIC_WORDS, 20)))
    frontier.apply(visit("http://passing.test/", [*chance.sample(OTHER_WORDS, 40), "mammal"], 0.2))
    frontier.rerank()

    assert (frontier.sites["otters.test"].is_relevant, frontier.sites["passing.test"].is_relevant) == (True, False)
    assert set(frontier.locator.vocabulary.best_words(10)) <= set(TOPIC_WORDS)


def test_what_led_to_forms_is_tried_first_and_can_be_handed_on():
    def open_site(frontier, name):
        links = [(f"http://{name}/{anchor}", anchor) for anchor in ("uutiset", "tietoa", "kokoelmat")]
        frontier.apply(visit(f"http://{name}/", TOPIC_WORDS, 0.9, links))

    taught, untaught, heir = new_frontier(), new_frontier(), new_frontier()
    for n in range(4):
        open_site(taught, f"s{n}.test")
        taught.apply(visit(f"http://s{n}.test/uutiset", kind="body"))
        taught.apply(visit(f"http://s{n}.test/kokoelmat", roles=["database"], kind="body"))
    heir.adopt(json.loads(json.dumps(taught.export())))
    for frontier in (taught, untaught, heir):
        open_site(frontier, "new.test")

    assert [waiting(frontier, "new.test")[0] for frontier in (taught, untaught, heir)] == [
        "/kokoelmat",
        "/uutiset",
        "/kokoelmat",
    ]


def test_one_archive_cannot_take_a_sites_budget():
    frontier = new_frontier()
    links = [
        (f"http://a.test/{folder}/{word(n)}", "") for folder, size in (("old", 30), ("new", 2)) for n in range(size)
    ]

    frontier.apply(visit("http://a.test/", TOPIC_WORDS, 0.9, links))

    assert sum(path.startswith("/new/") for path in waiting(frontier, "a.test")[:5]) == 2


def test_only_relevant_sites_vouch_for_others_and_deep_ones_are_searched_backwards():
    frontier = new_frontier("engine")
    frontier.apply(Answer(Query("engine", "keyword", "mammal"), [Hit("http://deep.test/"), Hit("http://off.test/")]))
    links = [("http://friend.test/", "otters"), ("http://www.social.test/", "follow us")]

    frontier.apply(visit("http://deep.test/", TOPIC_WORDS, 0.9, links, ["database"]))
    frontier.apply(visit("http://off.test/", OTHER_WORDS[:30], 0.0, [("http://stranger.test/", "cars")]))

    assert sorted(frontier.sites) == ["deep.test", "friend.test", "off.test"]
    assert frontier.best_query(lambda name: True)[1] == Query("engine", "backlink", "deep.test")


@pytest.mark.parametrize(("host", "asked"), [("www.zoo.org", "zoo.org"), ("www.cats.zoo.org", "www.cats.zoo.org")])
def test_a_subdomain_is_searched_backwards_as_it_is_linked(host, asked):
    frontier = new_frontier("engine")
    frontier.apply(Answer(Query("engine", "keyword", "mammal"), []))

    frontier.apply(visit(f"http://{host}/", TOPIC_WORDS, 0.9, roles=["database"]))

    assert frontier.best_query(lambda name: True)[1].text == asked


@pytest.mark.parametrize(
    ("score", "cited", "is_taken"), [(0.1, "x.test", True), (0, "deep.test", True), (0, "x.test", False)]
)
def test_an_article_vouches_if_it_has_the_keyword_or_cites_a_relevant_site(score, cited, is_taken):
    frontier = Frontier(Keyword("mammal"), Bounds(), LocatorOptions(centre_sites=["wiki.test"]), VocabularyJudge())
    frontier.apply(visit("http://deep.test/", TOPIC_WORDS, 0.9))

    frontier.apply(visit("http://wiki.test/a", score=score, links=[(f"http://{cited}/", ""), ("http://new.test/", "")]))

    assert ("new.test" in frontier.sites) == is_taken


def test_the_given_judge_decides_what_is_relevant():
    class ByName:
        def relevance(self, site, vocabulary):
            return float(site.name == "cars.test")

    frontier = Frontier(Keyword("mammal"), Bounds(), LocatorOptions(), ByName())

    frontier.apply(visit("http://otters.test/", TOPIC_WORDS, 0.9, [("http://otters.test/search", "")]))
    frontier.apply(visit("http://cars.test/", OTHER_WORDS[:30], 0.0, [("http://cars.test/search", "")]))

    assert [site.name for site in frontier.sites.values() if site.is_relevant] == ["cars.test"]
    assert ("/search" in waiting(frontier, "cars.test"), waiting(frontier, "otters.test")) == (True, [])
