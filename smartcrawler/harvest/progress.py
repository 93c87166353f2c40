"""How far a harvest has come, as reports show it and a later run resumes it. Renaming a field takes a migration."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from smartcrawler.harvest.listing import ResultList
from smartcrawler.harvest.platforms.base import Memory
from smartcrawler.harvest.queries.selects import SelectsState
from smartcrawler.harvest.records.record import Record
from smartcrawler.harvest.stopping import HAS_EVERYTHING, Ending, Route, StopReason, decide_jointly


@dataclass
class SourceState:
    """What only the source itself needs in order to go on."""

    own_reason: StopReason = "unfinished"
    """Its own stop reason, where the database's is stored in its place."""
    requests_without_new: int = 0
    terms: list[str] = field(default_factory=list)
    """The topic's terms, if only records on the topic were kept."""
    unwanted: int = 0
    """The records that it has listed, but that were off the topic."""
    size: int | None = None
    """The total of everything, if only that was asked for. 0 if it did not tell."""
    made_up_for: list[str] = field(default_factory=list)
    to_browse: list[str] = field(default_factory=list)
    selects: SelectsState = field(default_factory=SelectsState)
    memory: Memory = field(default_factory=Memory)
    began_at: str = ""
    current_at: str = ""
    """By the server's clock: when this harvest began, and when the last one did that listed everything."""
    since: str = ""
    has_all_changes: bool = False


@dataclass
class Progress:
    stop_reason: StopReason = "unfinished"
    detail: str = ""
    estimated_total: int | None = None
    only_topic: bool = False
    queries: int = 0
    requests: int = 0
    listed: int = 0
    """The records that it has listed, be they another source's."""
    stated: int = 0
    """The largest total that it has stated."""
    has_shown_size: bool = False
    """Whether, as part of a larger database, it has been asked all that could show it to have more."""
    lists_all: bool = False
    """Whether it is proved to have listed every record that it has, so that any other is gone."""
    same_as: str | None = None
    """The id of the form under which its database is reported, if that is another."""
    structured: bool = False
    """Whether most of its records have fields."""
    unread: int = 0
    """The records whose own pages failed."""
    unread_detail: str = ""
    own_queries: list[str] = field(default_factory=list)
    """The user's queries that have brought records."""
    state: SourceState = field(default_factory=SourceState)

    def pointing_to(self, lead: str) -> "Progress":
        """Return it as it is stored for a source whose database is reported under another form."""
        return replace(self, stop_reason="same_records", detail="", estimated_total=None, same_as=lead)


class SavedSource(NamedTuple):
    """What earlier runs have stored of a source."""

    progress: Progress
    lists: Sequence[ResultList] = ()
    records: Iterable[Record] = ()
    resumes: bool = False
    """False if the harvest starts anew, and there are neither lists nor records."""


def joint_progress(sources: Sequence[Progress], records: int, *, is_question: bool = False) -> Progress:
    """Return the progress of a database with so many records, from that of its sources. The lead's comes first."""
    routes = [Route(Ending(each.stop_reason, each.detail), each.listed, each.estimated_total) for each in sources]
    ending, largest = decide_jointly(routes, records), max(route.total or 0 for route in routes)
    is_counted = ending.reason in HAS_EVERYTHING and not (is_question or sources[0].only_topic)
    deciding = (each for each, route in zip(sources, routes, strict=True) if route.ending is ending)
    return replace(
        sources[0],
        stop_reason=ending.reason,
        detail=ending.detail,
        lists_all=any(each.lists_all and each.listed >= records for each in deciding),
        estimated_total=records if is_counted else largest if largest > records - sources[0].only_topic else None,
        queries=sum(source.queries for source in sources),
    )
