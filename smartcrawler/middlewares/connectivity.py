"""Tells a site that is down from a network that has gone."""

import asyncio
import time
from collections.abc import Callable
from typing import Self

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response
from scrapy.http.request import NO_CALLBACK

from smartcrawler.middlewares.refusals import BudgetSpent, NotNow, is_own_fault, is_silence
from smartcrawler.pages.urls import locate

# These numbers are guesses, not measurements.
_MAX_WITNESSES = 3  # a witness is a site that answered lately, and is asked again to test the network
_GRACE_SECONDS = 0.5  # how long to wait for another request to show that the network works
_RETRY_PAUSE_SECONDS = (1.0, 4.0)  # after each pause, silent witnesses are asked again
_WITNESS_TIMEOUT_SECONDS = 10
_POLL_SECONDS = 0.02
_GATEWAY_ERRORS = (502, 504)


class ConnectivityMiddleware:
    """Holds back a request that got no answer, until another one shows that the network works.

    If none does, it asks the sites that answered last for their robots.txt. If they stay silent too, the crawl ends.
    The requests that were held back are then left for a resume, and nothing is held against their sites.
    """

    def __init__(self, crawler: Crawler) -> None:
        self.on_lost: Callable[[list[str]], None] | None = None
        """Called with the silent witnesses when the network is lost. If it is None, no failure is held back."""
        self._crawler = crawler
        self._witnesses: dict[str, None] = {}
        self._online_after = 0.0
        """When the newest request that has been answered was made. An older one says nothing of a later failure."""
        self._dead_robots_urls: set[str] = set()
        self._transfers = 0
        self._asking: asyncio.Task[bool] | None = None
        self._asked_at = self._silent_until = 0.0
        self._is_lost = False

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        middleware = cls(crawler)
        crawler.signals.connect(middleware._transfer_began, signals.request_reached_downloader)
        crawler.signals.connect(middleware._transfer_ended, signals.request_left_downloader)
        return middleware

    def remember(self, origin: str) -> None:
        """Take an origin that has answered, in this run or in one that it resumes, as a witness."""
        self._witnesses.pop(origin, None)
        self._witnesses[origin] = None
        if len(self._witnesses) > _MAX_WITNESSES:
            del self._witnesses[next(iter(self._witnesses))]

    def process_request(self, request: Request) -> None:
        if self._is_lost:
            raise NotNow("nothing answers any more")
        request.meta["made_at"] = time.monotonic()

    async def process_response(self, request: Request, response: Response) -> Response:
        if _is_gateway_error(request, response):
            await self._check(request)
        elif not (request.meta.get("playwright") or "cached" in response.flags):
            self._online_after = max(self._online_after, request.meta.get("made_at", 0.0))
            self.remember(locate(request.url).origin)
        return response

    async def process_exception(self, request: Request, exception: Exception) -> None:
        if is_silence(exception):
            await self._check(request)

    async def _check(self, request: Request) -> None:
        """Raise NotNow unless the failure is the site's own. A browser's are exempt: a page can do without scripts."""
        meta, failed_at = request.meta, time.monotonic()
        is_exempt = meta.get("is_witness") or meta.get("allowance") or meta.get("playwright")
        # A dead site's robots.txt is tried several times, and one check does for all.
        if is_exempt or request.url in self._dead_robots_urls or not (self.on_lost and self._witnesses):
            return

        def is_online() -> bool:
            return self._online_after > failed_at

        await self._wait_for_answer(is_online, _GRACE_SECONDS)
        if self._asking and self._asked_at < failed_at:  # its answers may be from before the network went
            await asyncio.wait([self._asking])
        if not is_online() and await self._are_witnesses_silent():
            await self._wait_for_network(is_online)
            raise NotNow("nothing has answered")
        if request.url.endswith("/robots.txt"):
            self._dead_robots_urls.add(request.url)

    async def _wait_for_network(self, is_online: Callable[[], bool]) -> None:
        """Return once anything answers again, or once the crawl has been told that nothing does."""
        for pause in _RETRY_PAUSE_SECONDS:
            await self._wait_for_answer(is_online, pause)
            await self._wait_while(lambda: not is_online() and self._transfers > 0)
            if is_online() or self._is_lost or not await self._are_witnesses_silent():
                return
        if self.on_lost and not self._is_lost:
            self._is_lost = True
            self.on_lost([locate(origin).site for origin in self._witnesses])

    async def _wait_for_answer(self, is_online: Callable[[], bool], seconds: float) -> None:
        until = time.monotonic() + seconds
        await self._wait_while(lambda: not is_online() and time.monotonic() < until)

    async def _wait_while(self, condition: Callable[[], bool]) -> None:
        while condition() and not self._is_lost and self._crawler.engine.running:
            await asyncio.sleep(_POLL_SECONDS)

    async def _are_witnesses_silent(self) -> bool:
        """Ask the witnesses, and tell whether none answers. Requests that fail at about one time share a round."""
        if self._asking is None or (self._asking.done() and time.monotonic() > self._silent_until):
            self._asking, self._asked_at = asyncio.create_task(self._ask_witnesses()), time.monotonic()
        return await asyncio.shield(self._asking)

    async def _ask_witnesses(self) -> bool:
        are_silent = False
        for origin in reversed(list(self._witnesses)):
            if (has_answered := await self._has_answered(origin)) is not None:
                if has_answered:
                    return False
                are_silent = True
        self._silent_until = time.monotonic() + _RETRY_PAUSE_SECONDS[0] / 2
        return are_silent

    async def _has_answered(self, origin: str) -> bool | None:
        """Ask a witness for its robots.txt, and tell whether it answered. Return None if it may not be asked now."""
        meta = dict.fromkeys(("is_witness", "dont_obey_robotstxt", "dont_retry", "dont_redirect", "dont_cache"), True)
        request = Request(
            f"{origin}/robots.txt", NO_CALLBACK, meta={**meta, "download_timeout": _WITNESS_TIMEOUT_SECONDS}
        )
        try:
            return not _is_gateway_error(request, await self._crawler.engine.download_async(request))
        except Exception as error:
            # Without the budget to find out, the failed request is left for a resume too.
            if isinstance(error, BudgetSpent) or is_own_fault(error):
                raise
            return None if isinstance(error, IgnoreRequest) else not is_silence(error)

    def _transfer_began(self) -> None:
        self._transfers += 1

    def _transfer_ended(self) -> None:
        self._transfers -= 1


def _is_gateway_error(request: Request, response: Response) -> bool:
    """Tell whether a proxy has answered in the site's place, as it does when it cannot reach the site."""
    return response.status in _GATEWAY_ERRORS and bool(request.meta.get("proxy"))
