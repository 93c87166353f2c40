"""Requests that a person makes by hand, with scrapy shell, fetch or view."""

import logging
from functools import partial
from typing import Any, Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest, NotConfigured
from scrapy.utils.spider import DefaultSpider
from twisted.python.failure import Failure

from smartcrawler.middlewares import required
from smartcrawler.middlewares.guard import AddressGuardMiddleware
from smartcrawler.pages.urls import locate

logger = logging.getLogger(__name__)


class ByHandMiddleware:
    """Trusts a typed URL as it would a seed, and says why a request is refused. The shell would only show None."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if crawler.spidercls is not DefaultSpider:
            raise NotConfigured
        return cls(crawler)

    def process_request(self, request: Request) -> None:
        if request.meta.keys().isdisjoint(("is_typed", "dont_obey_robotstxt")):  # a redirect keeps the meta
            request.meta["is_typed"] = True
            required(self._crawler, AddressGuardMiddleware).trusted.add(locate(request.url).site)
            request.errback = partial(_tell_refusal, request.url, request.errback)


def _tell_refusal(url: str, errback: Any, failure: Failure) -> Any:
    if isinstance(failure.value, IgnoreRequest):
        logger.warning("%s was not fetched: %s", url, failure.value)
    return errback(failure) if errback else failure
