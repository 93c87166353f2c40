"""Looking for the endpoints of the sites that are surfaced."""

from collections import Counter
from collections.abc import AsyncIterator, Callable, Iterable
from functools import partial
from typing import NamedTuple, Protocol

from scrapy import Request
from scrapy.http import Response

from smartcrawler import limits
from smartcrawler.crawl.responses import reply_of
from smartcrawler.crawl.slots import Slots
from smartcrawler.crawl.task import Choice, Work
from smartcrawler.forms.endpoints import GUESSES, endpoint_links, may_name_endpoints
from smartcrawler.forms.model import Form
from smartcrawler.forms.safety import reason_to_skip
from smartcrawler.harvest.platforms.protocols.detection import describe
from smartcrawler.items import Row
from smartcrawler.pages.duplicates import SeenPages
from smartcrawler.pages.links import TO_ENDPOINTS, Link
from smartcrawler.pages.urls import locate
from smartcrawler.store.db.database import Database
from smartcrawler.store.state.pages import links_on_site
from smartcrawler.store.state.topics import Topic

_ENDPOINT_LINK_PRIORITY = 1e9  # goes before exploring
_ABOUT_PAGE_PRIORITY = -0.5  # goes after exploring, but before the sources
# By the kind of link. Further links are not followed. Guessed.
_MAX_REQUESTS_PER_SITE = {"guess": GUESSES, "body": 2, "menu": 2, "endpoint": 4 * limits.ENDPOINTS, "opensearch": 3}


class FinderContext(Protocol):
    """The few values of a CrawlContext that an EndpointFinder uses."""

    topic: Topic
    slots: Slots
    seen: SeenPages

    @property
    def database(self) -> Database: ...

    def is_skipped(self, site: str) -> bool: ...


class FoundLink(NamedTuple):
    """A link to an endpoint, or to a page that may name one."""

    link: Link
    page_url: str
    site: str
    """The site of the linking page. The endpoint may be on another."""


class EndpointFinder:
    """Follows a site's links to endpoints. On a site without any endpoint, it also reads the About page."""

    def __init__(self, context: FinderContext, on_form: Callable[[Form], object], *, keeps_to_forms: bool) -> None:
        self.context, self._on_form, self._keeps_to_forms = context, on_form, keeps_to_forms
        self._with_endpoint: set[str] = set()
        self._waiting: list[FoundLink] = []
        self._known: set[str] = set()
        self._taken: Counter[tuple[str, str]] = Counter()
        self._in_flight: Counter[str] = Counter()
        self._sites: set[str] = set()

    def take_stored(self, site: str) -> None:
        """Queue the promising links of a site's stored pages, and mark the site as one that is surfaced."""
        if site not in self._sites:
            self._sites.add(site)
            pages = links_on_site(self.context.database, self.context.topic.id, site)
            self._known.update(locate(url).key for url, _ in pages)
            for url, links in pages:
                self.take(links, url)

    def take(self, links: Iterable[Link], page_url: str) -> None:
        """Queue those of a page's links that lead to an endpoint, or to a page that may name one."""
        page = locate(page_url)
        self._known.add(page.key)
        for link in links:
            is_promising = link.kind in TO_ENDPOINTS or (link.address.site == page.site and may_name_endpoints(link))
            if is_promising and link.address.key not in self._known and not reason_to_skip(link):
                self._known.add(link.address.key)
                self._waiting.append(FoundLink(link, page_url, page.site))

    def note_known(self, form: Form) -> None:
        """Remember a form that is known already, so that its description is not fetched again."""
        self._known.add(form.described_at)
        if form.is_endpoint:
            self._with_endpoint.add(locate(form.url).site)

    def busy_sites(self) -> set[str]:
        """Return the sites with a link that is due or in flight."""
        return {found.site for found in self._waiting if self._is_due(found)} | set(+self._in_flight)

    def best(self, within: float | None) -> Choice | None:
        self._waiting = list(filter(self._is_wanted, self._waiting))
        wanted = (found for found in self._waiting if self._is_due(found) and not self._in_flight[found.site])
        is_open = self.context.slots.is_open
        found = min((x for x in wanted if is_open(x.link.address.site, within)), key=_order, default=None)
        if found is None:
            return None
        return Choice(
            _ENDPOINT_LINK_PRIORITY if found.link.kind in TO_ENDPOINTS else _ABOUT_PAGE_PRIORITY,
            partial(self._start, found),
        )

    def end(self, found: FoundLink, forms: list[Form], links: list[Link]) -> None:
        self._in_flight[found.site] -= 1
        self.take(links, found.page_url)
        for form in forms:
            self._on_form(form)

    def put_back(self, found: FoundLink) -> None:
        self._in_flight[found.site] -= 1
        self._taken[found.site, _kind(found)] -= 1
        self._waiting.append(found)

    def _is_wanted(self, found: FoundLink) -> bool:
        link = found.link
        is_at_limit = self._taken[found.site, _kind(found)] >= _MAX_REQUESTS_PER_SITE[link.kind]
        if is_at_limit or self.context.is_skipped(link.address.site):
            return False
        if link.kind == "opensearch" or self._keeps_to_forms:
            return link.kind == "opensearch"
        return link.kind == "endpoint" or not (found.site in self._with_endpoint or self.context.seen.has(link.address))

    def _is_due(self, found: FoundLink) -> bool:
        """Whether a link may be followed now. A page waits until its site is surfaced, as exploring may read it."""
        return found.link.kind in TO_ENDPOINTS or found.site in self._sites

    def _start(self, found: FoundLink) -> Work:
        self._waiting.remove(found)
        self._in_flight[found.site] += 1
        self._taken[found.site, _kind(found)] += 1
        return _Visit(self, found)


def _kind(found: FoundLink) -> str:
    return found.link.kind if found.link.kind in TO_ENDPOINTS else "page"


def _order(found: FoundLink) -> tuple[bool, bool, bool]:
    is_about = "about" in f"{found.link.anchor} {found.link.address.path}".lower()
    return _kind(found) == "page", found.link.kind == "guess", is_about


class _Visit(Work):
    def __init__(self, finder: EndpointFinder, found: FoundLink) -> None:
        address = found.link.address
        meta = {"verbatim_url": True, "html_only": _kind(found) == "page"}
        super().__init__(Request(address.url, meta=meta), finder.context.slots.of(address.site))
        self._finder, self._found = finder, found
        self._forms: list[Form] = []
        self._links: list[Link] = []

    async def parse(self, response: Response) -> AsyncIterator[Row]:
        link, page_url, _ = self._found
        reply = reply_of(response, locate(response.url))
        if described := None if reply.barrier() else describe(reply, page_url, link.address.key):
            self._forms, self._links = described.forms, described.links
        elif reply.page and link.kind != "guess" and not reply.problem():
            further = [each for each in reply.page.links if "nofollow" not in reply.page.directives]
            self._links = [*endpoint_links(reply.page, may_guess=False), *further]
        return
        yield

    def finish(self) -> None:
        self._finder.end(self._found, self._forms, self._links)

    def fail(self, error: BaseException) -> None:
        self.finish()

    def put_back(self) -> None:
        self._finder.put_back(self._found)

    def abandon(self, error: BaseException) -> None:
        self._finder.end(self._found, [], [])
