"""Scrapy's item processor, with a last call for rows."""

from scrapy.pipelines import ItemPipelineManager

from smartcrawler.signals import feed_ending


class ItemProcessor(ItemPipelineManager):
    """Sends `feed_ending` before the pipelines close, however the crawl ends.

    Site and form rows are final only then, and must pass through open pipelines too.
    """

    async def close_spider_async(self) -> None:
        assert self.crawler
        await self.crawler.signals.send_catch_log_async(feed_ending)
        await super().close_spider_async()
