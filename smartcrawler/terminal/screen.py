"""Printing for people. All text is taken as text, never as markup or escape codes."""

import re
from collections.abc import Sequence
from typing import Any

from rich.cells import cell_len, set_cell_size
from rich.console import Console
from rich.text import Text

_CONTROLS = re.compile("[\x00-\x08\x0a-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")

_GAP = "  "
_NARROWEST_TITLE = 24

Rows = Sequence[Sequence[Any]]


def printable(text: str) -> str:
    """
    >>> printable("\\x1b[2Jheron")
    '�[2Jheron'
    """
    return _CONTROLS.sub("\ufffd", text)


class Screen:
    def __init__(self, *, stderr: bool = False) -> None:
        self._console = Console(stderr=stderr, soft_wrap=True)

    def line(self, text: str = "", style: str = "") -> None:
        encoding = self._console.encoding
        self._console.print(Text(printable(text).encode(encoding, "replace").decode(encoding), style))

    def heading(self, text: str) -> None:
        self.line()
        self.line(text, "bold")

    def table(self, title: str, header: Sequence[str], rows: Rows) -> None:
        """Aligned columns. No cell is cut or folded, so that a URL can be copied. An empty table is left out."""
        if rows:
            self.heading(title)
            self._print(header, rows, _widths(header, rows))

    def listing(self, title: str, header: Sequence[str], rows: Rows, *, cuts_urls: bool = False) -> None:
        """A table that fits the screen. Its column "Title" is cut, and its last, of URLs, may go below each row."""
        if not rows:
            return
        self.heading(title)
        widths, at, below = _widths(header, rows), header.index("Title"), None
        if self._room(widths, at) < min(widths[at], _NARROWEST_TITLE):
            header, widths, below = header[:-1], widths[:-1], [str(row[-1]) for row in rows]
        widths[at] = min(widths[at], max(self._room(widths, at), _NARROWEST_TITLE))
        if (excess := widths[at] - self._room(widths, at)) > 0:
            widest = max(range(len(widths)), key=widths.__getitem__)
            widths[widest] = max(widths[widest] - excess, 1)
        if below and cuts_urls:
            below = [_cut(url, self._console.width - 2 * len(_GAP)) for url in below]
        self._print(header, rows, widths, below)

    def _room(self, widths: list[int], column: int) -> int:
        return self._console.width - sum(widths) + widths[column] - len(_GAP) * len(widths)

    def _print(self, header: Sequence[str], rows: Rows, widths: list[int], below: list[str] | None = None) -> None:
        are_numbers = [isinstance(cell, int) for cell in rows[0]]
        self.line(_joined(header, widths, are_numbers), "dim")
        for number, row in enumerate(rows):
            self.line(_joined(row, widths, are_numbers))
            if below:
                self.line(2 * _GAP + below[number], "dim")


def _widths(header: Sequence[str], rows: Rows) -> list[int]:
    return [max(cell_len(printable(str(row[n]))) for row in (header, *rows)) for n in range(len(header))]


def _joined(row: Sequence[Any], widths: list[int], are_numbers: list[bool]) -> str:
    line = ""
    for value, width, is_number in zip(row, widths, are_numbers, strict=False):
        cell = _cut(printable(str(value)), width)
        space = " " * (width - cell_len(cell))
        line += _GAP + (space + cell if is_number else cell + space)
    return line.rstrip()


def _cut(text: str, width: int) -> str:
    return text if cell_len(text) <= width else set_cell_size(text, width - 1).rstrip() + "…"
