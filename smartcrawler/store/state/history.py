"""What is stored of a site's records, by which a harvest tells the new from the changed and the gone."""

import hashlib
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any, Literal

import msgspec
from sqlalchemy import Row, Select, bindparam, select

from smartcrawler.compat import batched
from smartcrawler.harvest.records.archive import Stored
from smartcrawler.harvest.records.changes import Changes, Content, has_lost_values
from smartcrawler.harvest.records.duplicates import DuplicateMatcher, Route
from smartcrawler.harvest.records.id_sets import IdSet, Numbering
from smartcrawler.harvest.records.record import Record
from smartcrawler.store.db.database import Database
from smartcrawler.store.db.schema import forms, records

Change = Literal["new", "changed", "restated"]
"""A restated record has not changed, but is now given in another way: more fully, or with another id or time."""
_VERSIONS = select(*records.c["key", "form", "source", "first_seen", "changed_at", "is_whole", "fingerprint", "title"])
_CONTENTS = select(*records.c["fetched_at", "key", "url", "title", "text", "data", "query", "is_whole"])
_STORED = select(*records.c["key", "url", "title", "text", "data", "source"], records.c.harvest.is_not(None))
_BY_KEYS = (records.c.topic == bindparam("topic"), records.c.key.in_(bindparam("keys", expanding=True)))
_Rows = Select[*tuple[Any, ...]]
_encode = msgspec.json.Encoder(order="sorted").encode
_AT_ONCE = 500  # records that are read from the database


@dataclass(slots=True)
class Version:
    """A record as it is stored, without its content."""

    form: str
    source: str
    first_seen: float
    changed_at: float | None
    is_whole: bool
    fingerprint: str | None
    """Of its content as its source gave it. None if an earlier release stored it, which kept less of a record."""
    title: str


class History:
    """Holds the ids of the records that were stored when it was made, and reads the rest a reply at a time."""

    def __init__(self, database: Database, topic: int, site: str, numbering: Numbering) -> None:
        self._database, self._topic, self._site, self._numbering = database, topic, site, numbering
        self._ids, self._withdrawn, self._renamed = IdSet(numbering), IdSet(numbering), IdSet(numbering)
        self._by_form: defaultdict[str, IdSet] = defaultdict(lambda: IdSet(numbering))
        self._by_source: defaultdict[str, IdSet] = defaultdict(lambda: IdSet(numbering))
        self._recent: dict[str, Version] = {}
        self._unfinished: dict[str, Version] = {}
        """The versions of the records that will be given again. The database may not have them yet."""
        self._read_ids()
        self.is_empty = not self._ids

    def __contains__(self, key: str) -> bool:
        return key in self._ids

    def titles(self, keys: Iterable[str]) -> dict[str, str]:
        return {key: version.title for key, version in self._versions(keys).items()}

    def is_renamed(self, key: str) -> bool:
        """Whether the record's source now has another id for it."""
        return key in self._renamed

    def live_records(self) -> Iterator[Stored]:
        return map(Stored._make, self._scan(_STORED.where(records.c.withdrawn_at.is_(None))))

    def names(self) -> Iterator[tuple[str, str, str]]:
        return ((key, url, title) for key, url, title in self._scan(select(*records.c["key", "url", "title"])))

    def find_all(self, keys: Iterable[str]) -> Iterator[Stored]:
        return map(Stored._make, self._rows(_STORED, keys))

    def tell(self, duplicates: DuplicateMatcher) -> None:
        """Have the stored records known again by whichever route they come."""
        found = select(forms.c.key, forms.c.definition["protocol"].as_string()).where(forms.c.topic == self._topic)
        with self._database.reading() as connection:
            protocols = {row[0]: row[1] for row in connection.execute(found.where(forms.c.site == self._site))}
        for source, ids in self._by_source.items():
            renamed = self._rows(select(records.c.key, records.c.own_key), ids & self._renamed)
            route = Route(source, protocols.get(source) not in (None, "html"))
            duplicates.remember(route, ids, ((key, own_key or key) for key, own_key in renamed))

    def changed_among(self, listed: Sequence[Record], source: str, changes: Changes, now: float) -> set[str]:
        """The ids of the records whose content has changed. Only what one source gave in one way can be compared."""
        versions = self._versions(record.id for record in listed)
        known = [(record, versions[record.id]) for record in listed if record.id in versions]
        comparable = [each for each, old in known if (old.source, old.is_whole) == (source, each.is_whole)]
        differing = {each.id: each for each in comparable if versions[each.id].fingerprint != _fingerprint(each)}
        changed, pairs = set(), {}
        for fetched_at, *content in self._rows(_CONTENTS, differing):
            stored = Record(*content)
            old, new = _content(stored, fetched_at), _content(differing[stored.id], now)
            if versions[stored.id].fingerprint == _fingerprint(stored):
                pairs[stored.id] = old, new
            elif has_lost_values(old, new):
                changed.add(stored.id)
        verdicts = changes.compare(list(pairs.values()), are_all=len(differing) == len(comparable))
        return changed.union(compress(pairs, verdicts))

    def note(
        self, record: Record, form: str, source: str, now: float, *, has_changed: bool, keeps_form: bool
    ) -> tuple[Version, Change | None, bool]:
        """Return the record's version once it is stored, how its content has changed, and whether its form has.

        The record is one of those that changed_among() was last given.
        """
        key, mark = record.id, _fingerprint(record)
        old = self._recent.get(key)
        version = old or Version(form, source, now, None, record.is_whole, mark, record.title)
        if record.is_final:
            self._unfinished.pop(key, None)
        else:
            self._unfinished[key] = version
            self._ids.add(key)
        if old is None:
            return version, "new", False
        has_changed |= key in self._withdrawn
        self._withdrawn.discard(key)
        if has_moved := not keeps_form and old.form != form:
            _move(key, self._by_form[old.form], self._by_form[form])
            old.form = form
        old.changed_at = now if has_changed else old.changed_at
        is_restated = False
        if record.is_whole or not old.is_whole:
            is_restated = (old.source, old.is_whole, old.fingerprint) != (source, record.is_whole, mark)
            old.source, old.is_whole, old.fingerprint = source, record.is_whole, mark
        return old, "changed" if has_changed else "restated" if is_restated else None, has_moved

    def live_ids(self, of_forms: Collection[str]) -> IdSet:
        """Those that earlier runs have stored for these forms, and that are not withdrawn."""
        return IdSet(self._numbering, *(self._by_form[form] for form in of_forms)) - self._withdrawn

    def ids_from(self, source: str, *, only_live: bool = False) -> IdSet:
        """Those that earlier runs have had from this source."""
        return self._by_source[source] - self._withdrawn if only_live else self._by_source[source]

    def forget_if_new(self, key: str, since: float) -> bool:
        """Forget a record that only a question since then has listed, and tell whether it was one."""
        old, is_harvested = self._versions([key]).get(key), any(each.is_harvested for each in self.find_all([key]))
        self._unfinished.pop(key, None)
        if old is None or old.first_seen < int(since) or old.is_whole or is_harvested:
            return False
        for ids in (self._ids, self._by_form[old.form], self._by_source[old.source]):
            ids.discard(key)
        return True

    def earlier(self, ids: IdSet) -> IdSet:
        return ids & self._ids

    def withdraw(self, keys: Iterable[str]) -> IdSet:
        """Return those that were stored and live."""
        gone = (IdSet(self._numbering, keys) & self._ids) - self._withdrawn
        self._withdrawn.update(gone)
        return gone

    def _read_ids(self) -> None:
        kind = (*records.c["form", "source"], records.c.withdrawn_at.is_not(None), records.c.own_key.is_not(None))
        for rows in batched(self._scan(select(records.c.key, *kind)), _AT_ONCE):
            alike = defaultdict(list)
            for row in rows:
                alike[row[1:]].append(row[0])
            for (form, source, is_withdrawn, is_renamed), keys in alike.items():
                ids = IdSet(self._numbering, keys)
                for each in (self._ids, self._by_form[form], self._by_source[source]):
                    each.update(ids)
                self._withdrawn.update(ids if is_withdrawn else ())
                self._renamed.update(ids if is_renamed else ())

    def _versions(self, keys: Iterable[str]) -> dict[str, Version]:
        """Return the versions of those that are stored, which stay at hand until the next call."""
        stored = [key for key in keys if key in self._ids] if self._ids else []
        found = {key: version for key in stored if (version := self._unfinished.get(key) or self._recent.get(key))}
        found |= {key: Version(*rest) for key, *rest in self._rows(_VERSIONS, (x for x in stored if x not in found))}
        self._recent = found
        return found

    def _rows(self, found: _Rows, keys: Iterable[str]) -> Iterator[Row[*tuple[Any, ...]]]:
        for batch in batched(keys, _AT_ONCE):
            with self._database.reading() as connection:
                rows = connection.execute(found.where(*_BY_KEYS), {"topic": self._topic, "keys": batch}).all()
            yield from rows

    def _scan(self, found: _Rows) -> Iterator[Row[*tuple[Any, ...]]]:
        found = found.where(records.c.topic == self._topic, records.c.site == self._site).order_by(records.c.number)
        with self._database.reading() as connection:
            yield from connection.execute(found, execution_options={"yield_per": _AT_ONCE})


def _move(key: str, before: IdSet, after: IdSet) -> None:
    before.discard(key)
    after.add(key)


def _content(record: Record, at: float) -> Content:
    return Content(record.title, _own_text(record), record.data, record.query, at)


def _own_text(record: Record) -> str:
    """A row's text may hold a passage that depends on the query, so it counts only if there is nothing else."""
    return record.text if record.is_whole or not record.data else ""


def _fingerprint(record: Record) -> str:
    content = record.url, record.title, _own_text(record), record.data
    return hashlib.blake2b(_encode(content), digest_size=8).hexdigest()
