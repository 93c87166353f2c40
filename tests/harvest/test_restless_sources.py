"""Generated sources that are capped, reshuffle, lose records and replies, and are resumed at any point."""

import random
from collections import Counter
from dataclasses import dataclass, field
from urllib.parse import urlencode

import pytest

from smartcrawler.harvest.stopping import HAS_EVERYTHING
from tests.support.harvesting import ScriptedHarvest
from tests.support.sites import RESET, SEARCH_FORM, as_json, as_xml, page, word

KINDS = {
    "html": {},
    "json": {"template": "api?q={query}"},
    "ckan": {"endpoint": "api/3/action/package_search?rows=0"},
    "scroll": {"endpoint": "oai?verb=Identify"},
}


@dataclass
class Restless:
    dice: random.Random
    kind: str
    size: int
    page_size: int
    states_total: bool
    cap: int | None = None
    ties: int = 1
    """So many neighbours change places at each request."""
    deletions: float = 0.0
    losses: float = 0.0
    """These are the chances, for each request, that a record goes and that the reply is lost."""
    scrolls: list = field(default_factory=list)

    def __post_init__(self):
        words = [word(900 + n) for n in range(12)]
        self.live = {n: f"{word(n)} {' '.join(self.dice.sample(words, 3))}" for n in range(self.size)}

    def delete(self):
        if len(self.live) > 1:
            del self.live[self.dice.choice(list(self.live))]

    def found(self, query):
        if self.dice.random() < self.deletions:
            self.delete()
        matches = [n for n, title in self.live.items() if set(query.split()) <= {"bird", *title.split()}]
        return sorted(matches, key=lambda n: (n // self.ties, self.dice.random()))

    def window(self, query, start):
        found = self.found(query)
        shown = found[: self.cap]
        return shown[start : start + self.page_size], len(found), start + self.page_size < len(shown)

    def html(self, visit):
        query, start = visit.given["q"], int(visit.given.get("start", 0))
        shown, total, goes_on = self.window(query, start)
        rows = "".join(f'<li><a href="/record/{n}">{self.live[n]}</a> taken in {1800 + n}' for n in shown)
        pager = f'<a href="/search?{urlencode({"q": query, "start": start + self.page_size})}">Next</a>' * goes_on
        listed = f"{f'<p>{total} results</p>' * self.states_total}<ul>{rows}</ul>{pager}"
        return page("Museum", listed if shown else "<p>No results found.</p>")

    def json(self, visit):
        query, start = visit.given["q"], int(visit.given.get("offset", 0))
        shown, total, goes_on = self.window(query, start)
        following = f"/api?{urlencode({'q': query, 'offset': start + self.page_size})}" if goes_on else None
        hits = [{"title": self.live[n], "url": f"/record/{n}"} for n in shown]
        return as_json({"results": hits, "next": following} | ({"total": total} if self.states_total else {}))

    def ckan(self, visit):
        shown, total, _ = self.window(visit.given.get("q", ""), int(visit.given.get("start", 0)))
        results = [{"id": f"d{n}", "name": str(n), "title": self.live[n]} for n in shown]
        return as_json({"success": True, "result": {"count": total, "results": results}})

    def scroll(self, visit):
        """Its token stays the same, and moves on at each request, even if the reply is lost."""
        if visit.given["verb"] == "Identify":
            return as_xml("<OAI-PMH><Identify/></OAI-PMH>")
        if "resumptionToken" not in visit.given:
            self.scrolls.append((found := self.found(""), len(found)))
        token = int(visit.given.get("resumptionToken", len(self.scrolls) - 1))
        rest, total = self.scrolls[token]
        shown, rest[: self.page_size] = rest[: self.page_size], []
        records = "".join(
            f"<record><header><identifier>r{n}</identifier></header><metadata><dc><title>{word(n)}</title>"
            f"<identifier>http://museum.test/record/{n}</identifier></dc></metadata></record>"
            for n in shown
        )
        size = f' completeListSize="{total}"' * self.states_total
        ending = f"<resumptionToken{size}>{token if rest else ''}</resumptionToken>"
        return as_xml(f"<OAI-PMH><ListRecords>{records}{ending}</ListRecords></OAI-PMH>")

    def pages(self):
        def answer(visit):
            reply, is_detection = getattr(self, self.kind)(visit), visit.target.endswith(("rows=0", "Identify"))
            return RESET if self.dice.random() < self.losses and not is_detection else reply

        return {"/": page("Museum", SEARCH_FORM), "*": answer}


def generated(seed):
    dice = random.Random(seed)
    kind = dice.choice(list(KINDS))
    source = Restless(dice, kind, dice.randint(3, 130), dice.choice([5, 10, 12]), kind == "ckan" or dice.random() < 0.6)
    source.cap = dice.choice([None, None, 20, 50]) if kind != "scroll" else None
    source.ties, source.losses = dice.choice([1, 1, 4, 15]), dice.choice([0, 0, 0.05, 0.2])
    # Without a total, one reading by offsets cannot show a deletion between two of its pages.
    source.deletions = dice.choice([0, 0.03, 0.3]) if source.states_total else 0
    return source


def harvest_in_runs(source):
    """Stops up to three times at any request, and between the runs may lose a record or change its page size."""
    dice, pages, harvest = source.dice, source.pages(), None
    for requests in [*(dice.randint(1, 15) for _ in range(dice.choice([0, 1, 3]))), 3000]:
        fresh = ScriptedHarvest(pages, details="false", **({"form": harvest.form} if harvest else KINDS[source.kind]))
        harvest = (fresh.resuming(harvest) if harvest else fresh).run(requests)
        if harvest.source.next_request() is None:
            break
        if dice.random() < 0.3:
            source.delete()
        if dice.random() < 0.2:
            source.page_size = dice.choice([5, 10, 12])
    return harvest


def numbers_in(harvest):
    return {int(record.url.rpartition("/")[2]) for record in harvest.live_records().values()}


@pytest.mark.parametrize("first_seed", range(0, 240, 60))
def test_a_harvest_has_every_live_record_or_says_otherwise(first_seed):
    endings = Counter()
    for seed in range(first_seed, first_seed + 60):
        source = generated(seed)

        harvest = harvest_in_runs(source)

        reason, missing = harvest.source.progress().stop_reason, source.live.keys() - numbers_in(harvest)
        assert len(harvest.urls) < 3000, seed
        assert not (missing and reason in HAS_EVERYTHING), (seed, reason, missing)
        endings[reason in HAS_EVERYTHING] += 1
    assert endings[True] > 25  # doubt everywhere is no answer either


@pytest.mark.parametrize(
    "seed",
    [
        pytest.param(2189, id="a second reading loses its first reply under a cap"),
        pytest.param(6575, id="two runs lose the same page of a scroll"),
        pytest.param(11996, id="only one list of several pages shows the cap"),
    ],
)
def test_rare_coincidences_do_not_pass_for_everything(seed):
    source = generated(seed)

    harvest = harvest_in_runs(source)

    assert source.live.keys() <= numbers_in(harvest) or harvest.outcome[1] not in HAS_EVERYTHING


@pytest.mark.parametrize("kind", KINDS)
def test_a_calm_source_ends_with_everything_wherever_it_is_resumed(kind):
    for seed in range(25):
        dice = random.Random(seed)
        source = Restless(dice, kind, dice.randint(3, 130), 10, kind == "ckan" or dice.random() < 0.5)
        first = ScriptedHarvest(source.pages(), details="false", **KINDS[kind]).run(dice.randint(1, 15))

        second = ScriptedHarvest(source.pages(), form=first.form, details="false").resuming(first).run()

        assert numbers_in(second) == source.live.keys(), seed
        assert second.source.progress().stop_reason in HAS_EVERYTHING, seed
