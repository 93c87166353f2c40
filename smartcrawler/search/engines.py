"""The providers' results for a search term, merged."""

import asyncio
import time
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from scrapy.crawler import Crawler

from smartcrawler.crawl.provider_client import ProviderClient
from smartcrawler.middlewares import required
from smartcrawler.middlewares.guard import AddressGuardMiddleware
from smartcrawler.options.config import Config
from smartcrawler.pages.urls import locate
from smartcrawler.providers.base import Hit, Query
from smartcrawler.providers.gate import Gate
from smartcrawler.search.merging import fuse

DEADLINE_SECONDS = 8.0

_CACHE_SECONDS = 600
_MAX_CACHED_QUERIES = 500
_FAILURE_CACHE_SECONDS = 3  # for a page's second request


class Outcome(NamedTuple):
    hits: Sequence[Hit] = ()
    problem: str | None = None
    is_throttled: bool = False


class Engines:
    """Asks the providers. Answers and counts of calls are kept for ten minutes, and a failure only for seconds."""

    def __init__(self, crawler: Crawler, config: Config) -> None:
        self._crawler, self._config = crawler, config
        self._begin_period()
        required(crawler, AddressGuardMiddleware).trusted.update(self._calls.sites.values())

    def ask(self, text: str) -> dict[str, asyncio.Task[Outcome]]:
        """Start the calls that are not under way or answered already."""
        if time.monotonic() > self._period_ends or len(self._tasks) > _MAX_CACHED_QUERIES:
            self._begin_period()
        for name in self._calls.gates:
            task = self._tasks.get(query := Query(name, "keyword", text))
            if task is None:
                self._tasks[query] = asyncio.create_task(self._call(self._calls, query))
        return {name: self._tasks[Query(name, "keyword", text)] for name in self._calls.gates}

    async def results(
        self, text: str, sites: Collection[str], limit: int, seconds: float = DEADLINE_SECONDS
    ) -> dict[str, Any]:
        """Return the merged results that arrive within `seconds`. Slower calls go on in the background."""
        tasks = self.ask(text)
        if tasks:
            await asyncio.wait(tasks.values(), timeout=seconds)
        outcomes = {name: task.result() if task.done() else Outcome(problem="pending") for name, task in tasks.items()}
        lists = {name: outcome.hits for name, outcome in outcomes.items()}
        merged = [_merged(copies) for copies in fuse(lists, key=lambda hit: locate(hit.url).key)]
        kept = [hit for hit in merged if hit["site"] in sites or not sites]
        return {
            "web": kept[:limit],
            "web_elsewhere": len(merged) - len(kept),
            "providers": {name: outcome.problem or "answered" for name, outcome in outcomes.items()},
        }

    def _begin_period(self) -> None:
        self._calls = ProviderClient(self._config, DEADLINE_SECONDS, may_drop=False)
        self._tasks: dict[Query, asyncio.Task[Outcome]] = {}
        self._period_ends = time.monotonic() + _CACHE_SECONDS

    async def _call(self, calls: ProviderClient, query: Query) -> Outcome:
        gate, deadline = calls.gates[query.provider], time.monotonic() + DEADLINE_SECONDS
        while not calls.can_ask(query.provider):
            if gate.is_closed or max(gate.ready_at, time.monotonic()) > deadline:
                return self._forget_soon(query, gate)
            await asyncio.sleep(0.05)
        answer = await calls.ask(self._crawler, query)
        return Outcome(answer.hits) if answer else self._forget_soon(query, gate)

    def _forget_soon(self, query: Query, gate: Gate) -> Outcome:
        asyncio.get_running_loop().call_later(_FAILURE_CACHE_SECONDS, self._tasks.pop, query, None)
        problem = "it has had its calls for these ten minutes" if gate.is_closed else "it is resting between calls"
        return Outcome(problem=gate.problem or problem, is_throttled=gate.is_throttled)


def _merged(copies: dict[str, Hit]) -> dict[str, Any]:
    fullest = max(copies.values(), key=lambda hit: len(hit.snippet))
    return {
        "url": fullest.url,
        "title": fullest.title,
        "snippet": fullest.snippet,
        "site": locate(fullest.url).site,
        "providers": list(copies),
    }
