"""Recognising a stored record whose id has moved, because its text, its URL or its source's identifier has changed."""

import re
from collections import Counter
from collections.abc import Iterable
from enum import IntEnum
from itertools import chain, islice

from smartcrawler.harvest.records.archive import Archive, Stored
from smartcrawler.harvest.records.fields import IDENTIFIER, SEARCH_SCORE
from smartcrawler.harvest.records.id_sets import IdMap
from smartcrawler.harvest.records.index import RecordIndex
from smartcrawler.harvest.records.record import Result, digest
from smartcrawler.pages.text import plain
from smartcrawler.pages.urls import locate
from smartcrawler.pages.words import spelled_out, words
from smartcrawler.table.columns import spread

_KEY_NAME = re.compile(
    r"\b(?:id|key|ref(?:erence)?|no|nr|num(?:ber|mer|éro|ero)?|code|isbn|doi|signatur|shelf ?mark)\b"
)
_CODE = re.compile(r"(?=.*\d)(?=.*[^\W\d])[\w./:-]{2,40}")
_TITLE = ""  # the name under which the title counts as a column
# All guessed.
_MAX_OTHER_KEYS = 2  # that may be the key, from the left, besides those that are named or spelt like one
_MIN_RECORDS = 3  # that show a column to be unique, or a source to have renumbered its records
_MAX_CANDIDATES = 20  # the most stored records with which one result is compared


class _Match(IntEnum):
    """How surely a result is a stored record. The last two count only once the source has renumbered its records."""

    SAME = 0
    SURE = 1
    LIKELY = 2
    POSSIBLE = 3


class MovedIds:
    """Gives one source's results the ids under which they are stored.

    A wrong match would overwrite another record. So a result that has an identifier or a URL takes another id only
    if it has that record's URL and title, or if several results show that the source has renumbered its records.
    """

    def __init__(
        self, archive: Archive, listed: RecordIndex, *, is_question: bool, is_correcting: bool = False
    ) -> None:
        """`listed` has the ids of the records that this harvest has given so far.

        A question lists only a part of the source, so a record that is merely like a stored one may well be another.
        When a recipe corrects a reading, any title, link or key may have changed.
        """
        self._is_question, self._is_correcting = is_question, is_correcting
        self._archive, self._source, self._listed = archive, listed.key, listed
        self._index: _Index | None = None
        self._ids = IdMap(listed.known.numbering)
        """The stored id for each own id that differs from it."""
        self._own_ids = IdMap(listed.known.numbering)
        """The own id for each such stored id."""
        self._is_renumbered = False

    def known_as(self, own_id: str) -> str | None:
        """Return the stored id for a source's own id, or None if that id now belongs to another record."""
        return self._ids.get(own_id) or (None if own_id in self._own_ids else own_id)

    def own_id(self, record_id: str) -> str:
        return self._own_ids.get(record_id) or record_id

    def apply(self, named: dict[str, Result]) -> dict[str, Result]:
        """The results of one page by their stored ids. A new record keeps its own id, if that is free."""
        if self._archive.is_empty:
            return named
        titles = self._archive.titles(self._listed.unknown(named))
        unplaced = {own: result for own, result in named.items() if self._is_unplaced(own, result, titles.get(own))}
        if unplaced:
            self._place(unplaced, {self._ids.get(own) or own for own in named.keys() - unplaced.keys()}, len(named))
        return {self._ids.get(own) or own: result for own, result in named.items()} if self._ids else named

    def _is_unplaced(self, own: str, result: Result, stored_title: str | None) -> bool:
        """Whether a result's stored id is yet to be found. A row's id is its content, which may have changed."""
        if own in self._ids:
            return False
        if own in self._own_ids or (_is_nameless(result) and self._archive.is_renamed(own)):
            return True
        return not (own in self._listed or stored_title == result.title)

    def _place(self, unplaced: dict[str, Result], taken: set[str], page_size: int) -> None:
        self._index = index = self._index or _Index(
            self._archive.live_records(), self._listed, unplaced.values(), has_texts=self._is_correcting
        )
        candidates = {own: index.candidates(result) for own, result in unplaced.items()}
        found = {each.id: each for each in self._archive.find_all({*chain(*candidates.values())})}
        matches = [
            (match, own, stored.id)
            for own, result in unplaced.items()
            for stored in filter(None, map(found.get, candidates[own]))
            if (match := self._match(result, stored, index)) is not None
        ]
        moved = {own for match, own, other in matches if match <= _Match.LIKELY and own != other}
        self._is_renumbered |= len(moved) >= max(_MIN_RECORDS, page_size / 2)
        for match, own, other in sorted(matches, key=lambda each: (each[0], each[1] != each[2])):
            is_free = own in unplaced and other not in taken and other not in self._own_ids
            if is_free and (match <= _Match.SURE or self._is_renumbered):
                self._assign(own, other, taken)
                del unplaced[own]
        for own, result in unplaced.items():
            is_anothers = own in taken or own in self._own_ids
            is_reused = self._archive.is_renamed(own) if _is_nameless(result) else self._is_renumbered
            self._assign(own, self._unused(own) if is_anothers or is_reused else own, taken)

    def _match(self, result: Result, stored: Stored, index: "_Index") -> _Match | None:
        has_url = result.address is not None and result.is_named_by_address and result.address.url == stored.url
        is_equal = (result.title, result.text, result.data) == (stored.title, stored.text, stored.data)
        holds_its_name = _is_nameless(result) or result.identifier in map(str, result.data.values())
        if (has_url and not result.identifier) or (is_equal and (has_url or holds_its_name)):
            return _Match.SAME
        if stored.id in self._listed:
            return None
        if self._is_correcting and (has_url or _is_same_row(result, stored)):
            return _Match.SURE
        if has_url:
            return _Match.SURE if result.title == stored.title else _Match.POSSIBLE
        match = _match_of_row(result, stored, index) if _is_nameless(result) else _match_of_named(result, stored)
        return None if self._is_question and match != _Match.SAME else match

    def _assign(self, own: str, record_id: str, taken: set[str]) -> None:
        taken.add(record_id)
        if own != record_id:
            self._ids[own], self._own_ids[record_id] = record_id, own

    def _unused(self, record_id: str) -> str:
        while record_id in self._archive or record_id in self._own_ids or record_id in self._listed:
            record_id = digest(record_id)
        return record_id


class _Index:
    """A site's stored records by their URLs, and one source's by their unique columns and by all of their columns."""

    def __init__(
        self, records: Iterable[Stored], listed: RecordIndex, results: Iterable[Result], *, has_texts: bool
    ) -> None:
        """`results` show which columns the source has now. With `has_texts`, a record is found by its text too."""
        numbering = listed.known.numbering
        self._by_text, self._by_url, self._by_row = IdMap(numbering), IdMap(numbering), IdMap(numbering)
        self._by_column: dict[str, IdMap] = {}
        self._turns: Counter[str] = Counter()
        """How often a row has been sought that several records have, by the first of them."""
        self._shared: list[str] | None = None
        results = list(results)
        present, are_nameless = {name for each in results for name in _columns(each)}, any(map(_is_nameless, results))
        first, sizes = dict[str, str](), Counter[str]()
        for stored in records:
            self._by_url.add(stored.url, stored.id, 2)
            if has_texts:
                self._by_text.add(stored.text, stored.id, _MAX_CANDIDATES)
            if stored.source != listed.key:
                continue
            columns = _columns(stored)
            if self._shared is None:
                self._shared = [name for name in columns if name in present]
            if are_nameless:
                self._by_row.add(self._row(columns), stored.id)
            if stored.is_harvested:
                if not first:
                    first = {name: value for name, value in columns.items() if name in present}
                    self._by_column = {name: IdMap(numbering) for name in _possible_keys(first)}
                self._add(stored.id, columns)
                sizes.update(self._by_column.keys() & columns.keys())
        unique = [name for name in self._by_column if sizes[name] >= _MIN_RECORDS]
        plain_keys = [name for name in unique if _looks_like_key(name, first[name])]
        self.keys = plain_keys or unique[:1]
        """The columns that name a record."""
        self.has_plain_key = any(first[name] not in ("0", "1") for name in plain_keys)
        """Whether a key column is named or spelt like a key, and does not just number the rows."""
        self._by_column = {name: self._by_column[name] for name in unique}

    def candidates(self, result: Result) -> list[str]:
        columns = _columns(result)
        at_url = self._by_url.all(result.address.url) if result.address else ()
        found: list[str | None] = [*(at_url if len(at_url) == 1 else ()), *self._by_text.all(result.text)]
        found += [ids.get(columns.get(name)) for name, ids in self._by_column.items()]
        if _is_nameless(result) and (alike := list(self._by_row.all(self._row(columns)))):
            turn = self._turns[alike[0]] % len(alike)  # so that each of many equal rows finds one of its own
            found += islice(chain(alike[turn:], alike[:turn]), _MAX_CANDIDATES)
            self._turns.update(alike[:1] if len(alike) > 1 else ())
        return list(dict.fromkeys(filter(None, found)))

    def _add(self, record_id: str, columns: dict[str, str]) -> None:
        for name, ids in list(self._by_column.items()):
            if name in columns and ids.setdefault(columns[name], record_id) != record_id:
                del self._by_column[name]

    def _row(self, columns: dict[str, str]) -> tuple[str | None, ...]:
        return tuple(map(columns.get, self._shared or ()))


def _match_of_row(result: Result, stored: Stored, index: _Index) -> _Match | None:
    """Match a row without a link: it is the stored one if it has only gained columns, or has that one's key."""
    agreement = _agreement(result, stored)
    if all(agreement) and set(words(stored.text)) <= set(words(result.text)):
        return _Match.SAME
    old, new = _columns(stored), _columns(result)
    keys = [old.get(name) == new.get(name) for name in index.keys]
    is_alike = 2 * sum(agreement) >= len(agreement)
    return _Match.SURE if any(keys) and (is_alike or (all(keys) and index.has_plain_key)) else None


def _is_same_row(result: Result, stored: Stored) -> bool:
    """Whether two readings are of one row: they have one text, or differ in one column at most."""
    agreement = _agreement(result, stored)
    return result.text == stored.text or (any(agreement) and agreement.count(False) <= (len(agreement) > 2))


def _match_of_named(result: Result, stored: Stored) -> _Match | None:
    """Match a result with an id or URL. A title alone may be next year's report, so the URL must keep its numbers."""
    agreement = _agreement(result, stored)
    if len(agreement) < 2 and not (result.address and _numbers_in(stored.url) <= _numbers_in(result.address.url)):
        return None
    return _Match.LIKELY if all(agreement) else _Match.POSSIBLE if 2 * sum(agreement) >= len(agreement) else None


def _agreement(result: Result, stored: Stored) -> list[bool]:
    """For each column that both have, other than ids and URLs, whether they agree in it."""
    old, new = _columns(stored), _columns(result)
    return [old[name] == new[name] for name in old if name in new and not _may_move(name, old[name])]


def _numbers_in(url: str) -> set[str]:
    return {word for word in words(locate(url).key) if word.isdecimal()}


def _is_nameless(result: Result) -> bool:
    return not (result.identifier or (result.address and result.is_named_by_address))


def _columns(record: Result | Stored) -> dict[str, str]:
    """The values as texts, by their columns. The title counts as the last, unless a field repeats it."""
    columns = {
        name: text
        for name, value in spread(record.data).items()
        if value is not None and not SEARCH_SCORE.fullmatch(name) and (text := plain(str(value)))
    }
    return columns if record.title in columns.values() else columns | {_TITLE: record.title}


def _may_move(name: str, value: str) -> bool:
    return bool(IDENTIFIER.fullmatch(name.rpartition(".")[2])) or value.startswith(("http://", "https://", "/"))


def _looks_like_key(name: str, value: str) -> bool:
    return bool(_KEY_NAME.search(spelled_out(name)) or _CODE.fullmatch(value))


def _possible_keys(columns: dict[str, str]) -> list[str]:
    """Return the columns that may be keys. Amounts and dates are unique by chance, so they count only if first."""
    keys = [name for name, value in columns.items() if _looks_like_key(name, value)]
    first = next(iter(columns), None)
    others = [name for name, value in columns.items() if name == first or any(map(str.isalpha, value))]
    return keys + [name for name in others if name not in keys][:_MAX_OTHER_KEYS]
