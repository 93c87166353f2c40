"""Dropping content while keeping what a later crawl needs: URL, fingerprint, score and links."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Table, Text, cast, false, func, or_, select, update

from smartcrawler.store.database import Database
from smartcrawler.store.schema import pages, records
from smartcrawler.store.top_ten import save_top_ten
from smartcrawler.store.topics import all_topics

_EMPTIED: dict[Table, dict[str, Any]] = {
    pages: {"state": "retired", "listed": False, "text": ""},
    records: {"is_whole": True, "text": "", "data": {}},
}
_BATCH = 500
_SHRINKING_ROUNDS = 4


class _Candidate(NamedTuple):
    table: Table
    number: int
    size: int


@dataclass
class Retirement:
    database: Database
    topic: int | None = None
    older_than: float | None = None
    """Seconds."""
    irrelevant: bool = False
    max_size: int | None = None

    def run(self, *, dry_run: bool) -> dict[str, Any]:
        size = before = self.database.size()
        chosen = list(self._candidates(by_rule=True))
        if dry_run:
            size -= sum(candidate.size for candidate in chosen)
            more = self._enough_to_shrink(size, {(c.table, c.number) for c in chosen})
            size, chosen = size - sum(candidate.size for candidate in more), chosen + more
        else:
            size = self._retire(chosen) if chosen else size
            for _ in range(_SHRINKING_ROUNDS):
                if more := self._enough_to_shrink(size, set()):
                    size, chosen = self._retire(more), chosen + more
        counts = {table.name: sum(candidate.table is table for candidate in chosen) for table in _EMPTIED}
        return {**counts, "bytes_before": before, "bytes_after": max(size, 0), "dry_run": dry_run}

    def _candidates(self, *, by_rule: bool) -> Iterator[_Candidate]:
        """What has content, the least valuable first. Records come last, and never for their relevance."""
        for table in _EMPTIED:
            is_page = table is pages
            size = func.length(table.c.text) + (0 if is_page else func.length(cast(records.c.data, Text)))
            found = select(table.c.number, size).where(pages.c.state == "live" if is_page else records.c.text != "")
            if self.topic:
                found = found.where(table.c.topic == self.topic)
            if by_rule:
                rules: list[ColumnElement[bool]] = [~pages.c.relevant] if self.irrelevant and is_page else []
                rules += [table.c.fetched_at < time.time() - self.older_than] if self.older_than is not None else []
                found = found.where(or_(false(), *rules))
            with self.database.reading() as connection:
                rows = connection.execute(found.order_by(*[pages.c.score] * is_page, table.c.fetched_at)).all()
            yield from (_Candidate(table, *row) for row in rows)

    def _enough_to_shrink(self, size: int, taken: set[tuple[Table, int]]) -> list[_Candidate]:
        excess, chosen = size - (self.max_size or size), []
        for candidate in self._candidates(by_rule=False) if excess > 0 else ():
            if excess > 0 and (candidate.table, candidate.number) not in taken:
                chosen.append(candidate)
                excess -= candidate.size
        return chosen

    def _retire(self, chosen: list[_Candidate]) -> int:
        """Gives the database's size afterwards."""
        for table, values in _EMPTIED.items():
            numbers = (candidate.number for candidate in chosen if candidate.table is table)
            while batch := list(islice(numbers, _BATCH)):
                with self.database.writing() as connection:
                    connection.execute(update(table).where(table.c.number.in_(batch)).values(values))
        for topic in all_topics(self.database):
            save_top_ten(self.database, topic.id)
        self.database.compact()
        return self.database.size()
