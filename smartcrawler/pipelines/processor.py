"""Scrapy's item processor, with a last call for rows."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

from scrapy.pipelines import ItemPipelineManager

from smartcrawler.components import are_own_pipelines
from smartcrawler.signals import feed_ending


class ItemProcessor(ItemPipelineManager):
    """Sends `feed_ending` before the pipelines close, however the crawl ends.

    Site and form rows are final only then, and must pass through open pipelines too.
    """

    async def process_item_async(self, item: Any) -> Any:
        """Call our own pipelines directly. They never wait, and Scrapy would wrap each call in a coroutine."""
        if self._own_steps is None:
            return await super().process_item_async(item)
        for step in self._own_steps:
            item = step(item)
        return item

    @cached_property
    def _own_steps(self) -> list[Callable[[Any], Any]] | None:
        """None if the user has added a pipeline, or has put another in the place of one."""
        are_own = self.crawler and are_own_pipelines(self.crawler.settings.getwithbase("ITEM_PIPELINES"))
        return [each.process_item for each in self.middlewares] if are_own else None

    async def close_spider_async(self) -> None:
        assert self.crawler
        await self.crawler.signals.send_catch_log_async(feed_ending)
        await super().close_spider_async()
