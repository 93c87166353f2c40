"""Sends a search to the found databases, and merges their answers as they arrive."""

import asyncio
import logging
from collections.abc import AsyncIterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from scrapy.crawler import Crawler

from smartcrawler.browser.renderer import Renderer
from smartcrawler.crawl.source_client import as_reply, as_request
from smartcrawler.middlewares import required
from smartcrawler.middlewares.guard import AddressGuardMiddleware
from smartcrawler.middlewares.refusals import explain, is_own_fault
from smartcrawler.options.config import Config
from smartcrawler.pages.urls import locate
from smartcrawler.ranking.source_rank import title_key
from smartcrawler.search.fusion import fuse
from smartcrawler.search.stored import Data, StoredSource
from smartcrawler.surfacing.outcome import ACCESS_BARRIERS, SOURCE_STOPS
from smartcrawler.surfacing.queries.seeds import QuerySeeds
from smartcrawler.surfacing.registry import source_for
from smartcrawler.surfacing.source import Progress, Record, SavedSource, Source, SourceOptions
from smartcrawler.topic.keyword import Keyword

logger = logging.getLogger(__name__)

DEADLINE_SECONDS = 15.0

_SOURCES = 8
_HOPELESS = ("robots", "ignores_query", *ACCESS_BARRIERS)


@dataclass
class _CachedSource:
    """A source that is kept between searches, with what it has learned of its empty result page."""

    source: Source
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)


class _Answer(NamedTuple):
    records: Sequence[Record] = ()
    problem: str | None = None


class LiveSearch:
    def __init__(self, crawler: Crawler) -> None:
        self._crawler, self._config = crawler, Config.read(crawler.settings)
        self._renderer = Renderer(crawler)
        self._cache: dict[str, _CachedSource] = {}
        self._tasks: set[asyncio.Task[Any]] = set()

    async def run(self, query: str, sources: list[StoredSource], limit: int) -> AsyncIterator[Data]:
        """The merged answers so far, once for each that arrives. The last one is final."""
        chosen = [source for source in sources if self._may_ask(source)][:_SOURCES]
        deadline = asyncio.get_running_loop().time() + DEADLINE_SECONDS
        tasks = {source.site: asyncio.create_task(self._ask(source, query, deadline)) for source in chosen}
        for task in tasks.values():
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)
        with suppress(TimeoutError):
            for arrival in asyncio.as_completed(tasks.values(), timeout=DEADLINE_SECONDS):
                await arrival
                if not all(task.done() for task in tasks.values()):
                    yield _state(tasks, query, limit, "waiting")
        yield _state(tasks, query, limit, "no answer in time")

    def _may_ask(self, source: StoredSource) -> bool:
        sites = (source.site, locate(source.form.action).site)
        is_skipped = any(self._config.skips(site, is_seed=source.is_seed) for site in sites)
        return not is_skipped and (source.progress or {}).get("stop_reason") not in _HOPELESS

    async def _ask(self, stored: StoredSource, query: str, deadline: float) -> _Answer:
        """The records on its first result page."""
        cached = self._cached(stored)
        async with cached.lock:
            try:
                answer = await self._search(cached.source, query, deadline)
            except Exception as error:
                if is_own_fault(error):
                    logger.exception("Error while asking %s", stored.site)
                return _Answer(problem=explain(error))
            if answer.problem:
                self._cache.pop(stored.key, None)
            return answer

    async def _search(self, source: Source, query: str, deadline: float) -> _Answer:
        source.search(query)
        records = []
        while request := source.next_request():
            if asyncio.get_running_loop().time() >= deadline:
                return _Answer(problem=SOURCE_STOPS["errors"])
            if request.pause > deadline - asyncio.get_running_loop().time():
                return _Answer(problem=SOURCE_STOPS["throttled"])
            await asyncio.sleep(request.pause)
            response = await self._crawler.engine.download_async(as_request(request))
            records += await source.read(as_reply(request, response))
        reason = source.progress().stop_reason
        return _Answer(records) if records or reason == "unfinished" else _Answer(problem=SOURCE_STOPS[reason])

    def _cached(self, stored: StoredSource) -> _CachedSource:
        if stored.key not in self._cache:
            if stored.is_trusted:
                required(self._crawler, AddressGuardMiddleware).trusted.add(stored.site)
            options = SourceOptions(QuerySeeds(""), details="false", browser=self._renderer)
            source = source_for(stored.form, options)
            if stored.progress:
                source.restore(SavedSource(Progress.from_dict(stored.progress)))
            self._cache[stored.key] = _CachedSource(source)
        return self._cache[stored.key]


def _state(tasks: dict[str, asyncio.Task[_Answer]], query: str, limit: int, unanswered: str) -> Data:
    answers = {site: task.result() if task.done() else _Answer(problem=unanswered) for site, task in tasks.items()}
    lists = {site: answer.records for site, answer in answers.items()}
    matcher, results = Keyword(query), []
    for copies in fuse(lists, key=lambda record: title_key(record.title) or record.url)[:limit]:
        (site, first), *others = copies.items()
        also_at = [{"site": other_site, "url": other.url} for other_site, other in others]
        shown = {"url": first.url, "site": site, "title": first.title}
        results.append(shown | {"snippet": matcher.snippet(first.text), "also_at": also_at})
    sources = [
        {"site": site, "status": answer.problem or "answered", "records": len(answer.records)}
        for site, answer in answers.items()
    ]
    return {"results": results, "sources": sources}
