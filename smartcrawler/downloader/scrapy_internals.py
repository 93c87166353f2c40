"""What is used of Scrapy beyond its documented API, outside downloader/ and browser/chromium.py.

tests/test_scrapy_internals.py fails when any of it moves.
"""

import inspect
import logging
from collections.abc import Callable
from typing import Any

from pydispatch.dispatcher import getAllReceivers, liveReceivers
from pydispatch.robustapply import function
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares import cookies
from scrapy.http import Response
from scrapy.signalmanager import SignalManager
from scrapy.utils.defer import ensure_awaitable
from tldextract import TLDExtract

logger = logging.getLogger(__name__)


async def send_to_pipelines(crawler: Crawler, item: Any, response: Response | None = None) -> None:
    """Pass an item through the pipelines and on to the feeds, and wait until it is through."""
    await crawler.engine.scraper.start_itemproc_async(item, response=response)


class ItemSignals(SignalManager):
    """Sends the scraper's signals to their receivers in turn. Scrapy makes a task for each receiver and each item."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._receivers: dict[object, list[tuple[Callable[..., Any], tuple[str, ...]]]] = {}

    @classmethod
    def install(cls, crawler: Crawler) -> None:
        """Give the scraper a new one, which finds the receivers that are connected now."""
        crawler.engine.scraper.signals = cls(crawler)

    async def send_catch_log_async(self, signal: Any, **given: Any) -> list[tuple[Any, Any]]:
        given.update(signal=signal, sender=self.sender)
        if signal not in self._receivers:
            receivers = liveReceivers(getAllReceivers(self.sender, signal))
            self._receivers[signal] = [(each, _arguments_of(each, tuple(given))) for each in receivers]
        for receiver, names in self._receivers[signal]:
            try:
                if (result := receiver(**{name: given[name] for name in names})) is not None:
                    await ensure_awaitable(result)
            except Exception:
                logger.exception("Error caught on signal handler: %s", receiver, extra={"spider": given.get("spider")})
        return []


def _arguments_of(receiver: Callable[..., Any], offered: tuple[str, ...]) -> tuple[str, ...]:
    _, code, _ = function(receiver)
    takes_any = code.co_flags & inspect.CO_VARKEYWORDS
    return offered if takes_any else tuple(x for x in offered if x in code.co_varnames[: code.co_argcount])


def delay_ends_at(crawler: Crawler, slot: str) -> float:
    """Return the monotonic time at which DOWNLOAD_DELAY or AutoThrottle lets the slot's next request leave."""
    downloads = crawler.engine.downloader.slots.get(slot)
    return downloads.lastseen + downloads.delay if downloads else 0.0


def use_bundled_suffix_list() -> None:
    """Keep the cookies middleware from downloading the list of public suffixes. It holds for the whole process."""
    cookies._split_domain = TLDExtract(suffix_list_urls=(), cache_dir=None, include_psl_private_domains=True)
