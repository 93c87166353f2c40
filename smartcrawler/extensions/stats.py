"""The collector of a crawl's stats."""

from scrapy.statscollectors import MemoryStatsCollector


class StatsCollector(MemoryStatsCollector):
    """Scrapy's collector without its hook for a deprecated argument, which slows every count several times over."""

    __getattribute__ = object.__getattribute__
