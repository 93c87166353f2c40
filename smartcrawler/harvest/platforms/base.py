"""What a platform has to say: how it is recognised, how a list is asked for, and what a reply holds.

A platform changes no list and chooses no stop reason.
"""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, ClassVar, NamedTuple

from smartcrawler.forms.endpoint import Endpoint
from smartcrawler.forms.model import PLACEHOLDER, Field, Form, Role, Submission
from smartcrawler.forms.parameters import parameters_of, with_parameters
from smartcrawler.forms.rendering import Browser
from smartcrawler.harvest.listing import (
    Failure,
    ListPage,
    Observations,
    Outcome,
    ResultList,
    Retry,
    SourceRequest,
    Step,
    post_headers,
)
from smartcrawler.harvest.paginators import PageNumber, size_in
from smartcrawler.harvest.platforms.html.messages import access_barrier
from smartcrawler.harvest.platforms.json.hits import whole_number
from smartcrawler.harvest.records.record import Record
from smartcrawler.pages.barriers import Barrier
from smartcrawler.pages.links import Link
from smartcrawler.pages.page import Page
from smartcrawler.pages.reply import Reply
from smartcrawler.pages.urls import parameters
from smartcrawler.pages.xml import Element, parse_xml

_PAGES_BEFORE_GROWING = 10  # after which pages that had to be made smaller are tried at a larger size; guessed


class Memory(NamedTuple):
    """What a platform keeps for a later run."""

    is_rendered: bool = False
    reads_json: bool = False
    pager_headers: dict[str, str] = {}
    exports: list[str] = []
    """The URLs of the downloads that its lists offer."""
    counted: int = 0


class Platform(ABC):
    """Words the requests for a source's lists, and reads their replies."""

    lists_changes: ClassVar[bool] = False
    """Whether it can list only what has changed since some time."""

    @abstractmethod
    def request(self, listing: ResultList, since: datetime | None) -> SourceRequest:
        """Return the request for the list's next page, or for a step before it. It may not get sent."""

    @abstractmethod
    async def read(self, reply: Reply, request: Submission, listing: ResultList) -> Outcome:
        """Read the reply to the last request, whatever its status."""

    @abstractmethod
    def adapt(self, listing: ResultList, failure: Failure, *, is_first: bool) -> Retry:
        """Ask in another way after a failure, if there is one. `is_first` says that the request before has worked."""

    def observations(self) -> Observations:
        return Observations()

    def memory(self) -> Memory:
        return Memory()

    def recall(self, memory: Memory) -> None:
        """Take back what an earlier run has learned."""
        return

    def recall_record(self, record: Record) -> None:
        """Take back a record that an earlier run has stored."""
        return

    def see_page(self, page: Page) -> Step | None:
        """Take what helps from the page on which the source has just been found."""
        return None

    def prepare_search(self) -> None:
        """Make ready to give one page for a live search, as quickly as it can."""
        return


class Signs(NamedTuple):
    """How a page shows that its site runs a platform. All but the paths are regular expressions."""

    url: str = ""
    """Matches the URL of a link to it."""
    label: str = ""
    """Matches the words of such a link."""
    tag: str = ""
    """Matches the rel, type or title of a <link> to it."""
    software: Mapping[str, Sequence[str]] = {}
    """For each name in a page's generator, scripts or footer, the paths to try under the site's root."""
    describe_at: tuple[str, str] | None = None
    """A pattern and its replacement, which turn a link into the request that only describes the endpoint."""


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
    """The searches that a reply has shown, and its links to further descriptions."""

    forms: list[Form] = field(default_factory=list)
    links: list[Link] = field(default_factory=list)


class Api(Platform):
    """A platform that programs talk to. A subclass writes `detect`, `first_request` and `parse`."""

    name: ClassVar[str]
    """The `protocol` of its form rows. It is part of their ids, so it must never change."""
    title: ClassVar[str]
    rank: ClassVar[int] = 50
    """A site's routes are tried in this order: the fullest records and the surest ends first."""
    signs: ClassVar[Signs] = Signs()
    accept: ClassVar[str] = "application/xml,text/xml,application/json;q=0.9,*/*;q=0.8"
    page_sizes: ClassVar[Sequence[int]] = ()
    """The sizes to ask for. The next is tried when a first page fails."""
    queries_for_all: ClassVar[Sequence[str]] = ("",)
    """The queries that may list everything. The next is tried when one is refused or lists nothing."""

    def __init__(self, endpoint: Endpoint, fill: Mapping[str, str], browser: Browser | None) -> None:
        """`fill` has the values that every query keeps."""
        self.endpoint, self.fill, self.browser = endpoint, fill, browser
        self.headers = {"Accept": self.accept}
        self.sizes_left, self.queries_left = list(self.page_sizes), list(self.queries_for_all)
        self._smaller_sizes: list[int] = []
        """The size of a page that was too large, and each smaller one that has been asked for since."""
        self._good_pages = 0

    @classmethod
    def to_description(cls, url: str) -> str:
        """Return the request that only describes the endpoint, if the URL asks the platform for its records."""
        return re.sub(*cls.signs.describe_at, url) if cls.signs.describe_at else url

    @classmethod
    @abstractmethod
    def detect(cls, document: Document) -> Description | None:
        """Return what the reply shows of the platform's endpoints, or None if it is not the platform's."""

    @classmethod
    def answering(cls, document: Document, form: Form) -> Form | None:
        """Return the endpoint that has answered an HTML form's query, if it is one of this platform."""
        return None

    @classmethod
    def new_endpoint(
        cls, document: Document, url: str, criteria: Iterable[str] = (), role: Role = "database"
    ) -> Endpoint:
        """Make an endpoint. `url` asks for its records, with the placeholder if it takes a query."""
        if PLACEHOLDER in url:
            found = Endpoint.from_pattern(document.page_url, url)
        else:
            found = Endpoint(document.page_url, "GET", url.partition("?")[0], pattern=url, searchable=True)
        found.fields += [Field(name, "text", name.rpartition(".")[2]) for name in criteria]
        found.protocol, found.role, found.reason, found.confidence = cls.name, role, f"it answers by {cls.name}", 1.0
        return found

    @abstractmethod
    def first_request(self, query: str, values: Mapping[str, str], since: datetime | None) -> Submission:
        """Return the request for a list's first page. The empty query asks for everything."""

    @abstractmethod
    def parse(self, reply: Reply, request: Submission, listing: ResultList) -> ListPage | Failure:
        """Read a reply of any status, since many a protocol's errors come with one."""

    def size_param(self, request: Submission) -> str | None:
        return size_in(request)

    def request(self, listing: ResultList, since: datetime | None) -> SourceRequest:
        sent = listing.following or self.first_request(listing.query, {**listing.values, **self.fill}, since)
        has_fixed_size = listing.pages and isinstance(listing.counter, PageNumber)
        if self._smaller_sizes and not has_fixed_size and (name := self.size_param(sent)):
            sent = with_parameters(sent, {name: str(self._smaller_sizes[-1])})
        return SourceRequest(sent, self.headers | post_headers(sent, self.endpoint.url))

    async def read(self, reply: Reply, request: Submission, listing: ResultList) -> Outcome:
        if failure := barrier_in(reply):
            return failure
        if reply.page and (demand := access_barrier(reply.page)):
            return Failure(demand)
        page = self.parse(reply, request, listing)
        if isinstance(page, Failure):
            return page
        self._good_pages += 1
        if self._good_pages % _PAGES_BEFORE_GROWING == 0 and len(self._smaller_sizes) > 1:
            self._smaller_sizes.pop()
        is_empty = listing.origin == "empty" and not (listing.pages or page.results or page.next.requests)
        return Step() if is_empty and self.try_next_query_for_all() else page

    def adapt(self, listing: ResultList, failure: Failure, *, is_first: bool) -> Retry:
        """Ask for a smaller page, or for everything by another query."""
        is_numbered, is_refusal = isinstance(listing.counter, PageNumber), failure.kind == "refused"
        # Smaller numbered pages cost a new start, which one slow reply is not worth.
        if failure.kind == "too_large" and not (is_numbered and is_first) and self._make_pages_smaller(listing):
            return "from_start" if is_numbered else "again"
        if listing.pages or not (is_refusal or (failure.kind == "broken" and listing.origin != "changes")):
            return None
        if len(self.sizes_left) > 1:
            del self.sizes_left[0]
            return "again"
        may_be_query = not listing.query and (is_refusal or (failure.status == 500 and not is_first))
        return "again" if may_be_query and self.try_next_query_for_all() else None

    def try_next_query_for_all(self) -> bool:
        if has_another := len(self.queries_left) > 1:
            self.queries_left, self.sizes_left = self.queries_left[1:], list(self.page_sizes)
        return has_another

    def observations(self) -> Observations:
        return Observations(may_miss_records=self.queries_left[0] not in (self.queries_for_all[0], "*"))

    def prepare_search(self) -> None:
        del self.sizes_left[:-1]

    def _make_pages_smaller(self, listing: ResultList) -> bool:
        sent = self.request(listing, None).submission
        size = whole_number(parameters_of(sent).get(self.size_param(sent) or "")) or 0
        if size > 1:
            self._smaller_sizes, self._good_pages = [*(self._smaller_sizes or [size]), max(size // 10, 1)], 0
        return size > 1


def xml_in(reply: Reply) -> Element | None:
    return parse_xml(reply.body, reply.headers.get("content-type", ""))


def barred_by(barrier: Barrier) -> Failure:
    return Failure("captcha" if barrier == "challenge" else "terms")


def barrier_in(reply: Reply, echo: str = "") -> Failure | None:
    """Return the failure for a reply that asks for a person or for a pause. `echo` is text that it only repeats."""
    if barrier := reply.barrier(echo):
        return barred_by(barrier)
    if reply.status != 429:
        return None
    demand = reply.page and access_barrier(reply.page)
    return Failure(demand) if demand else Failure("throttled", "status 429", 429)


def not_its_own(reply: Reply, kind: str) -> Failure:
    """Return the failure for a reply that is not of the protocol at all."""
    status = reply.status
    if status < 300:
        return Failure("broken", f"its reply is not {kind}, or is cut off")
    if status in (401, 403, 413, 504):
        return Failure("login" if status in (401, 403) else "too_large", f"status {status}", status)
    return Failure("broken" if status >= 500 or status == 408 else "refused", f"status {status}", status)


def collection_in(url: str) -> str:
    """Return what a base URL's own parameters say, which may choose one of a server's collections."""
    return repr(sorted(parameters(url).items()))
