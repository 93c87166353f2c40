"""Looking for the endpoints of the sites that are surfaced."""

from collections import Counter, defaultdict
from collections.abc import AsyncIterator, Callable, Sequence
from dataclasses import replace
from enum import IntEnum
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
from smartcrawler.harvest.discovery import accept_for, endpoint_links, may_name_endpoints
from smartcrawler.harvest.platforms.bundled.sitemap import Sitemap
from smartcrawler.harvest.platforms.recipe import Recipes
from smartcrawler.harvest.platforms.registry import describe, platform_at, presume, profiles, software_of
from smartcrawler.items import Row
from smartcrawler.middlewares.refusals import Forbidden, is_too_large, limit_behind
from smartcrawler.middlewares.robots import RobotsMiddleware
from smartcrawler.pages.duplicates import SeenPages
from smartcrawler.pages.links import TO_ENDPOINTS, Link
from smartcrawler.pages.urls import Address, locate, resolve
from smartcrawler.store.db.database import Database
from smartcrawler.store.state.pages import links_on_site
from smartcrawler.store.state.topics import Topic

_BEFORE_EXPLORING = 1e9  # the priority of a link to an endpoint
_BEFORE_SOURCES = -0.5  # the priority of a page that may name an endpoint, and of a sitemap
# For each site, by the kind of link. Further links are not followed. Guessed.
_MAX_REQUESTS = {
    "endpoint": 4 * limits.ENDPOINTS,
    "guess": limits.GUESSED_PATHS,
    "fallback": limits.GUESSED_PATHS,
    "opensearch": 3,
    "page": 2,
    "sitemap": 2,
}
_TOO_LARGE = "An API was not read, as its reply is larger than DOWNLOAD_MAXSIZE"
_TOO_MANY = "An API was not asked, as its site has too many; give it as a seed"
_CLOSED = "An API was not asked, as robots.txt forbids it"


class Need(IntEnum):
    """What a site lacks."""

    NOTHING = 0
    ENDPOINT = 1
    """Only its form is being read."""
    ANY_ROUTE = 2
    """All its routes have ended without every record."""


class FinderContext(Protocol):
    """The few values of a CrawlContext that an EndpointFinder uses."""

    topic: Topic
    slots: Slots
    seen: SeenPages
    errors: RunErrors
    robots: RobotsMiddleware
    recipes: Recipes

    @property
    def database(self) -> Database: ...

    def is_skipped(self, site: str) -> bool: ...


class Lead(NamedTuple):
    """A link to an endpoint, or to a page that may name one."""

    link: Link
    page_url: str
    site: str
    """The site of the linking page. The endpoint may be on another."""
    protocol: str = ""
    """The one that its URL suggests."""


class EndpointFinder:
    """Follows the links that pages have to endpoints. On a site without any, it reads the About page too.

    Fallbacks and sitemaps wait until a site needs them.
    """

    def __init__(
        self, context: FinderContext, on_form: Callable[[Form, Response | None], object], *, keeps_to_forms: bool
    ) -> None:
        self.context, self._on_form, self._keeps_to_forms = context, on_form, keeps_to_forms
        self.needs: dict[str, Need] = {}
        """For each site that has shown a database."""
        self._protocols: defaultdict[str, set[str]] = defaultdict(set)
        """Those of each site's endpoints that robots.txt leaves open."""
        self._leads: list[Lead] = []
        self._known: set[str] = set()
        self._taken: Counter[tuple[str, str]] = Counter()
        self._in_flight: Counter[str] = Counter()
        self._sites: set[str] = set()
        self._with_sitemap_lead: set[str] = set()
        self._with_record_pages: set[str] = set()

    def take_stored(self, site: str) -> None:
        """Take the leads on the site's stored pages, once."""
        if site not in self._sites:
            self._sites.add(site)
            pages = links_on_site(self.context.database, self.context.topic.id, site)
            self._known.update(locate(url).key for url, _ in pages)
            for url, links in pages:
                self.take_page(links, url)

    def take(self, links: Sequence[Link], page_url: str) -> None:
        page = locate(page_url)
        self._known.add(page.key)
        for link in links:
            if link.kind in TO_ENDPOINTS or (link.address.site == page.site and may_name_endpoints(link)):
                self._add(link, page_url, page.site)

    def take_page(self, links: Sequence[Link], page_url: str) -> None:
        """Take a page's links. The first page of a site also leads to its sitemap."""
        self.take(links, page_url)
        if (page := locate(page_url)).site not in self._with_sitemap_lead:
            self._with_sitemap_lead.add(page.site)
            software = next((link.context for link in links if link.kind in TO_ENDPOINTS and link.context), "")
            self._add(Link(self.sitemaps_of(page)[0], context=software, kind="sitemap"), page_url, page.site)

    def sitemaps_of(self, page: Address) -> list[Address]:
        """Return the sitemaps that robots.txt names, or else the one at the usual place."""
        rules = self.context.robots.rules_for(page.url)
        named = filter(None, (resolve(url, page.url) for url in (rules.sitemaps if rules else ())))
        return list(named) or [locate(f"{page.origin}/sitemap.xml")]

    def note_known(self, form: Form) -> None:
        self._known.add(form.described_at)
        if isinstance(form, Endpoint) and not self.context.robots.forbids(form.submit("query").url):
            self._protocols[locate(form.url).site].add(form.protocol)

    def note_record_page(self, page: Address) -> None:
        """Take note that a site has a page which describes a record for machines."""
        self._with_record_pages.add(page.site)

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

    def end(self, lead: Lead, forms: list[Form], links: list[Link], reply: Response | None = None) -> None:
        self._in_flight[lead.site] -= 1
        self.take(links, lead.page_url)
        for form in forms:
            self._on_form(form, reply)

    def put_back(self, lead: Lead) -> None:
        self._in_flight[lead.site] -= 1
        self._taken[lead.site, _kind(lead)] -= 1
        self._leads.append(lead)

    def _add(self, link: Link, page_url: str, site: str) -> None:
        if link.address.key not in self._known and not (
            reason_to_skip(link) or self.context.recipes.skips(link.address.url, site)
        ):
            self._known.add(link.address.key)
            platform = platform_at(link.address.url) if link.kind in TO_ENDPOINTS else None
            protocol = platform.name if platform else Sitemap.name if link.kind == "sitemap" else ""
            self._leads.append(Lead(link, page_url, site, protocol))

    def _is_wanted(self, lead: Lead) -> bool:
        link, kind, protocols = lead.link, _kind(lead), self._protocols[lead.site]
        is_past_limit = self._taken[lead.site, kind] >= _MAX_REQUESTS[kind]
        if is_past_limit and kind == "endpoint":
            self.context.errors.cuts.note(_TOO_MANY, link.address.url)
        if is_past_limit or self.context.is_skipped(link.address.site):
            return False
        if kind == "opensearch" or self._keeps_to_forms:
            return kind == "opensearch"
        if kind == "page":
            return not (protocols or self.context.seen.has(link.address))
        return kind == "endpoint" or lead.protocol not in protocols

    def _is_due(self, lead: Lead) -> bool:
        """Whether a link may be followed now. A page waits until its site is surfaced, as exploring may read it."""
        kind, site = _kind(lead), lead.site
        need = self.needs.get(site)
        if kind == "page":
            return site in self._sites
        if lead.protocol == Sitemap.name:
            if software_of(lead.link.context).record_pages:
                return need != Need.NOTHING
            return need == Need.ANY_ROUTE or (need is None and site in self._with_record_pages)
        is_slow = self.context.slots.is_slow(site)
        is_in_reserve = kind == "fallback" or (is_slow and kind != "endpoint" and bool(self._protocols[site]))
        return not is_in_reserve or need != Need.NOTHING

    def _start(self, lead: Lead) -> Work:
        self._leads.remove(lead)
        self._in_flight[lead.site] += 1
        self._taken[lead.site, _kind(lead)] += 1
        return _Visit(self, lead)


def _kind(lead: Lead) -> str:
    return lead.link.kind if lead.link.kind in _MAX_REQUESTS else "page"


def _order(lead: Lead) -> tuple[int, bool]:
    is_about = "about" in f"{lead.link.anchor} {lead.link.address.path}".lower()
    return ("endpoint", "guess", "opensearch", "fallback", "page", "sitemap").index(_kind(lead)), is_about


class _Visit(Work):
    def __init__(self, finder: EndpointFinder, lead: Lead) -> None:
        address, is_page = lead.link.address, _kind(lead) == "page"
        meta = {"verbatim_url": True, "html_only": is_page}
        request = Request(address.url, headers={} if is_page else accept_for(address.url), meta=meta)
        super().__init__(request, finder.context.slots.of(address.site))
        self._finder, self._lead = finder, lead
        self._forms: list[Form] = []
        self._links: list[Link] = []
        self._response: Response | None = None

    async def parse(self, response: Response) -> AsyncIterator[Row]:
        link, page_url, *_ = self._lead
        reply = reply_of(response, locate(response.url))
        if described := None if reply.barrier() else describe(reply, page_url, link.address.key):
            self._forms, self._response = described.forms, response
            self._links = [each._replace(context=self._software) for each in described.links]
        elif reply.page and _kind(self._lead) in ("endpoint", "opensearch", "page") and not reply.problem():
            further = [each for each in reply.page.links if "nofollow" not in reply.page.directives]
            self._links = [*endpoint_links(reply.page, may_guess=False), *further]
        return
        yield

    def finish(self) -> None:
        for form in self._forms:
            form.platform = self._software or form.platform
            if isinstance(form, Endpoint) and self._lead.link.kind == "sitemap":
                form.variables["others"] = " ".join(x.url for x in self._finder.sitemaps_of(locate(form.url))[1:])
        self._finder.end(self._lead, self._forms, self._links, self._response)

    def fail(self, error: BaseException) -> None:
        """An endpoint that is closed or too large to be looked at is still a source, which tells its own reason."""
        (link, page_url, *_), errors = self._lead, self._finder.context.errors
        is_large = limit_behind(error) in ("too_large", "timed_out")
        is_closed = isinstance(error, Forbidden) and link.kind in ("endpoint", "guess")
        if (is_large or is_closed) and _kind(self._lead) != "page":
            if found := presume(link.address.url, page_url):
                self._forms = [replace(found, is_large=is_large, described_at=link.address.key)]
            elif is_closed:
                errors.obstacles.note(_CLOSED, link.address.url)
            elif link.kind == "endpoint" and is_too_large(error):
                errors.cuts.note(_TOO_LARGE, link.address.url)
        self.finish()

    def put_back(self) -> None:
        self._finder.put_back(self._lead)

    def abandon(self, error: BaseException) -> None:
        self._finder.end(self._lead, [], [])

    @property
    def _software(self) -> str:
        return self._lead.link.context if self._lead.link.context in profiles() else ""
