"""A keyword's feed, written from the database."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

from itemadapter import ItemAdapter
from scrapy.exporters import BaseItemExporter

from smartcrawler.exporters import CsvRowExporter
from smartcrawler.items import ITEM_CLASSES, Kind, Row, columns_of
from smartcrawler.store.db.database import Database
from smartcrawler.store.state.topics import Topic
from smartcrawler.store.views.rows import stored_rows

_ALWAYS: tuple[Kind, ...] = ("site", "page", "form")


@dataclass
class Export:
    database: Database
    topic: Topic
    kinds: Collection[Kind] = ()
    site: str | None = None
    encoding: str = "utf-8"

    def has_rows(self) -> bool:
        return next(self._rows(ITEM_CLASSES), None) is not None

    def write(self, exporter_class: Any, file: Any) -> int:
        """Write the rows with one of Scrapy's exporters, and count them."""
        kinds = [kind for kind in ITEM_CLASSES if kind in self.kinds] or self._stored_kinds()
        is_csv = issubclass(exporter_class, CsvRowExporter)
        spread = self._data_columns() if is_csv and kinds == ["record"] else {}
        options = {"fields_to_export": [*columns_of(kinds), *spread.values()]} if is_csv else {"indent": 0}
        exporter: BaseItemExporter = exporter_class(file, encoding=self.encoding, **options)
        exporter.start_exporting()
        count = 0
        for row in self._rows(kinds):
            cells = {spread[name]: value for name, value in getattr(row, "data", {}).items() if name in spread}
            exporter.export_item(ItemAdapter(row).asdict() | cells if cells else row)
            count += 1
        exporter.finish_exporting()
        return count

    def _rows(self, kinds: Collection[Kind]) -> Iterator[Row]:
        return (row for _, row in stored_rows(self.database, self.topic, kinds, site=self.site))

    def _stored_kinds(self) -> list[Kind]:
        return [kind for kind in ITEM_CLASSES if kind in _ALWAYS or next(self._rows([kind]), None)]

    def _data_columns(self) -> dict[str, str]:
        """A column for each field of the records' data. The prefix keeps them from the feed's own and from formulas."""
        return {name: f"data.{name}" for row in self._rows(["record"]) for name in getattr(row, "data", ())}
