"""Enforces URLLENGTH_LIMIT."""

from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from smartcrawler import limits
from smartcrawler.middlewares.refusals import Blocked


class UrlLengthMiddleware:
    """Refuses a long URL in the downloader, so that its task is told. Scrapy's middleware would drop it silently."""

    def __init__(self, limit: int) -> None:
        self._limit = limit

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        limit = crawler.settings.getint("URLLENGTH_LIMIT")
        if not 0 < limit < limits.URL_LENGTH:
            raise NotConfigured  # a longer link is not read in the first place
        return cls(limit)

    def process_request(self, request: Request) -> None:
        is_for_a_site = not request.meta.get("dont_obey_robotstxt")
        if is_for_a_site and len(request.url) > self._limit:
            raise Blocked("its URL is longer than URLLENGTH_LIMIT")
