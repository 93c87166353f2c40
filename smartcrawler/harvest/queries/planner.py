"""Which query, or which further page, should bring a source's most new records."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import zip_longest
from operator import itemgetter

from smartcrawler.forms.model import Form
from smartcrawler.harvest.queries.lexicon import Lexicon
from smartcrawler.harvest.queries.progress import QueryProgress
from smartcrawler.harvest.queries.seeds import PastSearches, QuerySeeds
from smartcrawler.harvest.queries.selects import Selects
from smartcrawler.harvest.source import URGENT
from smartcrawler.pages.words import content_words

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

_PARTS = 60  # the most queries that are asked in each part of a source that selects divide
_SECOND_WORDS = 3  # that are tried on one cut list
_PAGE_WORDS = 40  # of the form's page, which may be tried
_TEST_BASES = 3  # the lists on which a select is tested

_FALLBACK_STARTERS = ("the", "a", "de", "new", "*", "e")

_EVERYTHING = QueryProgress("", "empty").key

_first = itemgetter(0)


class Planner:
    """Chooses a source's next query or page. Each origin of queries is expected to gain what it has gained of late."""

    def __init__(self, form: Form, seeds: QuerySeeds, held: Callable[[], int] | None = None) -> None:
        """`held` counts the records that are in, where other forms of the database have given some."""
        self.asked: dict[str, QueryProgress] = {}
        self.lexicon = Lexicon()
        self.held = held or (lambda: self.lexicon.records)
        self.starters: list[str] = []
        """Words to try while no record has been seen."""
        self.shortest = 0
        """The fewest characters that the source takes as a query."""
        self.cap: int | None = None
        """How many results the source lists at most, once that shows."""
        self.seeds = seeds
        self.searches = PastSearches(seeds.searches, seeds.keyword)
        self._has_box = form.query_field is not None
        self._makes_queries = self._has_box and not seeds.only_given
        self.selects = Selects(form)
        self._restarted: set[str] = set()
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
        self._restored_at: dict[QueryProgress, int] = {}
        self._again: QueryProgress | None = None
        self._given = list(reversed(seeds.queries))

    @property
    def has_given_queries(self) -> bool:
        return self._has_box and self._next_given() is not None

    @property
    def has_open_list(self) -> bool:
        return any(self._gain_of_paging(listing) >= 1 for listing in self._open)

    @property
    def priority(self) -> float:
        """The source's recent gain, by which sources are compared."""
        return self._lately + _HOPE / (1 + self._requests)

    @property
    def everything(self) -> QueryProgress | None:
        """The empty query, if it has been asked."""
        return self.asked.get(_EVERYTHING)

    @property
    def wants_everything(self) -> bool:
        """Whether the empty query is to be asked."""
        seeds = self.seeds
        return not (self._has_box and (seeds.only_topic or (seeds.only_given and seeds.queries)))

    def take_starters(self, text: str) -> None:
        """Take the first words to try from the form's page."""
        ranked = [word for word, _ in Counter(content_words(text[:20_000])).most_common()]
        pairs = zip_longest(ranked[:_PAGE_WORDS], _FALLBACK_STARTERS)
        self.starters = [word for pair in pairs for word in pair if word]

    def best(self) -> tuple[float, QueryProgress] | None:
        """The query to send or to page next, with its priority."""
        priority = self.priority
        paging, listing = max(((self._gain_of_paging(x), x) for x in self._open), key=_first, default=(0.0, None))
        if listing and paging >= 1 and listing.origin == "given":
            return URGENT, listing
        if held := next((x for x in self._open if x.needs_session and self._is_worth_holding(x)), None):
            return priority, held
        if first := self._first_query():
            return URGENT, first
        if longest := self._longest_uncapped():
            return max(priority, self._gain_of_paging(longest)), self._scout(longest) or longest
        if listing and paging >= _PAGING * self._lately:
            return max(priority, paging), listing
        listing = max(self._queries(), key=self._gain_of_asking, default=listing)
        return (priority, listing) if listing else None

    def untried(self) -> QueryProgress | None:
        """A query into a part of the source that its selects may hide."""
        if combination := self.selects.combination(self._queries_for_parts(), self._is_asked):
            return combination
        bases = sorted((x for x in self.asked.values() if x.rows), key=lambda x: (bool(x.query), -x.rows))
        return self.selects.test(bases[:_TEST_BASES], self._is_asked)

    def stranger(self) -> QueryProgress | None:
        """A word of the form's page that no record has. The records' own words may never lead to the others."""
        words = (self._query(word, "starter") for word in self.starters if not self.lexicon.knows(word))
        usable = (x for x in words if len(x.query) >= max(self.shortest, 3) and not self._is_asked(x))
        return next(usable, None) if self._makes_queries and not self.seeds.only_topic else None

    def to_read_on(self, lists: list[QueryProgress]) -> QueryProgress | None:
        """The best of these to page on. One whose session has passed to another query starts again."""
        unread = [
            x for x in lists if x.following and (x in self._open or (x.needs_session and x.key not in self._restarted))
        ]
        best = max(unread, key=lambda x: (x in self._open, not x.query, self._gain_of_paging(x)), default=None)
        return best if best is None or best in self._open else QueryProgress(best.query, "again", best.values)

    def narrower(self, cut: QueryProgress) -> QueryProgress | None:
        """The query with a second word, for a list that was cut or refused."""
        if not (self._makes_queries and cut.query and cut.following is None) or cut.origin == "pair":
            return None
        second = self.lexicon.companions(cut.query)[:_SECOND_WORDS]
        pairs = (QueryProgress(f"{cut.query} {word}", "pair", cut.values) for word in second)
        return next((pair for pair in pairs if not self._is_asked(pair)), None)

    def is_whole(self, listing: QueryProgress) -> bool:
        """Whether the list has been read to its end, with no sign that it was cut."""
        if listing.following or listing.is_refused or listing.obstacle:
            return False
        if listing.total is None:
            return listing.rows != self.cap
        if listing.precision == "about":
            is_full = _is_round(listing.rows) and listing.rows % self.page_size == 0
            return listing.rows >= listing.total or (2 * listing.rows > listing.total and not is_full)
        return listing.precision == "exact" and listing.rows >= listing.total

    def start_again(self, listing: QueryProgress) -> bool:
        """Have a list whose session is over asked anew. Returns False if that has been tried."""
        if listing.key in self._restarted:
            return False
        self._restarted.add(listing.key)
        self.rewind(listing)
        self._again = listing
        return True

    def rewind(self, listing: QueryProgress) -> None:
        listing.pages = listing.rows = 0
        listing.following, listing.first_page, listing.last_page = None, "", ""
        self._open = [other for other in self._open if other is not listing]

    def is_open(self, listing: QueryProgress) -> bool:
        """Whether the list has a next page that may be read."""
        return listing.following is not None and listing in self._open

    def may_have_expired(self, listing: QueryProgress) -> bool:
        """Whether the list rests on an earlier run's session, and has brought no page since."""
        return listing.needs_session and self._restored_at.get(listing) == listing.pages

    def restore(self, listing: QueryProgress) -> None:
        self._restored_at[listing] = listing.pages
        self._register(listing)
        self._note_end(listing)

    def set_aside(self, listing: QueryProgress) -> None:
        """Neither send nor page this query any more in this run."""
        self.asked[listing.key] = listing
        self.lexicon.mark_asked(listing.query)
        self._restarted.add(listing.key)
        self._again = None
        self._open = [other for other in self._open if other is not listing]

    def note(self, listing: QueryProgress, rows: int, new: int, *, is_first_list: bool = False) -> None:
        """Learn from a result page with so many rows and new records. The query's own counts must be up to date."""
        self.page_size = max(self.page_size, rows)
        listing.recent += (1 if listing.pages == 1 else _RECENCY) * (new / max(rows, 1) - listing.recent)
        if listing.pages == 1:
            self._open = [other for other in self._open if not other.needs_session]
            self._register(listing)
            self._tries[listing.origin] += 1
            self._restarted.update([listing.key] if listing.origin == "again" else [])
            if listing.total and listing.origin.startswith("band:"):
                band = int(listing.origin.removeprefix("band:"))
                self._shown += _SMOOTHING * (band - math.log2(listing.total) - self._shown)
            self.selects.note(listing, self._base_of(listing), new, is_first_list=is_first_list)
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
        """A cap shows in the longest list: it falls short of its total, or its round length is no chance."""
        rows = listing.rows
        if self.cap and rows > self.cap:
            self.cap = None
        if listing.following is None and rows and not listing.obstacle:
            self._ended_at[rows] += listing.total != rows or listing.precision != "exact"
            is_cut = listing.total is not None and (rows < 0.9 * listing.total or listing.precision == "at_least")
            is_common = self._ended_at[rows] > (
                1 if _is_round(rows) else 3 if rows % 4 == 0 and rows > 10 else math.inf
            )
            if (is_cut or is_common) and rows >= max(other.rows for other in self.asked.values()):
                self.cap = rows
        if (whole := self.everything) and self.cap is None and self.is_whole(whole) and not self.selects.divides:
            is_short = whole.total is None and _is_round(whole.rows) and whole.rows < self.lexicon.records
            self.cap = whole.rows if is_short and whole.rows >= max(x.rows for x in self.asked.values()) else None

    def _is_worth_holding(self, listing: QueryProgress) -> bool:
        """Any other query would end this list, so it goes on for less than another would."""
        is_paying = self._gain_of_paging(listing) >= min(_PAGING * self._lately, 1)
        return is_paying or listing.origin == "again"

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
        return min((listing.total - self.held()) / (listing.total - listing.rows), 1.0)

    def _longest_uncapped(self) -> QueryProgress | None:
        """The list that has to be read to its end anyway, so that other queries would only find its records twice."""
        longest = max(self._open, key=lambda listing: (not listing.query, listing.total or 0), default=None)
        return longest if longest and self._surely_new_share(longest) > _WORTH_READING else None

    def _scout(self, longest: QueryProgress) -> QueryProgress | None:
        """A word that most records have. It may list the whole source, which is worth knowing before paging a part."""
        pages_left = ((longest.total or 0) - longest.rows) / self.page_size
        is_long = longest.rows > _USUAL_CAP and longest.query and self._tries["scout"] < min(_SCOUTS, pages_left / 2)
        if is_long and self._makes_queries and not self.seeds.only_topic and (word := self.lexicon.commonest()):
            return self._query(word, "scout") if self.lexicon.share(word) >= _COMMON_SHARE else None
        return None

    def _first_query(self) -> QueryProgress | None:
        if self._again and not self._again.pages:
            return self._again
        if self._has_box and (given := self._next_given()):
            return given
        terms = (self.seeds.keyword, *self.seeds.description.also)
        first = [self._query(term, "keyword") for term in terms] if self._makes_queries else []
        if self.wants_everything:
            first.append(self._query("", "empty"))
        if self._makes_queries and not self.seeds.only_topic:
            first += [self._query(text, "probe") for text in self.seeds.probed]
        return next((listing for listing in first if not self._is_asked(listing)), None)

    def _queries(self) -> Iterator[QueryProgress]:
        if combination := self.selects.combination(self._queries_for_parts(), self._is_asked):
            yield combination
        may_guess = not (self.held() or self.seeds.only_given)
        if may_guess and (guess := self.selects.guess(self.seeds.keyword * self.seeds.only_topic, self._is_asked)):
            yield guess
        if self.cap or not self.seeds.only_given:
            yield from self.selects.variants(self._bases(), self._is_asked)
        if self._makes_queries:
            yield from self._worded()

    def _worded(self) -> Iterator[QueryProgress]:
        seeds, lexicon = self.seeds, self.lexicon
        pools = {
            "entity": seeds.entities,
            "search": self.searches.fitting,
            "starter": () if lexicon.records or seeds.only_topic else self.starters,
        }
        for origin, pool in pools.items():
            fitting = (self._query(text, origin) for text in pool if self._may_match(text))
            if listing := next((listing for listing in fitting if not self._is_asked(listing)), None):
                yield listing
        if seeds.only_topic and self.cap is None:
            return
        for band, word in lexicon.best_of_each_band().items():
            listing = self._query(f"{seeds.keyword} {word}" if seeds.only_topic else word, f"band:{band}")
            if self._is_asked(listing) or len(listing.query) < self.shortest:
                lexicon.mark_asked(word)
            else:
                yield listing

    def _may_match(self, text: str) -> bool:
        return len(text) >= self.shortest and (not self.lexicon.records or self.lexicon.knows(text))

    def _query(self, text: str, origin: str) -> QueryProgress:
        return QueryProgress(text, origin, dict(self.selects.needed))

    def _queries_for_parts(self) -> Iterator[str]:
        """The empty query if it lists anything, or nothing else has; otherwise the words that have been asked."""
        asked = [x for x in self.asked.values() if x.pages] if self.selects.divides else []
        may_list_all = self.wants_everything and (not self.held() or any(x.rows for x in asked if not x.query))
        if may_list_all or not self._has_box:
            yield ""
        else:
            longest_first = sorted((x for x in asked if x.query), key=lambda x: -x.rows)
            yield from list(dict.fromkeys(x.query for x in longest_first))[:_PARTS]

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
        cap, needed = self.cap or math.inf, self.selects.needed
        usable = (x for x in self.asked.values() if x.is_refused or x.rows >= cap or x.values == needed)
        firsts = () if self.lexicon.records else ("keyword", "empty")
        listed = (x for x in usable if x.rows or x.is_refused or not self._has_box or x.origin in firsts)
        return sorted(listed, key=lambda x: (len(x.values), -(x.total or x.rows)))[: _BASES if self._has_box else None]

    def _base_of(self, variant: QueryProgress) -> QueryProgress | None:
        name = variant.origin.removeprefix("select:")
        values = self.selects.needed | {n: v for n, v in variant.values.items() if n != name}
        return self.asked.get(replace(variant, values=values).key)

    def _next_given(self) -> QueryProgress | None:
        waiting = self._given
        while waiting and self._is_asked(self._query(waiting[-1], "given")):
            waiting.pop()
        return self._query(waiting[-1], "given") if waiting else None

    def _is_asked(self, listing: QueryProgress) -> bool:
        return listing.key in self.asked


def _is_round(rows: int) -> bool:
    return rows >= 10 and rows % 5 == 0
