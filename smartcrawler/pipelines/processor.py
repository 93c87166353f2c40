"""Scrapy's item processor, with a last call for rows."""

from scrapy.pipelines import ItemPipelineManager

from smartcrawler.signals import feed_ending


class ItemProcessor(ItemPipelineManager):
    """Site and form rows are final only at the end, however the crawl ends, and must pass open pipelines too."""

    async def close_spider_async(self) -> None:
        assert self.crawler
        await self.crawler.signals.send_catch_log_async(feed_ending)
        await super().close_spider_async()
