"""Runs a coroutine beside a Scrapy engine, so that its requests obey the same rules as a crawl's."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Any

from scrapy import Spider
from scrapy.crawler import AsyncCrawlerProcess, Crawler
from scrapy.settings import Settings

from smartcrawler.config import Config

Job = Callable[[Crawler], Awaitable[None]]


class _Host(Spider):
    name = "search"

    job: Job
    failure: Exception | None = None

    async def start(self) -> AsyncIterator[Any]:
        try:
            await self.job(self.crawler)
        except Exception as error:  # noqa: BLE001 - raised again once the engine has stopped
            self.failure = error
        # Replies that missed their deadline are not waited for.
        from twisted.internet import reactor

        if self.crawler.engine.downloader.active:
            asyncio.get_running_loop().call_later(0.1, reactor.crash)  # type: ignore[attr-defined]
        nothing: tuple[()] = ()
        for request in nothing:
            yield request


def run_beside_engine(settings: Settings, config: Config, job: Job) -> None:
    settings.set("LOG_LEVEL", "WARNING", "command")
    settings.set("RETRY_ENABLED", False, "command")
    if config.user_agent:
        settings.set("USER_AGENT", config.user_agent, "command")
    process = AsyncCrawlerProcess(settings)
    crawler = process.create_crawler(_Host)
    process.crawl(crawler, job=job)
    process.start()
    if isinstance(crawler.spider, _Host) and crawler.spider.failure:
        raise crawler.spider.failure
