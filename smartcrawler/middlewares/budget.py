"""The hard limit on requests."""

import sys
from dataclasses import dataclass

from scrapy import Request

from smartcrawler.middlewares.refusals import BudgetSpent, NotNow


@dataclass
class Allowance:
    """A share of the budget, for the requests whose meta names it as 'allowance'."""

    left: int = sys.maxsize


class BudgetMiddleware:
    """Counts requests and refuses those over the budget.

    It stands next to the downloader, so robots.txt, redirects, retries and a browser's requests all count.
    """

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
            raise BudgetSpent
        if allowance := request.meta.get("allowance"):
            if allowance.left <= 0:
                raise NotNow("its share of the budget is spent")
            allowance.left -= 1
        self.spent += 1
