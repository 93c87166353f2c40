"""Looking for the endpoints of the sites that are surfaced."""

from collections import Counter
from collections.abc import AsyncIterator, Callable, Iterable
from functools import partial
from typing import NamedTuple, Protocol

from scrapy import Request
from scrapy.http import Response

from smartcrawler import limits
from smartcrawler.crawl.responses import reply_of
from smartcrawler.crawl.run_errors import RunErrors
from smartcrawler.crawl.slots import Slots
from smartcrawler.crawl.task import Choice, Work
from smartcrawler.forms.endpoint import Endpoint
from smartcrawler.forms.model import Form
from smartcrawler.forms.safety import reason_to_skip
from smartcrawler.harvest.discovery import endpoint_links, may_name_endpoints
from smartcrawler.harvest.platforms.registry import describe
from smartcrawler.items import Row
from smartcrawler.middlewares.refusals import is_too_large
from smartcrawler.pages.duplicates import SeenPages
from smartcrawler.pages.links import TO_ENDPOINTS, Link
from smartcrawler.pages.urls import locate
from smartcrawler.store.db.database import Database
from smartcrawler.store.state.pages import links_on_site
from smartcrawler.store.state.topics import Topic

_BEFORE_EXPLORING = 1e9  # the priority of a link to an endpoint
_BEFORE_SOURCES = -0.5  # the priority of a page that may name an endpoint
# For each site, by the kind of link. Further links are not followed. Guessed.
_MAX_REQUESTS = {"guess": limits.GUESSED_PATHS, "body": 2, "menu": 2, "endpoint": 4 * limits.ENDPOINTS, "opensearch": 3}
_TOO_LARGE = "An endpoint was not read, as its reply is larger than DOWNLOAD_MAXSIZE"


class FinderContext(Protocol):
    """The few values of a CrawlContext that an EndpointFinder uses."""

    topic: Topic
    slots: Slots
    seen: SeenPages
    errors: RunErrors

    @property
    def database(self) -> Database: ...

    def is_skipped(self, site: str) -> bool: ...


class Lead(NamedTuple):
    """A link to an endpoint, or to a page that may name one."""

    link: Link
    page_url: str
    site: str
    """The site of the linking page. The endpoint may be on another."""


class EndpointFinder:
    """Follows the links that pages have to endpoints. On a site without any, it reads the About page too."""

    def __init__(self, context: FinderContext, on_form: Callable[[Form], object], *, keeps_to_forms: bool) -> None:
        self.context, self._on_form, self._keeps_to_forms = context, on_form, keeps_to_forms
        self._with_endpoint: set[str] = set()
        self._leads: list[Lead] = []
        self._known: set[str] = set()
        self._taken: Counter[tuple[str, str]] = Counter()
        self._in_flight: Counter[str] = Counter()
        self._sites: set[str] = set()

    def take_stored(self, site: str) -> None:
        """Take the leads on the site's stored pages, once."""
        if site not in self._sites:
            self._sites.add(site)
            pages = links_on_site(self.context.database, self.context.topic.id, site)
            self._known.update(locate(url).key for url, _ in pages)
            for url, links in pages:
                self.take(links, url)

    def take(self, links: Iterable[Link], page_url: str) -> None:
        page = locate(page_url)
        self._known.add(page.key)
        for link in links:
            is_lead = link.kind in TO_ENDPOINTS or (link.address.site == page.site and may_name_endpoints(link))
            if is_lead and link.address.key not in self._known and not reason_to_skip(link):
                self._known.add(link.address.key)
                self._leads.append(Lead(link, page_url, page.site))

    def note_known(self, form: Form) -> None:
        self._known.add(form.described_at)
        if isinstance(form, Endpoint):
            self._with_endpoint.add(locate(form.url).site)

    def busy_sites(self) -> set[str]:
        return {lead.site for lead in self._leads if self._is_due(lead)} | set(+self._in_flight)

    def best(self, within: float | None) -> Choice | None:
        self._leads = list(filter(self._is_wanted, self._leads))
        wanted = (lead for lead in self._leads if self._is_due(lead) and not self._in_flight[lead.site])
        is_open = self.context.slots.is_open
        lead = min((x for x in wanted if is_open(x.link.address.site, within)), key=_order, default=None)
        if lead is None:
            return None
        return Choice(
            _BEFORE_EXPLORING if lead.link.kind in TO_ENDPOINTS else _BEFORE_SOURCES, partial(self._start, lead)
        )

    def end(self, lead: Lead, forms: list[Form], links: list[Link]) -> None:
        self._in_flight[lead.site] -= 1
        self.take(links, lead.page_url)
        for form in forms:
            self._on_form(form)

    def put_back(self, lead: Lead) -> None:
        self._in_flight[lead.site] -= 1
        self._taken[lead.site, _kind(lead)] -= 1
        self._leads.append(lead)

    def _is_wanted(self, lead: Lead) -> bool:
        link = lead.link
        is_at_limit = self._taken[lead.site, _kind(lead)] >= _MAX_REQUESTS[link.kind]
        if is_at_limit or self.context.is_skipped(link.address.site):
            return False
        if link.kind == "opensearch" or self._keeps_to_forms:
            return link.kind == "opensearch"
        return link.kind == "endpoint" or not (lead.site in self._with_endpoint or self.context.seen.has(link.address))

    def _is_due(self, lead: Lead) -> bool:
        """Whether a link may be followed now. A page waits until its site is surfaced, as exploring may read it."""
        return lead.link.kind in TO_ENDPOINTS or lead.site in self._sites

    def _start(self, lead: Lead) -> Work:
        self._leads.remove(lead)
        self._in_flight[lead.site] += 1
        self._taken[lead.site, _kind(lead)] += 1
        return _Visit(self, lead)


def _kind(lead: Lead) -> str:
    return lead.link.kind if lead.link.kind in TO_ENDPOINTS else "page"


def _order(lead: Lead) -> tuple[bool, bool, bool]:
    is_about = "about" in f"{lead.link.anchor} {lead.link.address.path}".lower()
    return _kind(lead) == "page", lead.link.kind == "guess", is_about


class _Visit(Work):
    def __init__(self, finder: EndpointFinder, lead: Lead) -> None:
        address = lead.link.address
        meta = {"verbatim_url": True, "html_only": _kind(lead) == "page"}
        super().__init__(Request(address.url, meta=meta), finder.context.slots.of(address.site))
        self._finder, self._lead = finder, lead
        self._forms: list[Form] = []
        self._links: list[Link] = []

    async def parse(self, response: Response) -> AsyncIterator[Row]:
        link, page_url, _ = self._lead
        reply = reply_of(response, locate(response.url))
        if described := None if reply.barrier() else describe(reply, page_url, link.address.key):
            self._forms, self._links = described.forms, described.links
        elif reply.page and link.kind != "guess" and not reply.problem():
            further = [each for each in reply.page.links if "nofollow" not in reply.page.directives]
            self._links = [*endpoint_links(reply.page, may_guess=False), *further]
        return
        yield

    def finish(self) -> None:
        self._finder.end(self._lead, self._forms, self._links)

    def fail(self, error: BaseException) -> None:
        if self._lead.link.kind == "endpoint" and is_too_large(error):
            self._finder.context.errors.cuts.note(_TOO_LARGE, self._lead.link.address.url)
        self.finish()

    def put_back(self) -> None:
        self._finder.put_back(self._lead)

    def abandon(self, error: BaseException) -> None:
        self._finder.end(self._lead, [], [])
