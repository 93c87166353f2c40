"""Recognises a record that comes again by another route, under another id."""

from collections import OrderedDict, defaultdict
from collections.abc import Iterable
from typing import NamedTuple
from zlib import crc32

from smartcrawler.harvest.records.archive import Archive
from smartcrawler.harvest.records.fields import text_in
from smartcrawler.harvest.records.id_sets import IdMap, IdSet, Numbering
from smartcrawler.harvest.records.record import Result
from smartcrawler.pages.urls import locate_with_route
from smartcrawler.pages.words import words

# All guessed.
_MIN_AGREEMENT = 0.5  # the share of the shorter one's words that two records of one title must have in common
_AGREEMENT_DESPITE_CODES = 0.8  # the same, if both have numbers and none of those is shared
_MAX_SAME_TITLE = 2000  # records of one title, which are compared
_RECENT_RECORDS = 10_000  # whose words are at hand. Those of others are read from the archive
_BLOOM_BITS = 1024
_MAX_TEXT_LENGTH = 2000


class Route(NamedTuple):
    source: str
    is_endpoint: bool


class _Sketch(NamedTuple):
    """A record's words besides its title, and those of them that are codes, as Bloom filters."""

    words: int
    codes: int

    def agreement(self, other: "_Sketch") -> float:
        fewer = min(self.words.bit_count(), other.words.bit_count())
        shared = (self.words & other.words).bit_count() / fewer if fewer else _MIN_AGREEMENT
        codes_differ = self.codes and other.codes and not self.codes & other.codes
        return shared if shared >= (_AGREEMENT_DESPITE_CODES if codes_differ else _MIN_AGREEMENT) else 0.0


class _Given:
    """The records that one route has given."""

    def __init__(self, numbering: Numbering) -> None:
        self.ids = IdSet(numbering)
        self.shared_ids, self.own_ids = IdMap(numbering), IdMap(numbering)
        """Where the route's own id for a record differs from the shared one, each under the other."""


class DuplicateMatcher:
    """One site's records. Two are the same if they have one URL, or one title and agree in the rest.

    A route has no record twice, so it takes each of the others' ids at most once. Forms are not compared with forms.
    """

    def __init__(self, numbering: Numbering, archive: Archive) -> None:
        self._archive = archive
        self._routes: defaultdict[str, _Given] = defaultdict(lambda: _Given(numbering))
        self._all, self._of_endpoints, self._unread = IdSet(numbering), IdSet(numbering), IdSet(numbering)
        """The last are stored records whose URLs and titles are read only once another route has a new record."""
        self._by_url, self._by_title = IdMap(numbering), IdMap(numbering)
        self._by_words = IdMap(numbering)
        """A form's rows without a link, whose titles another route may take from another column."""
        self._recent: OrderedDict[str, str | _Sketch] = OrderedDict()

    def remember(self, route: Route, ids: IdSet, renamed: Iterable[tuple[str, str]]) -> None:
        """Take in the stored records of a route, and the own id of each that has another."""
        self._unread |= ids - self._all
        self._all.update(ids)
        self._of_endpoints.update(ids if route.is_endpoint else ())
        self._routes[route.source].ids.update(ids)
        for record_id, own_id in renamed:
            self._rename(route, own_id, record_id)

    def known_as(self, route: Route, own_id: str) -> str:
        return self._routes[route.source].shared_ids.get(own_id) or own_id

    def own_id(self, source: str, record_id: str) -> str:
        return self._routes[source].own_ids.get(record_id) or record_id

    def apply(self, route: Route, named: dict[str, Result]) -> dict[str, Result]:
        """Return a page's results, each by the id under which another route has given it, or else by its own."""
        given, found = self._routes[route.source], {}
        others = (self._all if route.is_endpoint else self._of_endpoints) - given.ids
        for own_id, result in named.items():
            record_id = given.shared_ids.get(own_id) or own_id
            if record_id not in given.ids:
                if duplicate := others and self._duplicate_of(route, result, others):
                    self._rename(route, own_id, record_id := duplicate)
                else:
                    self._add(route, own_id, result)
                given.ids.add(record_id)
                others.discard(record_id)
            elif record_id == own_id and record_id in given.own_ids:  # it has its first id again
                given.own_ids[record_id] = own_id
            found[record_id] = result
        return found

    def _duplicate_of(self, route: Route, result: Result, others: IdSet) -> str | None:
        self._read_archive()
        if result.address and (at_url := self._by_url.get(result.address.key)) and at_url in others:
            return at_url
        if namesakes := list(self._by_title.all(_title_key(result.title)) & others):
            own, sketches = _sketch(result.title, _text_of(route, result)), self._sketches(namesakes, result.title)
            best = max(sketches, key=lambda key: own.agreement(sketches[key]), default=None)
            if best and own.agreement(sketches[best]):
                return best
        return next(iter(self._by_words.all(_words_key(result)) & others), None) if self._by_words else None

    def _sketches(self, record_ids: list[str], title: str) -> dict[str, _Sketch]:
        known = {key: self._recent[key] for key in record_ids if key in self._recent}
        for stored in self._archive.find_all([key for key in record_ids if key not in known]):
            known[stored.id] = (text_in(stored.data) or stored.text)[:_MAX_TEXT_LENGTH]
        found = {}
        for key in filter(known.__contains__, record_ids):
            found[key] = _sketch(title, said) if isinstance(said := known[key], str) else said
            self._keep_at_hand(key, found[key])
        return found

    def _read_archive(self) -> None:
        for record_id, url, title in self._archive.names() if self._unread else ():
            if record_id in self._unread:
                self._by_url.setdefault(locate_with_route(url).key, record_id)
                self._add_title(record_id, title)
        self._unread.numbers.clear()

    def _rename(self, route: Route, own_id: str, record_id: str) -> None:
        if own_id != record_id:
            given = self._routes[route.source]
            given.shared_ids[own_id], given.own_ids[record_id] = record_id, own_id

    def _add(self, route: Route, record_id: str, result: Result) -> None:
        self._all.add(record_id)
        if route.is_endpoint:
            self._of_endpoints.add(record_id)
        elif result.text and not (result.address or result.identifier):
            self._by_words.add(_words_key(result), record_id, _MAX_SAME_TITLE)
        if result.address and result.is_named_by_address:
            self._by_url.add(result.address.key, record_id, 1)
        self._add_title(record_id, result.title)
        self._keep_at_hand(record_id, _text_of(route, result))

    def _add_title(self, record_id: str, title: str) -> None:
        if title:
            self._by_title.add(_title_key(title), record_id, _MAX_SAME_TITLE)

    def _keep_at_hand(self, record_id: str, said: str | _Sketch) -> None:
        self._recent[record_id] = said
        if len(self._recent) > _RECENT_RECORDS:
            self._recent.popitem(last=False)


def _title_key(title: str) -> tuple[str, ...]:
    return tuple(words(title))


def _words_key(result: Result) -> frozenset[str]:
    return frozenset(words(result.text[:_MAX_TEXT_LENGTH]))


def _text_of(route: Route, result: Result) -> str:
    """Return the values of a record. The text of a form's row is worse, as it has their labels too."""
    return ((route.is_endpoint and result.text) or text_in(result.data) or result.text)[:_MAX_TEXT_LENGTH]


def _sketch(title: str, text: str) -> _Sketch:
    said = set(words(text)).difference(words(title))
    codes = (word for word in said if len(word) > 2 and word[-1].isdigit() and not _is_year(word))
    return _Sketch(_bloom(said), _bloom(codes))


def _is_year(word: str) -> bool:
    return len(word) == 4 and "1500" < word < "2100"


def _bloom(members: Iterable[str]) -> int:
    return sum(1 << bit for bit in {crc32(member.encode()) % _BLOOM_BITS for member in members})
