"""A topic's records as one table: filtered, merged, sorted and in pages."""

from array import array
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from difflib import get_close_matches
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, Select, select

from smartcrawler.compat import batched
from smartcrawler.errors import BadInputError
from smartcrawler.store.db.database import Database
from smartcrawler.store.db.schema import records
from smartcrawler.store.state.common_fields import update_common_fields
from smartcrawler.store.state.downloads import saved_files
from smartcrawler.store.state.topics import Topic
from smartcrawler.store.views.copies import compared_holdings, things_in
from smartcrawler.store.views.holdings import Holding, holdings_of, records_in
from smartcrawler.store.views.news import change_since, last_updates
from smartcrawler.store.views.rows import Selection, feed_columns, is_live_record, record_items
from smartcrawler.table.columns import prefixed, spread
from smartcrawler.table.conditions import DATA
from smartcrawler.table.files import File
from smartcrawler.table.merging import merged
from smartcrawler.table.metadata import CITATION, METADATA, files_of
from smartcrawler.table.profile import profile
from smartcrawler.table.question import Question

if TYPE_CHECKING:
    from smartcrawler.store.views.answer import Answer
    from smartcrawler.store.views.facets import Facet

Data = dict[str, Any]

_AT_ONCE = 500
_RECORDS_SAMPLED_FOR_COLUMNS = 200
_LEAST_SAMPLED_OF_A_DATABASE = 20
_RECORDS_PROFILED = 10_000


class Stored(NamedTuple):
    """A record as its feed row, and its common fields with those of a citation."""

    row: Data
    common: Data

    def flat(self) -> Data:
        return {**self.row, **self.row["metadata"], **{name: self.common.get(name) for name in CITATION}}


class RecordTable:
    """The answer to a question. A row is a record, or with `merge` a thing's records, and has the first's number."""

    def __init__(
        self, database: Database, topic: Topic, only: Selection, question: Question, *, is_export: bool = False
    ) -> None:
        """An export has each record's `same_as`, and withdrawn records too wherever its rows can say that they are."""
        update_common_fields(database, [topic.id])
        self.question = question
        self._database, self._topic, self._only = database, topic, only
        is_shown = {name: is_export and name in (question.columns or [name]) for name in ("withdrawn_at", "same_as")}
        self._has_same_as = is_shown["same_as"] or "same_as" in question.columns
        self._holdings = holdings_of(database, topic, only)
        self._has_withdrawn = is_shown["withdrawn_at"] and not question.merge
        self._selected = [*records_in(topic.id, self._holdings), *only.by_time()]
        self._updates = last_updates(database, topic.id) if only.change else {}
        if only.change:
            self._selected.append(change_since(self._updates) == only.change)
        elif not self._has_withdrawn and any(each.live < each.records for each in self._holdings):
            self._selected.append(is_live_record)
        self._check_columns()
        self._is_whole = not (question.where or only.change or only.since is not None or self._merged_things)
        """Whether its databases' counts are its own."""

    def __len__(self) -> int:
        return sum(self._by_database().values()) if self._is_whole else len(self._answer.rows)

    @property
    def mark(self) -> object:
        """A value that two tables share only if they have the same rows, in whatever order."""
        where = list(map(str, self.question.where))
        return self._topic, self._holdings, self._updates, self._only, where, self._merged_things

    @property
    def unknown(self) -> dict[str, int]:
        """For each field that a condition names, how many records have no value in it."""
        return self._answer.unknown if self.question.where else {}

    def rows(self, offset: int = 0, limit: int | None = None) -> Iterator[Data]:
        return map(self.shown, self.things(offset, limit))

    def things(self, offset: int = 0, limit: int | None = None) -> Iterator[list[Stored]]:
        """Yield the records of each row."""
        for groups in self._groups(offset, limit):
            stored = self._read(list(chain.from_iterable(groups)))
            yield from filter(None, ([stored[number] for number in group if number in stored] for group in groups))

    def shown(self, thing: list[Stored]) -> Data:
        """Return a row with the chosen columns."""
        if columns := self.question.columns:
            cells = self.cells(thing)
            return {name: cells.get(name) for name in columns}
        return merged([each.flat() for each in thing]) if self.question.merge else thing[0].row

    def cells(self, thing: list[Stored]) -> Data:
        """Return all that a row has, by the names of the columns. Of a column of `data`, the first value counts."""
        flat = [each.flat() for each in thing]
        own = (cell for each in reversed(flat) for cell in prefixed(each["data"]).items() if cell[1] not in (None, ""))
        return flat[0] | (merged(flat) if self.question.merge else {}) | dict(own)

    def sample(self) -> list[Stored]:
        """Return the first records of each database, so that a table's columns stay the same from page to page."""
        limit = max(_RECORDS_SAMPLED_FOR_COLUMNS // max(len(self._holdings), 1), _LEAST_SAMPLED_OF_A_DATABASE)
        first = select(records.c.number).order_by(records.c.number).limit(limit)
        with self._database.reading() as connection:
            of_each = (first.where(*records_in(self._topic.id, [each])) for each in self._holdings)
            numbers = sorted(number for found in of_each for number in connection.scalars(found))
        return [record for batch in batched(numbers, _AT_ONCE) for _, record in sorted(self._read(batch).items())]

    def facet(self, name: str) -> "Facet":
        from smartcrawler.store.views.facets import Facet

        return Facet(name, *self._answer.column(name))

    def files(self) -> list[File]:
        """Return the files that its rows name, each once, with the paths of those that have been saved."""
        named: dict[str, Data] = {}
        with self._database.reading() as connection:
            for groups in self._groups(0, None):
                found = select(records.c.common).where(records.c.number.in_(chain.from_iterable(groups)))
                named |= {file["url"]: file for each in connection.scalars(found) for file in each.get("files", ())}
            saved = saved_files(connection, named, self._topic.id)
        return files_of({"files": named.values()}, {url: file._asdict() for url, file in saved.items()})

    def counts(self) -> Data:
        """Count the rows, the records behind them for each database, and the records that a condition cannot judge."""
        held = self._by_database().most_common()
        databases = [{"site": each.site, "form_id": each.form, "records": count} for each, count in held if count]
        return {"total": len(self), "databases": databases, "unknown": self.unknown}

    def data_columns(self) -> list[str]:
        """Return the names of the columns of `data` in its rows."""
        names: dict[str, None] = {}
        with self._database.reading() as connection:
            for groups in self._groups(0, None):
                numbers = list(chain.from_iterable(groups))
                found = select(records.c.number, records.c.data).where(records.c.number.in_(numbers))
                data = {row[0]: row[1] for row in connection.execute(found)}
                names |= dict.fromkeys(name for number in numbers for name in spread(data.get(number, {})))
        return [DATA + name for name in names]

    def profile(self) -> list[Data]:
        """Describe the fields, in a large table by records that are spread evenly over it."""
        sample = self._answer.rows[:: -(-len(self) // _RECORDS_PROFILED) or 1].tolist()
        batches = map(self._read, batched(sample, _AT_ONCE))
        flat = (each.flat() for batch in batches for each in batch.values())
        names = ("title", *METADATA, *CITATION)
        found = profile({name: row[name] for name in names} | prefixed(row["data"]) for row in flat)
        return sorted(found, key=lambda field: names.index(field["name"]) if field["name"] in names else len(names))

    @cached_property
    def _answer(self) -> "Answer":
        from smartcrawler.store.views.answer import Answer  # it loads NumPy, which a plain table does without

        return Answer(self._database, self._holdings, self._selected, self.question, self._merged_things)

    def _by_database(self) -> Counter[Holding]:
        if not self._is_whole:
            return self._answer.databases()
        return Counter({each: each.records if self._has_withdrawn else each.live for each in self._holdings})

    def _groups(self, offset: int, limit: int | None) -> Iterator[list[list[int]]]:
        """Yield these rows in batches, each row as the numbers of its records."""
        merged = self._answer.merged if self._merged_things else {}
        return ([merged.get(number) or [number] for number in batch] for batch in self._batches(offset, limit))

    def _batches(self, offset: int, limit: int | None) -> Iterator[list[int]]:
        """Yield the numbers of these rows."""
        if self._is_whole and not self.question.order.column:
            found = self._in_order(select(records.c.number)).offset(offset).limit(limit)
            with self._database.reading() as connection:
                numbers: Any = array("q", connection.scalars(found, execution_options={"yield_per": 5000}))
        else:
            numbers = self._answer.rows[offset : limit and offset + limit]
        return (numbers[start : start + _AT_ONCE].tolist() for start in range(0, len(numbers), _AT_ONCE))

    def _check_columns(self) -> None:
        """Raise BadInputError for a column of `data` that no record has."""
        question = self.question
        named = (*(each.name for each in question.where), *question.columns, question.order.column)
        missing, seen = {name for name in named if name.startswith(DATA)}, set[str]()
        with self._database.reading() as connection:
            for data in self._all_data(connection) if missing else ():
                seen.update(prefixed(data))
                if not (missing := missing - seen):
                    return
        if missing and seen:
            by_case = {name.lower(): name for name in sorted(seen)}
            meant = get_close_matches(min(missing).lower(), by_case, 1, 0.75)
            offer = f"did you mean {by_case[meant[0]]}?" if meant else f"there are {', '.join(sorted(seen)[:30])}"
            raise BadInputError(f"no record has the field {min(missing)}; {offer}")

    def _all_data(self, connection: Connection) -> Iterator[Data]:
        """Yield the records' data, beginning with the first few of each database."""
        for limit in (_RECORDS_SAMPLED_FOR_COLUMNS, None):
            for holding in self._holdings:
                found = self._in_order(select(records.c.data).where(records.c.form == holding.form)).limit(limit)
                yield from connection.scalars(found, execution_options={"yield_per": _AT_ONCE})

    @property
    def _merged_things(self) -> list[list[int]]:
        return self._things if self.question.merge else []

    @cached_property
    def _things(self) -> list[list[int]]:
        """The records of each thing that has several."""
        return things_in(self._database, self._topic.id, compared_holdings(self._database, self._topic, self._holdings))

    @cached_property
    def _copies(self) -> dict[int, list[int]]:
        return {number: thing for thing in self._things for number in thing}

    def _read(self, numbers: Sequence[int]) -> dict[int, Stored]:
        copies = self._copies if self._has_same_as and not self.question.merge else {}
        others = list({other for number in numbers for other in copies.get(number, ())})
        with self._database.reading() as connection:
            stored = _stored(connection, self._topic, records.c.number.in_(numbers))
            keys = select(records.c.number, records.c.key).where(records.c.number.in_(others))
            ids = {row.number: row.key for row in connection.execute(keys)} if others else {}
        for number, (row, _) in stored.items() if self._has_same_as else ():
            row["same_as"] = [ids[other] for other in copies.get(number, ()) if other != number and other in ids]
        return stored

    def _in_order(self, found: Select[*tuple[Any, ...]]) -> Select[*tuple[Any, ...]]:
        return found.where(*self._selected).order_by(records.c.number)


def changes_of(database: Database, topic: Topic, ids: Collection[str]) -> dict[str, str]:
    """Return the Change of each of these records that has one."""
    found = select(records.c.key, change_since(last_updates(database, topic.id)))
    with database.reading() as connection:
        rows = connection.execute(found.where(records.c.topic == topic.id, records.c.key.in_(ids)))
        return {key: change for key, change in rows if change}


def find_record(database: Database, topic: Topic, id: str) -> Data | None:
    update_common_fields(database, [topic.id])
    with database.reading() as connection:
        found = _stored(connection, topic, (records.c.topic == topic.id) & (records.c.key == id))
    return next((each.row for each in found.values()), None)


def _stored(connection: Connection, topic: Topic, condition: ColumnElement[bool]) -> dict[int, Stored]:
    rows = connection.execute(feed_columns("record").add_columns(records.c.number).where(condition)).all()
    items = record_items(connection, topic, rows)
    return {row[-1]: Stored(vars(item), row[0]) for row, item in zip(rows, items, strict=True)}
