"""The writes to records. Each statement takes many, as the full-text index and the counts cost much for each one."""

from collections.abc import Iterable, Iterator
from itertools import chain, groupby
from typing import Any, NamedTuple

from sqlalchemy import Connection, Executable, bindparam, delete, literal, select, update

from smartcrawler.compat import batched
from smartcrawler.store.db.database import Database
from smartcrawler.store.db.schema import feed_records, records

_AT_ONCE = 1000  # rows, whose values stay under SQLite's limit of 32,766
_BY_KEYS = (records.c.topic == bindparam("of_topic"), records.c.key.in_(bindparam("keys", expanding=True)))


class RecordRow(NamedTuple):
    """The columns that a harvest writes, with the JSON encoded. A record without a harvest keeps the one it had."""

    topic: int
    key: str
    first_seen: float
    harvest: int | None
    form: str
    site: str
    url: str
    query: str
    title: str
    text: str
    data: str
    common: str
    score: float
    fetched_at: float
    changed_at: float | None
    withdrawn_at: float | None
    retired: bool
    is_whole: bool
    is_processed: bool
    source: str
    own_key: str | None
    fingerprint: str | None


_INSERT = f"INSERT INTO records ({', '.join(RecordRow._fields)}) VALUES "
_OR_UPDATE = (
    " ON CONFLICT (topic, key) DO UPDATE SET harvest = coalesce(excluded.harvest, records.harvest), "
    + ", ".join(f"{name} = excluded.{name}" for name in RecordRow._fields[4:])
    + " WHERE excluded.is_whole OR NOT records.is_whole"  # a row must not replace what the record's own page said
)


class _Change(NamedTuple):
    keys: Iterable[str]
    values: dict[str, Any] | None
    """None deletes the records."""


class RecordWrites:
    """The writes to a topic's records that wait for a commit, in their order. Those to a chain's feed come last."""

    def __init__(self, topic: int) -> None:
        self._topic = topic
        self._writes: list[RecordRow | _Change] = []
        self._to_feed: dict[tuple[bool, int], list[Iterable[str]]] = {}

    def put(self, row: RecordRow) -> None:
        """Insert a record, or update it."""
        self._writes.append(row)

    def change(self, keys: Iterable[str], **values: Any) -> None:
        """Update those of the records that are there. The keys are read at the commit, maybe more than once."""
        self._writes.append(_Change(keys, values))

    def remove(self, keys: Iterable[str]) -> None:
        self._writes.append(_Change(keys, None))

    def set_feed(self, keys: Iterable[str], feed: int, *, is_in: bool) -> None:
        """Add records to a chain's feed, or take them out of it."""
        self._to_feed.setdefault((is_in, feed), []).append(keys)

    def write(self, database: Database, connection: Connection) -> None:
        for is_put, writes in groupby(self._writes, key=lambda write: type(write) is RecordRow):
            if is_put:
                _put(connection, (each for each in writes if isinstance(each, RecordRow)))
                continue
            changes = (each for each in writes if isinstance(each, _Change))
            for values, alike in groupby(changes, key=lambda change: change.values):
                statement = delete(records) if values is None else update(records).values(values)
                self._for_keys(connection, statement.where(*_BY_KEYS), (each.keys for each in alike))
        for (is_in, feed), keys in sorted(self._to_feed.items(), reverse=True):
            numbers = select(records.c.number).where(*_BY_KEYS)
            add = database.insert_new(feed_records).from_select(["record", "chain"], numbers.add_columns(literal(feed)))
            take = delete(feed_records).where(feed_records.c.chain == feed, feed_records.c.record.in_(numbers))
            self._for_keys(connection, add if is_in else take, keys)

    def _for_keys(self, connection: Connection, statement: Executable, keys: Iterable[Iterable[str]]) -> None:
        for batch in batched(chain.from_iterable(keys), _AT_ONCE):
            connection.execute(statement, {"of_topic": self._topic, "keys": batch})


def _put(connection: Connection, rows: Iterable[RecordRow]) -> None:
    """The statement is written out, since SQLAlchemy would take longer over the rows than the database does."""
    marks = f"({','.join(['?' if connection.dialect.paramstyle == 'qmark' else '%s'] * len(RecordRow._fields))})"
    for batch in _without_repeats(rows):
        connection.exec_driver_sql(_INSERT + ",".join([marks] * len(batch)) + _OR_UPDATE, tuple(chain(*batch)))


def _without_repeats(rows: Iterable[RecordRow]) -> Iterator[list[RecordRow]]:
    """Yield batches in which no record comes twice, which PostgreSQL would refuse."""
    batch: dict[str, RecordRow] = {}
    for row in rows:
        if row.key in batch or len(batch) == _AT_ONCE:
            yield list(batch.values())
            batch = {}
        batch[row.key] = row
    yield list(batch.values())
