"""The library as a server's clients may use it."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from threading import RLock
from typing import IO, Any

from smartcrawler.api import parameters
from smartcrawler.api.child import Child
from smartcrawler.api.copy_finder import CopyFinder, Readiness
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
from smartcrawler.harvest.stopping import HAS_EVERYTHING
from smartcrawler.options.callers import Caller
from smartcrawler.options.inputs.verdicts import Word, seen_as_of
from smartcrawler.search.sources import StoredSource
from smartcrawler.search.stored import sources_for
from smartcrawler.store.state.runs import runs_of
from smartcrawler.store.state.sites import sites_trusted
from smartcrawler.store.state.topics import all_topics, description_of, find_topic, remember_search
from smartcrawler.store.state.verdicts import store_vettings
from smartcrawler.store.views.crawl import fruitless_addresses, harvest_curve, run_states, site_rows, sites_named
from smartcrawler.store.views.databases import database_details, database_of, with_news
from smartcrawler.store.views.record_links import with_own_page
from smartcrawler.store.views.records import RecordTable, changes_of, find_record
from smartcrawler.store.views.report import centre_pages, topic_totals
from smartcrawler.store.views.rows import Selection
from smartcrawler.store.views.site import site_details
from smartcrawler.table.question import Question

_MAX_RUNNING_JOBS = 4
_COLLECTING = ("surface", "refresh")
_UPDATE_REQUESTS = 10_000  # as many as the first collecting had


class ServedLibrary(Library):
    """A Library for clients: arguments name no file and open no private address, and running crawls are limited.

    It also has the views that only the servers need.
    """

    _caller = Caller.CLIENT

    def __init__(self, settings: dict[str, Any]) -> None:
        super().__init__(settings=settings)
        self._starting, self._copies = RLock(), CopyFinder(self._settings)

    # Crawling.

    def start(self, spider: str, keyword: str, **arguments: Any) -> Job:
        return self._start_if_free(spider, arguments | {"keyword": keyword}, Caller.CLIENT)

    def collect(self, keyword: str, sites: Collection[str] | None, scope: str | None, queries: str | None) -> None:
        """Collect the databases of these sites, or all on the topic. Those that have been collected are updated."""
        with self._starting:
            self._refuse_if_running(keyword, *_COLLECTING)
            rows = self._chosen(keyword, sites)
            unread = sorted({row["site"] for row in rows if queries or not _is_collected(row, scope)})
            collected = sorted({row["site"] for row in rows}.difference(unread))
            if unread:
                named = unread if sites or collected else None  # a run for all may be shared with workers
                self.start("surface", keyword, sites=named, scope=scope, queries=queries)
            if collected:
                self._refresh(keyword, collected)

    def update(self, keyword: str) -> None:
        with self._starting:
            self._refuse_if_running(keyword, *_COLLECTING)
            self._refresh(keyword, [])

    def preview_addresses(self, addresses: str) -> tuple[list[Data], list[str]]:
        """Return a preview's entries, and its warnings."""
        entries, warnings = Child("preview", self._settings, addresses, Caller.CLIENT).reply()
        return entries, warnings

    def preview_stored(self, keyword: str, sites: Collection[str]) -> tuple[list[Data], list[str]]:
        """Do the same for the stored databases of these sites."""
        rows = self._chosen(keyword, sites)
        urls, caller = sorted({row["url"] for row in rows}), self._caller_for(keyword, {row["site"] for row in rows})
        entries, warnings = Child("preview", self._settings, urls, caller).reply()
        known = {row["site"]: {"title": row["title"]} for row in rows}  # an inner page has a title of its own
        return [entry | known.get(entry["site"], {}) for entry in entries], warnings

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
        under_way = {id for id, child in list(self._children.items()) if not child.ended.is_set()}
        return {"keyword": topic.keyword, "runs": run_states(database, topic, under_way)}

    def can_locate(self, keyword: str) -> bool:
        """Whether a search for databases has anything to start from, without addresses."""
        return bool(self._config.build_providers() or (self._store.exists and find_topic(self._store.open(), keyword)))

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
        database, topic = self._topic(keyword)
        return with_news(database, topic, database_details(database, topic, site))

    def fruitless_addresses(self, keyword: str) -> list[Data]:
        return fruitless_addresses(*self._topic(keyword))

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

    def selected(self, keyword: str, only: Selection, question: Question) -> RecordTable:
        return self._table(keyword, only, question)

    def merging(self, keyword: str) -> Readiness:
        return self._copies.readiness(*self._topic(keyword))

    def about_records(self, keyword: str, ids: Collection[str]) -> dict[str, Data]:
        """Return each record's `change` in the last update, and whether it `has_page` of its own on its site."""
        database, topic = self._topic(keyword)
        with database.reading() as connection:
            linked = with_own_page(connection, [topic.id], ids)
        changes = changes_of(database, topic, ids)
        return {id: {"change": changes.get(id), "has_page": id in linked} for id in ids}

    def export_table(self, keyword: str, file: IO[bytes], format: str, only: Selection, question: Question) -> None:
        from smartcrawler.store.views.export import Export

        output = self._output(file, format)
        output.fill(Export(*self._topic(keyword), ["record"], only, question, output.encoding).write)

    def files_folder(self) -> Path:
        from smartcrawler.spiders.download import files_folder

        return files_folder(self._settings.get("FILES_STORE"))

    def record(self, keyword: str, id: str) -> Data:
        if found := find_record(*self._topic(keyword), id):
            return found
        raise NotFoundError(f"no record has the id {id}")

    # Searching.

    def live_sources(self, query: str, sites: list[str]) -> list[StoredSource]:
        return sources_for(self._store.open(), query, sites)

    def sites_named(self, words: str) -> list[str]:
        return sites_named(self._store.open(), words)

    def remember(self, query: str) -> None:
        """Keep the owner's search for `surface`, if the settings allow that and the database is free."""
        if self._config.reuse_searches:
            with suppress(StoreError):
                remember_search(self._store.open(), query)

    def _start_if_free(self, spider: str, arguments: Data, caller: Caller) -> Job:
        with self._starting:
            self._refuse_if_running(arguments["keyword"], spider)
            if sum(not child.ended.is_set() for child in self._children.values()) >= _MAX_RUNNING_JOBS:
                raise BusyError(f"{_MAX_RUNNING_JOBS} crawls are running; wait for one to end, or stop it")
            return self._start(spider, self._settings, arguments, caller)

    def _refuse_if_running(self, keyword: str, *spiders: str) -> None:
        with suppress(NotCrawledError):
            for run in self.runs(keyword)["runs"]:
                if run["spider"] in spiders and run["state"] == "running":
                    raise AlreadyRunningError(f"{run['spider']} is already running for {keyword!r}, as job {run['id']}")

    def _refresh(self, keyword: str, sites: list[str]) -> None:
        arguments = {"keyword": keyword, "seeds": sites or None, "max_requests": _UPDATE_REQUESTS}
        self._start_if_free("refresh", arguments, self._caller_for(keyword, sites) if sites else Caller.CLIENT)

    def _chosen(self, keyword: str, sites: Collection[str] | None) -> list[Data]:
        rows = (row for row in database_details(*self._topic(keyword)) if row["verdict"] != "rejected")
        if chosen := [row for row in rows if (row["is_wanted"] if sites is None else row["site"] in sites)]:
            return chosen
        raise BadInputError("tick at least one database that you have not rejected")

    def _caller_for(self, keyword: str, sites: Collection[str]) -> Caller:
        """Sites that the user has named to an earlier crawl stay open, even at private addresses."""
        database, topic = self._topic(keyword)
        return Caller.PYTHON if sites_trusted(database, topic.id).issuperset(sites) else Caller.CLIENT


def _is_collected(row: Data, scope: str | None) -> bool:
    """Whether a database has given all that collecting it in this scope would bring."""
    wants_all = scope == "all" or not (scope or row["general"])
    is_narrower = row["is_only_asked"] or (row["only_topic"] and wants_all)
    return bool(row["records"]) and row["stop_reason"] in (*HAS_EVERYTHING, "capped") and not is_narrower
