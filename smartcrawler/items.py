"""The items that are a feed's rows, their timestamps, and the `Reading` that a page carries through the pipelines."""

from collections.abc import Iterable
from dataclasses import InitVar, dataclass, field, fields
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any, Literal

from smartcrawler.forms.model import Form
from smartcrawler.pages.links import Link
from smartcrawler.pages.page import Page
from smartcrawler.table.files import File
from smartcrawler.topic.interpreter import OwnWords
from smartcrawler.topic.meaning import Embedding

Kind = Literal["site", "page", "form", "document", "record"]


@dataclass
class Reading:
    """What the pipelines need of a page besides its feed row, and what they find out for the frontier."""

    page: Page
    via: str | None = None
    is_entry: bool = False
    judges_site: bool = False
    """Whether the site may be judged by this page, so that the page's words are needed."""
    needs_embedding: bool = False
    description: str = ""
    """What a registry says of its site."""
    is_centre_only: bool = False
    """Whether only the page's links are of use, as with an article on Wikipedia."""
    links: list[Link] = field(default_factory=list)
    forms: list[Form] = field(default_factory=list)
    platform: str = ""
    """The name of the catalogue software that the page shows, if any."""
    is_new: bool = True
    """Whether the page says something that its site's earlier pages did not."""
    score: float = 0.0
    terms: dict[str, int] = field(default_factory=dict)
    phrases: tuple[str, ...] = ()
    excluded: str = ""
    is_general: bool = False
    embedding: Embedding | None = None
    own_words: OwnWords | None = None
    stored_as: str | None = None
    """The page's key, once the page has been stored."""

    def __deepcopy__(self, memo: object) -> "Reading":
        return self


@dataclass(kw_only=True)
class Row:
    kind: Kind
    keyword: str
    url: str
    site: str


@dataclass(kw_only=True)
class SiteItem(Row):
    kind: Kind = "site"
    title: str
    score: float
    relevant: bool
    searchable: bool
    found_by: str
    via: str | None
    pages: int
    status: str
    role: str | None = None
    reasons: list[str] = field(default_factory=list)
    verdict: str | None = None
    note: str | None = None
    first_seen: str | None = None
    last_seen: str | None = None


@dataclass(kw_only=True)
class PageItem(Row):
    kind: Kind = "page"
    title: str = ""
    snippet: str = ""
    score: float = 0.0
    similarity_count: int = 0
    relevant: bool = False
    centre: bool = False
    depth: int = 0
    links_total: int = 0
    links_distinct: int = 0
    rendered: bool = False
    fetched_at: str = ""
    reading: InitVar[Reading | None] = None
    """The pipelines' working data. It is not a field, so feeds leave it out. Copies of the item share it."""

    def __post_init__(self, reading: Reading | None) -> None:
        vars(self)["reading"] = reading


@dataclass(kw_only=True)
class FormItem(Row):
    kind: Kind = "form"
    id: str
    searchable: bool
    confidence: float
    role: str | None
    allowed: bool | None
    method: str
    action: str
    query_field: str | None
    fields: list[dict[str, Any]]
    template: str | None
    records: int | None = None
    estimated_total: int | None = None
    stop_reason: str | None = None
    reason: str | None = None
    protocol: str = "html"
    platform: str | None = None
    same_as: str | None = None


@dataclass(kw_only=True)
class DocumentItem(Row):
    kind: Kind = "document"
    file_type: str
    title: str
    via: str


@dataclass(kw_only=True)
class RecordItem(Row):
    kind: Kind = "record"
    id: str
    form_id: str
    score: float = 0.0
    title: str = ""
    text: str = ""
    data: dict[str, Any] = field(default_factory=dict)
    query: str = ""
    fetched_at: str = ""
    first_seen: str = ""
    changed_at: str | None = None
    withdrawn_at: str | None = None
    retired: bool = False
    metadata: dict[str, Any] = field(default_factory=dict)
    files: list[File] = field(default_factory=list)


ITEM_CLASSES: dict[Kind, type[Row]] = {
    "site": SiteItem,
    "page": PageItem,
    "form": FormItem,
    "document": DocumentItem,
    "record": RecordItem,
}


TIMES = ("fetched_at", "first_seen", "last_seen", "changed_at", "withdrawn_at")
"""The timestamp fields, which the database stores as seconds since the epoch."""


def columns_of(kinds: Iterable[Kind]) -> list[str]:
    return list(dict.fromkeys(column.name for kind in kinds for column in fields(ITEM_CLASSES[kind])))


def timestamp(seconds: float) -> str:
    """Format seconds since the epoch as an ISO 8601 time in UTC, to the second.

    >>> timestamp(86_400.5)
    '1970-01-02T00:00:00+00:00'
    """
    return _format_second(int(seconds))


def exact_timestamp(seconds: float | None) -> str | None:
    """Format seconds since the epoch as an ISO 8601 time in UTC, to the millisecond. None and 0 give None.

    >>> exact_timestamp(86_400.5)
    '1970-01-02T00:00:00.500+00:00'
    """
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds") if seconds else None


@lru_cache(maxsize=4)  # the records of one reply share their second
def _format_second(second: int) -> str:
    return datetime.fromtimestamp(second, UTC).isoformat()


@lru_cache(maxsize=16)
def seconds_of(stamp: str) -> float:
    return datetime.fromisoformat(stamp).timestamp()
