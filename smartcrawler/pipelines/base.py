"""What the four pipelines share."""

from typing import Any, Self

from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from smartcrawler.items import PageItem, Reading
from smartcrawler.spiders.reading import ReadingSpider


class Pipeline:
    def __init__(self, spider: ReadingSpider) -> None:
        self.spider = spider

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if not isinstance(crawler.spider, ReadingSpider):
            raise NotConfigured
        return cls(crawler.spider)


def reading_of(item: Any) -> Reading | None:
    return item.reading if isinstance(item, PageItem) else None
