"""scrapy-playwright, set up with a Chromium that has no network of its own."""

from pathlib import Path
from typing import Any, Self

from scrapy.crawler import Crawler
from scrapy_playwright.handler import ScrapyPlaywrightDownloadHandler
from scrapy_playwright.provider import PlaywrightBrowserProvider

from smartcrawler.browser.program import NO_NETWORK, NoBrowserError, browser_on_path
from smartcrawler.options.config import Config


class ChromiumHandler(ScrapyPlaywrightDownloadHandler):
    """scrapy-playwright's download handler, which is started only when the first page needs it."""

    @classmethod
    async def start(cls, crawler: Crawler) -> Self:
        handler = cls(crawler)
        config, given = handler.config, handler.config.launch_options
        config.target_closed_max_retries = 0
        config.launch_options = {"handle_sigint": False, **given, "args": [*given.get("args", ()), *NO_NETWORK]}
        if program := Config.read(crawler.settings).browser:
            config.launch_options["executable_path"] = program
        # scrapy-playwright launches at the signal engine_started, which was sent long ago.
        await handler._launch()
        return handler


class ChromiumProvider(PlaywrightBrowserProvider):
    """Launches Playwright's own Chromium, or else one on PATH. Raises NoBrowserError if none starts."""

    async def launch_browser(self) -> Any:
        options = self.config.launch_options
        has_its_own = self.browser_type is not None and Path(self.browser_type.executable_path).exists()
        if not (has_its_own or options.get("executable_path")):
            options["executable_path"] = browser_on_path()
            if options["executable_path"] is None:
                raise NoBrowserError("none is installed")
        try:
            return await super().launch_browser()
        except Exception as error:
            raise NoBrowserError(f"it does not start: {str(error).splitlines()[0]}") from error
