"""Which query, or which further page, should bring a source's most new records."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from smartcrawler.forms.model import Form
from smartcrawler.surfacing.lexicon import Lexicon
from smartcrawler.surfacing.listing import Listing
from smartcrawler.surfacing.selects import Selects

URGENT = 1e6

_RECENCY = 0.4
_SCOUTS, _COMMON_SHARE = 3, 0.6
_BASES = 12
_FLOOR = 0.02


@dataclass
class Wishes:
    """What the user and the topic suggest asking."""

    keyword: str
    queries: Sequence[str] = ()
    entities: list[str] = field(default_factory=list)
    searches: Sequence[str] = ()
    only_topic: bool = False


class Planner:
    """Each origin of queries is expected to bring what it has brought of late. Worth is new records per request."""

    def __init__(self, form: Form, wishes: Wishes) -> None:
        self.listings: dict[str, Listing] = {}
        self.lexicon = Lexicon()
        self.starters: list[str] = []
        """Words to try while no record has been seen."""
        self.cap: int | None = None
        """How many results the source lists at most, once that shows."""
        self._wishes = wishes
        self._has_box = form.query_field is not None
        self._selects = Selects(form)
        self._paid: dict[str, float] = {}
        self._tries: Counter[str] = Counter()
        self._open: list[Listing] = []
        self._ended_at: Counter[int] = Counter()
        self._page_size = 1
        self._lately = 10.0
        self._given = list(reversed(wishes.queries))

    @property
    def has_wishes(self) -> bool:
        return self._has_box and self._next_given() is not None

    @property
    def has_open_list(self) -> bool:
        return any(self._worth_of_paging(listing) >= 1 for listing in self._open)

    def best(self) -> tuple[float, Listing] | None:
        pages = [(self._worth_of_paging(listing), listing) for listing in self._open]
        # A list that lives in the site's session, or that the user asked for, is read before the next query.
        pressing = [(max(worth, self._lately), x) for worth, x in pages if x.needs_session and worth >= 1]
        pressing += [(URGENT, x) for worth, x in pages if x.origin == "given" and worth >= 1]
        return max(pressing or [*pages, *self._queries()], key=lambda option: option[0], default=None)

    def restore(self, listing: Listing) -> None:
        self._register(listing)
        self._note_end(listing)

    def note(self, listing: Listing, rows: int, new: int) -> None:
        """Take in a page of a listing, whose own counts are up to date."""
        self._page_size = max(self._page_size, rows)
        listing.recent = new if listing.pages == 1 else listing.recent + _RECENCY * (new - listing.recent)
        if listing.pages == 1:
            self._open = [other for other in self._open if not other.needs_session]
            self._register(listing)
            earlier = self._paid.get(listing.origin, (new + self._lately) / 2)
            self._paid[listing.origin] = earlier + _RECENCY * (new - earlier)
            self._tries[listing.origin] += 1
            self._lately += 0.2 * (new - self._lately)
            self._selects.note(listing, self._base_of(listing))
        if listing.following is None and listing in self._open:
            self._open.remove(listing)
        self._note_end(listing)

    def _register(self, listing: Listing) -> None:
        self.listings[listing.key] = listing
        self.lexicon.mark_asked(listing.query)
        if listing.following:
            self._open.append(listing)
            self._page_size = max(self._page_size, listing.rows // listing.pages)

    def _note_end(self, listing: Listing) -> None:
        if listing.following is None and listing.rows:
            self._ended_at[listing.rows] += 1
            is_cut = listing.total is not None and listing.rows < 0.9 * listing.total
            is_longest = listing.rows >= max(other.rows for other in self.listings.values())
            if is_longest and (is_cut or (self._ended_at[listing.rows] > 1 and listing.rows % 5 == 0)):
                self.cap = listing.rows

    def _worth_of_paging(self, listing: Listing) -> float:
        if listing.total is None:
            return listing.recent
        left = min(listing.total, self.cap or listing.total) - listing.rows
        worth = min(listing.recent, max(left, 1))
        if self.cap is None and left > 0:
            # However its last pages paid, a list that is longer than all that is known holds the difference.
            surely_new = self._page_size * min((listing.total - self.lexicon.records) / left, 1)
            is_longest = listing.total >= max(other.total or 0 for other in self._open)
            worth = max(worth, surely_new) * (1.5 if is_longest and surely_new > 0 else 1)
        return worth

    def _queries(self) -> Iterator[tuple[float, Listing]]:
        wishes = self._wishes
        if self._has_box and (given := self._next_given()):
            yield URGENT, given
            return
        first = [Listing(wishes.keyword, "keyword")] * self._has_box
        first += [Listing("", "empty")] * (not (wishes.only_topic and self._has_box))
        if listing := next((listing for listing in first if not self._is_asked(listing)), None):
            yield URGENT, listing
            return
        options = list(self._selects.variants(self._bases(), self._is_asked))
        if self._has_box:
            options += self._worded()
        yield from ((self._worth_of_asking(listing), listing) for listing in options)

    def _worded(self) -> Iterator[Listing]:
        wishes, lexicon = self._wishes, self.lexicon
        pools = {
            "entity": wishes.entities,
            "search": wishes.searches,
            "starter": () if lexicon.records or wishes.only_topic else self.starters,
        }
        for origin, pool in pools.items():
            fitting = (Listing(text, origin) for text in pool if not lexicon.records or lexicon.knows(text))
            if listing := next((listing for listing in fitting if not self._is_asked(listing)), None):
                yield listing
        if wishes.only_topic and self.cap is None:
            return
        for band, word in lexicon.best_of_each_band().items():
            listing = Listing(f"{wishes.keyword} {word}" if wishes.only_topic else word, f"band:{band}")
            if self._is_asked(listing):
                lexicon.mark_asked(word)
            else:
                yield replace(listing, origin="scout") if self._is_scout(word) else listing

    def _is_scout(self, word: str) -> bool:
        """A word in most records may list the whole source, which is worth knowing before paging a part of it."""
        is_listed = (everything := self.listings.get(Listing("", "").key)) is not None and everything.rows > 0
        may_scout = self.cap is None and not is_listed and self._tries["scout"] < _SCOUTS
        return may_scout and self.lexicon.records >= 5 and self.lexicon.share(word) >= _COMMON_SHARE

    def _worth_of_asking(self, listing: Listing) -> float:
        if listing.origin == "scout":
            return 2 * self._page_size + self.lexicon.share(listing.query)
        band = int(listing.origin[5:]) if listing.origin.startswith("band:") else 0
        hope = min(self._lately * 1.2, self._page_size) if self.lexicon.records else self._lately
        worth = self._paid.get(listing.origin, hope * (0.9 + 0.01 * min(band, 8)))
        # An origin that failed once gets another chance as the others run dry.
        return max(worth, _FLOOR) + 0.3 * self._lately / (1 + self._tries[listing.origin]) * bool(
            self._tries[listing.origin]
        )

    def _bases(self) -> list[Listing]:
        """The listings that a select may narrow: the longest ones, and of those already narrowed only the cut."""
        usable = (
            x for x in self.listings.values() if (x.rows >= self.cap if self.cap else False) or not x.values
        )
        listed = (
            x
            for x in usable
            if x.rows or not self._has_box or (not self.lexicon.records and x.origin == "keyword")
        )
        return sorted(listed, key=lambda x: (len(x.values), -(x.total or x.rows)))[
            : _BASES if self._has_box else None
        ]

    def _base_of(self, variant: Listing) -> Listing | None:
        name = variant.origin.removeprefix("select:")
        return self.listings.get(
            replace(variant, values={n: v for n, v in variant.values.items() if n != name}).key
        )

    def _next_given(self) -> Listing | None:
        waiting = self._given
        while waiting and self._is_asked(Listing(waiting[-1], "given")):
            waiting.pop()
        return Listing(waiting[-1], "given") if waiting else None

    def _is_asked(self, listing: Listing) -> bool:
        return listing.key in self.listings
