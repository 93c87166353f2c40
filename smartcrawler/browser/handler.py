"""scrapy-playwright's download handler, with a browser that starts on first use and has no network of its own."""

from pathlib import Path
from shutil import which
from typing import Any

from scrapy.crawler import Crawler
from scrapy_playwright.handler import ScrapyPlaywrightDownloadHandler
from scrapy_playwright.provider import PlaywrightBrowserProvider

from smartcrawler.config import Config

HOW_TO_INSTALL = "run 'playwright install chromium', or set SMARTCRAWLER_BROWSER to a Chromium or Chrome"

_PROGRAMS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome", "microsoft-edge")
# What a page may load is fetched by Scrapy and handed in.
NO_NETWORK = [
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--no-proxy-server",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
]


class NoBrowserError(Exception):
    pass


def browser_on_path() -> str | None:
    return next(filter(None, map(which, _PROGRAMS)), None)


class DownloadHandler(ScrapyPlaywrightDownloadHandler):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        # Twisted would repeat a request on a dropped connection, unseen by the budget.
        self._pool.retryAutomatically = False
        self.config.target_closed_max_retries = 0
        options = self.config.launch_options
        self.config.launch_options = {
            "handle_sigint": False,
            **options,
            "args": [*options.get("args", ()), *NO_NETWORK],
        }
        if program := Config.read(crawler.settings).browser:
            self.config.launch_options["executable_path"] = program


class LazyBrowserProvider(PlaywrightBrowserProvider):
    async def start(self) -> None:
        """Nothing starts until a page has to be rendered."""

    async def launch_browser(self) -> Any:
        if self.browser_type is None:
            await super().start()
        options = self.config.launch_options
        if (
            self.browser_type
            and "executable_path" not in options
            and not Path(self.browser_type.executable_path).exists()
        ):
            options["executable_path"] = browser_on_path()
            if options["executable_path"] is None:
                raise NoBrowserError("none is installed")
        try:
            return await super().launch_browser()
        except Exception as error:
            raise NoBrowserError(f"it does not start: {str(error).splitlines()[0]}") from error
