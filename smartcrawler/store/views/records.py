"""Records as a table: searched, sorted and in pages."""

from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple

from sqlalchemy import JSON, ColumnElement, Connection, Text, cast, func, select

from smartcrawler.store.db.database import Database
from smartcrawler.store.db.fulltext import TextSearch
from smartcrawler.store.db.schema import records
from smartcrawler.store.state.topics import Topic
from smartcrawler.store.views.rows import Selection, as_item, feed_columns, is_live_record
from smartcrawler.table.columns import cells_in, spread

Data = dict[str, Any]

_RECORDS_SAMPLED_FOR_COLUMNS = 200  # so that the table's columns stay the same from page to page


class RecordPage(NamedTuple):
    total: int
    rows: list[Data]
    fields: list[str]
    columns: list[str]
    """The fields with nested ones spread, as a table has them."""


class Order(NamedTuple):
    column: str = ""
    """'title', or 'data.' and a column's name. Otherwise the records come as they were collected."""
    is_descending: bool = False


def record_page(
    database: Database, topic: Topic, only: Selection, words: str, order: Order, offset: int, limit: int
) -> RecordPage:
    """Return one page of the selected records that have these words. Withdrawn records are left out."""
    selected = [records.c.topic == topic.id, is_live_record, *only.conditions(records, topic)]
    wanted = [*selected, TextSearch(database, records, words).condition()] if words else selected
    with database.reading() as connection:
        sample = connection.scalars(
            select(records.c.data).where(*selected).order_by(records.c.number).limit(_RECORDS_SAMPLED_FOR_COLUMNS)
        ).all()
        total = connection.scalar(select(func.count()).select_from(records).where(*wanted)) or 0
        # Only the numbers are sorted, as whole rows might not fit in memory.
        keys = _sort_keys(order, sample, on_postgresql=database.is_shared)
        chosen = select(records.c.number).where(*wanted).order_by(*keys, records.c.number)
        rows = _rows(connection, topic, connection.scalars(chosen.offset(offset).limit(limit)).all())
    shown = [*sample, *(row["data"] for row in rows)]
    fields, columns = (list(dict.fromkeys(chain.from_iterable(each))) for each in (shown, map(spread, shown)))
    return RecordPage(total, rows, fields, columns)


def find_record(database: Database, topic: Topic, id: str) -> Data | None:
    with database.reading() as connection:
        found = select(records.c.number).where(records.c.topic == topic.id, records.c.key == id)
        return next(iter(_rows(connection, topic, connection.scalars(found).all())), None)


def _rows(connection: Connection, topic: Topic, numbers: Sequence[int]) -> list[Data]:
    found = feed_columns("record").add_columns(records.c.number).where(records.c.number.in_(numbers))
    stored = {row.pop("number"): row for row in map(dict, connection.execute(found).mappings())}
    return [vars(as_item("record", topic, stored[number])) for number in numbers if number in stored]


def _sort_keys(order: Order, sample: Sequence[Data], *, on_postgresql: bool) -> list[ColumnElement[Any]]:
    """Return the keys for an order, with empty cells last. Whole numbers are text, so they sort by length first."""
    name = order.column.removeprefix("data.")
    keys: list[ColumnElement[Any]] = []
    if order.column == "title":
        keys = [func.lower(records.c.title)]
    elif name != order.column and not set(name) & set('"\\'):  # SQLite has no way to name such a field
        cells = [(path, value) for data in sample for path, value in cells_in(data) if ".".join(path) == name]
        # PostgreSQL stores a NUL in JSON, but then refuses to look into it.
        data = cast(func.replace(cast(records.c.data, Text), r"\u0000", r"\u0020"), JSON)
        path = cells[0][0] if cells else (name,)
        field = (data if on_postgresql else records.c.data)[path if len(path) > 1 else name]
        value = func.nullif(field.as_string(), "")
        are_numbers = all(str(cell).isdecimal() for _, cell in cells if cell not in (None, ""))
        keys = [func.length(value), value] if are_numbers else [func.lower(value)]
    return [(key.desc() if order.is_descending else key.asc()).nulls_last() for key in keys]
