"""Conditions on records, such as year<1900, and the names that they and a choice of columns may use."""

import operator
import re
from collections.abc import Callable, Iterable
from difflib import get_close_matches
from functools import cached_property
from typing import Any

from smartcrawler.errors import BadInputError
from smartcrawler.pages.text import clean
from smartcrawler.pages.words import fold, is_unspaced, stem, unaccented, without_stop_words
from smartcrawler.table.dates import days_of, iso_date, readings_of_date
from smartcrawler.table.identifiers import identifiers_in
from smartcrawler.table.metadata import CITATION, METADATA, language_code
from smartcrawler.table.names import meanings_of
from smartcrawler.table.numbers import Number, first_number, readings_of_number
from smartcrawler.table.people import person
from smartcrawler.table.titles import bare_words
from smartcrawler.table.values import Column, Typed, values_of

DATA = "data."
NAMES = ("title", "text", *METADATA, *CITATION, "site", "url")
"""What a condition may name, besides the columns of `data`."""

_NUMBERS = ("year", "latitude", "longitude")
_ORDERS: dict[str, Callable[[Any, Any], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_MEANT = {"==": "=", "<>": "!=", "=<": "<=", "=>": ">=", "~=": "~", "=~": "~", "≤": "<=", "≥": ">=", "≠": "!="}
_PARTS = re.compile(r"(.+?)\s*(==|<>|=<|=>|~=|=~|!~|!=|<=|>=|[=<>~≤≥≠])\s*(.*)", re.S)
_BETWEEN = re.compile(rf"(?:\s*[&;,]+\s*|\s+and\s+)(?=(?:{'|'.join(NAMES)}|data\.[^=<>~&]+?)\s*[=<>~!])", re.I)
_ALTERNATIVE = re.compile(rf"\s(?:or|\|+)\s+(?:{'|'.join(NAMES)}|data\.\S+)\s*[=<>~!]", re.I)
_HOW = "write NAME=VALUE with =, !=, <, <=, >, >= or ~, as in year<1900 or title~heron"


class Condition:
    """A test of one field. Of a list, one member has to pass it.

    >>> [Condition("date", "<", "1900").holds(date) for date in ("1899-12-31", "1900-01", None)]
    [True, False, False]
    >>> Condition("creators", "~", "gould").holds(["Lear, Edward", "Gould, John"])
    True
    """

    def __init__(self, name: str, sign: str, value: str) -> None:
        self.name, self.sign, self.value = name, sign, value
        self.is_negated = (sign == "!=") == bool(value) and sign in ("=", "!=")
        """Whether it holds where `matches` does not. Without a value, = asks for what is unknown."""

    def __str__(self) -> str:
        """Write it so that it is read back as it is.

        >>> str(Condition("year", "<", "1900")), str(Condition("subjects", "=", "=A"))
        ('year<1900', 'subjects="=A"')
        """
        is_plain = not self.value.startswith((*"=<>~", *"\"'“"))
        return f"{self.name}{self.sign}" + (self.value if is_plain else f'"{self.value}"')

    def holds(self, cell: Any) -> bool:
        return self.matches(cell) != self.is_negated

    def matches(self, cell: Any, column: Column | None = None, source: str = "") -> bool:
        """Whether a cell has what is asked for, or with != what is not. A column reads the values of `data`."""
        values = list(values_of(cell))
        if not self.value:
            return bool(values)
        if self.name == "creators" and self.sign not in _ORDERS:
            is_named = any(person(value).is_called(person(self.value)) for value in values)
            return is_named or (self.sign == "~" and any(map(self._has_words, values)))
        if self.sign == "~":
            return any(self._has_words(str(value)) for value in values)
        return any(
            self._fits(value, column.readings(source, value) if column else self._as_typed(value)) for value in values
        )

    def check(self) -> None:
        """Raise ValueError if nothing could pass it."""
        if not self.value and self.sign not in ("=", "!="):
            raise ValueError(f"it has no value after {self.sign}")
        if self.sign == "~" and not self._stems:
            raise ValueError("it has no word after ~")
        if self.value and self.name in (*_NUMBERS, "date"):
            span = re.fullmatch(r"(\d{3,4}) ?(?:-|–|\.\.) ?(\d{4})", self.value)
            if span or self.sign == "~":
                meant = f"{self.name}>={span[1]} and {self.name}<={span[2]}" if span else f"{self.name}={self.value}"
                raise ValueError(f"did you mean {meant}?")
            if (self.date if self.name == "date" else self._number) is None:
                raise ValueError(
                    f"{self.name} takes {'a date such as 1887-05-03' if self.name == 'date' else 'a number'}"
                )

    @cached_property
    def _number(self) -> Number | None:
        readings = readings_of_number(self.value)
        return readings.get("decimal_point", next(iter(readings.values()), None))

    @cached_property
    def date(self) -> str | None:
        """Its value as an ISO date. A text that only holds a year, or that may be read in two ways, is none."""
        readings = list(readings_of_date(self.value).values())
        is_date = len(readings) == 1 and (len(readings[0]) > 4 or self.value == iso_date(self.value))
        return readings[0] if is_date else None

    @cached_property
    def _stems(self) -> set[str]:
        return set(map(stem, bare_words(" ".join(without_stop_words(self.value)) or self.value)))

    @cached_property
    def _text(self) -> str:
        if self.name == "identifiers":
            return next(identifiers_in(self.value), None) or next(identifiers_in(self.value, "isbn"), fold(self.value))
        return _comparable(language_code(self.value) if self.name == "language" else self.value)

    def _has_words(self, text: str) -> bool:
        if is_unspaced(self.value):
            return all(part in fold(text) for part in fold(self.value).split())
        return self._stems <= set(map(stem, bare_words(text)))

    def _as_typed(self, value: Any) -> list[Typed]:
        if self.name in ("volume", "issue", "edition") and (number := first_number(value)).isdecimal():
            return [int(number)]
        return [value] if self.name in (*_NUMBERS, "date") else []

    def _fits(self, value: Any, readings: list[Typed]) -> bool:
        """A value that may be read in two ways has to pass in both."""
        if readings and (self.date if isinstance(readings[0], str) else self._number) is not None:
            return all(map(self._fits_typed, readings))
        text = _comparable(str(value))
        if self.sign not in _ORDERS:
            return text == self._text
        is_of_texts = self._number is None and self.date is None
        return is_of_texts and _ORDERS[self.sign](text, self._text)

    def _fits_typed(self, value: Typed) -> bool:
        if not isinstance(value, str):
            assert self._number is not None
            return _ORDERS[self.sign](value, self._number) if self.sign in _ORDERS else value == self._number
        (first, last), (start, end) = days_of(value), days_of(self.date or "")
        fits = {"<": last < start, "<=": last <= end, ">": first > end, ">=": first >= start}
        return fits.get(self.sign, start <= first and last <= end)


def read_conditions(given: Iterable[str]) -> list[Condition]:
    """Read conditions, of which several may stand in one text. Raises BadInputError, which offers what may be meant.

    >>> [str(each) for each in read_conditions(["year >= 1800 and year<1900", "publisher=Smith & Elder"])]
    ['year>=1800', 'year<1900', 'publisher=Smith & Elder']
    """
    return [_condition(part) for text in given for part in _BETWEEN.split(clean(text))]


def known_name(given: str, known: Iterable[str] = NAMES) -> str:
    """Return a field's name as it is spelt. Raises ValueError, which offers the nearest."""
    names, name = list(known), given.strip().lower().removeprefix("metadata.")
    if name in names or (name.startswith(DATA) and name != DATA):
        return name if name in names else DATA + given.strip()[len(DATA) :]
    meant = [
        *get_close_matches(name, names, 1, 0.8),
        *(each.field for each in meanings_of(given) if each.field in names),
    ]
    meant += get_close_matches(name, names, 1)
    offer = f"did you mean {meant[0]}?" if meant else f"choose from {', '.join(names)}."
    raise ValueError(f"there is no field {given.strip()!r}; {offer} A database's own fields are {DATA}NAME")


def _condition(text: str) -> Condition:
    try:
        if not (parts := _PARTS.fullmatch(text)):
            raise ValueError(_HOW)
        name, sign, value = parts.groups()
        if sign in _MEANT or sign == "!~":
            raise ValueError(f"did you mean {name}{_MEANT[sign]}{value}?" if sign in _MEANT else _HOW)
        if _ALTERNATIVE.search(value):
            raise ValueError("all conditions have to hold, so ask for each alternative by itself")
        is_quoted = len(value) > 1 and value[0] + value[-1] in ('""', "''", "“”")
        condition = Condition(known_name(name), sign, value[1:-1] if is_quoted else value)
        condition.check()
    except ValueError as error:
        raise BadInputError(f"bad condition {text!r}: {error}") from None
    return condition


def _comparable(text: str) -> str:
    return unaccented(fold(clean(text)))
