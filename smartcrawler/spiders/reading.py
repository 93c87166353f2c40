"""Following a lead: from its request, through the pipelines, to the visit that tells what came of it."""

import time
from abc import abstractmethod
from collections.abc import AsyncIterator, Iterator
from typing import Any

from scrapy import Request, signals
from scrapy.http import Response
from twisted.python.failure import Failure

from smartcrawler.browser.policy import RenderPolicy
from smartcrawler.browser.renderer import Renderer, Rendering
from smartcrawler.crawl.outage_check import OutageCheck
from smartcrawler.crawl.responses import failure_of_error, failure_of_reply, header, is_undecodable, page_in
from smartcrawler.forms.declared import from_opensearch
from smartcrawler.forms.model import Form
from smartcrawler.forms.scripted import awaits_scripts
from smartcrawler.items import DocumentItem, PageItem, Reading, Row, timestamp
from smartcrawler.middlewares.refusals import Declined, NotNow, explain
from smartcrawler.pages.barriers import BARRIERS
from smartcrawler.pages.duplicates import SeenPages
from smartcrawler.pages.encoding import is_garbled, media_type
from smartcrawler.pages.links import Link, distinct
from smartcrawler.pages.notices import NOTICES, notice_on
from smartcrawler.pages.page import Page
from smartcrawler.pages.sitemaps import read_sitemap, sitemap_url
from smartcrawler.pages.urls import Address, extension, locate
from smartcrawler.ranking.events import Candidate, FetchResult
from smartcrawler.spiders.base import PullSpider

_NOT_PAGES = ("sitemap", "opensearch")
_GUESSES = ("sitemap", "parent")


class ReadingSpider(PullSpider):
    def open(self) -> None:
        super().open()
        self.centre_sites = [locate(self.config.wikipedia.url).site]
        self._tried_again: set[Candidate] = set()
        self.seen = SeenPages()
        self.renderer = Renderer(self.crawler, self.obstacles)
        self._outages = OutageCheck(self.crawler, self.database, self.topic.id)
        self._render_policy = RenderPolicy(self.arguments.render)
        self._in_pipelines: dict[int, tuple[Candidate, PageItem]] = {}
        for signal in (signals.item_scraped, signals.item_dropped, signals.item_error):
            self.crawler.signals.connect(self._left_pipelines, signal)

    @abstractmethod
    def visited(self, lead: Candidate, visit: FetchResult, reading: Reading | None) -> None:
        """Take in what a lead led to."""

    @abstractmethod
    def put_back(self, lead: Candidate) -> None:
        """Take back a lead whose request could not leave."""

    @abstractmethod
    def admit(self, lead: Candidate, reading: Reading) -> bool:
        """Add what the pipelines should know of the page's site, and tell whether they should have it."""

    def may_follow(self, lead: Candidate, target: Address) -> bool:
        """Whether a redirect is worth its request."""
        return target.site == lead.address.site and not self.seen.has(target)

    def request_for(self, lead: Candidate, headers: dict[str, str] | None = None) -> Request:
        meta = {
            "verbatim_url": True,
            "html_only": lead.kind not in _NOT_PAGES,
            "may_follow": lambda target: self.may_follow(lead, target),
        }
        url = sitemap_url(lead.address) if lead.kind == "sitemap" else lead.address.url.partition("#")[0]
        request = Request(url, self.parse_lead, headers=headers, meta=meta)
        return self.send(lead, self.pacing.slot_of(lead.address.site), request)

    async def parse_lead(self, response: Response) -> AsyncIterator[Row]:
        lead: Candidate = response.meta["work"]
        address = locate(response.url) if "redirect_times" in response.meta else lead.address
        visit = FetchResult.of(lead, address.url)
        visit.status = response.status
        page = None if lead.kind in _NOT_PAGES else page_in(response, address)
        if problem := failure_of_reply(response, page):
            visit.failure, visit.detail = problem
        elif lead.kind == "sitemap":
            visit.links = read_sitemap(address, response.body)
        elif lead.kind == "opensearch":
            self._take_description(visit, response)
        elif is_garbled(response.body) and media_type(header(response, "content-type")) == "text/html":
            if self._try_again(lead):
                return
            visit.failure, visit.detail = "skipped", "not a page"
        elif page is None:
            visit.failure, visit.detail = "skipped", "not a page"
        elif reading := await self._read(lead, page, response, visit):
            for document in self._documents(reading.page):
                yield document
            yield self._page_item(lead, reading)
            return
        self._finish(lead, visit)

    def abandon(self, work: Any, error: BaseException) -> None:
        self.release(work)

    def fail(self, work: Any, error: BaseException) -> None:
        if isinstance(error, NotNow):
            self.put_back(work)
            self.release(work)
            return
        if is_undecodable(error) and self._try_again(work):
            return
        visit = FetchResult.of(work)
        visit.failure, visit.detail = failure_of_error(error), explain(error)
        if isinstance(error, Declined) and error.target:
            visit.links = [Link(locate(error.target))]
        if visit.detail in ("too large", "too many redirects", "timed out"):
            self.note_limit(visit.detail.replace(" ", "_"), visit.url)
        self._finish(work, visit)

    def keep_form(self, form: Form) -> str:
        return self.recorder.form(
            form, self.robots.allows(form.submit("query").url if form.searchable else form.action)
        )

    def note_limit(self, limit: str, url: str) -> None:
        self.crawler.stats.inc_value(f"limits/{limit}")
        self.logger.info("Limit reached (%s): %s", limit.replace("_", " "), url)

    def _try_again(self, lead: Candidate) -> bool:
        """Scrapy retries what fails on the way, but not what arrives broken. That gets one more request here."""
        if lead in self._tried_again or not self.settings.getbool("RETRY_ENABLED"):
            return False
        self._tried_again.add(lead)
        self.put_back(lead)
        self.release(lead)
        return True

    async def _read(self, lead: Candidate, page: Page, response: Response, visit: FetchResult) -> Reading | None:
        """None if the page is not to be stored, in which case the visit says why."""
        rendering = await self._render(page, response) or Rendering(page)
        reading = Reading(rendering.page, visit, forms=rendering.forms, links=rendering.links)
        if rendering.barrier:
            visit.failure, visit.detail = rendering.barrier, BARRIERS[rendering.barrier]
        elif (notice := notice_on(rendering.page)) and not awaits_scripts(rendering.page):
            visit.failure, visit.detail = "failed" if notice == "outage" else "missing", NOTICES[notice]
        elif not self.admit(lead, reading):
            visit.failure, visit.detail = "skipped", "it needs a browser"
        elif problem := await self._outages.objection(lead.address, reading.page):
            visit.failure, visit.detail = problem
        return None if visit.failure else reading

    async def _render(self, page: Page, response: Response) -> Rendering | None:
        policy = self._render_policy
        if not (self.renderer.is_available and self.renderer.allowance.left > 0 and policy.wants(page)):
            return None
        rendering = await self.renderer.render(page, response, probe=policy.probes(page.address.site))
        found_search = rendering is not None and (
            bool(rendering.forms) or len(rendering.page.controls) > len(page.controls)
        )
        policy.learn(page, rendering.page if rendering else None, found_search=found_search)
        return rendering

    def _take_description(self, visit: FetchResult, response: Response) -> None:
        for form in from_opensearch(response.body, response.url, visit.via or response.url):
            self.keep_form(form)
            visit.roles.append("site_search")

    def _documents(self, page: Page) -> Iterator[DocumentItem]:
        for link in distinct(page.links) if self.arguments.file_types else ():
            url, _, site = link.address
            if (file_type := extension(link.address)) in self.arguments.file_types:
                yield DocumentItem(
                    keyword=self.keyword,
                    url=url,
                    site=site,
                    file_type=file_type,
                    title=link.anchor,
                    via=page.address.url,
                )

    def _page_item(self, lead: Candidate, reading: Reading) -> PageItem:
        page = reading.page
        item = PageItem(
            keyword=self.keyword,
            url=page.address.url,
            site=page.address.site,
            title=page.title,
            centre=lead.centre,
            depth=lead.depth,
            rendered=page.rendered,
            fetched_at=timestamp(time.time()),
        )
        item.reading = reading
        self._in_pipelines[id(lead)] = (lead, item)
        return item

    def _left_pipelines(self, item: Any, response: Response | None, failure: Failure | None = None) -> None:
        """A user's pipeline may have replaced the item, so its page is found by its response."""
        error = failure.value if failure else None
        work = response.meta.get("work") if response and not isinstance(item, DocumentItem) else None
        if id(work) not in self._in_pipelines:
            if error:
                self.note_fault(error, response.url if response else "a pipeline")
            return
        lead, own = self._in_pipelines.pop(id(work))
        reading, own.reading = own.reading, None
        assert reading
        if error and not reading.stored_as:
            self.spoil(lead, error, own.url)
            return
        if error:
            self.note_fault(error, own.url)
        for limit in reading.page.cut_by:
            self.note_limit(limit, own.url)
        self._finish(lead, reading.visit, reading)

    def _is_obstacle(self, lead: Candidate, visit: FetchResult) -> bool:
        """Whether a failure is worth telling. The summary names a seed's in a table of its own."""
        if lead.kind == "entry":
            return lead.address.site not in self.own_seeds
        return not (lead.kind in _GUESSES or visit.failure == "skipped" or visit.status == 304)

    def _finish(self, lead: Candidate, visit: FetchResult, reading: Reading | None = None) -> None:
        if visit.failure:
            self.crawler.stats.inc_value(f"pages/{visit.failure}")
            if self._is_obstacle(lead, visit):
                self.obstacles.note(f"A page was not read: {visit.detail}", visit.url)
        try:
            self.visited(lead, visit, reading)
        finally:
            self.release(lead)
