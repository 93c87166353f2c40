"""Any other JSON API: one that a page was seen to call, or a list with links to its next pages."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any
from urllib.parse import quote

from smartcrawler.forms.model import Form, Submission
from smartcrawler.forms.parameters import beside, parameters_of, with_parameters
from smartcrawler.forms.rendering import Browser
from smartcrawler.harvest.old_lists.page import ResultPage, Turn
from smartcrawler.harvest.paginators import is_page_size, size_in, step_for
from smartcrawler.harvest.platforms.html.result_page import rows_among
from smartcrawler.harvest.platforms.html.results import ResultReader
from smartcrawler.harvest.platforms.json.calls import Calls
from smartcrawler.harvest.platforms.json.facets import facets_in
from smartcrawler.harvest.platforms.json.hit import TitleFields
from smartcrawler.harvest.platforms.json.hits import (
    Member,
    has_list,
    hits_in,
    members_of,
    objects_in,
    parse_json,
    whole_number,
)
from smartcrawler.harvest.platforms.json.paging import page_of
from smartcrawler.harvest.platforms.protocols.dialect import (
    Description,
    Dialect,
    Document,
    ReplyError,
    collection_in,
    endpoint,
    not_its_own,
)
from smartcrawler.harvest.queries.progress import QueryProgress
from smartcrawler.harvest.records.record import Result
from smartcrawler.pages.links import Link
from smartcrawler.pages.reply import Reply
from smartcrawler.pages.urls import parameters, resolve, without_parameters

_OWN_SIZE = 0  # stands for the page size that the site's own page asks for
_COLLECTIONS = 20  # the most of an OGC API's that are taken
_PARTS = 500  # the most values of a facet that are asked for one by one


def detect(document: Document) -> Description | None:
    """A list, or the way to the lists of an OGC API."""
    answer = document.json
    if answer is None or document.reply.status != 200:
        return None
    if isinstance(answer, dict) and "features" not in answer and (links := _ogc_links(answer, document.url)):
        return Description(links=links)
    members, request = members_of(answer), Submission("GET", document.url)
    found = page_of(hits_in(members, document.url), members, document.reply, request, QueryProgress("", "empty"))
    if not (found.results and (found.total or found.turn.requests or len(found.results) > 2)):
        return None
    counters = [name for name in parameters(document.url) if step_for(name, 1)]
    url = without_parameters(document.url, counters)
    is_ogc = isinstance(answer, dict) and answer.get("type") == "FeatureCollection" and "numberMatched" in answer
    calls = Calls(
        listing=with_parameters(Submission("GET", url), {"limit": "10"} if is_ogc and not size_in(request) else {})
    )
    form = endpoint("json", document, url, criteria=parameters(url), **calls.to_json())
    form.collection = collection_in(without_parameters(url, [*filter(is_page_size, parameters(url)), "f"]))
    return Description([form])


def _ogc_links(answer: dict[str, Any], base: str) -> list[Link]:
    """From a landing page to its collections, and from those to their items. Records come before features."""
    collections = sorted(objects_in(answer.get("collections")), key=lambda each: each.get("itemType") != "record")
    found = []
    for holder in collections[:_COLLECTIONS] or [answer]:
        links = (link for link in objects_in(holder.get("links")) if str(link.get("rel")).endswith(("items", "data")))
        in_json = next((link for link in links if "json" in str(link.get("type", "json"))), None)
        if in_json and (address := resolve(str(in_json.get("href")), base)):
            found.append(Link(address, kind="endpoint"))
    return found


def _address_features(results: list[Result], url: str) -> None:
    """An OGC API has each item under its list."""
    items = url.partition("?")[0].rstrip("/")
    for result in results if items.endswith("/items") else ():
        if result.identifier and not result.address:
            result.address = resolve(f"{items}/{quote(result.identifier, safe='')}", url)


class JsonApi(Dialect):
    page_sizes = (1000, 100, _OWN_SIZE)
    queries_for_all = ("", "*")
    has_tokens = True

    def __init__(self, form: Form) -> None:
        super().__init__(form)
        self._take(form)
        self._row_reader = ResultReader(form.query_field)
        self._titles = TitleFields()
        self._size_name: str | None = None
        """What the replies call their page size, if the requests have none."""
        self._longest_page = 0
        self._facets: dict[str, dict[str, int]] = {}

    def request(self, query: str, values: Mapping[str, str], since: datetime | None) -> Submission:
        request = self._calls.request(query or self._queries_for_all[0], values)
        name, size = size_in(request) or self._size_name, self._page_sizes[0]
        is_larger = name and size > (whole_number(parameters_of(request).get(name)) or 0)
        return with_parameters(request, {name: str(size)}) if name and is_larger else request

    def read(self, reply: Reply, request: Submission, listing: QueryProgress) -> ResultPage:
        if (answer := parse_json(reply.body)) is None or reply.status >= 300:
            raise not_its_own(reply, "JSON")
        members = members_of(answer)
        hits = hits_in(members, reply.url, self._calls.columns, self._titles, listing.query)
        results = hits or rows_among(members, reply.url, self._row_reader, listing.query)
        if isinstance(answer, dict) and answer.get("type") == "FeatureCollection":
            _address_features(results, reply.url)
        found = page_of(results, members, reply, request, listing)
        if found.reports_error or not (results or has_list(members) or listing.query or listing.pages):
            raise ReplyError("refused", "its reply has no list")
        if not (listing.pages or listing.query or listing.values):
            self._facets = facets_in(answer)
        is_short, self._longest_page = len(results) < self._longest_page, max(self._longest_page, len(results))
        if is_short and found.turn.counter and found.has_more(listing) is None:
            found.turn = Turn()
        if found.turn.requests and not listing.pages:
            self._keep_to_page_size(found, request, members)
        return found

    def is_whole(self, listing: QueryProgress) -> bool:
        return False

    def parts(self) -> list[tuple[dict[str, str], int]]:
        """Those of the facet that accounts for the most records."""
        usable = {name: counts for name, counts in self._facets.items() if self._calls.can_filter(name)}
        name = max(usable, key=lambda name: (sum(usable[name].values()), -len(usable[name])), default=None)
        return [({name: value}, count) for value, count in usable[name].items()][:_PARTS] if name else []

    def retry_otherwise(self, listing: QueryProgress, error: ReplyError) -> bool:
        if not (size_in(self._calls.request("", {})) or self._size_name):
            del self._page_sizes[:-1]
        return super().retry_otherwise(listing, error)

    def try_next_query_for_all(self) -> bool:
        return self._calls.search is not None and super().try_next_query_for_all()

    async def renew(self, reply: Reply, browser: Browser) -> bool:
        rendering = await browser.render(reply.page, reply.body, probe=True) if reply.page else None
        fresh = next((form for form in rendering.forms if form.id == self.form.id), None) if rendering else None
        if fresh:
            self._take(fresh)
        return fresh is not None

    def _take(self, form: Form) -> None:
        self._calls = Calls.from_json(form.interface)
        self.headers = {"Accept": "application/json,*/*;q=0.8"} | self._calls.headers

    def _keep_to_page_size(self, found: ResultPage, request: Submission, members: list[Member]) -> None:
        """A server that gives fewer rows than were asked for may still count its pages by the larger number."""
        rows, name = len(found.results), size_in(request)
        if name and found.turn.counter and found.turn.counter.step == 1:
            found.turn = found.turn._replace(
                requests=[with_parameters(r, {name: str(rows)}) for r in found.turn.requests]
            )
        elif not name:
            own = next((m.key for m in members if m.value == rows and is_page_size(m.key) and m.key != "count"), None)
            self._size_name = own and beside(own, next(iter(self._calls.slots), ""))
