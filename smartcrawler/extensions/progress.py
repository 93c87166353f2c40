"""Shows how a crawl is going: a live line on a terminal, log lines elsewhere."""

import logging
import sys
from typing import TYPE_CHECKING, Self

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.utils.asyncio import create_looping_call

from smartcrawler.spiders.base import PullSpider

if TYPE_CHECKING:
    from smartcrawler.terminal.live import LiveLine

logger = logging.getLogger(__name__)

_LIVE_SECONDS, _LOG_SECONDS = 0.25, 10.0


class Progress:
    def __init__(self, spider: PullSpider, *, is_live: bool) -> None:
        self._spider, self._is_live = spider, is_live
        self._line: LiveLine | None = None
        self._timer = create_looping_call(self._show)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if not (isinstance(crawler.spider, PullSpider) and crawler.settings.getbool("LOG_ENABLED")):
            raise NotConfigured
        feed_is_shown = "stdout:" in crawler.settings.getdict("FEEDS") and sys.stdout.isatty()
        extension = cls(crawler.spider, is_live=sys.stderr.isatty() and not feed_is_shown)
        crawler.signals.connect(extension._start, signals.engine_started)
        crawler.signals.connect(extension._stop, signals.spider_closed)
        return extension

    def _start(self) -> None:
        spider = self._spider
        verb = "Resuming" if spider.run.is_resumed else "Starting"
        logger.info("%s %s for %r with %d requests to spend", verb, spider.name, spider.keyword, spider.run.budget)
        logger.debug("Running from %s", __file__)
        if self._is_live:
            from smartcrawler.terminal.live import LiveLine

            self._line = LiveLine(spider.keyword, spider.run.budget)
        self._timer.start(_LIVE_SECONDS if self._line else _LOG_SECONDS, now=False)

    def _show(self) -> None:
        spider = self._spider
        counts = ", ".join(f"{count:,} {name}" for name, count in spider.tally().items())
        if self._line:
            self._line.update(spider.budget.spent, counts)
        else:
            logger.info("%d of %d requests, %s", spider.budget.spent, spider.run.budget, counts)

    def _stop(self) -> None:
        if self._timer.running:
            self._timer.stop()
        if self._line:
            self._line.close()
