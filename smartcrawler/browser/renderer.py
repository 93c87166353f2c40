"""Runs a page's scripts, and finds out what its search box or a control asks for."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from itertools import count
from typing import TYPE_CHECKING, TypeVar

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.http.request import NO_CALLBACK
from selectolax.lexbor import LexborNode

from smartcrawler import limits
from smartcrawler.browser.handler import HOW_TO_INSTALL
from smartcrawler.browser.program import NoBrowserError
from smartcrawler.browser.traffic import Cache, Traffic
from smartcrawler.forms.rendering import Click, Rendering
from smartcrawler.forms.scripted import has_scripted_search
from smartcrawler.messages import Obstacles
from smartcrawler.middlewares.budget import Allowance
from smartcrawler.pages.barriers import barrier_on
from smartcrawler.pages.links import Link
from smartcrawler.pages.page import Page
from smartcrawler.pages.urls import resolve

if TYPE_CHECKING:
    from playwright.async_api import Page as Tab

logger = logging.getLogger(__name__)

_MAX_OPEN_TABS = 4
_HEADERS_FOR_THE_BROWSER = ("set-cookie", "content-security-policy")

_T = TypeVar("_T")


class Renderer:
    """The Browser of a crawl: Chromium, whose requests all go through Scrapy."""

    def __init__(self, crawler: Crawler, obstacles: Obstacles | None = None) -> None:
        self._obstacles = obstacles or Obstacles()
        self.allowance = Allowance()
        self.problem = ""
        """Why there is no browser, once that is known."""
        self._crawler = crawler
        self._cache = Cache()
        self._tabs = asyncio.Semaphore(_MAX_OPEN_TABS)
        self._numbers = count()

    @property
    def is_available(self) -> bool:
        return not self.problem

    async def render(
        self, page: Page, body: bytes, *, probe: bool = False, as_list: bool = False, typed: str | None = None
    ) -> Rendering | None:
        """Run a page's scripts and return the result, or None if that fails. Browser explains the options."""
        read = partial(self._read, source=page, probe=probe, as_list=as_list, typed=typed)
        return await self._in_tab(page, body, read, is_probing=probe)

    async def click(self, page: Page, body: bytes, control: LexborNode) -> list[Click]:
        """Click one of the page's controls, and return the requests that it makes. None of them is sent."""
        return await self._in_tab(page, body, partial(self._click, source=page, control=control)) or []

    async def _in_tab(
        self, page: Page, body: bytes, use: Callable[["Tab", Traffic], Awaitable[_T]], *, is_probing: bool = False
    ) -> _T | None:
        async with self._tabs:
            if not (self.is_available and self._crawler.engine.running):
                return None
            headers = {"Content-Type": f"text/html; charset={page.encoding}"}
            repeated = {
                name: page.headers.get(name, "").encode("latin-1").splitlines() for name in _HEADERS_FOR_THE_BROWSER
            }
            document = Response(page.address.url, headers={**headers, **repeated}, body=body)
            traffic = Traffic(
                self._crawler, document, self._cache, self.allowance, self._obstacles, is_probing=is_probing
            )
            opened: list[Tab] = []
            try:
                async with asyncio.timeout(limits.RENDER_SECONDS + 2 * limits.STUCK_SECONDS):
                    await self._open(page.address.url, traffic, opened)
                    return await use(opened[0], traffic)
            except NoBrowserError as error:
                if self.is_available:
                    logger.warning("Some pages need a browser, but %s. To read them, %s.", error, HOW_TO_INSTALL)
                self.problem = str(error)
                self._obstacles.note(f"A page needs a browser, but {error}", page.address.url)
            except Exception as error:  # noqa: BLE001 - Playwright raises plain exceptions when its driver dies
                self._crawler.stats.inc_value("render/failed")
                self._obstacles.note("A page could not be rendered", page.address.url)
                logger.info("Could not render %s: %s", page.address.url, str(error).partition("\n")[0] or "timed out")
            finally:
                with suppress(Exception):
                    await asyncio.wait_for(asyncio.gather(*(tab.close() for tab in opened)), limits.STUCK_SECONDS)
        return None

    async def _open(self, url: str, traffic: Traffic, opened: list["Tab"]) -> None:
        async def take_over(tab: "Tab", request: Request) -> None:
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
        await asyncio.wait_for(asyncio.shield(download), 3 * limits.STUCK_SECONDS)

    async def _click(self, tab: "Tab", traffic: Traffic, *, source: Page, control: LexborNode) -> list[Click]:
        from smartcrawler.browser.tab import click, read_page

        page = await read_page(tab, source, traffic, as_list=False)
        return [] if traffic.barrier or barrier_on(page) else await click(tab, traffic, control)

    async def _read(
        self, tab: "Tab", traffic: Traffic, *, source: Page, probe: bool, as_list: bool, typed: str | None
    ) -> Rendering:
        # Playwright is slow to import, and most crawls never need it.
        from smartcrawler.browser.probe import find_search
        from smartcrawler.browser.tab import read_page, search_box, type_in

        page = await read_page(tab, source, traffic, as_list=as_list and not typed)
        if barrier := traffic.barrier or barrier_on(page):
            return Rendering(page, barrier=barrier)
        if typed and (box := await search_box(tab, traffic)):
            await type_in(tab, traffic, box, typed)
            page = await read_page(tab, source, traffic, as_list=as_list)
        targets = filter(None, (resolve(url, page.base) for url in traffic.navigations[:1]))
        links = [Link(target, kind="refresh") for target in targets]
        rendering = Rendering(page, [], links, traffic.was_cut_short, exchanges=list(traffic.exchanges))
        if probe and (has_scripted_search(page) or traffic.exchanges):
            rendering.forms = await find_search(tab, page, traffic)
        self._crawler.stats.inc_value("render/pages")
        return rendering
