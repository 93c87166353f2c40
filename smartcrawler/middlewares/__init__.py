"""Middleware: above all, the rules that every request passes on its way to the downloader."""

from typing import TypeVar

from scrapy.crawler import Crawler

from smartcrawler.errors import BadInputError

Middleware = TypeVar("Middleware")


def required(crawler: Crawler, kind: type[Middleware]) -> Middleware:
    """Return the crawler's downloader middleware of this class, or raise BadInputError if it is switched off."""
    middleware = crawler.get_downloader_middleware(kind)
    if middleware is None:
        raise BadInputError(f"bad setting DOWNLOADER_MIDDLEWARES: it must keep {kind.__module__}.{kind.__name__}")
    return middleware
