"""Which query, or which further page, should bring a source's most new records."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from operator import itemgetter

from smartcrawler.forms.model import Form
from smartcrawler.surfacing.queries.lexicon import Lexicon
from smartcrawler.surfacing.queries.past_searches import PastSearches
from smartcrawler.surfacing.queries.progress import QueryProgress
from smartcrawler.surfacing.queries.seeds import QuerySeeds
from smartcrawler.surfacing.queries.selects import Selects
from smartcrawler.surfacing.source import URGENT

# Set by hand against the surfacing benchmark. A gain is in new records for each request.
_RECENCY = 0.4  # the weight of a list's latest page in its share of new records
_SMOOTHING = 0.15  # the weight of the latest request in the source's recent gain
_MEMORY = 0.97  # the weight that an origin's record keeps at each request
_FIRST_GAIN = 10.0  # taken as the recent gain before the first reply
_HOPE = 20.0  # the gain credited to a source that has hardly been tried
_PAGING = 0.8  # a further page must promise this share of the source's recent gain
_DEEPER = 0.8  # how much newer a list's later pages are expected to be than its first
_SCOUTS = 12  # common words that are tried in search of one that lists the whole source
_COMMON_SHARE = 0.6  # of the records, which must have such a word
_USUAL_CAP = 100  # rows, up to which a list may yet turn out to be capped
_WORTH_READING = 0.1  # the share of surely new records for which a list is read to its end
_BASES = 12  # the longest lists, which selects may narrow
_UNTRIED = 1.05  # the guess for an origin, so that each is tried once before the words
_FIT = 0.7  # the share of the cap that the best word's list fills
_MISFIT_PER_BAND = 0.25  # how fast the guess for a word falls with each doubling away from that
_GUESS_WEIGHT = 20.0  # in requests

_first = itemgetter(0)


class Planner:
    """Chooses a source's next query or page. Each origin of queries is expected to gain what it has gained of late."""

    def __init__(self, form: Form, seeds: QuerySeeds) -> None:
        self.asked: dict[str, QueryProgress] = {}
        self.lexicon = Lexicon()
        self.starters: list[str] = []
        """Words to try while no record has been seen."""
        self.cap: int | None = None
        """How many results the source lists at most, once that shows."""
        self.seeds = seeds
        self.searches = PastSearches(seeds.searches, seeds.keyword)
        self._has_box = form.query_field is not None
        self._selects = Selects(form)
        self._gained: defaultdict[str, float] = defaultdict(float)
        self._expected: defaultdict[str, float] = defaultdict(float)
        self._requests = 0
        self._shown = -3.0
        """The log of the share of a word's matches in which the rows seen so far show it."""
        self._tries: Counter[str] = Counter()
        self._open: list[QueryProgress] = []
        self._ended_at: Counter[int] = Counter()
        self.page_size = 1
        self._lately = _FIRST_GAIN
        self._given = list(reversed(seeds.queries))

    @property
    def has_given_queries(self) -> bool:
        return self._has_box and self._next_given() is not None

    @property
    def has_open_list(self) -> bool:
        return any(self._gain_of_paging(listing) >= 1 for listing in self._open)

    def best(self) -> tuple[float, QueryProgress] | None:
        """The query to send or to page next. Its priority is the source's gain, so that sources can be compared."""
        priority = self._lately + _HOPE / (1 + self._requests)
        paging, listing = max(((self._gain_of_paging(x), x) for x in self._open), key=_first, default=(0.0, None))
        if listing and paging >= 1 and listing.origin == "given":
            return URGENT, listing
        if listing and paging >= _PAGING * self._lately and listing.needs_session:
            return priority, listing
        if first := self._first_query():
            return URGENT, first
        if longest := self._longest_uncapped():
            return max(priority, self._gain_of_paging(longest)), self._scout(longest) or longest
        if listing and paging >= _PAGING * self._lately:
            return max(priority, paging), listing
        listing = max(self._queries(), key=self._gain_of_asking, default=listing)
        return (priority, listing) if listing else None

    def restore(self, listing: QueryProgress) -> None:
        self._register(listing)
        self._note_end(listing)

    def set_aside(self, listing: QueryProgress) -> None:
        """Neither send nor page this query any more in this run."""
        self.asked[listing.key] = listing
        self.lexicon.mark_asked(listing.query)
        self._open = [other for other in self._open if other is not listing]

    def note(self, listing: QueryProgress, rows: int, new: int) -> None:
        """Learn from a result page with so many rows and new records. The query's own counts must be up to date."""
        self.page_size = max(self.page_size, rows)
        listing.recent += (1 if listing.pages == 1 else _RECENCY) * (new / max(rows, 1) - listing.recent)
        if listing.pages == 1:
            self._open = [other for other in self._open if not other.needs_session]
            self._register(listing)
            self._tries[listing.origin] += 1
            if listing.total and listing.origin.startswith("band:"):
                band = int(listing.origin.removeprefix("band:"))
                self._shown += _SMOOTHING * (band - math.log2(listing.total) - self._shown)
            self._selects.note(listing, self._base_of(listing))
        self._requests += 1
        for origin in self._expected:
            self._gained[origin] *= _MEMORY
            self._expected[origin] *= _MEMORY
        self._gained[listing.origin] += new
        self._expected[listing.origin] += self._lately
        self._lately += max(1 / self._requests, _SMOOTHING) * (new - self._lately)
        if listing.following is None and listing in self._open:
            self._open.remove(listing)
        self._note_end(listing)

    def _register(self, listing: QueryProgress) -> None:
        self.asked[listing.key] = listing
        self.lexicon.mark_asked(listing.query)
        if listing.following:
            self._open.append(listing)
            self.page_size = max(self.page_size, listing.rows // listing.pages)

    def _note_end(self, listing: QueryProgress) -> None:
        if listing.following is None and listing.rows:
            self._ended_at[listing.rows] += 1
            is_cut = listing.total is not None and listing.rows < 0.9 * listing.total
            is_longest = listing.rows >= max(other.rows for other in self.asked.values())
            if is_longest and (is_cut or (self._ended_at[listing.rows] > 1 and listing.rows % 5 == 0)):
                self.cap = listing.rows

    def _gain_of_paging(self, listing: QueryProgress) -> float:
        left = self.page_size if listing.total is None else min(listing.total, self.cap or listing.total) - listing.rows
        # The first page of any list holds the records that many lists hold, so the next one tends to be newer.
        share = listing.recent + _DEEPER * self._lately / self.page_size / listing.pages
        return min(max(left, 1), self.page_size) * max(min(share, 1.0), self._surely_new_share(listing))

    def _surely_new_share(self, listing: QueryProgress) -> float:
        """The share of a list's unread rows that must be new, because its total exceeds the records that are in."""
        if listing.total is None and not (self.cap or listing.query or listing.values):
            return 2 * listing.recent  # the empty query lists all, if it lists anything
        if self.cap or listing.total is None or listing.total <= listing.rows:
            return 0.0
        return min((listing.total - self.lexicon.records) / (listing.total - listing.rows), 1.0)

    def _longest_uncapped(self) -> QueryProgress | None:
        """The list that has to be read to its end anyway, so that other queries would only find its records twice."""
        longest = max(self._open, key=lambda listing: (not listing.query, listing.total or 0), default=None)
        return longest if longest and self._surely_new_share(longest) > _WORTH_READING else None

    def _scout(self, longest: QueryProgress) -> QueryProgress | None:
        """A word that most records have. It may list the whole source, which is worth knowing before paging a part."""
        pages_left = ((longest.total or 0) - longest.rows) / self.page_size
        is_long = longest.rows > _USUAL_CAP and longest.query and self._tries["scout"] < min(_SCOUTS, pages_left / 2)
        if is_long and not self.seeds.only_topic and (word := self.lexicon.commonest()):
            return QueryProgress(word, "scout") if self.lexicon.share(word) >= _COMMON_SHARE else None
        return None

    def _first_query(self) -> QueryProgress | None:
        if self._has_box and (given := self._next_given()):
            return given
        first = [QueryProgress(self.seeds.keyword, "keyword")] if self._has_box else []
        if not (self.seeds.only_topic and self._has_box):
            first.append(QueryProgress("", "empty"))
        return next((listing for listing in first if not self._is_asked(listing)), None)

    def _queries(self) -> Iterator[QueryProgress]:
        yield from self._selects.variants(self._bases(), self._is_asked)
        if self._has_box:
            yield from self._worded()

    def _worded(self) -> Iterator[QueryProgress]:
        seeds, lexicon = self.seeds, self.lexicon
        pools = {
            "entity": seeds.entities,
            "search": self.searches.fitting,
            "starter": () if lexicon.records or seeds.only_topic else self.starters,
        }
        for origin, pool in pools.items():
            fitting = (QueryProgress(text, origin) for text in pool if not lexicon.records or lexicon.knows(text))
            if listing := next((listing for listing in fitting if not self._is_asked(listing)), None):
                yield listing
        if seeds.only_topic and self.cap is None:
            return
        for band, word in lexicon.best_of_each_band().items():
            listing = QueryProgress(f"{seeds.keyword} {word}" if seeds.only_topic else word, f"band:{band}")
            if self._is_asked(listing):
                lexicon.mark_asked(word)
            else:
                yield listing

    def _gain_of_asking(self, listing: QueryProgress) -> float:
        """The gain of the query's origin relative to the source's, starting from a guess."""
        guess = _UNTRIED
        if listing.origin.startswith("band:"):
            # Under a cap, the best word is about as common as the cap is long. Without one, the commoner the better.
            band = int(listing.origin.removeprefix("band:"))
            fitting = math.log2(self.cap * _FIT) + self._shown if self.cap else math.log2(self.lexicon.records)
            guess = 1 / (1 + _MISFIT_PER_BAND * abs(band - fitting))
        weight = _GUESS_WEIGHT * (self._lately + 0.1)
        return (self._gained[listing.origin] + weight * guess) / (self._expected[listing.origin] + weight)

    def _bases(self) -> list[QueryProgress]:
        """The queries that a select may narrow: the longest ones, and of those already narrowed only the cut."""
        usable = (x for x in self.asked.values() if (x.rows >= self.cap if self.cap else False) or not x.values)
        listed = (
            x for x in usable if x.rows or not self._has_box or (not self.lexicon.records and x.origin == "keyword")
        )
        return sorted(listed, key=lambda x: (len(x.values), -(x.total or x.rows)))[: _BASES if self._has_box else None]

    def _base_of(self, variant: QueryProgress) -> QueryProgress | None:
        name = variant.origin.removeprefix("select:")
        return self.asked.get(replace(variant, values={n: v for n, v in variant.values.items() if n != name}).key)

    def _next_given(self) -> QueryProgress | None:
        waiting = self._given
        while waiting and self._is_asked(QueryProgress(waiting[-1], "given")):
            waiting.pop()
        return QueryProgress(waiting[-1], "given") if waiting else None

    def _is_asked(self, listing: QueryProgress) -> bool:
        return listing.key in self.asked
