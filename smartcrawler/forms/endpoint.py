"""An endpoint: a JSON API or a protocol's address, which is stored and reported as a form is."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, Self
from urllib.parse import parse_qs, urlsplit

from smartcrawler.forms.declared import UrlTemplate
from smartcrawler.forms.model import PLACEHOLDER, Form, Submission
from smartcrawler.forms.parameters import parameters_of, with_parameters
from smartcrawler.forms.safety import objection, why_not_a_read

_REQUESTS = ("listing", "search", "filtered")


@dataclass
class Calls:
    """The requests that a page makes of its API, as patterns for others. It has a listing, a search, or both."""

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
    link: Sequence[str] | None = None
    """If the page makes its hits' addresses: the field that it takes, and the URL with a place for its value."""

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        return cls(**{**stored, **{name: Submission.from_json(stored[name]) for name in _REQUESTS}})

    def to_json(self) -> dict[str, Any]:
        return asdict(self) | {name: (request := getattr(self, name)) and request.to_json() for name in _REQUESTS}

    def can_filter(self, facet: str) -> bool:
        """Whether a value of this facet can be chosen, as any can if the request names a facet beside its value."""
        return facet == self.facet != "" or any(self.facet in value for value in self._filters().values())

    def request(self, query: str, values: Mapping[str, str]) -> Submission:
        """Return the request for a query. `values` are for parameters, and one of them may be for a facet."""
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


@dataclass
class Endpoint(Form):
    collection: str = ""
    """What tells it from the other endpoints at its address."""
    variables: dict[str, str] = field(default_factory=dict)
    """The values for the names in its platform's URL templates, such as 'root'. A 'page' shows it to a person."""
    tells_deletions: bool = False
    """Whether it promises that a list of changes names the records that are gone."""
    is_large: bool = False
    """Whether its reply is known to be too large to be read at once."""
    calls: Calls | None = None
    url_template: UrlTemplate | None = None

    @classmethod
    def from_dict(cls, values: Mapping[str, Any]) -> Self:
        found = super().from_dict(values)
        found.calls = values["calls"] and Calls.from_json(values["calls"])
        found.url_template = values["url_template"] and UrlTemplate(*values["url_template"])
        return found

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"calls": self.calls and self.calls.to_json()}

    @property
    def _marks(self) -> list[str]:
        return [f"protocol:{self.protocol}", self.collection]


def stored_form(values: Mapping[str, Any]) -> Form:
    """Return the form or the endpoint that to_dict() has given."""
    return (Form if values["protocol"] == "html" else Endpoint).from_dict(values)


def is_api_call(form: Form, url: str) -> bool:
    """Whether a URL asks an endpoint, and so gives data for a program and no page for a person."""
    if not isinstance(form, Endpoint):
        return False
    own, given = urlsplit(form.action), urlsplit(url)
    is_there = (own.netloc, own.path) == (given.netloc, given.path)
    return is_there and parse_qs(own.query).keys() <= parse_qs(given.query).keys()


def objection_to_stored(form: Form) -> str | None:
    """Return why a form or an API that was once found searchable is not to be asked, by today's rules."""
    if not isinstance(form, Endpoint):
        return None if form.is_typed else objection(form)
    calls = filter(None, (form.calls.listing, form.calls.search) if form.calls else ())
    return next(filter(None, (why_not_a_read(call) for call in calls if call.method == "POST")), None)


def _filled(pattern: str, query: str) -> str:
    """Put a query into a parameter's value. Inside an expression of the site's, only its words go there.

    >>> _filled("{query}", "O'Neill"), _filled("contains(name,'{query}')", "O'Neill')")
    ("O'Neill", "contains(name,'O Neill')")
    """
    return query if pattern == PLACEHOLDER else pattern.replace(PLACEHOLDER, " ".join(re.findall(r"[\w*]+", query)))
