"""The crawls that a server's clients may start."""

from collections.abc import Collection
from contextlib import suppress
from threading import RLock
from typing import Any

from smartcrawler.api.child import Child
from smartcrawler.api.job import Job
from smartcrawler.api.library import Data, Library
from smartcrawler.errors import AlreadyRunningError, BadInputError, BusyError, NotCrawledError, NotFoundError
from smartcrawler.harvest.stopping import HAS_EVERYTHING
from smartcrawler.options.callers import Caller
from smartcrawler.store.state.runs import runs_of
from smartcrawler.store.state.sites import sites_trusted
from smartcrawler.store.state.topics import find_topic
from smartcrawler.store.views.crawl import run_states
from smartcrawler.store.views.databases import database_details

_MAX_RUNNING_JOBS = 4
_COLLECTING = ("surface", "refresh")
_UPDATE_REQUESTS = 10_000  # as many as the first collecting had


class ClientLibrary(Library):
    """A Library for clients: arguments name no file and open no private address, and running crawls are limited."""

    _caller = Caller.CLIENT

    def __init__(self, settings: dict[str, Any]) -> None:
        super().__init__(settings=settings)
        self._starting = RLock()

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

    def runs(self, keyword: str) -> Data:
        """The keyword as it was first spelt, and its runs."""
        database, topic = self._topic(keyword)
        under_way = {id for id, child in list(self._children.items()) if not child.ended.is_set()}
        return {"keyword": topic.keyword, "runs": run_states(database, topic, under_way)}

    def can_locate(self, keyword: str) -> bool:
        """Whether a search for databases has anything to start from, without addresses."""
        return bool(self._config.build_providers() or (self._store.exists and find_topic(self._store.open(), keyword)))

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
