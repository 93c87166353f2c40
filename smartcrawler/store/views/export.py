"""A keyword's feed, written from the database."""

import logging
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from scrapy.exporters import BaseItemExporter

from smartcrawler.errors import BadInputError
from smartcrawler.exporters import CsvRowExporter
from smartcrawler.formats.base import RecordExporter
from smartcrawler.formats.parquet import ParquetExporter
from smartcrawler.items import ITEM_CLASSES, Kind, Row, columns_of
from smartcrawler.messages import counted
from smartcrawler.store.db.database import Database
from smartcrawler.store.state.topics import Topic
from smartcrawler.store.views.databases import COLUMNS, database_rows
from smartcrawler.store.views.records import RecordTable
from smartcrawler.store.views.rows import Selection, stored_rows
from smartcrawler.table.columns import common_cells, for_reading, prefixed
from smartcrawler.table.merging import MERGED
from smartcrawler.table.metadata import METADATA
from smartcrawler.table.question import Question
from smartcrawler.workbook import XlsxExporter

logger = logging.getLogger(__name__)

_ALWAYS: tuple[Kind, ...] = ("site", "page", "form")


def write_databases(database: Database, topic: Topic, encoding: str, exporter_class: Any, file: Any) -> int:
    """Write a row for each database with one of Scrapy's exporters, and count them."""
    if issubclass(exporter_class, RecordExporter):
        raise BadInputError("that format is for records; write the list of databases as .xlsx, .csv or .json")
    exporter = exporter_class(file, encoding=encoding, fields_to_export=COLUMNS, indent=0)
    return _write(exporter, iter(database_rows(database, topic)))


@dataclass
class Export:
    """Writes a selection of a topic's stored rows as a feed."""

    database: Database
    topic: Topic
    kinds: Collection[Kind] = ()
    only: Selection = field(default_factory=Selection)
    question: Question = field(default_factory=Question)
    encoding: str = "utf-8"

    def write(self, exporter_class: Any, file: Any) -> int:
        """Write the rows with one of Scrapy's exporters, and count them."""
        if issubclass(exporter_class, RecordExporter):
            return self._write_things(exporter_class(file, encoding=self.encoding))
        is_of_records = self.question != Question() or issubclass(exporter_class, ParquetExporter)
        kinds = [kind for kind in ITEM_CLASSES if kind in self.kinds] or self._stored_kinds(is_of_records)
        own_columns = self.question.columns or (MERGED if self.question.merge else ())
        rows, options = self._rows(kinds), dict[str, Any](indent=0)
        if own_columns and issubclass(exporter_class, CsvRowExporter | XlsxExporter):
            rows, options = map(for_reading, self._table.rows()), {"fields_to_export": own_columns}
        elif issubclass(exporter_class, CsvRowExporter):
            options = {
                "fields_to_export": list(dict.fromkeys([*columns_of(kinds), *["same_as"] * ("record" in kinds)]))
            }
            if kinds == ["record"]:
                rows = (row | _cells(row) for row in self._table.rows())
                options["fields_to_export"] += [*self._table.data_columns(), *(f"metadata.{name}" for name in METADATA)]
        elif own_columns and issubclass(exporter_class, ParquetExporter):
            options = {"fields_to_export": own_columns}
        if issubclass(exporter_class, XlsxExporter):
            options["names"] = {row["form_id"]: row["title"] for row in database_rows(self.database, self.topic)}
            options["own_name"] = self.topic.keyword
        count = _write(exporter_class(file, encoding=self.encoding, **options), rows)
        self._tell_unknown()
        return count

    @cached_property
    def _table(self) -> RecordTable:
        return RecordTable(self.database, self.topic, self.only, self.question, is_export=True)

    def _write_things(self, exporter: RecordExporter) -> int:
        """Write a format that has no place for other rows or for withdrawn records."""
        if set(self.kinds) - {"record"} or (self.question.columns and not exporter.takes_columns):
            wrong = (
                "kinds: that format holds only records"
                if not self.question.columns
                else "columns: that format has its own"
            )
            raise BadInputError(f"bad argument {wrong}")
        table = self._table = RecordTable(self.database, self.topic, self.only, self.question)
        exporter.start_exporting()
        for thing in table.things():
            row = table.shown(thing) if self.question.columns or self.question.merge else thing[0].flat()
            exporter.export_thing(row, [each.flat() for each in thing])
        exporter.finish_exporting()
        self._tell_unknown()
        return len(table)

    def _rows(self, kinds: Collection[Kind]) -> Iterator[Row | dict[str, Any]]:
        others = [kind for kind in kinds if kind != "record"]
        yield from (row for _, row in stored_rows(self.database, self.topic, others, only=self.only))
        yield from self._table.rows() if "record" in kinds else ()

    def _stored_kinds(self, is_of_records: bool) -> list[Kind]:
        if is_of_records or self.only.since is not None or self.only.forms:
            return ["record"]
        return [kind for kind in ITEM_CLASSES if kind in _ALWAYS or self._has_rows(kind)]

    def _has_rows(self, kind: Kind) -> bool:
        return next(stored_rows(self.database, self.topic, [kind], only=self.only), None) is not None

    def _tell_unknown(self) -> None:
        for name, count in self._table.unknown.items() if self.question.where else ():
            if count:
                logger.info(
                    "%s no %s, and so cannot meet the condition", counted(count, "record has", "records have"), name
                )


def _write(exporter: BaseItemExporter, rows: Iterator[Any]) -> int:
    exporter.start_exporting()
    count = 0
    for row in rows:
        exporter.export_item(row)
        count += 1
    exporter.finish_exporting()
    return count


def _cells(row: dict[str, Any]) -> dict[str, Any]:
    return prefixed(row["data"]) | common_cells(row["metadata"])
