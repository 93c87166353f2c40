"""A rendered page's requests, sent through Scrapy so that robots.txt, the budget and the guard hold."""

import asyncio
import logging
from contextlib import suppress
from typing import TYPE_CHECKING

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.http.request import NO_CALLBACK

from smartcrawler import limits
from smartcrawler.forms.model import Submission
from smartcrawler.forms.rendering import Click
from smartcrawler.middlewares.budget import Allowance
from smartcrawler.middlewares.refusals import NotNow, explain
from smartcrawler.obstacles import Obstacles
from smartcrawler.pages.barriers import BARRIERS, Barrier, announces_challenge, barrier_on
from smartcrawler.pages.page import Page
from smartcrawler.pages.traps import acts, changes_setting
from smartcrawler.pages.urls import domain_of, resolve

if TYPE_CHECKING:
    from playwright.async_api import Frame, Route
    from playwright.async_api import Request as BrowserRequest

logger = logging.getLogger(__name__)

PROBE_WORD = "smartcrawlerprobe"

_DATA_TYPES = ("xhr", "fetch")
_TRACKERS = {"google-analytics.com", "googletagmanager.com", "googlesyndication.com", "doubleclick.net", "facebook.net"}
_OWN_HEADERS = {"accept-encoding", "cookie", "host", "user-agent"}
_CACHE_BYTES = 32 * 2**20
_BRIEF_PAGE = "most => document.all.length <= most ? document.documentElement.outerHTML : ''"
_BRIEF_ELEMENTS = 300  # up to which a page may be a barrier; guessed
_LOOK_SECONDS = 1.0  # for the page to show its markup; guessed
_UTF_8 = {"content-type": "text/html; charset=utf-8"}


class Cache:
    """The most recently used replies."""

    def __init__(self) -> None:
        self._replies: dict[str, Response] = {}
        self._bytes = 0

    def get(self, url: str) -> Response | None:
        if reply := self._replies.pop(url, None):
            self._replies[url] = reply
        return reply

    def put(self, url: str, reply: Response) -> None:
        if url not in self._replies:
            self._replies[url] = reply
            self._bytes += len(reply.body)
        while self._bytes > _CACHE_BYTES:
            self._bytes -= len(self._replies.pop(next(iter(self._replies))).body)


class Traffic:
    """Answers one page's requests. Only scripts and data are fetched, and only by GET."""

    def __init__(
        self, crawler: Crawler, document: Response, cache: Cache, allowance: Allowance, obstacles: Obstacles
    ) -> None:
        self.pending = 0
        self.navigations: list[str] = []
        """Where the page tried to go. It is kept where it is."""
        self.probes: list[str] = []
        """The requests for data with the probe word in them. They are never sent."""
        self.clicks: list[Click] | None = None
        """Once it is a list, the page's navigations and requests for data go into it, and are not sent."""
        self.was_cut_short = False
        self.barrier: Barrier | None = None
        """What the page has asked of a person. From then on, none of its requests is sent."""
        self._crawler, self._cache, self._allowance, self._obstacles = crawler, cache, allowance, obstacles
        self._document: Response | None = document
        self._sent = self._sent_for_data = 0

    async def answer(self, route: "Route", request: "BrowserRequest") -> None:
        from playwright.async_api import Error as BrowserError

        self.pending += 1
        try:
            with suppress(BrowserError):  # the page has been closed
                if reply := await self._reply(request):
                    kind = (reply.headers.get("Content-Type") or b"").decode("latin-1")
                    await route.fulfill(status=reply.status, body=reply.body, content_type=kind or None)
                else:
                    await route.abort("aborted")
        finally:
            self.pending -= 1

    async def _reply(self, request: "BrowserRequest") -> Response | None:
        address, is_data = resolve(request.url, "about:blank"), request.resource_type in _DATA_TYPES
        if self._document:
            document, self._document = self._document, None
            return document
        if address is None or self.barrier or domain_of(address.site) in _TRACKERS:
            return None
        if self.clicks is not None and (is_data or request.is_navigation_request()):
            self.clicks.append(_as_click(request))
            return None
        if request.method != "GET":
            self._note_dropped(address.url, f"it is a {request.method}, and only GET is sent")
            return None
        if acts(address) or changes_setting(address):
            self._note_dropped(address.url, "it could change something")
            return None
        if request.is_navigation_request():
            if request.frame.parent_frame is None:
                self.navigations.append(request.url)
            return None
        if is_data and PROBE_WORD in request.url:
            self.probes.append(request.url)
            return None
        if not (is_data or request.resource_type == "script"):
            return None
        if shown := await _barrier_shown(request.frame):
            self.barrier = shown
        if self.barrier:
            return None
        return self._cache.get(address.url) or await self._download(address.url, request.headers, is_data=is_data)

    async def _download(self, url: str, headers: dict[str, str], *, is_data: bool) -> Response | None:
        self._sent += 1
        self._sent_for_data += is_data
        if self._sent > limits.SUBREQUESTS or (is_data and self._sent_for_data > limits.DATA_SUBREQUESTS):
            self._crawler.stats.inc_value("limits/subrequests")
            self._note_dropped(url, "its page has made too many")
            return None
        passed = {name: value for name, value in headers.items() if name not in _OWN_HEADERS}
        meta = {"allowance": self._allowance, "verbatim_url": True}
        try:
            reply = await self._crawler.engine.download_async(Request(url, NO_CALLBACK, headers=passed, meta=meta))
        except Exception as error:  # noqa: BLE001 - the page is rendered without it
            self.was_cut_short |= isinstance(error, NotNow)
            self._note_dropped(url, explain(error))
            return None
        if announces_challenge(reply.headers):
            self._note_dropped(url, BARRIERS["challenge"])
            return None
        if reply.status == 200:
            self._cache.put(url, reply)
        return reply

    def _note_dropped(self, url: str, reason: str) -> None:
        logger.debug("A page goes without %s: %s", url, reason)
        self._crawler.stats.inc_value("render/dropped_requests")
        self._obstacles.note(f"A script's request was dropped: {reason}", url.partition("?")[0])


def _as_click(request: "BrowserRequest") -> Click:
    headers, is_navigation = request.headers, request.is_navigation_request()
    sent = Submission(request.method, request.url, request.post_data_buffer or b"", headers.get("content-type", ""))
    own = {
        name: value for name, value in headers.items() if name.startswith(("x-requested", "hx-")) or name == "accept"
    }
    return Click(sent, {} if is_navigation else own, is_navigation)


async def _barrier_shown(frame: "Frame") -> Barrier | None:
    """A script may put up its challenge or its terms first, and then send the answer."""
    try:
        # A page that waits for a synchronous request cannot be read.
        html = await asyncio.wait_for(frame.evaluate(_BRIEF_PAGE, _BRIEF_ELEMENTS), _LOOK_SECONDS)
    except TimeoutError:
        return None
    address = resolve(frame.url, "about:blank")
    return barrier_on(Page(address, html.encode(errors="replace"), _UTF_8, rendered=True)) if html and address else None
