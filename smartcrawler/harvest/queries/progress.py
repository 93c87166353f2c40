"""One query to one form, and how far its list has been read."""

import json
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Literal, Self
from urllib.parse import unquote_plus

from smartcrawler.forms.model import Form, Submission
from smartcrawler.harvest.records.record import Precision
from smartcrawler.pages.words import fold

Obstacle = Literal["needs_browser", "unreadable"]


@dataclass(slots=True, eq=False)
class QueryProgress:
    """Its fields are stored by name, so renaming one takes a reader for the old name."""

    query: str
    origin: str
    """Where the query came from. Queries of one origin are expected to pay alike."""
    values: dict[str, str] = field(default_factory=dict)
    pages: int = 0
    rows: int = 0
    total: int | None = None
    recent: float = 0.0
    """The share of new records on its last pages."""
    first_page: str = ""
    last_page: str = ""
    following: Submission | None = None
    needs_session: bool = False
    """Whether its next page depends on the site's memory of the last query."""
    precision: Precision = "exact"
    """That of its total."""
    counter: str = ""
    """The parameter that is counted up for its next page, where no control on the page tells."""
    step: int = 0
    is_refused: bool = False
    """Whether the site said that it has too many matches to list."""
    obstacle: Obstacle | None = None
    """Why it could not be read on, though it has more."""
    may_lack: bool = False
    """Whether its protocol has given a sign that records were left out of it."""
    notes: dict[str, Any] = field(default_factory=dict)
    """What its protocol keeps from one page to the next, as JSON."""

    @property
    def exact_total(self) -> int | None:
        return self.total if self.precision == "exact" else None

    @property
    def is_on_topic(self) -> bool:
        """Whether all its results count as on the topic."""
        return self.origin in ("keyword", "given", "entity")

    @property
    def key(self) -> str:
        return json.dumps([fold(self.query), sorted(self.values.items())])

    def rests_on_session(self, following: Submission, form: Form) -> bool:
        """A next page that is not asked for by the query rests on the site's memory of the last one."""
        asked = fold(unquote_plus(f"{following.url} {following.body.decode('latin-1')}"))
        wanted = [self.query or f"{form.query_field or ''}=", *self.values.values()]
        return following.method == "POST" or not all(fold(part) in asked for part in wanted)

    def to_dict(self) -> dict[str, Any]:
        return asdict(self) | {"following": self.following and self.following.to_json()}

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Self:
        return replace(cls(**stored), following=Submission.from_json(stored["following"]))
