"""What the four pipelines share."""

from abc import ABC, abstractmethod
from typing import Any, Self

from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from smartcrawler.crawl.context import CrawlContext, context_of
from smartcrawler.items import PageItem, Reading


class Pipeline(ABC):
    def __init__(self, context: CrawlContext) -> None:
        self.context = context

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if (context := context_of(crawler)) is None:
            raise NotConfigured
        return cls(context)

    def process_item(self, item: Any) -> Any:
        """Process a row, unless the feed is ending: those last rows come from the database, and pass untouched."""
        if not self.context.feed.is_ending:
            self.process(item)
        return item

    @abstractmethod
    def process(self, item: Any) -> None:
        """Work on a row that has just been found, in place."""


def reading_of(item: Any) -> Reading | None:
    return vars(item)["reading"] if isinstance(item, PageItem) else None
