"""How a column writes its values, such as the day before the month, as its unambiguous values show."""

from collections.abc import Mapping
from typing import TypeVar

Value = TypeVar("Value")
Readings = Mapping[str, Value]
"""What a text means under each convention that it fits. One that needs no convention has its value under PLAIN."""
Votes = dict[str, dict[str, int]]

PLAIN = ""
_MAJORITY = 9  # times as many values as fit only the other convention, which are then taken for slips; guessed


class Conventions:
    """Counts the values that fit only one convention, by column.

    >>> column = Conventions()
    >>> either = {"day_first": "3 April", "month_first": "March 4"}
    >>> column.choose("seen", either), column.choose("seen", {"day_first": "13 May"}), column.choose("seen", either)
    (None, '13 May', '3 April')
    """

    def __init__(self, votes: Votes | None = None) -> None:
        self.votes: Votes = votes or {}

    def choose(self, column: str, readings: Readings[Value]) -> Value | None:
        """Return what a value means in its column, or None if that is not known."""
        if len(readings) != 1:
            return readings.get(self.of(column))
        [(convention, value)] = readings.items()
        if convention:
            self.note(column, convention)
        return value

    def note(self, column: str, convention: str, times: int = 1) -> None:
        votes = self.votes.setdefault(column, {})
        votes[convention] = votes.get(convention, 0) + times

    def of(self, column: str) -> str:
        """Return the column's convention, or PLAIN if it has shown none or is mixed."""
        votes = self.votes.get(column, {})
        total = sum(votes.values())
        return next((name for name, count in votes.items() if count > _MAJORITY * (total - count)), PLAIN)

    def decided(self) -> dict[str, str]:
        return {column: convention for column in self.votes if (convention := self.of(column))}
