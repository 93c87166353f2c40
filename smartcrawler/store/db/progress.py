"""The columns `forms.progress` and `queries.listing`, and their JSON."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any, Self

from pydantic import TypeAdapter

from smartcrawler.harvest.listing import ResultList
from smartcrawler.harvest.options import Details
from smartcrawler.harvest.progress import Asked, Forecast, Progress
from smartcrawler.harvest.stopping import HAS_EVERYTHING, SOURCE_FAILURES

_adapter: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)


@dataclass
class StoredHarvest:
    progress: Progress
    number: int
    """The run that began it, which tells its lists and records from those of earlier harvests."""
    details: Details = "auto"
    is_covered_by_api: bool = False
    """Whether it is known to give only what an endpoint of its database gives."""
    run: int = 0
    """The last run that worked on it."""
    chain: int | None = None
    records: int = 0
    """For a question, the chain of runs that has asked it, and the number of its answers."""
    asked: Asked = field(default_factory=Asked)
    began_at: float = 0.0
    read_at: float = 0.0
    """When its first run started, and when the source last gave it a list. 0 if that is not known."""


@dataclass
class StoredProgress:
    """How a form's whole harvest stands, and its last partial one."""

    whole: StoredHarvest | None = None
    question: StoredHarvest | None = None
    is_open: bool = False
    """Whether the whole harvest has begun to list records, and has yet to end."""
    was_complete: bool = False
    """Whether the harvest before it had everything, while it is under way or has failed."""
    kept_queries: list[str] = field(default_factory=list)
    """The user's queries that have brought records."""
    recipe: str = ""
    """The digest of the recipe by which the whole harvest reads."""
    is_correcting: bool = False
    """Whether records may be left that were read in another way."""
    forecast: Forecast | None = None
    run: int = 0
    worth: float | None = None
    dropped: int = 0
    """Of the last run: its id, the priority of its next request, and the records that a pipeline dropped."""

    @classmethod
    def from_json(cls, stored: Any) -> Self:
        found: Self = _adapter(cls).validate_python(stored) if stored else cls()
        return found

    @property
    def shown(self) -> Progress | None:
        """The progress of its whole harvest, or else of its last question."""
        return harvest.progress if (harvest := self.whole or self.question) else None

    def with_whole(self, own: StoredHarvest, *, has_begun: bool) -> Self:
        """Until a new harvest has listed something, the last one's records and lists stay current."""
        stored = replace(self, question=None, was_complete=self._stays_complete(own.progress))
        if has_begun or not self.whole:
            is_open = has_begun and own.progress.stop_reason in ("unfinished", "throttled", "errors")
            return replace(stored, whole=own, is_open=is_open)
        progress = replace(own.progress, lists_all=self.whole.progress.lists_all)
        whole = replace(own, progress=progress, number=self.whole.number, began_at=self.whole.began_at)
        return replace(stored, whole=whole)

    def _stays_complete(self, later: Progress) -> bool:
        if self.whole is None or self.whole.progress.only_topic != later.only_topic:
            return False
        had_all = self.was_complete or self.whole.progress.stop_reason in HAS_EVERYTHING
        return had_all and later.stop_reason in (*SOURCE_FAILURES, "unfinished")


def as_json(value: StoredProgress | ResultList) -> Any:
    return _adapter(type(value)).dump_python(value, mode="json")


def list_from_json(stored: Any) -> ResultList:
    listing: ResultList = _adapter(ResultList).validate_python(stored)
    return listing
