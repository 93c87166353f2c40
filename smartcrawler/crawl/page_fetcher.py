"""Fetching a candidate: from its request, through the pipelines, to the result that tells what came of it."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any, NamedTuple, Protocol

from scrapy import Request
from scrapy.http import Response

from smartcrawler import limits
from smartcrawler.browser.policy import RenderPolicy
from smartcrawler.crawl.context import CrawlContext
from smartcrawler.crawl.outage_check import NEEDS_BROWSER, Emptied, OutageCheck
from smartcrawler.crawl.responses import header, is_undecodable, problem_of, reply_of, was_redirected
from smartcrawler.crawl.task import Work
from smartcrawler.forms.endpoint import Endpoint
from smartcrawler.forms.model import Form
from smartcrawler.forms.rendering import Rendering
from smartcrawler.forms.scripted import awaits_scripts
from smartcrawler.harvest.discovery import accept_for, asking_again
from smartcrawler.harvest.platforms.base import Description
from smartcrawler.harvest.platforms.registry import describe, presume
from smartcrawler.items import DocumentItem, PageItem, Reading, Row, timestamp
from smartcrawler.middlewares.refusals import Declined, limit_behind
from smartcrawler.pages.barriers import BARRIERS
from smartcrawler.pages.encoding import is_garbled, media_type
from smartcrawler.pages.links import TO_ENDPOINTS, Link, distinct
from smartcrawler.pages.notices import NOTICES, PARKED, is_parked, notice_on
from smartcrawler.pages.page import Page
from smartcrawler.pages.reply import Problem, Reply
from smartcrawler.pages.sitemaps import read_sitemap, sitemap_url
from smartcrawler.pages.urls import Address, extension, locate
from smartcrawler.ranking.events import Candidate, FetchResult, Sighting
from smartcrawler.topic.sample import prose_of

_NOT_PAGES = ("sitemap", "opensearch", "guess")
_GUESSES = ("sitemap", "parent", "guess")
_NOT_A_PAGE = Problem("skipped", "not a page")


class Fetched(NamedTuple):
    candidate: Candidate
    result: FetchResult
    reading: Reading | None
    """None unless a page went into the pipelines."""
    forms: Mapping[str, Form]
    """The forms that the page showed or declared, by the ids under which they are stored."""
    is_emptied: bool = False
    """Whether the page counts as missing only because it has lost its content."""


class PageTask(Protocol):
    """What a task that fetches pages decides for itself."""

    def may_follow(self, candidate: Candidate, target: Address) -> bool:
        """Whether a redirect is worth its request."""

    def admit(self, candidate: Candidate, reading: Reading) -> bool:
        """Add what the pipelines should know of the page's site. False if only a rendered page would do."""

    def fetched(self, fetched: Fetched) -> None: ...

    def put_back(self, candidate: Candidate) -> None:
        """Queue the candidate again."""

    def drop(self, candidate: Candidate) -> None:
        """Give the candidate up without recording anything, so that a resumed crawl tries it again."""


class PageFetcher:
    """Makes the work for a task's candidates, and keeps what one fetch learns for the next."""

    def __init__(self, context: CrawlContext, task: PageTask) -> None:
        self.context, self.task = context, task
        self._outages = OutageCheck(context.crawler.engine.download_async, context.database, context.topic.id)
        self._render_policy = RenderPolicy(context.arguments.render)
        self._retried: set[Candidate] = set()
        self.takes_any_list: Callable[[str], bool] = lambda site: False
        """Tells the sites on which any link that answers with a list of data is an endpoint."""
        self.platform_of: dict[str, str] = {}
        """For each page that has shown catalogue software, its name."""

    def fetch(self, candidate: Candidate, headers: Mapping[str, str] | None = None) -> Work:
        address = candidate.address
        meta = {
            "verbatim_url": True,
            "html_only": not (candidate.kind in _NOT_PAGES or _may_be_endpoint(candidate)),
            "takes_data": self.takes_any_list(address.site),
            "follows_move": candidate.kind == "entry" and not candidate.is_urgent,
            "may_follow": lambda target: self.task.may_follow(candidate, target),
        }
        url = sitemap_url(address) if candidate.kind == "sitemap" else address.url.partition("#")[0]
        accept = accept_for(url) if _may_be_endpoint(candidate) else {}
        return _PageFetch(self, candidate, Request(url, headers={**accept, **(headers or {})}, meta=meta))

    def grants_retry(self, candidate: Candidate) -> bool:
        """Grant a reply that arrived broken one more request. Scrapy retries only what fails on the way."""
        if candidate in self._retried or not self.context.crawler.settings.getbool("RETRY_ENABLED"):
            return False
        self._retried.add(candidate)
        return True

    async def read(self, candidate: Candidate, page: Page, body: bytes) -> Reading | Problem:
        """Return the page as the pipelines should have it, or the reason not to store it."""
        if candidate.kind == "entry" and is_parked(page):
            return Problem("parked", PARKED)
        rendering = await self._render(page, body) or Rendering(page)
        page = rendering.page
        if rendering.barrier:
            return Problem(rendering.barrier, BARRIERS[rendering.barrier])
        if (notice := notice_on(page)) and not awaits_scripts(page):
            return Problem("failed" if notice == "outage" else "missing", NOTICES[notice])
        reading = Reading(page, candidate.via, links=rendering.links, forms=rendering.forms)
        if not self.task.admit(candidate, reading):
            return NEEDS_BROWSER
        if objection := await self._outages.objection(candidate.address, page):
            return objection
        if reading.needs_embedding and (interpreter := self.context.interpreter):
            prose = prose_of(page, reading.description)
            reading.embedding, reading.own_words = await asyncio.to_thread(interpreter.read_page, prose)
        return reading

    async def _render(self, page: Page, body: bytes) -> Rendering | None:
        policy, renderer = self._render_policy, self.context.renderer
        if not (renderer.is_available and renderer.allowance.left > 0 and policy.wants(page)):
            return None
        rendering = await renderer.render(page, body, probe=policy.probes(page.address.site))
        found_search = rendering is not None and (
            bool(rendering.forms) or len(rendering.page.controls) > len(page.controls)
        )
        policy.learn(page, rendering.page if rendering else None, found_search=found_search)
        return rendering


def _may_be_endpoint(candidate: Candidate) -> bool:
    """Return True for links to endpoints and for seeds, which may be API URLs."""
    return candidate.kind in TO_ENDPOINTS or candidate.is_urgent


class _PageFetch(Work):
    def __init__(self, fetcher: PageFetcher, candidate: Candidate, request: Request) -> None:
        super().__init__(request, fetcher.context.slots.of(candidate.address.site))
        self._fetcher, self._context, self._candidate = fetcher, fetcher.context, candidate
        self._result = FetchResult.of(candidate)
        self._reading: Reading | None = None
        self._declared: list[Form] = []
        self._is_garbled = self._is_emptied = False

    async def parse(self, response: Response) -> AsyncIterator[Row]:
        candidate, result = self._candidate, self._result
        address = locate(response.url) if was_redirected(response) else candidate.address
        result.final_url, result.status = address.url, response.status
        reply = reply_of(response, None if candidate.kind in _NOT_PAGES else address)
        if described := self._description_in(reply):
            self._declared, result.links = described.forms, described.links
        elif problem := reply.problem():
            result.failure, result.detail = problem
        elif candidate.kind == "sitemap":
            result.links = read_sitemap(address, reply.body)
            if len(result.links) >= limits.SITEMAP_URLS:
                self._context.errors.note_limit("sitemap_urls", address.url)
        elif is_garbled(reply.body) and media_type(header(response, "content-type")) == "text/html":
            self._is_garbled, (result.failure, result.detail) = True, _NOT_A_PAGE
        elif reply.page is None:
            result.failure, result.detail = _NOT_A_PAGE
        elif isinstance(read := await self._fetcher.read(candidate, reply.page, reply.body), Problem):
            result.failure, result.detail = read
            self._is_emptied = isinstance(read, Emptied)
        else:
            self._reading = read
            for row in (*self._documents(read.page), self._page_item(read)):
                yield row

    def finish(self) -> None:
        """Tell the task what the reply and the pipelines have shown."""
        if self._is_garbled and self._fetcher.grants_retry(self._candidate):
            self.put_back()
            return
        result, reading, forms = self._result, self._reading, self._declared
        if reading:
            result.title, result.fingerprint = reading.page.title, reading.page.fingerprint
            result.score, result.terms, result.is_new = reading.score, reading.terms, reading.is_new
            result.phrases, result.excluded, result.embedding = reading.phrases, reading.excluded, reading.embedding
            result.is_general = reading.is_general
            result.links, forms = reading.links, reading.forms
            if reading.platform:
                self._fetcher.platform_of[result.final_url] = reading.platform
            for limit in reading.page.cut_by:
                self._context.errors.note_limit(limit, result.final_url)
        for form in self._declared:
            form.platform = self._fetcher.platform_of.get(form.url, form.platform)
        self._note_outcome()
        stored = {self._context.store_form(form): form for form in forms}
        result.forms = [self._sighting(key, form) for key, form in stored.items() if form.searchable]
        self._fetcher.task.fetched(Fetched(self._candidate, result, reading, stored, self._is_emptied))

    def fail(self, error: BaseException) -> None:
        if is_undecodable(error) and self._fetcher.grants_retry(self._candidate):
            self.put_back()
            return
        result = self._result
        if large := self._large_endpoint(error):
            self._declared = [large]
            self.finish()
            return
        result.failure, result.detail = problem_of(error)
        if isinstance(error, Declined) and error.target:
            result.links = [Link(locate(error.target))]
        if limit := limit_behind(error):
            self._context.errors.note_limit(limit, result.url)
        self.finish()

    def put_back(self) -> None:
        self._fetcher.task.put_back(self._candidate)

    def abandon(self, error: BaseException) -> None:
        self._fetcher.task.drop(self._candidate)

    def is_spoilt_by(self, row: Any) -> bool:
        return isinstance(row, PageItem) and not (self._reading and self._reading.stored_as)

    def _sighting(self, key: str, form: Form) -> Sighting:
        if isinstance(form, Endpoint) or form.is_typed:
            return Sighting(key, form.role)
        proven = self._context.recorder.proven_roles.get(key)
        return Sighting(key, proven, form.database_odds, form.target, form.in_frame, can_be_probed=True)

    def _description_in(self, reply: Reply) -> Description | None:
        """Describe the endpoint that sent the reply, if one did. It may answer an unknown request with any status."""
        candidate = self._candidate
        if candidate.kind == "sitemap" or reply.announces_challenge:
            return None
        takes_any = _may_be_endpoint(candidate) or (self.request.meta["takes_data"] and reply.page is None)
        found = describe(reply, self._page_url(reply.url), candidate.address.key, takes_any_list=takes_any)
        is_page = reply.page is not None and reply.status < 300
        again = (
            asking_again(reply.url) if _may_be_endpoint(candidate) and not (found or is_page or reply.barrier()) else []
        )
        return Description(links=again) if again else found

    def _large_endpoint(self, error: BaseException) -> Endpoint | None:
        url = self._candidate.address.url
        is_large = _may_be_endpoint(self._candidate) and limit_behind(error) in ("too_large", "timed_out")
        found = presume(url, self._page_url(url)) if is_large else None
        return found and replace(found, is_large=True, described_at=self._candidate.address.key)

    def _page_url(self, own_url: str) -> str:
        return self._candidate.via if self._candidate.via and self._candidate.kind != "entry" else own_url

    def _note_outcome(self) -> None:
        result, errors = self._result, self._context.errors
        if result.failure == "failed":
            errors.note_unreached(result.url, result.detail)
        else:
            errors.note_contact()
        errors.unread_seeds.pop(self._candidate.address.url, None)
        if result.failure:
            self._context.crawler.stats.inc_value(f"pages/{result.failure}")
            if self._is_a_seed() and result.failure != "skipped":
                errors.unread_seeds[self._candidate.address.url] = result.detail
            if self._is_worth_telling():
                errors.obstacles.note(f"A page was not read: {result.detail}", result.url)

    def _is_a_seed(self) -> bool:
        return any(seed.address.key == self._candidate.address.key for seed in self._context.arguments.seeds)

    def _is_worth_telling(self) -> bool:
        """Whether a failure is listed as an obstacle. Guessed URLs may well fail, and seeds have their own table."""
        candidate, result = self._candidate, self._result
        if candidate.kind == "entry":
            return candidate.address.site not in self._context.own_seeds
        return not (candidate.kind in _GUESSES or result.failure == "skipped" or result.status == 304)

    def _documents(self, page: Page) -> Iterator[DocumentItem]:
        wanted, keyword = self._context.arguments.file_types, self._context.keyword.text
        for link in distinct(page.links) if wanted else ():
            url, _, site = link.address
            if (file_type := extension(link.address)) in wanted:
                yield DocumentItem(
                    keyword=keyword, url=url, site=site, file_type=file_type, title=link.anchor, via=page.address.url
                )

    def _page_item(self, reading: Reading) -> PageItem:
        page = reading.page
        return PageItem(
            keyword=self._context.keyword.text,
            url=page.address.url,
            site=page.address.site,
            title=page.title,
            centre=self._candidate.centre,
            depth=self._candidate.depth,
            rendered=page.rendered,
            fetched_at=timestamp(time.time()),
            reading=reading,
        )
