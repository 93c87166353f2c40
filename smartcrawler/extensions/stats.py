"""The collector of a crawl's stats."""

from scrapy.statscollectors import MemoryStatsCollector


class StatsCollector(MemoryStatsCollector):
    """Scrapy's own, without the hook that looks for a deprecated argument and slows every count several times over."""

    __getattribute__ = object.__getattribute__
