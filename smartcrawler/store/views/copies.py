"""Which of the stored records are the same thing."""

from array import array
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, delete, func, insert, select

from smartcrawler import __version__
from smartcrawler.errors import StoreError
from smartcrawler.store.db.database import Database
from smartcrawler.store.db.schema import copies, digest, records
from smartcrawler.store.state.topics import Topic
from smartcrawler.store.views.holdings import Holding, holdings_of, records_in
from smartcrawler.store.views.rows import Selection, is_live_record
from smartcrawler.table.copies import Candidates, copies_among
from smartcrawler.table.works import Work

_AT_ONCE = 500
_COMPARED = select(records.c.number, records.c.form, records.c.url, records.c.title, records.c.common)
_TEXT = func.substr(records.c.text, 1, 2000)


def compared_holdings(database: Database, topic: Topic, named: Sequence[Holding] = ()) -> list[Holding]:
    """Return the databases among which copies are sought: all of the topic's, and any rejected one that is named."""
    return sorted({each.form: each for each in (*named, *holdings_of(database, topic, Selection()))}.values())


def stored_things(database: Database, topic: int, holdings: Sequence[Holding]) -> list[list[int]] | None:
    """Return what things_in() has stored, unless any of the records has changed since."""
    found = select(copies.c.things).where(copies.c.topic == topic, copies.c.mark == _mark_of(holdings))
    with database.reading() as connection:
        things: list[list[int]] | None = connection.scalar(found)
    return things


def things_in(database: Database, topic: int, holdings: Sequence[Holding]) -> list[list[int]]:
    """Return the copies among these databases' live records. They are stored until any of the records changes."""
    if (stored := stored_things(database, topic, holdings)) is not None:
        return stored
    with database.reading() as connection:
        things = list(_copies_of(connection, [*records_in(topic, holdings), is_live_record]))
    with suppress(StoreError), database.writing(topic) as connection:  # it may be read-only, or busy
        connection.execute(delete(copies).where(copies.c.topic == topic))
        connection.execute(insert(copies).values(topic=topic, mark=_mark_of(holdings), things=things))
    return things


def _copies_of(connection: Connection, conditions: Sequence[ColumnElement[bool]]) -> Iterator[list[int]]:
    """Yield the numbers of each thing's records, for the things that have several among these.

    Records with a page of their own come first. Others have their list's URL, which shows in their neighbours.
    """
    numbers, last_urls, in_lists = array("q"), dict[str, tuple[str, int]](), set[int]()

    def works() -> Iterator[Work]:
        found = _COMPARED.where(*conditions).order_by(records.c.number)
        for row in connection.execute(found, execution_options={"yield_per": _AT_ONCE}):
            numbers.append(row.number)
            url, number = last_urls.get(row.form, ("", 0))
            in_lists.update((number, row.number) if url == row.url else ())
            last_urls[row.form] = row.url, row.number
            yield _as_work(row)

    for batch in _batches(Candidates(works()).groups()):
        for group in copies_in(connection, [numbers[place] for place in batch]):
            yield sorted(group, key=in_lists.__contains__)


def copies_in(connection: Connection, numbers: Sequence[int]) -> list[list[int]]:
    """Do the same for a few records, all of which are read at once."""
    batches = (numbers[start : start + _AT_ONCE] for start in range(0, len(numbers), _AT_ONCE))
    found = (_COMPARED.add_columns(_TEXT).where(records.c.number.in_(batch)) for batch in batches)
    rows = sorted((row for each in found for row in connection.execute(each)), key=lambda row: row.number)
    return [[rows[place].number for place in group] for group in copies_among(list(map(_as_work, rows)))]


def _mark_of(holdings: Sequence[Holding]) -> str:
    return digest(repr((__version__, holdings)))


def _batches(groups: Iterator[list[int]]) -> Iterator[list[int]]:
    batch: list[int] = []
    for group in groups:
        if len(batch := batch + group) >= _AT_ONCE:
            yield batch
            batch = []
    yield batch


def _as_work(row: Row[*tuple[Any, ...]]) -> Work:
    return Work(*row[1:])
