"""The requests that a page makes of its API, as patterns for others."""

import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, Self

from smartcrawler.forms.model import PLACEHOLDER, Submission
from smartcrawler.forms.parameters import parameters_of, with_parameters

_REQUESTS = ("listing", "search", "filtered")


@dataclass
class Calls:
    """It has a listing, a search, or both."""

    listing: Submission | None = None
    """What the page asks for before anything is typed."""
    search: Submission | None = None
    slots: dict[str, str] = field(default_factory=dict)
    """The search's parameters that hold the query, each as its value with the placeholder."""
    filtered: Submission | None = None
    """What the page asks for when one value of a facet is chosen."""
    facet: str = ""
    facet_value: str = ""
    headers: dict[str, str] = field(default_factory=dict)
    columns: list[str] = field(default_factory=list)
    """The headings of the table that the page fills."""

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        return cls(**{**stored, **{name: Submission.from_json(stored[name]) for name in _REQUESTS}})

    def to_json(self) -> dict[str, Any]:
        return asdict(self) | {name: (request := getattr(self, name)) and request.to_json() for name in _REQUESTS}

    def can_filter(self, facet: str) -> bool:
        """Another facet is chosen in the same way, if the request names the facet beside its value."""
        return facet == self.facet != "" or any(self.facet in value for value in self._filters().values())

    def request(self, query: str, values: Mapping[str, str]) -> Submission:
        """`values` are for parameters, and one of them may be for a facet."""
        request, given = self.search if query or not self.listing else self.listing, dict(values)
        assert request
        sent = parameters_of(request)
        if self.filtered and (facet := next((n for n in given if n not in sent and self.can_filter(n)), None)):
            chosen = given.pop(facet)
            request = with_parameters(self.filtered, self._chosen(facet, chosen))
        if query or request is self.search:
            given |= {name: _filled(pattern, query) for name, pattern in self.slots.items()}
        return with_parameters(request, given)

    def _filters(self) -> dict[str, str]:
        sent = parameters_of(self.filtered) if self.filtered else {}
        return {name: value for name, value in sent.items() if self.facet_value in value}

    def _chosen(self, facet: str, value: str) -> dict[str, str]:
        def rewritten(expression: str) -> str:
            before, _, after = expression.rpartition(self.facet_value)
            is_quoted = before.endswith(('"', "'"))
            escaped = re.sub(rf"([\\{before[-1]}])", r"\\\1", value) if is_quoted else value
            return before.replace(self.facet, facet) + escaped + after

        return {name: rewritten(expression) for name, expression in self._filters().items()}


def _filled(pattern: str, query: str) -> str:
    """Inside an expression of the site's, a query is only its words.

    >>> _filled("{query}", "O'Neill"), _filled("contains(name,'{query}')", "O'Neill')")
    ("O'Neill", "contains(name,'O Neill')")
    """
    return query if pattern == PLACEHOLDER else pattern.replace(PLACEHOLDER, " ".join(re.findall(r"[\w*]+", query)))
