"""The values in a column of `data` as numbers and dates, by the convention that each source's whole column shows."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any, Literal

from smartcrawler.pages.words import fold, unaccented
from smartcrawler.table.conventions import PLAIN, Conventions, Readings
from smartcrawler.table.dates import readings_of_date
from smartcrawler.table.numbers import Number, readings_of_number

Type = Literal["number", "date", "boolean", "text"]
Typed = Number | str
"""A number, or a date in ISO 8601."""

_MAX_DATE_LENGTH = 40
_NO_DATE = re.compile(r"(?:[^\W\d]+\W+){3}|^\d*[^\W\d年년]+\d|^[^\W\d]+[-_/]\d|://")
_DIGITS = re.compile(r"\d+")


class Column:
    """Learns from all of a column's values how each of its sources writes them.

    >>> column = Column([("a", "984"), ("a", "5,842"), ("b", "5,842"), ("b", "0,5")])
    >>> column.readings("a", "5,842"), column.readings("b", "5,842"), column.type
    ([5842], [5.842], 'number')
    """

    def __init__(self, cells: Iterable[tuple[str, Any]] = ()) -> None:
        self._conventions, self._types = Conventions(), Counter[Type]()
        self._with_whole_numbers: set[str] = set()
        for source, cell in cells:
            self.add(source, cell)

    def add(self, source: str, cell: Any, times: int = 1) -> None:
        for value in values_of(cell):
            kind, readings = _read(value)
            self._types[kind] += times
            if len(readings) == 1 and PLAIN not in readings:
                self._conventions.note(f"{kind} {source}", next(iter(readings)), times)
            if kind == "number" and PLAIN in readings:
                self._with_whole_numbers.add(source)

    @property
    def type(self) -> Type:
        """That of most of its values."""
        return self._types.most_common(1)[0][0] if self._types else "text"

    @property
    def is_uniform(self) -> bool:
        return len(self._types) == 1

    def readings(self, source: str, value: Any) -> list[Typed]:
        """Return what a value may mean: nothing for a text, and two things if its column leaves that open."""
        kind, readings = _read(value)
        if (convention := self._conventions.of(f"{kind} {source}")) in readings:
            return [readings[convention]]
        found = list(readings.values())
        # Beside whole numbers, a mark before every three digits is one for thousands.
        is_grouped = kind == "number" and len(found) > 1 and source in self._with_whole_numbers
        return [each for each in found if isinstance(each, int)] if is_grouped else found

    def sort_key(self, source: str, cell: Any) -> tuple[Any, ...] | None:
        """Return a key that puts numbers before dates and those before texts. An empty cell has none."""
        if (value := next(values_of(cell), None)) is None:
            return None
        if readings := self.readings(source, value):
            return isinstance(readings[0], str), readings[0]
        return 2, natural_key(str(value))


def values_of(cell: Any) -> Iterator[Any]:
    """Yield a cell's value, or the members of its list, unless they are empty."""
    if isinstance(cell, list):
        for member in cell:
            yield from values_of(member)
    elif cell is not None and cell != "" and cell != {}:
        yield cell


def natural_key(text: str) -> str:
    """Return a key that ignores case and accents, and puts 'Plate 9' before 'Plate 10'."""
    return _DIGITS.sub(_by_size, unaccented(fold(text[:200])))


def _by_size(digits: re.Match[str]) -> str:
    number = str(int(digits[0]))
    return f"\0{chr(len(number))}{number}"


def _read(value: Any) -> tuple[Type, Readings[Typed]]:
    if isinstance(value, bool):
        return "boolean", {}
    if numbers := readings_of_number(value):
        return "number", numbers
    may_be_date = isinstance(value, str) and len(value) <= _MAX_DATE_LENGTH and not _NO_DATE.search(value)
    dates = readings_of_date(value) if may_be_date else {}
    # A text that only has a year somewhere in it is no date.
    return ("date", dates) if any(len(date) > 4 for date in dates.values()) else ("text", {})
