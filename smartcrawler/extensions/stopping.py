"""Ends a crawl that another process has asked to stop."""

import asyncio
import logging
from contextlib import suppress
from typing import Self

from scrapy import signals
from scrapy.crawler import Crawler

from smartcrawler.crawl.context import CrawlContext
from smartcrawler.errors import StoreError
from smartcrawler.signals import crawl_started
from smartcrawler.store.state.runs import find_run

logger = logging.getLogger(__name__)

_POLL_SECONDS = 1.0


class StopWhenAsked:
    """Polls the run's row in the database for a stop request, which thus also reaches a crawl on another machine."""

    def __init__(self) -> None:
        self._watching: asyncio.Task[None] | None = None
        self._closing: asyncio.Task[None] | None = None

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        extension = cls()
        crawler.signals.connect(extension._start, crawl_started)
        crawler.signals.connect(extension._end, signals.spider_closed)
        return extension

    def _start(self, context: CrawlContext) -> None:
        self._watching = asyncio.create_task(self._watch(context))

    def _end(self) -> None:
        if self._watching:
            self._watching.cancel()

    async def _watch(self, context: CrawlContext) -> None:
        while not context.run.is_stopping:
            await asyncio.sleep(_POLL_SECONDS)
            with suppress(StoreError):  # the crawl itself handles an unavailable database
                stored = await asyncio.to_thread(find_run, context.database, context.run.id)
                context.run.is_stopping = bool(stored and stored.is_stopping)
        logger.info("Stopping, as asked")
        self._closing = asyncio.create_task(context.crawler.engine.close_spider_async(reason="shutdown"))
