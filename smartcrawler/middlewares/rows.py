"""Tells when all rows of a response have left the pipelines, for which Scrapy has no signal."""

from collections.abc import AsyncIterator, Callable
from typing import Any, Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from smartcrawler.components import are_own_pipelines
from smartcrawler.downloader.scrapy_internals import ItemSignals, send_to_pipelines


class RowCounter:
    """Counts a response's rows in the pipelines, and calls back once the last has left and no more will come."""

    def __init__(self, on_done: Callable[["RowCounter"], None]) -> None:
        self._on_done = on_done
        self._rows = 0
        self._is_closed = False

    def add(self) -> None:
        self._rows += 1

    def remove(self) -> None:
        self._rows -= 1
        self._check()

    def close(self) -> None:
        self._is_closed = True
        self._check()

    def _check(self) -> None:
        if self._is_closed and not self._rows:
            self._on_done(self)


class RowCountMiddleware:
    """Counts the rows that a response yields. Next to the engine, it sees only those that other middlewares let by.

    Unless the user has added a pipeline, which may wait, it passes them on itself. Scrapy's queue for rows that are
    processed side by side would go round the event loop for each.
    """

    def __init__(self, crawler: Crawler | None) -> None:
        """Without a crawler, it leaves the rows to Scrapy."""
        self._crawler = crawler

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler if are_own_pipelines(crawler.settings.getwithbase("ITEM_PIPELINES")) else None)

    async def process_spider_output(self, response: Response, result: AsyncIterator[Any]) -> AsyncIterator[Any]:
        rows: RowCounter | None = response.meta.get("rows") if isinstance(response, Response) else None
        is_retried = False
        if rows and self._crawler:
            ItemSignals.install(self._crawler)
        async for output in result:
            if isinstance(output, Request):
                is_retried |= output.meta.get("rows") is rows and output.errback is not None
            elif rows and output is not None:
                rows.add()
                if self._crawler:
                    await send_to_pipelines(self._crawler, output, response)
                    continue
            yield output
        if rows and not is_retried:
            rows.close()
