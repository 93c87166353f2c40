"""What differs from protocol to protocol: how a list is asked for, and how its replies are read."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, ClassVar, Literal, NamedTuple

from smartcrawler.forms.model import PLACEHOLDER, Field, Form, Role, Submission
from smartcrawler.forms.rendering import Browser
from smartcrawler.forms.safety import is_harmless
from smartcrawler.harvest.old_lists.page import ResultPage, Turn
from smartcrawler.harvest.queries.progress import QueryProgress
from smartcrawler.pages.links import Link
from smartcrawler.pages.reply import Reply
from smartcrawler.pages.urls import parameters, resolve
from smartcrawler.pages.xml import Element

Cause = Literal["refused", "expired", "broken", "login"]


class ReplyError(Exception):
    """A reply is no page of its list. A refused request would fail again, and a broken one may not."""

    def __init__(self, cause: Cause, detail: str) -> None:
        super().__init__(detail[:200])
        self.cause = cause


class Document(NamedTuple):
    """A reply that may be an endpoint's, parsed in each way that it can be."""

    url: str
    page_url: str
    """The page that led to it, or else its own URL."""
    xml: Element | None
    json: Any
    reply: Reply


@dataclass
class Description:
    """What a reply has shown of endpoints."""

    forms: list[Form] = field(default_factory=list)
    links: list[Link] = field(default_factory=list)
    """To further descriptions."""


class Dialect(ABC):
    page_sizes: ClassVar[Sequence[int]] = ()
    """Those to ask for. The next is tried when one fails."""
    queries_for_all: ClassVar[Sequence[str]] = ("",)
    """Those that may list everything. The next is tried when one is refused or lists nothing."""
    may_repeat: ClassVar[bool] = False
    """Whether a list that brings the same records again is still on its way."""
    has_tokens: ClassVar[bool] = False
    """Whether its requests may hold something from the site's page that expires."""

    def __init__(self, form: Form) -> None:
        self.form = form
        self.headers: dict[str, str] = {"Accept": "application/xml,text/xml,application/json;q=0.9,*/*;q=0.8"}
        self.lists_changes = False
        """Whether it can list only what has changed since some time."""
        self.tells_deletions = False
        """Whether such a list names the records that are gone."""
        self._page_sizes, self._queries_for_all = list(self.page_sizes), list(self.queries_for_all)

    @abstractmethod
    def request(self, query: str, values: Mapping[str, str], since: datetime | None) -> Submission:
        """For a list's first page. The empty query asks for everything."""

    @abstractmethod
    def read(self, reply: Reply, request: Submission, listing: QueryProgress) -> ResultPage:
        """Raises ReplyError. It reads replies of any status, as many a protocol's errors come with one."""

    def is_whole(self, listing: QueryProgress) -> bool:
        """Whether the protocol vouches that the list of everything, read to its end, has had every record."""
        return True

    @property
    def may_miss_records(self) -> bool:
        """Whether what stands in for the query for everything may match less."""
        return self._queries_for_all[0] not in (self.queries_for_all[0], "*")

    def ask_for_few(self) -> None:
        del self._page_sizes[:-1]

    def parts(self) -> list[tuple[dict[str, str], int]]:
        """The values that divide the source into smaller lists, each with the records that it should have."""
        return []

    def time_of(self, reply: Reply) -> str:
        """When the server wrote the reply, by its own clock, if it says."""
        return ""

    def retry_otherwise(self, listing: QueryProgress, error: ReplyError) -> bool:
        """Change how the list is asked for, after an error. Returns whether there was another way."""
        if listing.pages:
            return False
        if len(self._page_sizes) > 1:
            del self._page_sizes[0]
            return True
        return error.cause == "refused" and not listing.query and self.try_next_query_for_all()

    def try_next_query_for_all(self) -> bool:
        has_another = len(self._queries_for_all) > 1
        if has_another:
            del self._queries_for_all[0]
            self._page_sizes = list(self.page_sizes)
        return has_another

    async def renew(self, reply: Reply, browser: Browser) -> bool:
        """Take new tokens from the page that its form was found on. Returns whether there were any."""
        return False


def endpoint(
    protocol: str,
    document: Document,
    url: str,
    *,
    criteria: Iterable[str] = (),
    role: Role = "database",
    **interface: Any,
) -> Form:
    """The form for an endpoint. `url` asks for its records, with the placeholder if it takes a query."""
    if PLACEHOLDER in url:
        form = Form.from_pattern(document.page_url, url)
    else:
        form = Form(document.page_url, "GET", url.partition("?")[0], pattern=url, searchable=True, confidence=1.0)
    form.fields += [Field(name, "text", name.rpartition(".")[2]) for name in criteria]
    form.protocol, form.role, form.reason, form.interface = protocol, role, f"it answers by {protocol}", interface
    return form


def collection_in(url: str) -> str:
    """What a base URL's own parameters say, which may choose one of a server's collections."""
    return repr(sorted(parameters(url).items()))


def turn_to(url: str | None, base: str) -> Turn:
    address = resolve(url, base) if url else None
    return Turn([Submission("GET", address.url)] if address and is_harmless(address) else [], is_stated=True)


def not_its_own(reply: Reply, kind: str) -> ReplyError:
    """The error for a reply that is not of the protocol at all."""
    if reply.status in (401, 403):
        return ReplyError("login", f"status {reply.status}")
    if reply.status >= 300:
        return ReplyError(
            "broken" if reply.status >= 500 or reply.status == 408 else "refused", f"status {reply.status}"
        )
    return ReplyError("broken", f"its reply is not {kind}, or is cut off")
