"""What is stored of a site's records, by which a harvest tells the new from the changed and the gone."""

import hashlib
import json
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Literal

from sqlalchemy import select

from smartcrawler.pages.urls import locate_with_route
from smartcrawler.store.db.database import Database
from smartcrawler.store.db.schema import forms, records
from smartcrawler.surfacing.result import Result
from smartcrawler.surfacing.source import Record
from smartcrawler.surfacing.twins import Route, Twins

Change = Literal["new", "changed", "withdrawn", "fuller"]
"""A fuller record has not changed, as far as can be told, but is now given in another way."""


@dataclass(slots=True)
class Version:
    """A record as it is stored, without its content."""

    form: str
    source: str
    first_seen: float
    changed_at: float | None
    withdrawn_at: float | None
    is_whole: bool
    fingerprint: str | None
    """Of its content as its source gave it. None if it was stored before there were any."""


class History:
    def __init__(self, database: Database, topic: int, site: str) -> None:
        self._database, self._of_site = database, (records.c.topic == topic, records.c.site == site)
        found = select(records.c.key, *(records.c[name] for name in Version.__slots__)).where(*self._of_site)
        with database.reading() as connection:
            self._versions = {key: Version(*rest) for key, *rest in connection.execute(found)}

    def __contains__(self, key: str) -> bool:
        return key in self._versions

    def tell(self, twins: Twins) -> None:
        """Have the stored records known again by whichever route they come."""
        content = (records.c[name] for name in ("key", "source", "own_key", "url", "title", "text", "data"))
        of_source = (forms.c.topic == records.c.topic) & (forms.c.key == records.c.source)
        found = select(*content, forms.c.definition["protocol"].as_string().label("protocol")).outerjoin(
            forms, of_source
        )
        with self._database.reading() as connection:
            for row in connection.execute(found.where(*self._of_site)):
                result = Result(locate_with_route(row.url), row.title, row.text, row.data)
                twins.remember(
                    Route(row.source, row.protocol not in (None, "html")), row.key, row.own_key or row.key, result
                )

    def note(
        self, record: Record, form: str, source: str, now: float, *, keeps_form: bool
    ) -> tuple[Version, Change | None]:
        """The record's version once it is stored. Only what one source gave in the same way can be compared."""
        old, mark = self._versions.get(record.id), _fingerprint(record)
        if old is None:
            version = Version(form, source, now, None, None, record.is_whole, mark)
            if not record.is_final:
                self._versions[record.id] = version
            return version, "new"
        is_comparable = old.fingerprint is not None and (old.source, old.is_whole) == (source, record.is_whole)
        has_changed = old.withdrawn_at is not None or (is_comparable and old.fingerprint != mark)
        old.form = old.form if keeps_form else form
        old.changed_at, old.withdrawn_at = now if has_changed else old.changed_at, None
        if record.is_whole or not old.is_whole:
            old.source, old.is_whole, old.fingerprint = source, record.is_whole, mark
            return old, "changed" if has_changed else None if is_comparable else "fuller"
        return old, "changed" if has_changed else None

    def live_ids(self, of_forms: Collection[str]) -> set[str]:
        """Those that earlier runs have stored for these forms, and that are not withdrawn."""
        return {key for key, old in self._versions.items() if old.form in of_forms and old.withdrawn_at is None}

    def withdraw(self, keys: Collection[str], now: float) -> Iterator[str]:
        """Gives those that were stored and live."""
        for key in keys:
            if (old := self._versions.get(key)) and old.withdrawn_at is None:
                old.withdrawn_at = now
                yield key


def _fingerprint(record: Record) -> str:
    """A row's text may hold a passage that depends on the query."""
    content = [record.title, record.data, record.text if record.is_whole or not record.data else ""]
    return hashlib.blake2b(json.dumps(content, sort_keys=True).encode(), digest_size=8).hexdigest()
