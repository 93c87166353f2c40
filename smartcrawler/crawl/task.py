"""The parts that a spider is made of: tasks, and the work that they hand to the pull loop."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import AsyncIterator, Callable
from typing import Any, NamedTuple

from scrapy import Request
from scrapy.http import Response

from smartcrawler.harvest.stopping import StopReason
from smartcrawler.items import Row


class Work(ABC):
    """One request. The loop ends it by calling exactly one of finish(), fail(), put_back() and abandon()."""

    def __init__(self, request: Request, slot: str) -> None:
        """`slot` is the domain or the provider that it keeps busy."""
        self.request, self.slot = request, slot

    @abstractmethod
    def parse(self, response: Response) -> AsyncIterator[Row]:
        """Read the reply, and give the rows for the pipelines."""

    @abstractmethod
    def finish(self) -> None:
        """The reply has been parsed, and all its rows have left the pipelines."""

    @abstractmethod
    def fail(self, error: BaseException) -> None:
        """The request brought no reply."""

    @abstractmethod
    def put_back(self) -> None:
        """The request could not be made yet, and is to be offered again."""

    @abstractmethod
    def abandon(self, error: BaseException) -> None:
        """The crawler's own exception has spoilt it. That is not held against the site."""

    def row_dropped(self, row: Any) -> None:
        """A pipeline has dropped one of its rows."""

    def is_spoilt_by(self, row: Any) -> bool:
        """Whether a pipeline's exception on this row means that the work is abandoned."""
        return False


class Choice(NamedTuple):
    priority: float
    """Compared with those of the spider's other tasks. The frontier's are above 0."""
    start: Callable[[], Work | None]
    """Takes it from its queue. Gives None if no request comes of it after all."""


class SourceOutcome(NamedTuple):
    """What one run has made of a database."""

    form_id: str
    url: str
    stop_reason: StopReason
    tally: Counter[str]
    """How many records are new, changed, withdrawn and so on."""
    stored_before: int
    lost_fields: list[str]
    """Those that its stored records had, and that it no longer sends."""


class Task(ABC):
    """One kind of work, such as exploring sites. The loop starts the best choice of all its tasks."""

    async def prepare(self) -> None:
        """Load what the task starts from. Raises Stop if there is nothing."""

    @abstractmethod
    def best(self, within: float | None = None) -> Choice | None:
        """Its best work that can leave now, or within so many seconds."""

    def reconsider(self) -> None:
        """Look for work once more, since the crawl ends if no task has any."""

    def before_save(self, *, is_last: bool) -> None:
        """Record the state that is not recorded as it changes."""

    def store_aggregates(self) -> None:
        """Store what depends on all that has been stored. It runs in a thread, after the last save."""

    def close(self, reason: str) -> None:
        """The crawl has ended for this reason. What is recorded now is still saved."""

    def tally(self) -> dict[str, int]:
        """The counts that show its progress."""
        return {}

    def sources(self) -> list[SourceOutcome]:
        """How each database that it harvests stands."""
        return []

    def has_found(self) -> bool:
        """Whether the run has found what it is for. Only a spider's main task says so."""
        return False

    def why_unread(self) -> str | None:
        """Why it could read none of what the run is for, if that is so. The run has then failed."""
        return None

    def why_nothing(self) -> list[str]:
        """Its part in the account of a run that has found nothing, in sentences."""
        return []
