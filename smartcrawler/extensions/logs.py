"""Logs that are brief, with secrets masked and no terminal control characters."""

import logging
from collections.abc import Iterable
from typing import Any, Self

from scrapy import Request, Spider, signals
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.logformatter import LogFormatter, LogFormatterResult
from twisted.python.failure import Failure

from smartcrawler.errors import StoreUnavailableError
from smartcrawler.items import Row
from smartcrawler.options.config import Config
from smartcrawler.terminal.screen import printable


class SafeLog(logging.Filter):
    def __init__(self, secrets: Iterable[str]) -> None:
        super().__init__()
        self._secrets = sorted(secrets, key=len, reverse=True)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        guard = cls(Config.read(crawler.settings).secrets)
        guard._attach()
        # Scrapy replaces its handler once the extensions are built.
        crawler.signals.connect(guard._attach, signals.spider_opened)
        return guard

    def _attach(self) -> None:
        for handler in logging.root.handlers:
            handler.addFilter(self)

    def filter(self, record: logging.LogRecord) -> bool:
        record.msg, record.args = self._made_safe(record.getMessage()), None
        if record.exc_info:
            record.exc_text, record.exc_info = (
                self._made_safe(logging.Formatter().formatException(record.exc_info)),
                None,
            )
        return True

    def _made_safe(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, "***")
        return "\n".join(map(printable, text.split("\n")))


class BriefLogFormatter(LogFormatter):
    """Names a row by its URL instead of printing all of it."""

    def spider_error(
        self, failure: Failure, request: Request, response: Response | Failure, spider: Spider
    ) -> LogFormatterResult:
        """Log an unavailable database at DEBUG level: it is no bug, and the crawl says once that it is waiting."""
        result = super().spider_error(failure, request, response, spider)
        if isinstance(failure.value, StoreUnavailableError):
            result["level"] = logging.DEBUG
        return result

    def scraped(self, item: Any, response: Response | Failure | None, spider: Spider) -> Any:
        """Return None, which skips the message, unless DEBUG is shown. Making one for each record is costly."""
        is_shown = any(handler.level <= logging.DEBUG for handler in logging.root.handlers)
        return super().scraped(_brief(item), response, spider) if is_shown else None

    def dropped(
        self, item: Any, exception: BaseException, response: Response | Failure | None, spider: Spider
    ) -> LogFormatterResult:
        return super().dropped(_brief(item), exception, response, spider)

    def item_error(
        self, item: Any, exception: BaseException, response: Response | Failure | None, spider: Spider
    ) -> LogFormatterResult:
        return super().item_error(_brief(item), exception, response, spider)


def _brief(item: Any) -> Any:
    return f"{item.kind} {item.url}" if isinstance(item, Row) else item
