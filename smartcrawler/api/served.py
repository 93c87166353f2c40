"""The library as a server's clients may use it."""

from contextlib import suppress
from dataclasses import asdict
from threading import Lock
from typing import Any

from smartcrawler.api import parameters
from smartcrawler.api.job import Job
from smartcrawler.api.library import Data, Library
from smartcrawler.api.parameters import Names
from smartcrawler.errors import (
    AlreadyRunningError,
    BadInputError,
    BusyError,
    NotCrawledError,
    NotFoundError,
    StoreError,
)
from smartcrawler.options.callers import Caller
from smartcrawler.options.inputs.verdicts import Word, seen_as_of
from smartcrawler.search.sources import StoredSource
from smartcrawler.search.stored import sources_for
from smartcrawler.store.state.runs import runs_of
from smartcrawler.store.state.topics import all_topics, description_of, remember_search
from smartcrawler.store.state.verdicts import store_vettings
from smartcrawler.store.views.crawl import harvest_curve, run_states, site_rows
from smartcrawler.store.views.databases import database_details, database_of
from smartcrawler.store.views.records import RecordTable, find_record
from smartcrawler.store.views.report import centre_pages, topic_totals
from smartcrawler.store.views.site import site_details
from smartcrawler.table.question import Question

_MAX_RUNNING_JOBS = 4


class ServedLibrary(Library):
    """A Library for clients: arguments name no file and open no private address, and running crawls are limited.

    It also has the views that only the servers need.
    """

    _caller = Caller.CLIENT

    def __init__(self, settings: dict[str, Any]) -> None:
        super().__init__(settings=settings)
        self._starting = Lock()

    # Crawling.

    def start(self, spider: str, keyword: str, **arguments: Any) -> Job:
        return self._start_if_free(spider, arguments | {"keyword": keyword}, Caller.CLIENT)

    def resume(self, keyword: str, id: int) -> Job:
        """Resume a job with its stored arguments. The client adds none, so a user's job keeps the user's rights."""
        database, topic = self._topic(keyword)
        if (run := next((run for run in runs_of(database, topic.id) if run.id == id), None)) is None:
            raise NotFoundError(f"there is no job {id}")
        call = run.call
        caller = Caller.PYTHON if call["is_users"] else Caller.CLIENT
        return self._start_if_free(run.spider, call["arguments"] | {"keyword": topic.keyword, "resume": "true"}, caller)

    def vet_as_shown(self, keyword: str, site: str, verdict: Word | None, note: str | None, shown: str | None) -> Data:
        """Store one verdict, unless the stored one has changed since a page showed `shown` as its `vetted_at`."""
        database, topic = self._topic(keyword)
        try:
            as_of = None if shown is None else seen_as_of(shown)
        except ValueError as error:
            raise BadInputError(str(error)) from None
        given = [each._replace(as_of=as_of) for each in parameters.vettings({verdict: [site]}, note, None)]
        return store_vettings(database, topic.id, given)[0]

    # Reading.

    def keywords(self) -> list[str]:
        return [topic.keyword for topic in all_topics(self._store.open())]

    def last_arguments(self, keyword: str) -> Data:
        """The topic's description, with the seeds and the budget with which it was last located."""
        database, topic = self._topic(keyword)
        calls = (run.call["arguments"] for run in runs_of(database, topic.id) if run.role == "locate" and run.call)
        last = {name: value for name, value in next(calls, {}).items() if name in ("seeds", "max_requests")}
        return asdict(description_of(database, topic.id)) | last

    def runs(self, keyword: str) -> Data:
        """The keyword as it was first spelt, and its runs."""
        database, topic = self._topic(keyword)
        return {"keyword": topic.keyword, "runs": run_states(database, topic)}

    def progress(self, keyword: str) -> Data:
        database, topic = self._topic(keyword)
        with database.reading() as connection:
            centres = centre_pages(connection, topic)
        return {
            "totals": topic_totals(database, topic),
            "harvest": harvest_curve(database, topic),
            "centre_pages": centres,
        }

    def database_details(self, keyword: str, site: str | None = None) -> list[Data]:
        return database_details(*self._topic(keyword), site)

    def database_of(self, keyword: str, form: str) -> Data:
        if found := database_of(*self._topic(keyword), form):
            return found
        raise NotFoundError(f"no form has the id {form}")

    def sites(self, keyword: str) -> list[Data]:
        return site_rows(*self._topic(keyword))

    def site(self, keyword: str, site: str) -> Data:
        if found := site_details(*self._topic(keyword), site):
            return found
        raise NotFoundError(f"the crawl for {keyword!r} has not met the site {site}")

    def table(self, keyword: str, question: Question, *, site: Names = None, form: Names = None) -> RecordTable:
        return self._table(keyword, parameters.selection(site, form, None), question)

    def record(self, keyword: str, id: str) -> Data:
        if found := find_record(*self._topic(keyword), id):
            return found
        raise NotFoundError(f"no record has the id {id}")

    # Searching.

    def live_sources(self, query: str, sites: list[str]) -> list[StoredSource]:
        return sources_for(self._store.open(), query, sites)

    def remember(self, query: str) -> None:
        """Keep the owner's search for `surface`, if the settings allow that and the database is free."""
        if self._config.reuse_searches:
            with suppress(StoreError):
                remember_search(self._store.open(), query)

    def _start_if_free(self, spider: str, arguments: Data, caller: Caller) -> Job:
        keyword = arguments["keyword"]
        with self._starting:
            with suppress(NotCrawledError):
                for run in self.runs(keyword)["runs"]:
                    if (run["spider"], run["state"]) == (spider, "running"):
                        raise AlreadyRunningError(f"{spider} is already running for {keyword!r}, as job {run['id']}")
            if sum(not child.ended.is_set() for child in self._children.values()) >= _MAX_RUNNING_JOBS:
                raise BusyError(f"{_MAX_RUNNING_JOBS} crawls are running; wait for one to end, or stop it")
            return self._start(spider, self._settings, arguments, caller)
