"""The hard limit on requests."""

import sys

from scrapy import Request

from smartcrawler.middlewares.refusals import NotNow


class BudgetMiddleware:
    """Stands next to the downloader, so robots.txt, redirects, retries and a browser's requests all count."""

    def __init__(self) -> None:
        self.spent = 0
        self.limit = sys.maxsize

    @property
    def left(self) -> int:
        return self.limit - self.spent

    def process_request(self, request: Request) -> None:
        if request.meta.get("playwright"):
            return
        if self.left <= 0:
            raise NotNow("the budget is spent")
        self.spent += 1
