"""Sends a search to the found databases, and merges their answers as they arrive."""

import asyncio
import logging
from collections.abc import AsyncIterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from scrapy.crawler import Crawler

from smartcrawler.browser.renderer import Renderer
from smartcrawler.crawl.responses import as_reply, as_request
from smartcrawler.forms.endpoint import is_api_call, objection_to_stored
from smartcrawler.harvest.options import SourceOptions
from smartcrawler.harvest.platforms.recipe_apis import RECIPE
from smartcrawler.harvest.progress import SavedSource
from smartcrawler.harvest.queries.seeds import QuerySeeds
from smartcrawler.harvest.records.record import Record
from smartcrawler.harvest.source import SearchExtent, Source
from smartcrawler.harvest.stopping import ACCESS_BARRIERS, stop_fact
from smartcrawler.middlewares import required
from smartcrawler.middlewares.guard import AddressGuardMiddleware
from smartcrawler.middlewares.refusals import explain, is_own_fault
from smartcrawler.options.config import Config
from smartcrawler.options.recipes import read_recipes
from smartcrawler.pages.urls import locate
from smartcrawler.search.merging import fold_copies, fuse
from smartcrawler.search.sources import StoredSource
from smartcrawler.search.stored import Data
from smartcrawler.table.copies import copies_among
from smartcrawler.table.metadata import CommonFields
from smartcrawler.table.works import Work
from smartcrawler.topic.keyword import Keyword

logger = logging.getLogger(__name__)

DEADLINE_SECONDS = 15.0

_SOURCES = 20
_TOO_MANY = f"only {_SOURCES} databases are; choose its site to ask it"
_OFF_TOPIC = "it belongs to another topic; choose its site to ask it"
_TOO_LATE = "no answer in time"
_UNCLEAR = "its reply has no results, and does not say that nothing matches"
_HOPELESS = ("robots", "ignores_query", *ACCESS_BARRIERS)


@dataclass
class _CachedSource:
    """A source that is kept between searches, with what it has learned of its empty result page."""

    source: Source
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)


class _Answer(NamedTuple):
    records: Sequence[Record] = ()
    problem: str | None = None
    extent: SearchExtent = SearchExtent()


class _Listed(NamedTuple):
    key: str
    """That of its source."""
    url: str
    title: str
    text: str


class LiveSearch:
    def __init__(self, crawler: Crawler) -> None:
        self._crawler, self._config = crawler, Config.read(crawler.settings)
        self._renderer, self._recipes = Renderer(crawler), read_recipes(self._config.recipes)
        self._cache: dict[str, _CachedSource] = {}
        self._tasks: set[asyncio.Task[Any]] = set()

    async def run(self, query: str, sources: list[StoredSource], limit: int) -> AsyncIterator[Data]:
        """The merged answers so far: at once, and again with each that arrives. The last one is final."""
        loop = asyncio.get_running_loop()
        deadline, places = loop.time() + DEADLINE_SECONDS, _SOURCES
        answers: dict[str, asyncio.Future[_Answer]] = {}
        for source in sources:
            if objection := self._objection(source) or (None if places else _TOO_MANY):
                answers[source.key] = loop.create_future()
                answers[source.key].set_result(_Answer(problem=f"not asked: {objection}"))
            else:
                places -= 1
                answers[source.key] = task = asyncio.create_task(self._ask(source, query, deadline))
                self._tasks.add(task)
                task.add_done_callback(self._tasks.discard)
        while (awaited := [answer for answer in answers.values() if not answer.done()]) and loop.time() < deadline:
            yield _state(sources, answers, query, limit, "waiting")
            await asyncio.wait(awaited, timeout=deadline - loop.time(), return_when=asyncio.FIRST_COMPLETED)
        yield _state(sources, answers, query, limit, _TOO_LATE)

    def _objection(self, source: StoredSource) -> str | None:
        sites, reason = (source.site, locate(source.form.action).site), source.progress and source.progress.stop_reason
        if any(self._config.skips(site, is_seed=source.is_seed) for site in sites):
            return "it is in SMARTCRAWLER_SKIP_SITES"
        if self._recipes.skips_form(source.form):
            return "your recipe skips it"
        if source.form.protocol == RECIPE and not self._recipes.for_form(source.form):
            return "no recipe names it any more"
        if reason in _HOPELESS or (source.form.query_field and not source.takes_words):
            return stop_fact(reason or "errors")
        if not source.takes_words:
            return "it has no box for words"
        return objection_to_stored(source.form) or (None if source.is_on_topic else _OFF_TOPIC)

    async def _ask(self, stored: StoredSource, query: str, deadline: float) -> _Answer:
        """The records on its first result page."""
        cached = self._cached(stored)
        try:
            async with asyncio.timeout_at(deadline), cached.lock:
                answer = await self._search(cached.source, query, deadline)
        except TimeoutError:
            answer = _Answer(problem=_TOO_LATE)
        except Exception as error:
            if is_own_fault(error):
                logger.exception("Error while asking %s", stored.site)
            answer = _Answer(problem=explain(error))
        if answer.problem:
            self._cache.pop(stored.key, None)
        return answer

    async def _search(self, source: Source, query: str, deadline: float) -> _Answer:
        source.search(query)
        records = []
        while request := source.next_request():
            if request.pause > deadline - asyncio.get_running_loop().time():
                return _Answer(problem=stop_fact("throttled"))
            await asyncio.sleep(request.pause)
            # Scrapy must end the download itself, to free the site's slot.
            response = await asyncio.shield(self._crawler.engine.download_async(as_request(request)))
            records += await source.read(as_reply(request, response))
        progress, extent = source.progress(), source.search_extent()
        if not records and progress.stop_reason != "unfinished":
            fact = stop_fact(progress.stop_reason)
            return _Answer(problem=f"{fact} ({progress.detail})" if progress.detail else fact)
        return _Answer(records, None if records or extent.is_clear else _UNCLEAR, extent)

    def _cached(self, stored: StoredSource) -> _CachedSource:
        if stored.key not in self._cache:
            if stored.is_trusted:
                required(self._crawler, AddressGuardMiddleware).trusted.add(stored.site)
            options = SourceOptions(
                QuerySeeds(""), details="false", browser=self._renderer, recipe=self._recipes.for_form(stored.form)
            )
            source = Source(stored.form, options)
            if stored.progress:
                source.restore(SavedSource(stored.progress))
            self._cache[stored.key] = _CachedSource(source)
        return self._cache[stored.key]


def _state(
    sources: list[StoredSource], futures: Mapping[str, asyncio.Future[_Answer]], query: str, limit: int, unanswered: str
) -> Data:
    answers = {key: each.result() if each.done() else _Answer(problem=unanswered) for key, each in futures.items()}
    by_key, merged, matcher = {source.key: source for source in sources}, _merged(answers), Keyword(query)

    def place_of(listed: _Listed) -> Data:
        is_alone = sum(record.url == listed.url for record in answers[listed.key].records) == 1
        has_page = is_alone and not is_api_call(by_key[listed.key].form, listed.url)
        return {"site": by_key[listed.key].site, "url": listed.url, "has_page": has_page}

    results = [
        place_of(first)
        | {"title": first.title, "snippet": matcher.snippet(first.text), "also_at": list(map(place_of, copies))}
        for first, *copies in merged[:limit]
    ]
    asked = [
        {"site": source.site, "title": source.title, "form_id": source.form_id, "status": answer.problem or "answered"}
        | {"records": len(answer.records), "total": answer.extent.total, "has_more": answer.extent.has_more}
        for source, answer in zip(sources, answers.values(), strict=True)
    ]
    return {"results": results, "total": len(merged), "sources": asked}


def _merged(answers: Mapping[str, _Answer]) -> list[list[_Listed]]:
    """Return the records of all answers, best first, each with its copies."""
    lists = {key: [_Listed(key, x.url, x.title, x.text) for x in answer.records] for key, answer in answers.items()}
    works: dict[_Listed, Work] = {}
    for key, answer in answers.items():
        commons = CommonFields().read_all([(record.url, record.data) for record in answer.records])
        works |= {x: Work(key, x.url, x.title, common, x.text) for x, common in zip(lists[key], commons, strict=True)}
    records = fold_copies(list(works), copies_among(list(works.values())))
    first_of = {copy: record[0] for record in records for copy in record}
    return [list(copies.values()) for copies in fuse(lists, first_of.get)]
