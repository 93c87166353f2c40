"""What every kind of source can do, whether it is an HTML form or speaks a protocol.

A source does no I/O. It names a request and is handed the reply, so a test can script a whole harvest.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields
from typing import Any, Literal, NamedTuple, Protocol, Self

from smartcrawler.forms.model import Submission
from smartcrawler.forms.rendering import Browser
from smartcrawler.pages.page import Page
from smartcrawler.pages.reply import Reply
from smartcrawler.surfacing.outcome import StopReason
from smartcrawler.surfacing.queries.seeds import QuerySeeds

URGENT = 1e6
"""The priority of a request that goes before all that is ordered by its gain."""
AFTER_LISTS = 0.001
"""A record's page with at most this priority waits until no source has a list left to read."""

Checkpoint = dict[str, Any]
"""How far one list has been read, as JSON."""


class SourceRequest(NamedTuple):
    submission: Submission
    priority: float
    """The new records that are expected of it, by which the sources are ranked among themselves."""
    headers: Mapping[str, str] = {}
    is_record_page: bool = False


class NoReply(NamedTuple):
    """Why a request brought nothing to read."""

    cause: Literal["robots", "network", "own_fault"]
    detail: str


@dataclass(slots=True)
class Record:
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


@dataclass
class Progress:
    """How far a source has come, as the report shows it and a later run resumes it."""

    stop_reason: StopReason = "unfinished"
    detail: str = ""
    estimated_total: int | None = None
    queries: int = 0
    requests: int = 0
    structured: bool = False
    """Whether most of its records have fields."""
    exports: list[str] = field(default_factory=list)
    """The URLs of the downloads that it offers."""
    unread: int = 0
    """The records whose own pages failed."""
    unread_detail: str = ""
    state: dict[str, Any] = field(default_factory=dict)
    """What only its own kind of source needs in order to resume, as JSON."""

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Self:
        given = {f.name: stored[f.name] for f in fields(cls) if f.name in stored}
        return cls(**{"state": dict(stored), **given})  # database format 0001 has the state beside the rest


class SavedSource(NamedTuple):
    """What earlier runs have stored of a source."""

    progress: Progress
    checkpoints: Sequence[Checkpoint] = ()
    records: Iterable[Record] = ()
    resumes: bool = False
    """False if the harvest starts anew, and there are neither checkpoints nor records."""


@dataclass
class SourceOptions:
    """What the sources of a run share."""

    seeds: QuerySeeds
    details: Literal["auto", "true", "false"] = "auto"
    """Whether records' own pages are read."""
    browser: Browser | None = None
    always_render: bool = False
    known: set[str] = field(default_factory=set)
    """The ids of the records that any source has given in this run, by which a source can leave out repeats."""
    stored_text: Callable[[str], str] = lambda record_id: ""
    """What an earlier harvest stored for a record, which a poorer reply must not replace."""


class Source(Protocol):
    """Gets one database's records, one request at a time. It is built from a Form and the SourceOptions."""

    @property
    def query_url(self) -> str:
        """A URL like those that it requests, by which to tell whether robots.txt allows them."""

    def next_request(self) -> SourceRequest | None:
        """None when nothing is left to do.

        A request may not get sent, and then this is called again. So only read() and fail() move the source on.
        """

    async def read(self, reply: Reply) -> list[Record]:
        """The records that are new in the reply, or that it completes.

        It gets every reply, so it must act on an error status and stop at a barrier: see Reply.problem().
        """

    def fail(self, problem: NoReply) -> None:
        """The request brought no reply. The source must give up at some point, or it is sent until the budget ends."""

    def progress(self) -> Progress: ...

    def take_checkpoints(self) -> Mapping[str, Checkpoint]:
        """Those that have changed since the last call. Each replaces the stored one with its key."""

    def restore(self, saved: SavedSource) -> None:
        """Take back what earlier runs have stored, if any have. Called before the first request."""

    def see_page(self, page: Page) -> None:
        """Take what helps from the page on which the source has just been found. It may do nothing."""

    def search(self, query: str) -> None:
        """Make the first results for this query all that is left to do.

        Only the live search calls it, and only if the source's Form has a query_field.
        """
