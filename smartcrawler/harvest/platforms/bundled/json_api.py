"""Any other JSON API: one that a page was seen to call, or a list with links to its next pages."""

import re
from collections.abc import Mapping
from datetime import datetime
from typing import Any
from urllib.parse import quote

from smartcrawler.forms.endpoint import Calls, Endpoint
from smartcrawler.forms.model import Submission
from smartcrawler.forms.parameters import beside, parameters_of, with_parameters
from smartcrawler.forms.rendering import Browser
from smartcrawler.harvest.listing import (
    EVERYTHING,
    Failure,
    ListPage,
    Outcome,
    Part,
    ResultList,
    Retry,
    SourceRequest,
    Step,
)
from smartcrawler.harvest.paginators import PageNumber, counter_named, is_page_size, size_in
from smartcrawler.harvest.platforms.base import (
    Api,
    Description,
    Document,
    Signs,
    Steps,
    barrier_in,
    collection_in,
    not_its_own,
)
from smartcrawler.harvest.platforms.html.results import ResultReader
from smartcrawler.harvest.platforms.json.date_ranges import DateRanges
from smartcrawler.harvest.platforms.json.draft import draft_for_json
from smartcrawler.harvest.platforms.json.facets import facets_in, parts_by
from smartcrawler.harvest.platforms.json.hit import TitleFields, feature_id
from smartcrawler.harvest.platforms.json.hits import (
    Member,
    are_bare,
    has_list,
    hits_in,
    members_of,
    objects_in,
    parse_json,
    whole_number,
)
from smartcrawler.harvest.platforms.json.links import with_links
from smartcrawler.harvest.platforms.json.paging import page_of, reports_error
from smartcrawler.harvest.platforms.replies import rows_among
from smartcrawler.harvest.platforms.software import About
from smartcrawler.harvest.records.fields import Fields
from smartcrawler.harvest.records.record import Result, Total
from smartcrawler.pages.links import Link
from smartcrawler.pages.reply import Reply
from smartcrawler.pages.urls import extension, locate, parameters, resolve, without_parameters

_OWN_SIZE = 0  # stands for the page size that the site's own page asks for
_MAX_COLLECTIONS = 20  # of an OGC API
_SAMPLED_PER_PAGE, _SAMPLE = 10, 1000  # records, by whose dates a cut list is divided
_LARGEST_SIZE = re.compile(
    rb"(?:max\w*|exceeds?|at most|up to|(?:less|more|greater|higher) than|between \d+ and|<=)[^\d,{}]{1,40}(\d{1,4})\b",
    re.I,
)
_MAX_REFUSAL_BYTES = 2000
_STALE_TOKEN_STATUSES = (401, 403, 419, 440)


class JsonApi(Api):
    name, title, rank = "json", "JSON API", 60
    about = About(
        route="a page's own API, the items of an OGC API, or any list with links to its next pages", tried_on="software"
    )
    signs = Signs(
        url=r"/collections/[^/?]+/items(?:\.\w{2,4})?/?(?:\?|$)|/collections\?f=json$", label=r"ogc api|json(?: api)?"
    )
    accept = "application/json,*/*;q=0.8"
    page_sizes = (1000, 100, _OWN_SIZE)
    queries_for_all = ("", "*")

    def __init__(self, endpoint: Endpoint, fill: Mapping[str, str], browser: Browser | None) -> None:
        super().__init__(endpoint, fill, browser)
        self._take_calls(endpoint)
        self._row_reader, self.titles = ResultReader(endpoint.query_field), TitleFields()
        self._size_name: str | None = None
        """What the replies call their page size, if the requests have none."""
        self._first_answer: Any = None
        self._sample: list[Fields] = []
        self._ranges: list[Part] | None = None
        """Those of dates, once they have been looked for."""
        self._is_renewing, self._may_renew = False, browser is not None

    @classmethod
    def detect(cls, document: Document) -> Description | None:
        """Take any list, or the way to the lists of an OGC API."""
        answer = document.json
        if answer is None or document.reply.status != 200:
            return None
        if isinstance(answer, dict) and "features" not in answer and (links := _ogc_links(answer, document.url)):
            return Description(links=links)
        members, request = members_of(answer), Submission("GET", document.url)
        page = page_of(hits_in(members, document.url), members, document.reply, request, EVERYTHING)
        if not (page.results and (page.total or page.next.requests or len(page.results) > 2)) or are_bare(page.results):
            return None
        url = without_parameters(document.url, [name for name in parameters(document.url) if counter_named(name, 1)])
        is_ogc = isinstance(answer, dict) and answer.get("type") == "FeatureCollection" and "numberMatched" in answer
        size = {"limit": "10"} if is_ogc and not size_in(request) else {}
        found = cls.new_endpoint(document.page_url, url, parameters(url))
        found.calls = Calls(listing=with_parameters(Submission("GET", url), size))
        found.collection = collection_in(without_parameters(url, [*filter(is_page_size, parameters(url)), "f"]))
        return Description([found])

    @classmethod
    def presume(cls, url: str, page_url: str) -> Endpoint | None:
        if extension(locate(url)) not in ("json", "geojson"):
            return None
        found = cls.new_endpoint(page_url, url, parameters(url))
        found.calls, found.collection = Calls(listing=Submission("GET", url)), collection_in(url)
        return found

    def request(self, listing: ResultList, since: datetime | None) -> SourceRequest:
        """After a refusal the site's page is opened once, for new tokens."""
        if self._is_renewing:
            return SourceRequest(Submission("GET", self.endpoint.url), is_step=True)
        return super().request(listing, since)

    def first_request(self, query: str, values: Mapping[str, str], since: datetime | None) -> Submission:
        request = self.calls.request(query or self.queries_left[0], values)
        name, size = size_in(request) or self._size_name, self.sizes_left[0]
        is_larger = name and size > (whole_number(parameters_of(request).get(name)) or 0)
        return with_parameters(request, {name: str(size)}) if name and is_larger else request

    async def read(self, reply: Reply, request: Submission, listing: ResultList) -> Outcome:
        if not (self._is_renewing and self.browser) or barrier_in(reply):
            outcome = await super().read(reply, request, listing)
            if isinstance(outcome, Failure) and not listing.pages:
                self._note_largest_size(reply)
            return self._past_window(outcome, listing)
        self._is_renewing = False
        rendering = await self.browser.render(reply.page, reply.body, probe=True) if reply.page else None
        fresh = next((form for form in rendering.forms if form.id == self.endpoint.id), None) if rendering else None
        if isinstance(fresh, Endpoint):
            self._take_calls(fresh)
        has_old_token = fresh and listing.following and listing.following.body
        return Failure("expired", "its token has expired") if has_old_token else Step()

    def parse(self, reply: Reply, request: Submission, listing: ResultList) -> ListPage | Failure:
        if (answer := parse_json(reply.body)) is None or reply.status >= 300:
            return not_its_own(reply, "JSON")
        members = members_of(answer)
        if isinstance(results := self.hits_of(answer, members, reply, listing.query), Failure):
            return results
        if not results and (reports_error(members) or not (has_list(members) or listing.query or listing.pages)):
            return Failure("refused", "its reply has no list")
        if isinstance(answer, dict) and answer.get("type") == "FeatureCollection":
            _address_features(results, reply.url)
        self._may_renew = self.browser is not None
        page = page_of(results, members, reply, request, listing, self.total_of(answer))
        self._first_answer = self._first_answer or (answer if results else None)
        if not (listing.pages or listing.query or listing.values):
            page.parts = parts_by({name: x for name, x in facets_in(answer).items() if self.calls.can_filter(name)})
        if page.next.requests and not listing.pages:
            self._keep_to_page_size(page, request, members)
        return page

    def hits_of(self, answer: Any, members: list[Member], reply: Reply, query: str) -> list[Result] | Failure:
        hits = hits_in(members, reply.url, self.calls.columns, self.titles, query)
        return with_links(hits, self.calls.link, reply.url) or rows_among(members, reply.url, self._row_reader, query)

    def total_of(self, answer: Any) -> Total | None:
        """Return the total where it is known to stand. Else it is looked for."""
        return None

    def drafted_keys(self) -> list[str]:
        return draft_for_json(self._first_answer, self.titles) if self._first_answer else []

    def adapt(self, listing: ResultList, failure: Failure, *, is_first: bool) -> Retry:
        self._is_renewing = self._may_renew and failure.status in _STALE_TOKEN_STATUSES
        if self._is_renewing:
            self._may_renew = False
            return "again"
        if not (size_in(self.calls.request("", {})) or self._size_name):
            del self.sizes_left[:-1]
        return super().adapt(listing, failure, is_first=is_first)

    def try_next_query_for_all(self) -> bool:
        return self.calls.search is not None and super().try_next_query_for_all()

    def _past_window(self, outcome: Outcome, listing: ResultList) -> Outcome:
        """If the list of everything is refused or ends short of its total, look for ranges of dates to go on by."""
        if listing.origin != "empty" or isinstance(outcome, Step):
            return outcome
        results = outcome.results if isinstance(outcome, ListPage) else []
        self._sample += [result.data for result in results[:: max(len(results) // _SAMPLED_PER_PAGE, 1)]][
            : _SAMPLE - len(self._sample)
        ]
        has_ended = outcome.kind == "refused" if isinstance(outcome, Failure) else not results
        if not (has_ended and 0 < listing.rows < (listing.exact_total or 0) and not listing.parts):
            return outcome
        if self._ranges is None and self.calls.request("", {}).method == "GET":
            self.begin_steps(self._find_ranges(listing.exact_total or 0, listing.rows))
            return Step(is_detour=True)
        return ListPage(parts=self._ranges) if self._ranges else outcome

    def _find_ranges(self, total: int, window: int) -> Steps:
        self._ranges = []
        ranges = DateRanges(lambda values: self.first_request("", {**self.fill, **values}, None), total, window)
        self._ranges = yield from ranges.find(self._sample)

    def _note_largest_size(self, refusal: Reply) -> None:
        """If a refusal names the largest page that is allowed, make that the next size to try."""
        stated = _LARGEST_SIZE.findall(refusal.body[:_MAX_REFUSAL_BYTES])
        if size := max((int(each) for each in stated if 1 < int(each) < self.sizes_left[0]), default=0):
            self.sizes_left[1:] = [size, *(each for each in self.sizes_left[1:] if each < size)]

    def _take_calls(self, endpoint: Endpoint) -> None:
        assert endpoint.calls
        self.calls, self.headers = endpoint.calls, {"Accept": self.accept} | endpoint.calls.headers

    def _keep_to_page_size(self, page: ListPage, request: Submission, members: list[Member]) -> None:
        """A server that gives fewer rows than were asked for may still count its pages by the larger number."""
        rows, name = len(page.results), size_in(request)
        if name and isinstance(page.next.counter, PageNumber):
            page.next = page.next._replace(requests=[with_parameters(r, {name: str(rows)}) for r in page.next.requests])
        elif not name:
            own = next((m.key for m in members if m.value == rows and is_page_size(m.key) and m.key != "count"), None)
            self._size_name = own and beside(own, next(iter(self.calls.slots), ""))


def _ogc_links(answer: dict[str, Any], base: str) -> list[Link]:
    """Return the links from a landing page to its collections, or from those to their items. Records come first."""
    collections = sorted(objects_in(answer.get("collections")), key=lambda each: each.get("itemType") != "record")
    found = []
    for holder in collections[:_MAX_COLLECTIONS] or [answer]:
        links = (link for link in objects_in(holder.get("links")) if str(link.get("rel")).endswith(("items", "data")))
        in_json = next((link for link in links if "json" in str(link.get("type", "json"))), None)
        if in_json and (address := resolve(str(in_json.get("href")), base)):
            found.append(Link(address, kind="endpoint"))
    return found


def _address_features(results: list[Result], url: str) -> None:
    """Give each item of an OGC API its URL, which lies under the list's."""
    items = url.partition("?")[0].rstrip("/")
    for result in results if items.endswith("/items") else ():
        if (own := feature_id(result.data) or result.identifier) and not result.address:
            result.address = resolve(f"{items}/{quote(own, safe='')}", url)
