"""Feeds as .xlsx: a sheet for each database's records, with a column for each field, and one for each other kind."""

import json
import logging
import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import count
from tempfile import TemporaryDirectory, TemporaryFile
from typing import IO, Any

import msgspec
from itemadapter import ItemAdapter
from scrapy.exporters import BaseItemExporter

from smartcrawler.messages import counted
from smartcrawler.table.columns import common_cells, for_reading, is_flat_list, joined, prefixed

logger = logging.getLogger(__name__)

_MAX_ROWS = 1_048_575  # under the header; Excel's limits, as are the next three
_MAX_COLUMNS = 16_384
_MAX_CELL_LENGTH = 32_767
_MAX_NAME_LENGTH = 31
_SURELY_FITS = _MAX_CELL_LENGTH // 7  # characters, as none takes more than seven when it is escaped
_MAX_DIGITS = 16
_MAX_NUMBER_LENGTH = 26
_ROWS_FOR_WIDTHS = 1000
_WIDTH_RANGE = (10, 50)  # of a column, in characters
_CUT_NOTICE = "… [cut here; JSON and CSV have all of it]"
# The format escapes these characters as _x000B_, so text that looks like an escape must be escaped too.
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_NOT_IN_A_NAME = re.compile(r"[\\/*?:\[\]'\x00-\x1f]+")
# A spreadsheet would round a number with more digits, or show it with an exponent.
_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,8})(?:\.([0-9]{1,15}))?")
_CODE = re.compile(r"\d+(?:\.\d*0)?")
_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")  # as German and other languages write them
_FIRST_COLUMNS = ("title", "url")


@dataclass
class _Sheet:
    name: str
    rows: list[int] = field(default_factory=list)
    """Each row's offset in the spool file."""
    widths: dict[str, int] = field(default_factory=dict)
    """The length of each column's longest value."""
    with_text: set[str] = field(default_factory=set)
    """The columns with a value that is no number."""
    with_decimals: set[str] = field(default_factory=set)
    """The columns with a point that cannot be a mark for thousands."""


class XlsxExporter(BaseItemExporter):
    """Writes an .xlsx workbook. Rows wait in a temporary file, as the columns are known only after the last row."""

    def __init__(
        self, file: IO[bytes], *, names: Mapping[str, str] | None = None, own_name: str = "databases", **options: Any
    ) -> None:
        """`names` maps a form's id to the name of its database's sheet. Other databases are named for their site.

        `own_name` is that of the sheet for rows that are no feed's, and so have no kind.
        """
        super().__init__(dont_fail=True, **options)
        self._file, self._names, self._own_name = file, names or {}, own_name
        self._spool = TemporaryFile()  # noqa: SIM115 - it lasts until finish_exporting()
        self._sheets: dict[tuple[bool, str], _Sheet] = {}
        self._cut: Counter[str] = Counter()
        """For each column, how many texts were cut to fit a cell."""

    def export_item(self, item: Any) -> None:
        is_plain = type(item) is dict and self.fields_to_export is None
        given = item if is_plain else ItemAdapter(item)
        row = dict(item if is_plain else self.get_serialized_fields(item, include_empty=False))
        kind = None if self.fields_to_export and isinstance(item, dict) else given.get("kind")
        if is_record := kind == "record":
            fields = prefixed(row.pop("data", {}))
            common = common_cells(row.pop("metadata", {})) | for_reading({"files": row.pop("files", [])})
            known = {name: value for name, value in common.items() if value not in (None, "")}
            row = {name: row[name] for name in _FIRST_COLUMNS if name in row} | fields | row | known
        key = given["form_id"] if is_record else kind or ""
        name = self._names.get(key, given["site"]) if is_record else f"{key}s" if key else self._own_name
        if (sheet := self._sheets.get((not is_record, key))) is None:
            sheet = self._sheets[not is_record, key] = _Sheet(name)
        for column, value in row.items():
            if type(value) is not str and value is not None:
                row[column] = _flattened(value)
        self._measure(row, sheet)
        sheet.rows.append(self._spool.tell())
        self._spool.write(msgspec.json.encode(row) + b"\n")

    def _measure(self, row: dict[str, Any], sheet: _Sheet) -> None:
        """Note what a row shows of its columns, and cut the texts that no cell can hold."""
        is_sample = len(sheet.rows) < _ROWS_FOR_WIDTHS
        for column, value in row.items():
            if is_sample or column not in sheet.widths:
                sheet.widths[column] = max(sheet.widths.get(column, len(column)), len(str(value)))
            if not (value and isinstance(value, str)):
                continue
            if len(value) > _SURELY_FITS and (shortened := _shortened(value)):
                row[column] = shortened
                self._cut[column] += 1
            if len(value) > _MAX_NUMBER_LENGTH or not _NUMBER.fullmatch(value):
                sheet.with_text.add(column)
            elif "." in value and not _THOUSANDS.fullmatch(value):
                sheet.with_decimals.add(column)

    def finish_exporting(self) -> None:
        from xlsxwriter import Workbook  # slow to import, and most feeds are not workbooks

        taken = {"history"}  # Excel keeps that name for itself
        with self._spool, TemporaryDirectory() as folder:
            book = Workbook(self._file, {"constant_memory": True, "tmpdir": folder, "use_zip64": True})
            sheets = [self._sheets[key] for key in sorted(self._sheets, key=lambda key: key[0])]
            for sheet in sheets or [_Sheet("empty")]:
                for start in range(0, max(len(sheet.rows), 1), _MAX_ROWS):
                    self._write(book, book.add_worksheet(_unique_sheet_name(sheet.name, taken)), sheet, start)
            _close(book)
        if self._cut:
            logger.warning(
                "Cut %s in %s at Excel's limit of %s characters a cell. A .jsonl or .csv file holds them whole",
                counted(self._cut.total(), "text"),
                ", ".join(self._cut),
                f"{_MAX_CELL_LENGTH:,}",
            )

    def _write(self, book: Any, worksheet: Any, sheet: _Sheet, start: int) -> None:
        columns = list(sheet.widths)
        if sheet is not self._sheets.get((True, "")):
            columns.sort(key=lambda name: (name not in _FIRST_COLUMNS, not name.startswith("data.")))
        if surplus := columns[_MAX_COLUMNS:]:
            logger.warning("Left out %s past Excel's limit. A .jsonl file holds them", counted(len(surplus), "column"))
            del columns[_MAX_COLUMNS:]
        bold, places = book.add_format({"bold": True}), {name: place for place, name in enumerate(columns)}
        with_decimals = cache(lambda count: book.add_format({"num_format": f"0.{'0' * count}" if count else "0"}))
        worksheet.freeze_panes(1, 0)
        for name, place in places.items():
            worksheet.set_column(place, place, min(max(sheet.widths[name] + 2, _WIDTH_RANGE[0]), _WIDTH_RANGE[1]))
            _write_text(worksheet, 0, place, name, bold)
        for line, row in enumerate(self._rows(sheet.rows[start : start + _MAX_ROWS]), 1):
            for name, value in row.items():
                if value is None or value == "" or name not in places:
                    continue
                if not isinstance(value, str):
                    (worksheet.write_boolean if type(value) is bool else worksheet.write_number)(
                        line, places[name], value
                    )
                elif len(value) <= _MAX_NUMBER_LENGTH and _is_number(value, name, sheet):
                    worksheet.write_number(
                        line, places[name], float(value), with_decimals(len(value.partition(".")[2]))
                    )
                else:
                    _write_text(worksheet, line, places[name], value)
        worksheet._opt_close()  # noqa: SLF001 - or each sheet would keep a file open until the end

    def _rows(self, places: Sequence[int]) -> Iterator[dict[str, Any]]:
        for place in places:
            self._spool.seek(place)
            yield msgspec.json.decode(self._spool.readline())


def _close(book: Any) -> None:
    from xlsxwriter.exceptions import FileCreateError

    try:
        book.close()
    except FileCreateError as error:
        raise error.args[0] from None  # the OSError that it wraps


def _flattened(value: Any) -> Any:
    """Reduce a value to what a cell holds: a flat list is joined with "; ", and anything nested becomes JSON."""
    if is_flat_list(value):
        return joined(value)
    if value is None or isinstance(value, str | bool | float) or (isinstance(value, int) and abs(value) < 10**11):
        return value
    return json.dumps(value, ensure_ascii=False, default=str)


def _is_number(text: str, column: str, sheet: _Sheet) -> bool:
    """Whether a field's text is written as a number. Among texts, "12" and "1.10" stay codes."""
    if not (column.startswith("data.") and len(text) <= _MAX_DIGITS and _NUMBER.fullmatch(text)):
        return False
    is_ambiguous = _THOUSANDS.fullmatch(text) and column not in sheet.with_decimals
    return not (is_ambiguous or (_CODE.fullmatch(text) and column in sheet.with_text))


def _write_text(worksheet: Any, line: int, place: int, text: str, *style: Any) -> None:
    """Write a text as it is, even if it starts like a formula."""
    if text.startswith("<r>"):  # which XlsxWriter may take for markup of its own
        worksheet.write_rich_string(line, place, "<", "r", text[2:], *style)
    else:
        worksheet.write_string(line, place, text, *style)


def _escaped(text: str) -> str:
    return _NOT_IN_XML.sub(lambda character: f"_x{ord(character[0]):04X}_", text)


def _shortened(text: str) -> str | None:
    """Cut a text to what a cell holds, or return None if it fits whole."""
    if _length(text) <= _MAX_CELL_LENGTH:
        return None
    ends = range(min(len(text), _MAX_CELL_LENGTH))
    return (
        text[: bisect_right(ends, _MAX_CELL_LENGTH, key=lambda end: _length(text[:end] + _CUT_NOTICE)) - 1]
        + _CUT_NOTICE
    )


def _length(text: str) -> int:
    """Return a text's escaped length in UTF-16 code units, as Excel counts it."""
    return len(_escaped(text).encode("utf-16-le")) // 2


def _unique_sheet_name(wanted: str, taken: set[str]) -> str:
    """Return a valid sheet name that is not in `taken`, and add it there.

    >>> taken = set()
    >>> [_unique_sheet_name(name, taken) for name in ("127.0.0.1:80", "Birds", "birds")]
    ['127.0.0.1 80', 'Birds', 'birds (2)']
    >>> len(_unique_sheet_name("🦉" * 20, taken))
    15
    """
    bare = " ".join(_NOT_IN_A_NAME.sub(" ", wanted).split()) or "records"
    endings = (f" ({number})" if number > 1 else "" for number in count(1))
    units = bare.encode("utf-16-le", "ignore")  # in which Excel counts
    names = (units[: 2 * (_MAX_NAME_LENGTH - len(end))].decode("utf-16-le", "ignore").rstrip() + end for end in endings)
    name = next(name for name in names if name.lower() not in taken)
    taken.add(name.lower())
    return name
