"""Repeats a request whose connection failed in a way that a browser would mend unseen."""

from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response
from scrapy.http.request import NO_CALLBACK

from smartcrawler.downloader.http import StaleConnectionError
from smartcrawler.downloader.tls import CertificateError, Chain
from smartcrawler.middlewares.refusals import NotNow, is_own_fault
from smartcrawler.pages.urls import resolve

_MAX_MISSING_CERTIFICATES = 3
_MAX_CERTIFICATE_BYTES = 2**16
_LOST_REPLY_STATUSES = (500, 502, 504, 522, 524)


class ReconnectMiddleware:
    """Repeats a request after a stale connection, or after completing the server's certificate chain.

    The repeat counts in the budget, since the server may have seen the first request, but not as a retry.
    A request whose reply may have been lost is marked, as a token that is sent twice can skip a page.
    """

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def process_response(self, request: Request, response: Response) -> Response:
        if response.status in _LOST_REPLY_STATUSES:
            request.meta["lost_reply"] = True
        return response

    async def process_exception(self, request: Request, exception: Exception) -> Request | None:
        if not isinstance(exception, IgnoreRequest):
            request.meta["lost_reply"] = True
        if isinstance(exception, StaleConnectionError):
            return self._repeat(request, "new_connection")
        may_complete = not request.meta.get("chain_completed")
        if isinstance(exception, CertificateError) and exception.chain and may_complete:
            return self._repeat(request, "chain_completed") if await self._complete(exception.chain) else None
        return None

    def _repeat(self, request: Request, mended: str) -> Request:
        self._crawler.stats.inc_value(f"reconnect/{mended}")
        return request.replace(dont_filter=True, meta=request.meta | {mended: True, "is_repeat": True})

    async def _complete(self, chain: Chain) -> bool:
        """Fetch the certificates that the server left out, and tell whether its chain is whole now."""
        for _ in range(_MAX_MISSING_CERTIFICATES):
            if not (address := resolve(chain.issuer_url or "", "about:blank")):
                return False
            switches = dict.fromkeys(("dont_obey_robotstxt", "dont_retry", "chain_completed"), True)
            request = Request(address.url, NO_CALLBACK, meta={"download_maxsize": _MAX_CERTIFICATE_BYTES, **switches})
            try:
                response = await self._crawler.engine.download_async(request)
            except Exception as error:
                if isinstance(error, NotNow) or is_own_fault(error):
                    raise
                return False
            if chain.extend(response.body):
                return True
        return False
