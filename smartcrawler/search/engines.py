"""The providers' results for a search term, merged."""

import asyncio
import time
from typing import Any

from scrapy.crawler import Crawler

from smartcrawler.crawl.provider_client import ProviderCalls
from smartcrawler.middlewares import required
from smartcrawler.middlewares.guard import AddressGuardMiddleware
from smartcrawler.options.config import Config
from smartcrawler.pages.urls import locate
from smartcrawler.providers.base import Hit, Query
from smartcrawler.search.fusion import fuse

DEADLINE_SECONDS = 8.0

_KEPT_SECONDS, _KEPT_QUERIES = 600, 500
_Outcome = list[Hit] | str
"""The hits, or what went wrong."""


class Engines:
    """Answers are kept for a while. So is a provider's cap and its record of failures."""

    def __init__(self, crawler: Crawler, config: Config) -> None:
        self._crawler, self._config = crawler, config
        self._begin_period()
        required(crawler, AddressGuardMiddleware).trusted.update(self._calls.sites.values())

    def ask(self, text: str) -> dict[str, asyncio.Task[_Outcome]]:
        """Start the calls that are not under way or answered already."""
        if time.monotonic() > self._period_ends or len(self._tasks) > _KEPT_QUERIES:
            self._begin_period()
        for name in self._calls.gates:
            task = self._tasks.get(query := Query(name, "keyword", text))
            if task is None:
                self._tasks[query] = asyncio.create_task(self._call(self._calls, query))
        return {name: self._tasks[Query(name, "keyword", text)] for name in self._calls.gates}

    async def results(
        self, text: str, site: str | None, limit: int, seconds: float = DEADLINE_SECONDS
    ) -> dict[str, Any]:
        """What has arrived within so many seconds. The other calls go on."""
        tasks = self.ask(text)
        if tasks:
            await asyncio.wait(tasks.values(), timeout=seconds)
        outcomes = {name: task.result() if task.done() else "pending" for name, task in tasks.items()}
        lists = {name: hits for name, hits in outcomes.items() if isinstance(hits, list)}
        merged = (_merged(copies) for copies in fuse(lists, key=lambda hit: locate(hit.url).key))
        return {
            "web": [hit for hit in merged if site in (None, hit["site"])][:limit],
            "providers": {name: "answered" if name in lists else outcome for name, outcome in outcomes.items()},
        }

    def _begin_period(self) -> None:
        self._calls = ProviderCalls(self._config, DEADLINE_SECONDS)
        self._tasks: dict[Query, asyncio.Task[_Outcome]] = {}
        self._period_ends = time.monotonic() + _KEPT_SECONDS

    async def _call(self, calls: ProviderCalls, query: Query) -> _Outcome:
        gate, deadline = calls.gates[query.provider], time.monotonic() + DEADLINE_SECONDS
        while not calls.can_ask(query.provider):
            if gate.is_closed or max(gate.ready_at, time.monotonic()) > deadline:
                return self._forget_soon(query, gate.problem or "it is resting between calls")
            await asyncio.sleep(0.05)
        answer = await calls.ask(self._crawler, query)
        return answer.hits if answer else self._forget_soon(query, gate.problem)

    def _forget_soon(self, query: Query, problem: str) -> str:
        asyncio.get_running_loop().call_later(DEADLINE_SECONDS, self._tasks.pop, query, None)
        return problem


def _merged(copies: dict[str, Hit]) -> dict[str, Any]:
    fullest = max(copies.values(), key=lambda hit: len(hit.snippet))
    return {**fullest._asdict(), "site": locate(fullest.url).site, "providers": list(copies)}
