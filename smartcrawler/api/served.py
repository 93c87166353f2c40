"""The library as a server's clients may use it."""

from contextlib import suppress
from threading import Lock
from typing import Any

from smartcrawler.api import parameters
from smartcrawler.api.job import Job
from smartcrawler.api.library import Data, Library
from smartcrawler.api.parameters import Names
from smartcrawler.errors import BusyError, NotCrawledError, NotFoundError, StoreError
from smartcrawler.options.callers import Caller
from smartcrawler.search.stored import StoredSource, sources_for
from smartcrawler.store.state.runs import runs_of
from smartcrawler.store.state.searches import remember_search
from smartcrawler.store.state.topics import all_topics
from smartcrawler.store.views.crawl import harvest_curve, site_map, visited_sites
from smartcrawler.store.views.rows import check_selection, record_page

_JOBS = 4  # at a time


class ServedLibrary(Library):
    """Its arguments name no file and open no private address, and a client cannot start crawls without end."""

    _caller = Caller.CLIENT

    def __init__(self, settings: dict[str, Any]) -> None:
        super().__init__(settings=settings)
        self._starting = Lock()

    def start(self, spider: str, keyword: str, **arguments: Any) -> Job:
        with self._starting:
            if running := self._running(spider, keyword):
                raise BusyError(f"{spider} is already running for {keyword!r}, as job {running[0]}")
            if sum(not child.ended.is_set() for child in self._children.values()) >= _JOBS:
                raise BusyError(f"{_JOBS} crawls are running; wait for one to end, or stop it")
            return self.crawl(spider, settings={}, keyword=keyword, **arguments)

    def record_page(
        self, keyword: str, *, site: Names = None, form: Names = None, offset: int, limit: int
    ) -> tuple[int, list[Data]]:
        """How many records there are, and a part of them."""
        only = parameters.selection(site, form, None)
        database, topic = self._topic(keyword)
        check_selection(database, topic, only)
        total, rows = record_page(database, topic, only, offset, limit)
        return total, list(map(vars, rows))

    def keywords(self) -> list[str]:
        return [topic.keyword for topic in all_topics(self._store.open())]

    def crawl_view(self, keyword: str) -> Data:
        """The report, with the harvest curve and the sites that were visited."""
        database, topic = self._topic(keyword)
        return self.report(keyword) | {
            "harvest": harvest_curve(database, topic),
            "sites": visited_sites(database, topic),
        }

    def site_view(self, keyword: str, site: str) -> Data:
        [name] = parameters.site_names(site)
        if found := site_map(*self._topic(keyword), name):
            return found
        raise NotFoundError(f"the crawl for {keyword!r} has not met the site {name}")

    def live_sources(self, query: str, sites: list[str]) -> list[StoredSource]:
        return sources_for(self._store.open(), query, sites, or_all=True)

    def remember(self, query: str) -> None:
        """Keep a person's search for `surface`, if the settings allow that and the database is free."""
        if self._config.reuse_searches:
            with suppress(StoreError):
                remember_search(self._store.open(), query)

    def _running(self, spider: str, keyword: str) -> list[int]:
        try:
            database, topic = self._topic(keyword)
        except NotCrawledError:
            return []
        alive = (run for run in runs_of(database, topic.id) if run.is_alive and not run.is_stopping)
        return [run.id for run in alive if run.spider == spider]
