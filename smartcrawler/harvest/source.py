"""What every kind of source can do, whether it is an HTML form or speaks a protocol.

A source does no I/O. It names a request and is handed the reply, so a test can script a whole harvest.
"""

import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields, replace
from itertools import chain
from typing import Any, Literal, NamedTuple, Protocol, Self

from smartcrawler.forms.model import Form, Submission
from smartcrawler.forms.rendering import Browser
from smartcrawler.harvest.queries.progress import QueryProgress
from smartcrawler.harvest.queries.seeds import QuerySeeds
from smartcrawler.harvest.records.duplicates import DuplicateMatcher
from smartcrawler.harvest.records.index import RecordIndex
from smartcrawler.harvest.records.moved_ids import MovedIds
from smartcrawler.harvest.stopping import StopReason
from smartcrawler.pages.page import Page
from smartcrawler.pages.reply import Reply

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
    pause: float = 0.0
    """The seconds for which the site has asked to be left alone first."""
    follows_on: bool = False
    """Whether it rests on the site's memory of the last request, which another source's query would replace."""
    page_size: float = 0.0
    """The records that an endpoint gives for a request, by which a site's routes are compared."""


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
    listed: int = 0
    """The records that it has listed, be they another source's."""
    stated: int = 0
    """The largest total that it has stated."""
    has_shown_size: bool = False
    """Whether, as part of a larger database, it has been asked all that could show it to have more."""
    lists_all: bool = False
    """Whether it has listed every record that it has, so that any other is gone."""
    protocol: str | None = None
    """What it has turned out to speak, where its form did not tell."""
    same_as: str | None = None
    """The id of the form under which its database is reported, if that is another."""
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


def joint_progress(sources: Sequence[Progress], records: int) -> Progress:
    """The progress of a database with so many records, from that of its sources. The lead's comes first."""
    totals = [source.estimated_total or 0 for source in sources]
    is_all = max(totals) <= records
    whole = (s for s in sources if is_all and s.stop_reason == "complete" and s.estimated_total == records)
    dry = (s for s in sources if is_all and s.stop_reason == "exhausted" and s.listed >= records)
    lacking = (s for s in sources if s.stop_reason not in ("complete", "exhausted", "same_records"))
    unfinished = (s for s in sources if s.stop_reason == "unfinished")
    verdict = next(chain(unfinished, whole, dry, lacking), Progress("exhausted"))
    is_finished = verdict.stop_reason in ("complete", "exhausted")
    return replace(
        sources[0],
        stop_reason=verdict.stop_reason,
        detail=verdict.detail,
        lists_all=verdict.lists_all,
        estimated_total=records if is_finished else None if is_all else max(totals),
        queries=sum(source.queries for source in sources),
    )


class SavedSource(NamedTuple):
    """What earlier runs have stored of a source."""

    progress: Progress
    checkpoints: Sequence[Checkpoint] = ()
    records: Iterable[Record] = ()
    resumes: bool = False
    """False if the harvest starts anew, and there are neither checkpoints nor records."""


@dataclass
class SourceOptions:
    """What a source is given by its run."""

    seeds: QuerySeeds
    details: Literal["auto", "true", "false"] = "auto"
    """Whether records' own pages are read."""
    browser: Browser | None = None
    always_render: bool = False
    keeps_to_form: bool = False
    is_question: bool = False
    """Whether only some of its records are asked for, which says nothing of the others."""
    index: RecordIndex = field(default_factory=RecordIndex)
    """The records that any source has given in this run, by which this one can leave out repeats."""
    namesakes: dict[int, str] = field(default_factory=dict)
    """For RecordIds."""
    duplicates: DuplicateMatcher | None = None
    """The records of its site, if that may have them by several routes."""
    moved_ids: MovedIds | None = None
    """What recognises its stored records under new names."""
    fill: Mapping[str, str] = field(default_factory=dict)
    """The values that every query keeps, by the names of its fields."""
    stored_ids: Callable[[], set[str]] | None = None
    """In a refresh, gives the records that are stored for it, so that it may ask only for changes."""
    requests_left: Callable[[], int] = lambda: sys.maxsize
    """What is left of the run's budget."""
    fair_share: Callable[[], int] = lambda: 0
    """The part of that which falls to each source that has lists to read."""
    stored_text: Callable[[str], str] = lambda record_id: ""
    """What an earlier harvest stored for a record, which a poorer reply must not replace."""


class SearchExtent(NamedTuple):
    """What a source's first reply to a search shows, besides its records."""

    total: int | None = None
    has_more: bool = False
    is_clear: bool = True
    """False if it neither lists results nor says that there are none, as with an error page."""

    @classmethod
    def of(cls, listing: QueryProgress | None, *, is_clear: bool = True) -> "SearchExtent":
        if listing is None:
            return cls()
        is_short = listing.total > listing.rows if listing.total else bool(listing.following and not listing.counter)
        return cls(listing.total, is_short or listing.is_refused, is_clear)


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

    def take_forms(self) -> Sequence[Form]:
        """The forms that it has led to since the last call, which become sources of their own."""
        return ()

    def take_withdrawn(self) -> Sequence[str]:
        """The ids of the records that it has said to be gone since the last call."""
        return ()

    def restore(self, saved: SavedSource) -> None:
        """Take back what earlier runs have stored, if any have. Called before the first request."""

    def see_page(self, page: Page) -> None:
        """Take what helps from the page on which the source has just been found. It may do nothing."""
        return

    def search(self, query: str) -> None:
        """Make the first results for this query all that is left to do.

        Only the live search calls it, and only if the source's Form has a query_field.
        """

    def search_extent(self) -> SearchExtent:
        """Asked once that is done."""
        return SearchExtent()
