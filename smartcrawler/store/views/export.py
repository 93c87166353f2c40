"""A keyword's feed, written from the database."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import Any

from scrapy.exporters import BaseItemExporter

from smartcrawler.exporters import CsvRowExporter
from smartcrawler.items import ITEM_CLASSES, Kind, Row, columns_of
from smartcrawler.store.db.database import Database
from smartcrawler.store.state.topics import Topic
from smartcrawler.store.views.databases import COLUMNS, database_rows
from smartcrawler.store.views.rows import Selection, stored_rows
from smartcrawler.table.columns import prefixed
from smartcrawler.workbook import XlsxExporter

_ALWAYS: tuple[Kind, ...] = ("site", "page", "form")


def write_databases(database: Database, topic: Topic, encoding: str, exporter_class: Any, file: Any) -> int:
    """Write a row for each database with one of Scrapy's exporters, and count them."""
    rows = database_rows(database, topic)
    exporter: BaseItemExporter = exporter_class(file, encoding=encoding, fields_to_export=COLUMNS, indent=0)
    exporter.start_exporting()
    for row in rows:
        exporter.export_item(row)
    exporter.finish_exporting()
    return len(rows)


@dataclass
class Export:
    """Writes a selection of a topic's stored rows as a feed."""

    database: Database
    topic: Topic
    kinds: Collection[Kind] = ()
    only: Selection = field(default_factory=Selection)
    encoding: str = "utf-8"

    def write(self, exporter_class: Any, file: Any) -> int:
        """Write the rows with one of Scrapy's exporters, and count them."""
        kinds = [kind for kind in ITEM_CLASSES if kind in self.kinds] or self._stored_kinds()
        is_csv = issubclass(exporter_class, CsvRowExporter)
        is_table = is_csv and kinds == ["record"]
        of_data = dict.fromkeys(name for row in self._rows(kinds) for name in _data_cells(row)) if is_table else {}
        options: dict[str, Any] = {"fields_to_export": [*columns_of(kinds), *of_data]} if is_csv else {"indent": 0}
        if issubclass(exporter_class, XlsxExporter):
            options["names"] = {row["form_id"]: row["title"] for row in database_rows(self.database, self.topic)}
        exporter: BaseItemExporter = exporter_class(file, encoding=self.encoding, **options)
        exporter.start_exporting()
        count = 0
        for row in self._rows(kinds):
            exporter.export_item(vars(row) | _data_cells(row) if is_table else row)
            count += 1
        exporter.finish_exporting()
        return count

    def _rows(self, kinds: Collection[Kind]) -> Iterator[Row]:
        return (row for _, row in stored_rows(self.database, self.topic, kinds, only=self.only))

    def _stored_kinds(self) -> list[Kind]:
        if self.only.since is not None or self.only.forms:
            return ["record"]
        return [kind for kind in ITEM_CLASSES if kind in _ALWAYS or next(self._rows([kind]), None)]


def _data_cells(row: Row) -> dict[str, Any]:
    return prefixed(getattr(row, "data", {}))
