"""URL dedup."""

from typing import Any

from scrapy.exceptions import DropItem

from smartcrawler.items import DocumentItem
from smartcrawler.pages.links import distinct
from smartcrawler.pages.urls import locate
from smartcrawler.pipelines.base import Pipeline, reading_of


class UrlDedupPipeline(Pipeline):
    """Makes a page's links distinct, and drops what has been seen under another URL."""

    def open_spider(self) -> None:
        self._documents: set[str] = set()

    def process_item(self, item: Any) -> Any:
        if isinstance(item, DocumentItem):
            if (key := locate(item.url).key) in self._documents:
                raise DropItem("listed already", log_level="DEBUG")
            self._documents.add(key)
        elif reading := reading_of(item):
            page, visit = reading.page, reading.visit
            links = distinct(page.links)
            item.links_total, item.links_distinct = len(page.links), len(links)
            if "nofollow" in page.directives:
                links = [link._replace(kind="nofollow") if link.kind in ("body", "menu") else link for link in links]
            visit.links = reading.links = links + reading.links
            visit.fingerprint = page.fingerprint
            if not self.spider.seen.admit(page):
                visit.is_new = False
                raise DropItem("a duplicate", log_level="DEBUG")
        return item
