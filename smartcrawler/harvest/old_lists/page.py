"""One reply to a query: its results, their total and how the list goes on."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from smartcrawler.forms.model import Submission
from smartcrawler.harvest.paginators import Counter
from smartcrawler.harvest.queries.progress import Obstacle, QueryProgress
from smartcrawler.harvest.records.record import Result, Total

Refusal = Literal["too_many", "too_short", "incomplete"]


class Turn(NamedTuple):
    """How a list goes on after a page."""

    requests: list[Submission] = []
    """Those that may bring the next page, the likeliest first."""
    counter: Counter | None = None
    obstacle: Obstacle | None = None
    """Why its pager cannot be followed."""
    is_stated: bool = False
    """Whether a protocol says so. Then the list goes on even after a page that adds nothing."""


@dataclass
class ResultPage:
    results: list[Result] = field(default_factory=list)
    total: Total | None = None
    turn: Turn = field(default_factory=Turn)
    guesses: dict[str, int] = field(default_factory=dict)
    """Numbers that may be the total, by their wording."""
    refusal: Refusal | None = None
    reports_error: bool = False
    withdrawn: list[str] = field(default_factory=list)
    """The identifiers of the records that it says are gone."""

    def has_more(self, listing: QueryProgress) -> bool | None:
        """Whether the list's total is beyond this page. None if that is not known."""
        total = self.total or (listing.total and Total(listing.total, listing.precision))
        if not total:
            return None
        is_beyond = total.number > listing.rows + len(self.results)
        return True if is_beyond else False if total.precision == "exact" else None
