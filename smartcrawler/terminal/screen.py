"""Prints lines and tables for people. All text is taken as text, never as markup or escape codes."""

import re
from collections.abc import Sequence
from typing import Any

from rich.cells import cell_len, set_cell_size
from rich.console import Console
from rich.text import Text

_CONTROL_CHARACTERS = re.compile("[\x00-\x08\x0a-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")

_COLUMN_GAP = "  "
_MIN_TITLE_WIDTH = 24

_Rows = Sequence[Sequence[Any]]


def printable(text: str) -> str:
    """Replace control characters, so that crawled text cannot command the terminal.

    >>> printable("\\x1b[2Jheron")
    '�[2Jheron'
    """
    return _CONTROL_CHARACTERS.sub("\ufffd", text)


class Screen:
    def __init__(self, *, stderr: bool = False) -> None:
        self._console = Console(stderr=stderr, soft_wrap=True)

    def line(self, text: str = "", style: str = "") -> None:
        encoding = self._console.encoding
        self._console.print(Text(printable(text).encode(encoding, "replace").decode(encoding), style))

    def heading(self, text: str) -> None:
        self.line()
        self.line(text, "bold")

    def table(self, title: str, header: Sequence[str], rows: _Rows) -> None:
        """Print aligned columns, unless there are no rows. No cell is cut or folded, so that a URL can be copied."""
        if rows:
            self.heading(title)
            self._print(header, rows, _widths(header, rows))

    def listing(self, title: str, header: Sequence[str], rows: _Rows, *, cuts_urls: bool = False) -> None:
        """Print a table that fits the screen: "Title" is cut, and the last column, of URLs, may go below each row."""
        if not rows:
            return
        self.heading(title)
        widths, at, below = _widths(header, rows), header.index("Title"), None
        if self._room(widths, at) < min(widths[at], _MIN_TITLE_WIDTH):
            header, widths, below = header[:-1], widths[:-1], [str(row[-1]) for row in rows]
        widths[at] = min(widths[at], max(self._room(widths, at), _MIN_TITLE_WIDTH))
        if (excess := widths[at] - self._room(widths, at)) > 0:
            widest = max(range(len(widths)), key=widths.__getitem__)
            widths[widest] = max(widths[widest] - excess, 1)
        if below and cuts_urls:
            below = [_cut(url, self._console.width - 2 * len(_COLUMN_GAP)) for url in below]
        self._print(header, rows, widths, below)

    def _room(self, widths: list[int], column: int) -> int:
        return self._console.width - sum(widths) + widths[column] - len(_COLUMN_GAP) * len(widths)

    def _print(self, header: Sequence[str], rows: _Rows, widths: list[int], below: list[str] | None = None) -> None:
        are_numbers = [isinstance(cell, int) for cell in rows[0]]
        self.line(_joined(header, widths, are_numbers), "dim")
        for number, row in enumerate(rows):
            self.line(_joined(row, widths, are_numbers))
            if below:
                self.line(2 * _COLUMN_GAP + below[number], "dim")


def _widths(header: Sequence[str], rows: _Rows) -> list[int]:
    return [max(cell_len(printable(str(row[n]))) for row in (header, *rows)) for n in range(len(header))]


def _joined(row: Sequence[Any], widths: list[int], are_numbers: list[bool]) -> str:
    line = ""
    for value, width, is_number in zip(row, widths, are_numbers, strict=False):
        cell = _cut(printable(str(value)), width)
        space = " " * (width - cell_len(cell))
        line += _COLUMN_GAP + (space + cell if is_number else cell + space)
    return line.rstrip()


def _cut(text: str, width: int) -> str:
    return text if cell_len(text) <= width else set_cell_size(text, width - 1).rstrip() + "…"
