"""The download handler: Scrapy's own, and scrapy-playwright's from the first page that is rendered."""

import asyncio
import sys
from typing import TYPE_CHECKING

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from smartcrawler.browser.program import NoBrowserError
from smartcrawler.downloader.credentials import Signer
from smartcrawler.downloader.http import HttpHandler
from smartcrawler.options.config import Config
from smartcrawler.pages.urls import locate

if TYPE_CHECKING:
    from smartcrawler.browser.chromium import ChromiumHandler

HOW_TO_INSTALL = "run 'playwright install chromium', or set SMARTCRAWLER_BROWSER to a Chromium or Chrome"


class DownloadHandler(HttpHandler):
    """Downloads by HTTP with the site's credential, and hands the requests for a browser to Chromium."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        credentials = Config.read(crawler.settings).credentials
        self._signers = {site: Signer(credential) for site, credential in credentials.items()}
        self._browser: asyncio.Task[ChromiumHandler] | None = None

    async def download_request(self, request: Request) -> Response:
        if not request.meta.get("playwright"):
            return await self._download(request)
        if sys.platform == "win32":
            # There scrapy-playwright runs the browser in a loop of its own, which our tabs cannot reach.
            raise NoBrowserError("rendering does not work on Windows, only under WSL")
        from smartcrawler.browser.chromium import ChromiumHandler

        self._browser = self._browser or asyncio.create_task(ChromiumHandler.start(self._crawler))
        response: Response = await (await self._browser).download_request(request)
        return response

    async def _download(self, request: Request) -> Response:
        signer = self._signers.get(locate(request.url).site) if self._signers else None
        if signer is None:
            return await super().download_request(request)
        signed = signer.signed(request)
        try:
            return signer.cleaned(await super().download_request(signed), request)
        finally:
            request.meta.update(signed.meta)  # for AutoThrottle, which reads the latency there

    async def close(self) -> None:
        await super().close()
        if self._browser and self._browser.done() and not self._browser.exception():
            await self._browser.result().close()
