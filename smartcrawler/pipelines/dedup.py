"""URL dedup."""

from typing import Any

from scrapy.exceptions import DropItem

from smartcrawler.crawl.context import CrawlContext
from smartcrawler.items import DocumentItem
from smartcrawler.pages.links import distinct
from smartcrawler.pages.urls import locate
from smartcrawler.pipelines.base import Pipeline, reading_of


class UrlDedupPipeline(Pipeline):
    """Makes a page's links distinct, and drops what has been seen under another URL."""

    def __init__(self, context: CrawlContext) -> None:
        super().__init__(context)
        self._documents: set[str] = set()

    def process(self, item: Any) -> None:
        if isinstance(item, DocumentItem):
            if (key := locate(item.url).key) in self._documents:
                raise DropItem("listed already", log_level="DEBUG")
            self._documents.add(key)
        elif reading := reading_of(item):
            page = reading.page
            links = distinct(page.links)
            item.links_total, item.links_distinct = len(page.links), len(links)
            if "nofollow" in page.directives:
                links = [link._replace(kind="nofollow") if link.kind in ("body", "menu") else link for link in links]
            reading.links = links + reading.links
            if not self.context.seen.admit(page):
                reading.is_new = False
                raise DropItem("a duplicate", log_level="DEBUG")
