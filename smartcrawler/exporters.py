"""Feeds: CSV for rows of several kinds, safe to open in a spreadsheet, and quicker JSON."""

import re
from collections.abc import Callable, Iterable, Mapping
from io import BytesIO
from typing import Any, Self

import msgspec
from scrapy.crawler import Crawler
from scrapy.exporters import BaseItemExporter, CsvItemExporter, JsonItemExporter, JsonLinesItemExporter

from smartcrawler.items import ITEM_CLASSES, columns_of

FEED_KINDS = "FEED_ROW_KINDS"
"""The internal setting that names the kinds of row that a crawl can give."""

_FIELD_NAMES = {item: columns_of([kind]) for kind, item in ITEM_CLASSES.items()}
_NEGATIVE_NUMBER = re.compile(r"-[0-9]*[.,]?[0-9]+(?:[eE][-+]?[0-9]+)?")
_FORMULA = re.compile("[ \n]*[-=+@\t\r＝＋－＠]")


def _as_json(value: Any, encode: Callable[[Any], bytes] = msgspec.json.encode) -> bytes:
    """Write JSON on one line, with a space after each comma and colon as Python's own encoder does."""
    return msgspec.json.format(encode(value), indent=0)


def as_cell(value: Any) -> Any:
    """Convert a value to a CSV cell. An apostrophe keeps a spreadsheet from running text as a formula.

    >>> as_cell("=1+1"), as_cell("-58.5"), as_cell("-1-1"), as_cell({"a": None})
    ("'=1+1", '-58.5', "'-1-1", '{"a": null}')
    """
    if isinstance(value, str):
        return f"'{value}" if _FORMULA.match(value) and not _NEGATIVE_NUMBER.fullmatch(value) else value
    return _as_json(value).decode() if isinstance(value, (dict, list)) else value


class CsvRowExporter(CsvItemExporter):
    """Writes CSV with the columns of every kind of row. Scrapy's exporter would take only the first row's."""

    def __init__(self, file: BytesIO, *, include_headers_line: bool = True, **options: Any) -> None:
        super().__init__(file, include_headers_line=False, **options)
        self._needs_header = include_headers_line

    @classmethod
    def from_crawler(cls, crawler: Crawler, file: BytesIO, **options: Any) -> Self:
        kinds = crawler.settings.getlist(FEED_KINDS) or ITEM_CLASSES
        if file.seekable() and file.tell():  # a feed that is appended to gets no second header
            options["include_headers_line"] = False
        return cls(file, **{**options, "fields_to_export": options.get("fields_to_export") or columns_of(kinds)})

    def start_exporting(self) -> None:
        """Write the header at once, so that a feed with no rows has it too."""
        if self._needs_header and (columns := self.fields_to_export):
            self.csv_writer.writerow(columns.values() if isinstance(columns, Mapping) else columns)

    def export_item(self, item: Any) -> None:
        """Write one of our own rows directly. Scrapy would copy all of it to find its fields' names."""
        fields = item if type(item) is dict else vars(item) if type(item) in _FIELD_NAMES else None
        if fields is None or not self.fields_to_export:
            super().export_item(item)
        else:
            self.csv_writer.writerow([x if x is None else as_cell(x) for x in map(fields.get, self.fields_to_export)])

    def serialize_field(self, field: Mapping[str, Any], name: str, value: Any) -> Any:
        return as_cell(value)


class _WholeRows(BaseItemExporter):
    """Reads a row's fields directly. Scrapy's way, through an ItemAdapter, takes a tenth of a large harvest."""

    def get_serialized_fields(
        self, item: Any, default_value: Any = None, include_empty: bool | None = None
    ) -> Iterable[tuple[str, Any]]:
        if self.fields_to_export is None and type(item) in _FIELD_NAMES:
            names = _FIELD_NAMES[type(item)]
            return zip(names, map(vars(item).__getitem__, names), strict=True)
        if self.fields_to_export is None and type(item) is dict:
            return item.items()
        return super().get_serialized_fields(item, default_value, include_empty)


class JsonRowExporter(_WholeRows, JsonItemExporter):
    pass


class JsonLinesRowExporter(_WholeRows, JsonLinesItemExporter):
    """Writes our own rows with a quicker library, unless the feed has options that only Python's encoder knows."""

    def __init__(self, file: BytesIO, **options: Any) -> None:
        super().__init__(file, **options)
        is_plain = self.encoding == "utf-8" and self._kwargs == {"ensure_ascii": False} and not self.fields_to_export
        self._encode = msgspec.json.Encoder(enc_hook=self.encoder.default).encode if is_plain else None

    def export_item(self, item: Any) -> None:
        if self._encode and (type(item) is dict or type(item) in _FIELD_NAMES):
            self.file.write(
                _as_json(item if type(item) is dict else dict(self.get_serialized_fields(item)), self._encode) + b"\n"
            )
        else:
            super().export_item(item)
