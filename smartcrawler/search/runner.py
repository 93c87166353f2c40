"""Runs a coroutine beside a Scrapy engine, so that its requests obey the same rules as a crawl's."""

from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Any

from scrapy import Spider
from scrapy.crawler import AsyncCrawlerProcess, Crawler
from scrapy.settings import Settings

from smartcrawler.middlewares import required
from smartcrawler.middlewares.pacing import PacingMiddleware
from smartcrawler.options.config import Config
from smartcrawler.store.db.database import Database
from smartcrawler.store.state.politeness import SharedPace

_TIMEOUT_SECONDS = 8  # a person is waiting

Job = Callable[[Crawler], Awaitable[None]]


class _Host(Spider):
    name = "search"

    job: Job
    database: Database | None
    failure: Exception | None = None

    async def start(self) -> AsyncIterator[Any]:
        try:
            if self.database:
                required(self.crawler, PacingMiddleware).shared = SharedPace(self.database)
            await self.job(self.crawler)
        except Exception as error:  # noqa: BLE001 - raised again once the engine has stopped
            self.failure = error
        return
        yield  # makes it the generator that Scrapy expects


def run_beside_engine(settings: Settings, config: Config, job: Job, database: Database | None = None) -> None:
    """Run `job` beside a Scrapy engine. With a database, its requests share their pace with that database's crawls."""
    settings.set("LOG_LEVEL", "WARNING", "command")
    settings.set("RETRY_ENABLED", False, "command")
    settings.set("AUTOTHROTTLE_ENABLED", False, "command")  # one slow reply would hold up all later searches
    settings.set("DOWNLOAD_TIMEOUT", _TIMEOUT_SECONDS, "command")
    if config.user_agent:
        settings.set("USER_AGENT", config.user_agent, "command")
    process = AsyncCrawlerProcess(settings)
    crawler = process.create_crawler(_Host)
    process.crawl(crawler, job=job, database=database)
    process.start()
    if isinstance(crawler.spider, _Host) and crawler.spider.failure:
        raise crawler.spider.failure
