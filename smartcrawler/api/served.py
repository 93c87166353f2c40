"""What the web page and the MCP server read."""

from collections import deque
from collections.abc import Collection
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import IO, Any

from smartcrawler.api import parameters
from smartcrawler.api.client import ClientLibrary
from smartcrawler.api.copy_finder import CopyFinder, Readiness
from smartcrawler.api.library import Data
from smartcrawler.api.parameters import Names
from smartcrawler.errors import BadInputError, NotFoundError, StoreError
from smartcrawler.options.inputs.verdicts import Word, seen_as_of
from smartcrawler.search.sources import StoredSource
from smartcrawler.search.stored import sources_for
from smartcrawler.store.state.runs import runs_of
from smartcrawler.store.state.topics import all_topics, description_of, remember_search
from smartcrawler.store.state.verdicts import store_vettings
from smartcrawler.store.views.addresses import fruitless_addresses
from smartcrawler.store.views.crawl import harvest_curve, site_rows, sites_named
from smartcrawler.store.views.databases import database_details, database_of, with_news
from smartcrawler.store.views.record_links import with_own_page
from smartcrawler.store.views.records import RecordTable, changes_of, find_record
from smartcrawler.store.views.report import centre_pages, topic_totals
from smartcrawler.store.views.rows import Selection
from smartcrawler.store.views.site import site_details
from smartcrawler.table.question import Question

_TABLES_KEPT = 12


class ServedLibrary(ClientLibrary):
    """A ClientLibrary with the views that only the servers need."""

    def __init__(self, settings: dict[str, Any]) -> None:
        super().__init__(settings)
        self._copies = CopyFinder(self._settings)
        self._recent = deque[tuple[object, RecordTable]](maxlen=_TABLES_KEPT)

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
        return self.selected(keyword, parameters.selection(site, form, None), question)

    def selected(self, keyword: str, only: Selection, question: Question) -> RecordTable:
        """A recent table with the same rows is used again, so that turning its pages does not sort it anew."""
        table = self._table(keyword, only, question)
        mark = self._store.open(), table.mark, question.order, question.columns, question.merge
        if earlier := [each for known, each in list(self._recent) if known == mark]:
            return earlier[0]
        self._recent.append((mark, table))
        return table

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
