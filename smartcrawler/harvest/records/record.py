"""What one row of a list, or one hit of a JSON reply, says of its record."""

import hashlib
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from smartcrawler.pages.urls import Address

TITLE_LENGTH = 300
"""How much of a record's text stands in for a title that it lacks. A real title is never cut."""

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
    own_fields: dict[str, Any] | None = None
    """A JSON hit without what the search has added. It names a hit that has neither an identifier nor a URL."""


class Total(NamedTuple):
    """The size of a whole list, as a page states it."""

    number: int
    precision: Precision = "exact"


def digest(*parts: str) -> str:
    return hashlib.blake2b("\n".join(parts).encode(), digest_size=10).hexdigest()


@dataclass(slots=True)
class Record:
    """A result with its id, as it is stored."""

    id: str
    """Unique among all sources of the topic, and the same in every run."""
    url: str
    title: str
    text: str
    data: dict[str, Any]
    query: str
    """The query that listed it first."""
    is_whole: bool = True
    """Whether its own page has nothing to add."""
    is_final: bool = True
    """False if the source will give it again in this run, with what its own page adds."""
