"""Sends a search to the found databases, and merges their answers as they arrive."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from scrapy.crawler import Crawler

from smartcrawler.browser.renderer import Renderer
from smartcrawler.crawl.source_client import ReplyReader, task_request
from smartcrawler.middlewares import required
from smartcrawler.middlewares.guard import AddressGuardMiddleware
from smartcrawler.middlewares.refusals import explain, is_own_fault
from smartcrawler.options.config import Config
from smartcrawler.pages.urls import locate
from smartcrawler.ranking.source_rank import title_key
from smartcrawler.search.fusion import fuse
from smartcrawler.search.stored import Data, StoredSource
from smartcrawler.surfacing.html.result_lists import Source
from smartcrawler.surfacing.outcome import ACCESS_BARRIERS, SOURCE_STOPS
from smartcrawler.surfacing.queries.planner import QuerySeeds
from smartcrawler.surfacing.queries.progress import QueryProgress
from smartcrawler.topic.keyword import Keyword

logger = logging.getLogger(__name__)

DEADLINE_SECONDS = 15.0

_SOURCES = 8
_HOPELESS = ("robots", "ignores_query", *ACCESS_BARRIERS)


@dataclass
class _Line:
    """A source that is kept between searches, with what it has learned of its empty page."""

    source: Source
    seen: set[str]
    turn: asyncio.Lock = field(default_factory=asyncio.Lock)


class LiveSearch:
    def __init__(self, crawler: Crawler) -> None:
        self._crawler, self._config = crawler, Config.read(crawler.settings)
        self._replies = ReplyReader(Renderer(crawler), "auto")
        self._lines: dict[str, _Line] = {}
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

    async def _ask(self, stored: StoredSource, query: str, deadline: float) -> list[Data] | str:
        """The records on its first result page, or what went wrong."""
        line = self._line(stored)
        async with line.turn:
            try:
                return await self._query(line, query, deadline)
            except Exception as error:
                if is_own_fault(error):
                    logger.exception("Error while asking %s", stored.site)
                return explain(error)

    async def _query(self, line: _Line, query: str, deadline: float) -> list[Data] | str:
        source, listing = line.source, QueryProgress(query, "given")
        line.seen.clear()
        while not (source.stop_reason or listing.pages) and asyncio.get_running_loop().time() < deadline:
            task = source.task_for(listing)
            response = await self._crawler.engine.download_async(task_request(task))
            found = await self._replies.read(task, response)
            if listing.pages:
                return [
                    {
                        "url": r.address.url if r.address else response.url,
                        "title": r.title,
                        "text": r.text,
                        "site": source.site,
                    }
                    for _, r in found
                ]
        self._lines.pop(source.id, None)
        return SOURCE_STOPS[source.stop_reason or "errors"]

    def _line(self, stored: StoredSource) -> _Line:
        if stored.key not in self._lines:
            if stored.is_seed:
                required(self._crawler, AddressGuardMiddleware).trusted.add(stored.site)
            seen: set[str] = set()
            source = Source(stored.key, stored.form, QuerySeeds(""), seen)
            source.is_rendered = bool(stored.progress and stored.progress["rendered"])
            source.session.is_fresh = not source.session.has_tokens
            self._lines[stored.key] = _Line(source, seen)
        return self._lines[stored.key]


def _state(tasks: dict[str, asyncio.Task[list[Data] | str]], query: str, limit: int, unanswered: str) -> Data:
    outcomes = {site: task.result() if task.done() else unanswered for site, task in tasks.items()}
    lists = {site: found for site, found in outcomes.items() if isinstance(found, list)}
    matcher, results = Keyword(query), []
    for copies in fuse(lists, key=lambda record: title_key(record["title"]) or record["url"])[:limit]:
        first, *others = copies.values()
        shown = {name: first[name] for name in ("url", "site", "title")}
        also_at = [{"site": other["site"], "url": other["url"]} for other in others]
        results.append(shown | {"snippet": matcher.snippet(first["text"]), "also_at": also_at})
    sources = [
        {"site": site, "status": "answered" if site in lists else outcome, "records": len(lists.get(site, ()))}
        for site, outcome in outcomes.items()
    ]
    return {"results": results, "sources": sources}
