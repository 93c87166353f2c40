"""Printing for people. All text is taken as text, never as markup or escape codes."""

from collections.abc import Sequence
from typing import Any

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from smartcrawler.terminal.text import printable


class Screen:
    def __init__(self, *, stderr: bool = False) -> None:
        self._console = Console(stderr=stderr, soft_wrap=True)

    def line(self, text: str = "", style: str = "") -> None:
        encoding = self._console.encoding
        self._console.print(Text(printable(text).encode(encoding, "replace").decode(encoding), style))

    def heading(self, text: str) -> None:
        self.line()
        self.line(text, "bold")

    def table(self, title: str, header: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
        """Aligned columns. No cell is cut or folded, so that a URL can be copied. An empty table is left out."""
        if not rows:
            return
        self.heading(title)
        widths = [max(cell_len(str(row[n])) for row in (header, *rows)) for n in range(len(header))]
        for row in (header, *rows):
            cells = (
                _padded(str(cell), width, isinstance(sample, int))
                for cell, width, sample in zip(row, widths, rows[0], strict=True)
            )
            self.line(f"  {'  '.join(cells)}".rstrip(), "dim" if row is header else "")


def _padded(cell: str, width: int, is_number: bool) -> str:
    space = " " * (width - cell_len(cell))
    return space + cell if is_number else cell + space
