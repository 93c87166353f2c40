"""Keeping stored pages, forms and records fresh."""

from smartcrawler.crawl.context import CrawlContext
from smartcrawler.crawl.refresh_sources import RefreshSources
from smartcrawler.crawl.revisit import Revisit
from smartcrawler.items import Kind
from smartcrawler.spiders.base import Plan, PullSpider


class RefreshSpider(PullSpider):
    """Revisits the keyword's stored pages, those likeliest to have changed first, and updates the harvested sources."""

    name = "refresh"
    role = "refresh"

    def plan(self, context: CrawlContext) -> Plan:
        sources = RefreshSources(context)
        return Plan([sources, Revisit(context, is_all_to_do=not sources.forms)])

    def kinds_made(self) -> list[Kind]:
        return [*(kind for kind in super().kinds_made() if kind != "site"), "record"]
