"""What one row of a list, or one hit of a JSON reply, says of its record."""

from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from smartcrawler.pages.urls import Address

TITLE_LENGTH = 300

Precision = Literal["exact", "about", "at_least"]


@dataclass(slots=True)
class Result:
    address: Address | None
    title: str
    text: str
    data: dict[str, Any] = field(default_factory=dict)
    is_named_by_address: bool = True
    """False if its URL only gives its position in the current list."""
    constants: frozenset[str] = frozenset()
    """The parameters that its link has in common with all others in the list."""
    identifier: str = ""
    """What its endpoint calls it."""


class Total(NamedTuple):
    """The size of a whole list, as a page states it."""

    number: int
    precision: Precision = "exact"
