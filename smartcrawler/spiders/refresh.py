"""Keeping stored pages and forms fresh."""

from smartcrawler.crawl.context import CrawlContext
from smartcrawler.crawl.revisit import Revisit
from smartcrawler.items import Kind
from smartcrawler.spiders.base import Plan, PullSpider


class RefreshSpider(PullSpider):
    """Revisits the keyword's stored pages, those likeliest to have changed first."""

    name = "refresh"
    role = "refresh"

    def plan(self, context: CrawlContext) -> Plan:
        return Plan([Revisit(context)])

    def kinds_made(self) -> list[Kind]:
        return [kind for kind in super().kinds_made() if kind != "site"]
