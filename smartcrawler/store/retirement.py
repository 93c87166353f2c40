"""Dropping content while keeping what a later crawl needs: URL, fingerprint, score and links."""

import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from sqlalchemy import (
    ColumnElement,
    LargeBinary,
    StaticPool,
    Table,
    cast,
    delete,
    false,
    func,
    or_,
    select,
    text,
    true,
    update,
)

from smartcrawler.errors import StoreError
from smartcrawler.store.db.database import Database
from smartcrawler.store.db.schema import pages, probes, records, snapshots
from smartcrawler.store.state.topics import all_topics
from smartcrawler.store.views.top_ten import save_top_ten

_RETIRED_VALUES: dict[Table, dict[str, Any]] = {
    pages: {"state": "retired", "listed": False, "text": ""},
    records: {"is_whole": True, "retired": True, "text": "", "data": {}, "common": {}},
}
_ROWS_PER_UPDATE = 500
_MAX_SHRINKING_ROUNDS = 8
# The bytes freed for a byte of content, with its index. The first guess is high, since a round cannot be undone.
_FIRST_FREED_PER_BYTE = 12.0
_MIN_FREED_PER_BYTE = 1.0
_TARGET_SHARE = 0.99  # of the size limit, so that the last round is not a few bytes short
_PATIENCE_SECONDS = 30
# A session's own xmin covers the writers in the server's other databases, and one without a database is a standby's.
_OLDER_TRANSACTIONS = text("""
    SELECT count(*) FROM (
        SELECT backend_xmin AS horizon FROM pg_stat_activity
        WHERE (datname = current_database() OR datname IS NULL) AND pid NOT IN (SELECT pid FROM pg_stat_progress_vacuum)
        UNION ALL SELECT xmin FROM pg_replication_slots
    ) AS held WHERE age(horizon) > age(CAST(:now AS xid))
""")


class _Candidate(NamedTuple):
    table: Table
    number: int
    size: int


@dataclass
class Retirement:
    """Drops the content of pages and records: by age, by relevance, or until the database fits a size."""

    database: Database
    topic: int | None = None
    older_than: float | None = None
    """The age in seconds from which content is dropped."""
    irrelevant: bool = False
    max_size: int | None = None

    def run(self, *, dry_run: bool) -> dict[str, Any]:
        """Retire, and return counts and sizes. A dry run uses a scratch copy, as only compacting shows the gain."""
        before = self.database.size()
        if not (next(self._candidates(by_rule=True), None) or before > (self.max_size or before)):
            retired, after = list[_Candidate](), before
        elif dry_run:
            with scratch_copy(self.database) as copy:
                retired, after = replace(self, database=copy)._retire_all()  # noqa: SLF001
        else:
            retired, after = self._retire_all()
            for topic in all_topics(self.database):
                save_top_ten(self.database, topic.id)
        counts = {table.name: sum(candidate.table is table for candidate in retired) for table in _RETIRED_VALUES}
        return {**counts, "bytes_before": before, "bytes_after": after, "dry_run": dry_run}

    def _retire_all(self) -> tuple[list[_Candidate], int]:
        """Retire by the rules, then close in on the size limit from above. Return what went, and the size after."""
        with self.database.writing() as connection:  # they hold words of the pages, and only save time
            for table in (snapshots, probes):
                connection.execute(delete(table).where(table.c.topic == self.topic if self.topic else true()))
        retired = list(self._candidates(by_rule=True))
        size, rate = self._retire(retired), _FIRST_FREED_PER_BYTE
        for _ in range(_MAX_SHRINKING_ROUNDS):
            if self.max_size is None or size <= self.max_size:
                break
            if not (more := self._least_valuable((size - _TARGET_SHARE * self.max_size) / rate)):
                break
            earlier, size = size, self._retire(more)
            rate = max((earlier - size) / max(sum(candidate.size for candidate in more), 1), _MIN_FREED_PER_BYTE)
            retired += more
        return retired, size

    def _candidates(self, *, by_rule: bool) -> Iterator[_Candidate]:
        """Yield the rows with content, the least valuable first. Records come last, and never for their relevance."""
        for table in _RETIRED_VALUES:
            is_page = table is pages
            size = self._bytes_of(table.c.text) + (0 if is_page else self._bytes_of(records.c.data))
            found = select(table.c.number, size).where(pages.c.state == "live" if is_page else records.c.text != "")
            if self.topic:
                found = found.where(table.c.topic == self.topic)
            if by_rule:
                rules: list[ColumnElement[bool]] = [~pages.c.relevant] if self.irrelevant and is_page else []
                rules += [table.c.fetched_at < time.time() - self.older_than] if self.older_than is not None else []
                found = found.where(or_(false(), *rules))
            order = [pages.c.score, pages.c.fetched_at] if is_page else [records.c.fetched_at]
            with self.database.reading() as connection:
                rows = connection.execute(found.order_by(*order, table.c.number)).all()
            yield from (_Candidate(table, *row) for row in rows)

    def _bytes_of(self, column: ColumnElement[Any]) -> ColumnElement[int]:
        return func.pg_column_size(column) if self.database.is_shared else func.length(cast(column, LargeBinary))

    def _least_valuable(self, content_bytes: float) -> list[_Candidate]:
        chosen = []
        for candidate in self._candidates(by_rule=False):
            chosen.append(candidate)
            if (content_bytes := content_bytes - candidate.size) <= 0:
                break
        return chosen

    def _retire(self, chosen: list[_Candidate]) -> int:
        """Drop the content of the chosen rows, and return the database's size afterwards."""
        for table, values in _RETIRED_VALUES.items():
            numbers = (candidate.number for candidate in chosen if candidate.table is table)
            while batch := list(islice(numbers, _ROWS_PER_UPDATE)):
                with self.database.writing() as connection:
                    connection.execute(update(table).where(table.c.number.in_(batch)).values(values))
        if self.max_size is not None and self.database.is_shared:
            _wait_for_older_transactions(self.database)
        self.database.compact(_RETIRED_VALUES)
        return self.database.size()


def _wait_for_older_transactions(database: Database) -> None:
    """PostgreSQL keeps dropped content for them. The size would not fall, and every round would retire more."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    with database.reading() as connection:
        now = connection.scalar(text("SELECT CAST(CAST(pg_snapshot_xmax(pg_current_snapshot()) AS xid) AS text)"))
        while connection.scalar(_OLDER_TRANSACTIONS, {"now": now}):
            if time.monotonic() > deadline:
                raise StoreError(
                    f"cannot shrink the database {database.name} while an older transaction is open on its server; "
                    "retire again once that has ended"
                )
            connection.rollback()  # the server shows a transaction the same sessions throughout
            time.sleep(0.1)


class _TemporaryTables(Database):
    """One PostgreSQL session, whose temporary tables stand in for the real ones."""

    def __init__(self, original: Database) -> None:
        # With nothing else on the search path, a lost session cannot fall back on the real tables.
        url = original.engine.url.update_query_dict({"options": "-c search_path=pg_temp"})
        super().__init__(url.render_as_string(hide_password=False), poolclass=StaticPool)
        with original.reading() as connection:
            home = connection.scalar(select(func.quote_ident(func.current_schema())))
        self._hidden_bytes = 0
        with self.reading() as connection:
            for table in (pages, records, snapshots, probes):
                real, columns = f"{home}.{table.name}", ", ".join(f'"{column.name}"' for column in table.c)
                connection.exec_driver_sql(f"CREATE TEMPORARY TABLE {table.name} (LIKE {real} INCLUDING ALL)")
                connection.exec_driver_sql(f"INSERT INTO {table.name} ({columns}) SELECT {columns} FROM {real}")
                self._hidden_bytes += connection.execute(select(func.pg_total_relation_size(real))).scalar_one()
            connection.commit()

    def size(self) -> int:
        return super().size() - self._hidden_bytes


@contextmanager
def scratch_copy(database: Database) -> Iterator[Database]:
    if database.path is None:
        with closing(_TemporaryTables(database)) as copy:
            yield copy
        return
    try:
        folder = TemporaryDirectory(prefix=".retire-", dir=database.path.parent)
    except OSError as error:
        raise StoreError(f"cannot make a scratch copy beside {database.name}: {error.strerror}") from None
    with folder:
        file = Path(folder.name, "copy.db")
        with database.reading() as connection:
            connection.exec_driver_sql("VACUUM INTO ?", (str(file),))
        with closing(Database.open(f"sqlite:///{file}")) as opened:
            yield opened
