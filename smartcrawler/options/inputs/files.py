"""A list file of any format, as numbered rows of cells."""

import csv
import json
import os
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from html.parser import HTMLParser
from io import BytesIO
from pathlib import Path
from typing import Any, NamedTuple

from smartcrawler.options.inputs.addresses import LIKE_URL, SCHEME
from smartcrawler.pages.encoding import decode

TITLE_ROWS = 10  # the rows in which a table's header is looked for

_MAX_FILE_NAME_LENGTH = 1000
# Moldova's hosts end in .md, so only the usual names of such lists count as files.
_FILE_NAME = re.compile(
    r"[^\s,?]*\.(?:txt|csv|tsv|lst|list|log|xlsx?|ods|jsonl?|html?|markdown)|(?:[.~]{0,2}[/\\]|[a-z]:\\).*"
    r"|(?:[^\s,]*[/_-])?(?:seeds?|sites|urls|links|list|quer(?:y|ies)|readme)\.md",
    re.I,
)
_BULLET = re.compile(r"^(?:[-*+•]|\d{1,4}[.)])(?:\s+(?:\[[ x]\]\s+)?|(?=https?://|www\.))")
# Lines to skip: a comment (but a column may be headed "#" and hold "#1"), Excel's "sep=" line, a Markdown rule.
_NO_ENTRY = re.compile(r"\s*#(?!\d*[,;\t]).*|sep=.\s*|[\s|:=*_`-]+")
_URL_KEYS = {"url", "uri", "link", "href"}


class Note(NamedTuple):
    """A message for the user about how a file was read."""

    text: str
    is_warning: bool = False


class Row(NamedTuple):
    number: int
    cells: list[str]
    line: str = ""
    """The row as it was written, if it comes from a text file."""
    links: tuple[str, ...] = ()
    """In a workbook, where each cell's hyperlink leads."""

    @property
    def width(self) -> int:
        return sum(map(bool, self.cells))

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


@dataclass
class Sheet:
    name: str
    rows: list[Row]
    is_table: bool = True
    """False for plain text, whose commas may be punctuation and not delimiters."""
    unit: str = "line"


def looks_like_file(text: str) -> bool:
    """Whether text looks like a file's name, by its spelling alone.

    >>> looks_like_file("seeds.txt"), looks_like_file("example.org/seeds.txt")
    (True, False)
    """
    is_on_a_host = SCHEME.match(text) or ("/" in text and LIKE_URL.match(text))
    return len(text) <= _MAX_FILE_NAME_LENGTH and bool(_FILE_NAME.fullmatch(text)) and not is_on_a_host


def file_or_text(text: str) -> Path | str:
    """Return a command-line value as a Path if such a file exists or it looks like a file's name, else as text."""
    if not text or SCHEME.match(text) or "\n" in text:
        return text
    try:
        path = Path(text).expanduser()
        is_there = os.access(path, os.R_OK) and not path.is_dir()
    except (RuntimeError, ValueError):
        is_there = False
    return Path(text) if is_there or looks_like_file(text) else text


def read_file(path: Path) -> list[Sheet]:
    """Read a workbook, JSON, HTML or text file into sheets. Raises ValueError, which names the file."""
    name, content = str(path), _content_of(path)
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return _workbook(name, content)
    text = decode(content, "charset=utf-16le" if content[1:2] == b"\0" else "")[0]
    text, suffix = text.replace("\ufeff", "").replace("\x1a", ""), path.suffix.lower()
    if suffix in (".json", ".jsonl") or re.fullmatch(r'\s*(?:\[\s*["{].*\]|\{\s*".*\})\s*', text, re.S):
        return [_json(name, text)]
    if suffix in (".html", ".htm") or re.match(r"\s*<(?:!doctype|html)", text, re.I):
        return [Sheet(name, _Bookmarks(text).rows)]
    return [_text(name, text, suffix)]


def _content_of(path: Path) -> bytes:
    try:
        return path.expanduser().read_bytes()
    except (OSError, RuntimeError) as error:
        cause = "no such file" if isinstance(error, FileNotFoundError) else getattr(error, "strerror", error)
        raise ValueError(f"cannot read {str(path)!r}: {cause}") from None


def _text(name: str, text: str, suffix: str) -> Sheet:
    lines = re.split(r"\r\n?|\n", text)
    declared = re.fullmatch(r"sep=(.)", lines[0].strip(" "))
    # Skipped lines are blanked, not removed, so that the others keep their numbers.
    lines = ["" if _NO_ENTRY.fullmatch(line) else line for line in lines]
    written = [(number, line.strip()) for number, line in enumerate(lines, 1) if line.strip()]
    tabled = {number: _table_cells(line) for number, line in written if line[0] == line[-1] == "|"}
    if tabled and not any("://" in line or _BULLET.match(line) for number, line in written if number not in tabled):
        return Sheet(name, [Row(number, cells) for number, cells in tabled.items()])
    if suffix in (".md", ".markdown") or (suffix not in (".csv", ".tsv") and _is_bulleted(written)):
        items = ((number, _BULLET.sub("", line).strip("*`")) for number, line in written)
        return Sheet(name, [Row(number, [item], item) for number, item in items if item], is_table=False)
    delimiter = declared[1] if declared else max("\t;,", key=lambda mark: _count_lines_with(mark, written))
    is_table = bool(declared) or suffix in (".csv", ".tsv") or (delimiter == "\t" and "\t" in text.strip())
    # A quote that is never closed would swallow the rest of the file.
    spans_lines = is_table and text.count('"') % 2 == 0
    return Sheet(name, list(_split(name, lines, delimiter, spans_lines=spans_lines)), is_table)


def _is_bulleted(lines: list[tuple[int, str]]) -> bool:
    """Whether most lines have a bullet, or numbers that differ. '1. FC Köln' is a name."""
    bullets = [bullet[0] for _, line in lines if (bullet := _BULLET.match(line))]
    return 2 * len(bullets) > len(lines) and (len(set(bullets)) > 1 or not bullets[0][0].isdigit())


def _count_lines_with(delimiter: str, lines: list[tuple[int, str]]) -> int:
    """Count how many of the first 100 lines have the delimiter outside quotes."""
    return sum(delimiter in re.sub(r'"[^"]*"', "", line) for _, line in lines[:100])


def _split(name: str, lines: list[str], delimiter: str, *, spans_lines: bool) -> Iterator[Row]:
    for first, block in [(1, lines)] if spans_lines else ((number, [line]) for number, line in enumerate(lines, 1)):
        reader = csv.reader((f"{line}\n" for line in block), delimiter=delimiter, skipinitialspace=True)
        number = first
        try:
            for cells in reader:
                if any(stripped := [cell.strip() for cell in cells]):
                    yield Row(number, stripped, lines[number - 1].strip())
                number = first + reader.line_num
        except csv.Error as error:
            raise ValueError(f"{name}, line {number}, is not CSV: {error}") from None


def _table_cells(line: str) -> list[str]:
    return [cell.strip(" *`") for cell in line[1:-1].split("|")]


def _workbook(name: str, content: bytes) -> list[Sheet]:
    import openpyxl  # slow to import, and seldom needed

    try:
        with warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(BytesIO(content), data_only=True)
    except Exception:  # noqa: BLE001 - it raises whatever its ZIP and XML readers do
        raise ValueError(f"{name!r} is no .xlsx workbook; save it as .xlsx or CSV") from None
    sheets = []
    for sheet in book.worksheets:
        rows = (
            Row(
                number,
                ["" if cell.value is None else str(cell.value).strip() for cell in cells],
                links=tuple((cell.hyperlink and cell.hyperlink.target) or "" for cell in cells),
            )
            for number, cells in enumerate(sheet.iter_rows(min_row=1), 1)
        )
        label = f"{name}, sheet {sheet.title!r}" if len(book.worksheets) > 1 else name
        sheets.append(Sheet(label, [row for row in rows if row.width], unit="row"))
    return sheets


def _json(name: str, text: str) -> Sheet:
    """Read the strings or objects of a JSON list, however nested. Objects make a table with their keys as header."""
    try:
        try:
            value = json.loads(text)
        except json.JSONDecodeError as error:
            if error.msg != "Extra data":
                raise
            value = [json.loads(line) for line in text.split("\n") if line.strip()]
        entries = list(_entries(value))
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{name} is not JSON: {error}") from None
    keys = list(dict.fromkeys(key for entry in entries if isinstance(entry, dict) for key in entry))
    rows = [Row(0, keys)] if keys else []
    for number, entry in enumerate(entries, 1):
        values = map(entry.get, keys) if isinstance(entry, dict) else entry if isinstance(entry, list) else [entry]
        rows.append(Row(number, list(map(_as_cell, values))))
    return Sheet(name, [row for row in rows if row.width], unit="entry")


def _entries(value: Any) -> Iterator[Any]:
    """The members of the outermost lists, or else an object's values. A folder of bookmarks stands for its children."""
    if isinstance(value, list):
        for member in value:
            yield from _entries(member["children"]) if isinstance(member, dict) and "children" in member else [member]
    elif not isinstance(value, dict) or not _URL_KEYS.isdisjoint(value):
        yield value
    elif nested := [member for member in value.values() if isinstance(member, (list, dict))]:
        for member in [value["children"]] if "children" in value else nested:
            yield from _entries(member)
    else:
        yield from value.values()


def _as_cell(value: Any) -> str:
    if isinstance(value, list):
        return " ".join(member for member in value if isinstance(member, str))
    return str(value).strip() if isinstance(value, (str, int)) else ""


class _Bookmarks(HTMLParser):
    """The links of an HTML file, such as a browser exports. Unlike lexbor, this parser knows the line numbers."""

    def __init__(self, text: str) -> None:
        super().__init__()
        self.rows: list[Row] = []
        # In an attribute, "&copy=2" is no character reference, but this parser would take it for one.
        self.feed(re.sub(r"&(?!#?\w+;)", "&amp;", text))

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        href = (dict(attrs).get("href") or "").strip()
        if tag == "a" and ":" in href:
            self.rows.append(Row(self.getpos()[0], [href if SCHEME.match(href) else href.partition(":")[0] + ":…"]))
