"""Writes, gathered into batches and committed off the event loop."""

import asyncio
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import groupby
from typing import Any, Literal, NamedTuple

from sqlalchemy import ColumnElement, Connection, Executable, Insert, Table, bindparam, case, delete, or_, update

from smartcrawler.store.db import schema
from smartcrawler.store.db.database import Database
from smartcrawler.store.db.record_writes import RecordWrites

Values = dict[str, Any]
_Mode = Literal["add", "put", "offer", "change", "remove"]

# A row that is put again keeps how it was first found, unless it is a form that had gone or is judged anew.
_FIRST_VALUES = {
    schema.forms: {"page", "definition", "role", "evidence", "is_proven"},
    schema.pages: {"via"},
    schema.sites: {"url", "found_by", "via", "first_seen"},
}
# The columns of a site that rest on reading it, which a later crawl that read too little must not replace.
_JUDGMENT = ("title", "score", "relevant", "general", "reasons", "sample", "stop_rule", "visits", "journal")
_BY_TOPIC = {name for name, table in schema.metadata.tables.items() if "topic" in table.c}


class _Batch(NamedTuple):
    by_table: defaultdict[Table, list[tuple[_Mode, Values]]]
    records: RecordWrites


class Writer:
    """Queues writes and commits them in batches, each whole or not at all. Any write can be repeated without harm."""

    def __init__(self, database: Database, topic: int) -> None:
        self.database = database
        self._topic = topic
        self._batches = [self._new_batch()]
        """The last takes the writes. Any before it are being committed, or have failed."""
        self._lock = asyncio.Lock()
        self._thread = ThreadPoolExecutor(1)  # each further thread would keep the memory of its largest batch
        self._statement = cache(self._build_statement)

    @property
    def records(self) -> RecordWrites:
        return self._batches[-1].records

    def add(self, table: Table, **values: Any) -> None:
        """Insert a row, unless it is there."""
        self._queue("add", table, values)

    def put(self, table: Table, **values: Any) -> None:
        """Insert a row, or update it."""
        self._queue("put", table, values)

    def offer(self, table: Table, **values: Any) -> None:
        """Insert or update a site's row, but keep an earlier crawl's judgment, since this one has read too little."""
        self._queue("offer", table, values)

    def change(self, table: Table, **values: Any) -> None:
        """Update a row, if it is there."""
        self._queue("change", table, values)

    def remove(self, table: Table, **keys: Any) -> None:
        """Delete a row, if it is there."""
        self._queue("remove", table, keys)

    async def flush(self, prepare: Callable[[], None] = lambda: None) -> None:
        """Commit what is waiting, with what `prepare` adds once it is this batch's turn.

        A batch that fails goes on waiting, before what has been added since.
        """
        async with self._lock:
            prepare()
            self._batches.append(self._new_batch())
            await asyncio.get_running_loop().run_in_executor(self._thread, self._commit, self._batches[:-1])
            del self._batches[:-1]

    def _new_batch(self) -> _Batch:
        return _Batch(defaultdict(list), RecordWrites(self._topic))

    def _queue(self, mode: _Mode, table: Table, values: Values) -> None:
        if table.name in _BY_TOPIC:
            values["topic"] = self._topic
        self._batches[-1].by_table[table].append((mode, values))

    def _commit(self, batches: list[_Batch]) -> None:
        with self.database.writing(self._topic) as connection:
            for batch in batches:
                for table, writes in batch.by_table.items():
                    self._write(connection, table, writes)
                batch.records.write(self.database, connection)

    def _write(self, connection: Connection, table: Table, writes: list[tuple[_Mode, Values]]) -> None:
        for (mode, columns), alike in groupby(writes, key=lambda write: (write[0], list(write[1]))):
            rows = [values for _, values in alike]
            if mode in ("change", "remove"):
                keys = schema.key_columns(table)
                rows = [{f"_{n}" if n in keys else n: value for n, value in row.items()} for row in rows]
            connection.execute(self._statement(mode, table, tuple(columns)), rows)

    def _build_statement(self, mode: _Mode, table: Table, columns: tuple[str, ...]) -> Executable:
        keys = schema.key_columns(table)
        if mode == "add":
            return self.database.insert_new(table)
        if mode in ("change", "remove"):
            is_the_row = [table.c[name] == bindparam(f"_{name}") for name in keys]
            return (update(table) if mode == "change" else delete(table)).where(*is_the_row)
        insert = self.database.insert(table)
        kept = {*keys, *_FIRST_VALUES.get(table, ())}
        changes: Values = {name: insert.excluded[name] for name in columns if name not in kept}
        if table is schema.pages:
            changes["centre"] = or_(table.c.centre, insert.excluded.centre)
        if table is schema.sites:  # but a site that the user names later is a seed from then on
            changes["found_by"] = case((insert.excluded.found_by == "seed", "seed"), else_=table.c.found_by)
        if table is schema.forms:
            is_same = table.c.live & (table.c.searchable == insert.excluded.searchable)
            changes |= {
                name: case((is_same, table.c[name]), else_=insert.excluded[name]) for name in _FIRST_VALUES[table]
            }
        if mode == "offer":
            is_own = (table.c.journal == insert.excluded.journal) & _is_judged(insert.excluded)
            is_kept = _is_judged(table.c) & ~is_own
            changes |= {name: case((is_kept, table.c[name]), else_=insert.excluded[name]) for name in _JUDGMENT}
        condition = _is_no_loss(table.c, insert.excluded) if table is schema.sites else None
        return self._as_one_statement(
            insert.on_conflict_do_update(index_elements=keys, set_=changes, where=condition), table
        )

    def _as_one_statement(self, insert: Insert, table: Table) -> Executable:
        """Add RETURNING, which makes SQLAlchemy send many rows in one statement. FTS5 writes a segment for each one."""
        is_large = table is schema.pages and not self.database.is_shared
        has_returning = self.database.engine.dialect.insert_returning  # since SQLite 3.35
        return insert.returning(table.c.key) if is_large and has_returning else insert


def _is_judged(site: Any) -> ColumnElement[bool]:
    return or_(site.title != "", site.score > 0)


def _is_no_loss(old: Any, new: Any) -> ColumnElement[bool]:
    """A worker that lags behind, or a later crawl that only heard of a site, must not undo what is known of it."""
    is_back = _is_judged(new) & ((old.status == "failed") | (old.status == "blocked"))
    return or_(new.visits >= old.visits, (new.journal != old.journal) & ((new.status != "queued") | is_back))
