"""Stops downloading what is not a page."""

from typing import Self

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import StopDownload
from scrapy.http import Headers

from smartcrawler.pages.encoding import may_be_html

_NOT_WORTH_A_CONNECTION = 16_384


class SkipDownloads:
    """Acts on the requests whose meta says 'html_only', as soon as their headers arrive."""

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        extension = cls()
        crawler.signals.connect(extension.check, signals.headers_received)
        return extension

    def check(self, headers: Headers, body_length: object, request: Request) -> None:
        is_small = isinstance(body_length, int) and 0 <= body_length <= _NOT_WORTH_A_CONNECTION
        content_type = (headers.get("Content-Type") or b"").decode("latin-1")
        if request.meta.get("html_only") and not is_small and not may_be_html(content_type):
            raise StopDownload(fail=False)
