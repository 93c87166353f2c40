"""One column of the records' table, in memory. Each distinct cell is kept once, and so is judged only once.

A server keeps the columns that it has read, database by database, until that database's records change.
"""

from collections.abc import Callable, Iterator, Sequence
from threading import Lock
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import msgspec
import numpy as np
from numpy.typing import NDArray
from sqlalchemy import ColumnElement, Text, cast, select

from smartcrawler.store.db.database import Database
from smartcrawler.store.db.schema import records
from smartcrawler.store.state.common_fields import source_of_record
from smartcrawler.store.views.holdings import Holding, records_in
from smartcrawler.table.columns import cell_of
from smartcrawler.table.conditions import DATA
from smartcrawler.table.values import values_of

Numbers = NDArray[np.int64]
_MAX_KEPT_RECORDS = 3_000_000  # in all columns together


class Cells(NamedTuple):
    """The cells that are not empty."""

    numbers: Numbers
    """Those of their records."""
    codes: Numbers
    """For each record, its cell's place in `distinct`."""
    distinct: list[tuple[str, Any]]
    """Each cell with its source."""

    def among(self, numbers: Numbers) -> "Cells":
        if (is_kept := np.isin(self.numbers, numbers)).all():
            return self
        used, codes = np.unique(self.codes[is_kept], return_inverse=True)
        return Cells(self.numbers[is_kept], codes, [self.distinct[code] for code in used.tolist()])

    def counted(self) -> Iterator[tuple[str, Any, int]]:
        """Yield each distinct cell with its source and its number of records."""
        for (source, cell), count in zip(self.distinct, np.bincount(self.codes).tolist(), strict=True):
            yield source, cell, count

    def having(self, test: Callable[[str, Any], bool]) -> Numbers:
        """Return the records whose source and cell pass the test."""
        return self.numbers.compress(np.array([test(*each) for each in self.distinct], bool)[self.codes])

    def ranks(self, key: Callable[[str, Any], Any]) -> Numbers:
        """Return each record's rank by the key for its source and cell. Equal keys have the same rank."""
        keys = [key(*each) for each in self.distinct]
        ranks = {each: rank for rank, each in enumerate(sorted(set(keys)))}
        return np.array([ranks[each] for each in keys], np.int64)[self.codes]


_kept: WeakKeyDictionary[Database, dict[tuple[object, ...], tuple[Holding, Cells]]] = WeakKeyDictionary()
_lock = Lock()


def cells_of(database: Database, holdings: Sequence[Holding], name: str) -> Cells:
    """Return a column of these databases, with their withdrawn records."""
    parts = [_kept_or_read(database, holding, name) for holding in holdings]
    starts, none = np.cumsum([0, *(len(part.distinct) for part in parts)]), np.array([], np.int64)
    return Cells(
        np.concatenate([none, *(part.numbers for part in parts)]),
        np.concatenate([none, *(part.codes + start for part, start in zip(parts, starts, strict=False))]),
        [cell for part in parts for cell in part.distinct],
    )


def _kept_or_read(database: Database, holding: Holding, name: str) -> Cells:
    key = holding.topic, holding.form, name
    with _lock:
        earlier = (kept := _kept.setdefault(database, {})).get(key)
    cells = earlier[1] if earlier and earlier[0] == holding else _read(database, holding, name)
    with _lock:
        kept.pop(key, None)
        kept[key] = holding, cells
        while sum(len(each.numbers) for _, each in kept.values()) > _MAX_KEPT_RECORDS:
            del kept[next(iter(kept))]
    return cells


def _read(database: Database, holding: Holding, name: str) -> Cells:
    column, cut_out, read = _reader(name)
    found = select(records.c.number, source_of_record, column).where(*records_in(holding.topic, [holding]))
    numbers, codes, places = [], [], dict[tuple[str, Any], int]()
    with database.reading() as connection:
        for number, source, stored in connection.execute(found, execution_options={"yield_per": 5000}):
            numbers.append(number)
            codes.append(places.setdefault((source, cut_out(stored)), len(places)))
    cells = Cells(np.array(numbers, np.int64), np.array(codes, np.int64), [(x, read(part)) for x, part in places])
    return cells.among(cells.having(lambda _, cell: next(values_of(cell), None) is not None))


def _reader(name: str) -> tuple[ColumnElement[Any], Callable[[Any], Any], Callable[[Any], Any]]:
    """Return where a column is stored, what cuts its part out of that, and what reads that part.

    Most of a record's JSON is passed over, and the part that is left is decoded only if it is new.
    """
    if name in records.c:
        return records.c[name], _as_it_is, _as_it_is
    own, members = name.removeprefix(DATA), msgspec.json.Decoder(dict[str, msgspec.Raw]).decode
    text = cast(records.c.data if name.startswith(DATA) else records.c.common, Text)
    if "." not in own and not own.endswith(")"):
        return text, lambda stored: bytes(members(stored).get(own, b"null")), lambda part: _plain_cell(own, part)

    def outer_members(stored: str) -> bytes:
        return msgspec.json.encode({key: value for key, value in members(stored).items() if own.startswith(key)})

    return text, outer_members, lambda part: cell_of(msgspec.json.decode(part), own)


def _plain_cell(name: str, encoded: bytes) -> Any:
    """An object has columns of its own, and no cell under its name."""
    value = msgspec.json.decode(encoded)
    return cell_of({name: value}, name) if b"{" in encoded else value


def _as_it_is(value: Any) -> Any:
    return value
