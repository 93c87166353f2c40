"""CSV for rows of several kinds, safe to open in a spreadsheet."""

import json
from collections.abc import Mapping
from io import BytesIO
from typing import Any, Self

from scrapy.crawler import Crawler
from scrapy.exporters import CsvItemExporter

from smartcrawler.items import ITEM_CLASSES, columns_of

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "＝", "＋", "－", "＠")


def as_cell(value: Any) -> Any:
    """A value as CSV holds it. An apostrophe keeps a spreadsheet from running text as a formula.

    >>> as_cell("=1+1"), as_cell(-1), as_cell({"a": None})
    ("'=1+1", -1, '{"a": null}')
    """
    if isinstance(value, (dict, list)):
        return json.dumps(value, ensure_ascii=False)
    if isinstance(value, str) and value.lstrip(" \n").startswith(_FORMULA_STARTS):
        return f"'{value}"
    return value


class CsvRowExporter(CsvItemExporter):
    """Scrapy's exporter takes its columns from the first row, which would lose the other kinds' fields."""

    @classmethod
    def from_crawler(cls, crawler: Crawler, file: BytesIO, **options: Any) -> Self:
        kinds = getattr(crawler.spider, "feed_kinds", ITEM_CLASSES)
        return cls(file, **{**options, "fields_to_export": options.get("fields_to_export") or columns_of(kinds)})

    def start_exporting(self) -> None:
        # A feed with no rows still has its header, and one that is appended to gets no second.
        file = self.stream.buffer
        if not (file.seekable() and file.tell()):
            self._write_headers_and_set_fields_to_export(None)
        self._headers_not_written = False

    def serialize_field(self, field: Mapping[str, Any], name: str, value: Any) -> Any:
        return as_cell(value)
