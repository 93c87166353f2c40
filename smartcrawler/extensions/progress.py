"""Shows how a crawl is going: a live line on a terminal, log lines elsewhere."""

import logging
import sys
from typing import TYPE_CHECKING, Self

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.utils.asyncio import AsyncioLoopingCall, create_looping_call
from twisted.internet.task import LoopingCall

from smartcrawler.crawl.context import CrawlContext
from smartcrawler.crawl.loop import PullLoop
from smartcrawler.harvest.progress import Outlook
from smartcrawler.messages import counted, duration
from smartcrawler.signals import crawl_started

if TYPE_CHECKING:
    from smartcrawler.terminal.live import LiveLine

logger = logging.getLogger(__name__)

_LIVE_SECONDS = 0.25
_LOG_SECONDS = 10.0


class Progress:
    def __init__(self, *, is_live: bool) -> None:
        self._is_live = is_live
        self._line: LiveLine | None = None
        self._timer: AsyncioLoopingCall | LoopingCall | None = None

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if not crawler.settings.getbool("LOG_ENABLED"):
            raise NotConfigured
        feed_is_shown = "stdout:" in crawler.settings.getdict("FEEDS") and sys.stdout.isatty()
        has_terminal = sys.stderr.isatty() and crawler.settings.getbool("LOG_INSTALL_ROOT_HANDLER")
        extension = cls(is_live=has_terminal and not feed_is_shown)
        crawler.signals.connect(extension._start, crawl_started)
        crawler.signals.connect(extension._stop, signals.spider_closed)
        return extension

    def _start(self, context: CrawlContext, loop: PullLoop) -> None:
        run, keyword = context.run, context.keyword.text
        verb = "Resuming" if run.is_resumed else "Starting"
        logger.info("%s %s for %r with %d requests to spend", verb, run.spider, keyword, run.budget)
        logger.debug("Running from %s", __file__)
        if self._is_live:
            from smartcrawler.terminal.live import LiveLine

            self._line = LiveLine(keyword, run.budget)
        self._timer = create_looping_call(self._show, context, loop)
        self._timer.start(_LIVE_SECONDS if self._line else _LOG_SECONDS, now=False)

    def _show(self, context: CrawlContext, loop: PullLoop) -> None:
        counts = ", ".join(counted(count, name.removesuffix("s"), name) for name, count in loop.tally().items())
        if outlook := loop.outlook():
            counts += f"; {_in_words(outlook, context.run.budget - context.budget.spent)}"
        if slowest := loop.slowest_site():
            counts += "; {} asks for {:g} s between requests".format(*slowest)
        if self._line:
            self._line.update(context.budget.spent, counts)
        else:
            logger.info("%d of %d requests, %s", context.budget.spent, context.run.budget, counts)

    def _stop(self) -> None:
        if self._timer and self._timer.running:
            self._timer.stop()
        if self._line:
            self._line.close()


def _in_words(outlook: Outlook, budget_left: int) -> str:
    """Say the share that is done and the time that is left.

    >>> _in_words(Outlook(0.02, 208_800, 208_800, False), 9000)
    '2% done, about 58 hours left, which takes 208,800 more requests'
    """
    share, time = f"{int(100 * outlook.share_done)}% done", f"{duration(outlook.seconds_left)} left"
    said = f"at most {share}, at least {time}" if outlook.is_lower_bound else f"{share}, about {time}"
    return said + f", which takes {outlook.requests_left:,} more requests" * (outlook.requests_left > budget_left)
