"""Runs a page's scripts, and finds out what its search box asks for."""

import asyncio
import logging
import time
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import count

from playwright.async_api import Error as BrowserError
from playwright.async_api import Locator
from playwright.async_api import Page as Tab
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.http.request import NO_CALLBACK

from smartcrawler import limits
from smartcrawler.browser.handler import HOW_TO_INSTALL, NoBrowserError
from smartcrawler.browser.traffic import PROBE_WORD, Cache, Traffic
from smartcrawler.forms.model import PLACEHOLDER, Form
from smartcrawler.forms.safety import SEARCH_WORDS, objection
from smartcrawler.forms.scripted import has_loose_box
from smartcrawler.middlewares.budget import Allowance
from smartcrawler.pages.links import Link
from smartcrawler.pages.page import Page
from smartcrawler.pages.urls import resolve

logger = logging.getLogger(__name__)

_TABS = 4
_POLL, _QUIET, _QUIET_LIST, _RESTLESS = 0.1, 0.5, 0.8, 5.0
_STUCK_SECONDS = 10
_BOXES = "input:is(:not([type]),[type=text i],[type=search i]):visible"
_SIZE = "scroll => { if (scroll) scrollTo(0, 1e9); return document.readyState == 'loading' ? -1 : document.all.length }"


@dataclass
class Rendering:
    page: Page
    forms: list[Form] = field(default_factory=list)
    """The search that typing into a box revealed."""
    links: list[Link] = field(default_factory=list)
    """Where a script tried to send the visitor."""
    was_cut_short: bool = False


class Renderer:
    def __init__(self, crawler: Crawler) -> None:
        self.allowance = Allowance()
        self.problem = ""
        """Why there is no browser, once that is known."""
        self._crawler = crawler
        self._cache = Cache()
        self._tabs = asyncio.Semaphore(_TABS)
        self._numbers = count()

    @property
    def is_available(self) -> bool:
        return not self.problem

    async def render(
        self, page: Page, response: Response, *, probe: bool = False, as_list: bool = False
    ) -> Rendering | None:
        """The page once it has settled, or None if that fails. A list is scrolled until it stops growing."""
        async with self._tabs:
            if not (self.is_available and self._crawler.engine.running):
                return None
            document = response.replace(status=200, headers={"Content-Type": f"text/html; charset={page.encoding}"})
            traffic = Traffic(self._crawler, document, self._cache, self.allowance)
            opened: list[Tab] = []
            try:
                async with asyncio.timeout(limits.RENDER_SECONDS + 2 * _STUCK_SECONDS):
                    await self._open(page.address.url, traffic, opened)
                    return await self._read(opened[0], page, traffic, probe=probe, as_list=as_list)
            except NoBrowserError as error:
                if self.is_available:
                    logger.warning("Some pages need a browser, but %s. To read them, %s.", error, HOW_TO_INSTALL)
                self.problem = str(error)
            except Exception as error:  # noqa: BLE001 - Playwright raises plain exceptions when its driver dies
                self._crawler.stats.inc_value("render/failed")
                logger.info("Could not render %s: %s", page.address.url, str(error).partition("\n")[0] or "timed out")
            finally:
                with suppress(Exception):
                    await asyncio.wait_for(asyncio.gather(*(tab.close() for tab in opened)), _STUCK_SECONDS)
        return None

    async def _open(self, url: str, traffic: Traffic, opened: list[Tab]) -> None:
        async def take_over(tab: Tab, request: Request) -> None:
            opened.append(tab)
            await tab.route("**", traffic.answer)

        context = {
            "service_workers": "block",
            "accept_downloads": False,
            "user_agent": self._crawler.settings["USER_AGENT"],
        }
        meta = {
            "playwright": True,
            "playwright_include_page": True,
            "playwright_page_init_callback": take_over,
            "playwright_page_goto_kwargs": {"wait_until": "commit"},
            "playwright_context_kwargs": context,
            "download_slot": f"browser {next(self._numbers)}",
            **dict.fromkeys(("dont_obey_robotstxt", "dont_retry", "dont_cache", "verbatim_url"), True),
        }
        # Shielded, because closing the tab is what ends a download that hangs.
        download = asyncio.ensure_future(self._crawler.engine.download_async(Request(url, NO_CALLBACK, meta=meta)))
        download.add_done_callback(lambda task: task.cancelled() or task.exception())
        await asyncio.wait_for(asyncio.shield(download), 3 * _STUCK_SECONDS)

    async def _read(self, tab: Tab, source: Page, traffic: Traffic, *, probe: bool, as_list: bool) -> Rendering:
        await _settle(tab, traffic, as_list=as_list)
        headers = {**source.headers, "content-type": "text/html; charset=utf-8"}
        page = Page(source.address, (await tab.content()).encode(errors="replace"), headers, rendered=True)
        page.encoding = source.encoding
        targets = filter(None, (resolve(url, page.base) for url in traffic.navigations[:1]))
        rendering = Rendering(page, links=[Link(target, kind="refresh") for target in targets])
        rendering.was_cut_short = traffic.was_cut_short
        if probe and has_loose_box(page):
            with suppress(BrowserError, ValueError):
                if url := await _probe(tab, traffic):
                    form = Form.from_pattern(page.address.url, url.replace(PROBE_WORD, PLACEHOLDER))
                    rendering.forms = [] if objection(form) else [form]
        self._crawler.stats.inc_value("render/pages")
        return rendering


async def _settle(tab: Tab, traffic: Traffic, *, as_list: bool = False) -> None:
    """Wait until nothing loads and the page keeps its size. One that changes for ever is taken as it is."""
    size, quiet = -1, _QUIET_LIST if as_list else _QUIET
    started = changed = progressed = time.monotonic()
    while (
        (now := time.monotonic()) - changed < quiet
        and now - progressed < _RESTLESS
        and now - started < limits.RENDER_SECONDS
    ):
        await asyncio.sleep(_POLL)
        before, size = size, await asyncio.wait_for(tab.evaluate(_SIZE, as_list), _STUCK_SECONDS)
        if traffic.pending or size != before or size < 0:
            changed = time.monotonic()
        if traffic.pending or (as_list and size > before):
            progressed = changed


async def _probe(tab: Tab, traffic: Traffic) -> str | None:
    """The URL that typing a word leads to. A page's is better than that of a request for data."""
    box = await _search_box(tab)
    if box is None:
        return None
    await box.fill(PROBE_WORD, timeout=2000)
    button = box.locator("xpath=following::*[self::button or self::input[@type='button' or @type='submit']][1]")
    for submit in (partial(box.press, "Enter"), button.click):
        await submit(timeout=2000, no_wait_after=True)
        await _settle(tab, traffic)
        if found := [url for url in (*traffic.navigations, tab.url, *traffic.probes) if PROBE_WORD in url]:
            return found[0]
    return None


async def _search_box(tab: Tab) -> Locator | None:
    for box in (await tab.locator(_BOXES).all())[:20]:
        if SEARCH_WORDS.search(await box.evaluate("box => box.outerHTML")):
            return box
    return None
