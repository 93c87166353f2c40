"""The crawls in a database, and all that can be done with them."""

import logging
import os
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, Self

from smartcrawler.api import parameters
from smartcrawler.api.child import Child
from smartcrawler.api.job import Job
from smartcrawler.api.parameters import Names
from smartcrawler.api.store import Store, database_url
from smartcrawler.errors import BadInputError, NotFoundError
from smartcrawler.options.callers import Caller
from smartcrawler.options.config import Config
from smartcrawler.options.inputs.verdicts import Word
from smartcrawler.options.validation import Moment
from smartcrawler.search.stored import no_results, stored_results
from smartcrawler.store.db.database import Database
from smartcrawler.store.deletion import delete
from smartcrawler.store.state.runs import find_run, runs_of
from smartcrawler.store.state.sites import trust_sites
from smartcrawler.store.state.topics import Topic
from smartcrawler.store.state.verdicts import store_vettings
from smartcrawler.store.views.databases import database_rows
from smartcrawler.store.views.records import RecordTable
from smartcrawler.store.views.report import report, topic_rows
from smartcrawler.store.views.rows import Selection, check_selection
from smartcrawler.store.views.search_log import search_log
from smartcrawler.store.views.site import doubtful_sites
from smartcrawler.store.views.top_ten import Order
from smartcrawler.table.question import Question

if TYPE_CHECKING:
    from smartcrawler.api.output import Output

logger = logging.getLogger("smartcrawler")

Data = dict[str, Any]
File = str | os.PathLike[str]

_DATABASE_SETTING = "SMARTCRAWLER_DATABASE_URL"


class Library:
    """Starts crawls, and reads what they have found. It may be shared between threads.

    `database` is a URL or an SQLite file, by default that of SMARTCRAWLER_DATABASE_URL. `settings` are
    SmartCrawler's and Scrapy's, and hold for all that it does.

    A wrong argument raises BadInputError, an unknown keyword, site, form or job NotFoundError, and any other
    failure their base class SmartCrawlerError.
    """

    _caller = Caller.PYTHON

    def __init__(self, database: File | None = None, *, settings: Mapping[str, Any] | None = None) -> None:
        given = {**(settings or {}), **({} if database is None else {_DATABASE_SETTING: database_url(database)})}
        self._config = Config.read(given)
        self._store = Store(self._config.database_url)
        self._settings = given | {_DATABASE_SETTING: self._store.url}
        self._children: dict[int, Child] = {}

    def crawl(self, spider: str, *, settings: Mapping[str, Any] | None = None, **arguments: Any) -> Job:
        """Start a spider, such as site_locator or surface, in a child process, and return once it is under way.

        The arguments are the spider's, such as keyword and seeds. A list may stand for text between commas,
        and only a Path names a file. The crawl stops if this program ends, and the same call then resumes it.
        """
        merged = self._settings | dict(settings or {})
        if Store(Config.read(merged).database_url).url != self._store.url:
            raise BadInputError(
                f"bad setting {_DATABASE_SETTING}: a crawl uses its library's database; give it to Library()"
            )
        return self._start(spider, merged, arguments, self._caller)

    def preview(self, urls: Names | Path, *, settings: Mapping[str, Any] | None = None) -> list[Data]:
        """What each database at these addresses holds and what a harvest would take, as `preview --json` prints it."""
        given = parameters.crawl_arguments({"seeds": urls}).get("seeds", [])
        entries, warnings = Child("preview", self._settings | dict(settings or {}), given, self._caller).reply()
        for sentence in warnings:
            logger.warning("%s", sentence)
        return list(entries)

    def job(self, id: int) -> Job:
        """The job with this id, whoever has started it."""
        if not (parameters.positive(id, "id") < 2**31 and self._store.exists and find_run(self._store.open(), id)):
            raise NotFoundError(f"there is no job {id}")
        return Job(self._store, id, self._children.get(id))

    def jobs(self, keyword: str) -> list[Job]:
        """A keyword's jobs, newest first."""
        database, topic = self._topic(keyword)
        return [Job(self._store, run.id, self._children.get(run.id)) for run in runs_of(database, topic.id)]

    def topics(self) -> list[Data]:
        """Each crawled keyword, with counts of its sites, pages and records."""
        return topic_rows(self._store.open()) if self._store.exists else []

    def databases(self, keyword: str) -> list[Data]:
        """A row for each searchable source, as `report -O` writes them. The relevant databases come first."""
        return database_rows(*self._topic(keyword))

    def report(self, keyword: str, *, by: Order = "score", log: bool = False) -> Data:
        """All that `report --json` prints, with the top pages by "score" or "count". `log` gives the search log."""
        if by not in ("score", "count"):
            raise BadInputError(f"bad argument by: it must be 'score' or 'count' (got {by!r})")
        return search_log(*self._topic(keyword)) if log else report(*self._topic(keyword), by)

    def records(
        self,
        keyword: str,
        *,
        site: Names = None,
        form: Names = None,
        since: Moment | None = None,
        where: Names = None,
        columns: Names = None,
        sort: str | None = None,
        merge: bool = False,
    ) -> Iterator[Data]:
        """The records as feed rows, read as they are needed.

        `site` and `form` take one or several, a form by its id. `since` keeps those that were first seen,
        changed or withdrawn since a time, or within an age such as "30d". `where` takes conditions such as
        "year<1900", all of which must hold. With `merge`, each thing has one row, whichever databases hold it.
        """
        only, question = parameters.selection(site, form, since), parameters.question(where, columns, sort, merge)
        return self._table(keyword, only, question, is_export=True).rows()

    def count(
        self, keyword: str, *, site: Names = None, form: Names = None, where: Names = None, merge: bool = False
    ) -> Data:
        """The `total` of such rows, their `databases` with counts, and the records that are `unknown` in each field.

        Withdrawn records are not counted.
        """
        only, question = parameters.selection(site, form, None), parameters.question(where, merge=merge)
        return self._table(keyword, only, question).counts()

    def fields(self, keyword: str, *, site: Names = None, form: Names = None) -> list[Data]:
        """The fields that conditions may name, each with its type, samples and commonest values."""
        return self._table(keyword, parameters.selection(site, form, None), Question()).profile()

    def search(
        self, query: str, *, site: Names = None, limit: int = 10, page: int = 1, web: bool = False, live: bool = False
    ) -> Data:
        """What is stored for a query, as `search --json` prints it.

        With `web` it is also sent to the providers, and with `live` to the databases that were found.
        """
        query, sites = parameters.words(query, "query"), parameters.site_names(site)
        limit, page = parameters.positive(limit, "limit"), parameters.positive(page, "page")
        found = (
            stored_results(self._store.open(), query, sites, limit, page) if self._store.exists else no_results(query)
        )
        web = web and bool(self._config.build_providers())
        outside = Child("search", self._settings, query, sites, limit, web, live).reply() if web or live else {}
        return {**found, "web": [], "web_elsewhere": 0, "providers": {}, **outside}

    def doubtful_sites(self, keyword: str, *, limit: int = 20) -> list[Data]:
        """The sites on which a verdict would teach the judge most."""
        database, topic = self._topic(keyword)
        return doubtful_sites(database, topic.id, parameters.positive(limit, "limit"))

    def vet(
        self,
        keyword: str,
        *,
        accept: Names = None,
        reject: Names = None,
        clear: Names = None,
        annotate: Names = None,
        note: str | None = None,
        file: File | None = None,
    ) -> list[Data]:
        """Store verdicts on sites, and return each site's verdict, what it was, and whether it has changed.

        `note` is kept with these sites, and with those in `annotate`, whose verdicts stay. `file` is a list
        of databases with its verdict column filled in.
        """
        by_verdict: dict[Word | None, Names] = {
            "accepted": accept,
            "rejected": reject,
            "cleared": clear,
            None: annotate,
        }
        given = parameters.vettings(by_verdict, note, Path(file) if file else None)
        database, topic = self._topic(keyword)
        stored = store_vettings(database, topic.id, given)
        if self._caller.is_user:
            unmet = (site for site in stored if site["changed"] and not site["known"])
            trust_sites(database, topic.id, [site["site"] for site in unmet if site["verdict"] == "accepted"])
        return stored

    def export(
        self,
        keyword: str,
        file: File | IO[bytes],
        *,
        format: str | None = None,
        kinds: Names = None,
        site: Names = None,
        form: Names = None,
        since: Moment | None = None,
        where: Names = None,
        columns: Names = None,
        sort: str | None = None,
        merge: bool = False,
    ) -> int:
        """Write the feed, or a part as in records(), and count its rows. The file's ending gives the format."""
        from smartcrawler.store.views.export import Export  # it loads Scrapy, which reading does not need

        output, only = self._output(file, format), parameters.selection(site, form, since)
        wanted, question = parameters.row_kinds(kinds), parameters.question(where, columns, sort, merge)
        if since is not None and wanted and "record" not in wanted:
            raise BadInputError("since chooses among records, so kinds must have record")
        if question != Question() and set(wanted) - {"record"}:
            raise BadInputError("where, columns, sort and merge are for records alone, so leave kinds out")
        database, topic = self._topic(keyword)
        check_selection(database, topic, only)
        return output.fill(Export(database, topic, wanted, only, question, output.encoding).write)

    def export_databases(self, keyword: str, file: File | IO[bytes], *, format: str | None = None) -> int:
        """Write the rows of databases(), and count them. vet() takes the file back."""
        from smartcrawler.store.views.export import write_databases

        output = self._output(file, format)
        return output.fill(partial(write_databases, *self._topic(keyword), output.encoding))

    def delete(self, keyword: str, *, site: Names = None, dry_run: bool = False) -> Data:
        """Remove a topic, or some of its sites, from the database for good. Returns what has gone, or would go."""
        only = parameters.selection(site, None, None)
        database, topic = self._topic(keyword)
        check_selection(database, topic, only)
        gone = delete(database, topic, only.sites, dry_run=dry_run)
        # A later job may get the id of one that has gone.
        self._children = {id: child for id, child in self._children.items() if find_run(database, id)}
        return gone

    def close(self) -> None:
        """Close the database connections. Jobs go on, and the library reconnects if it is used again."""
        self._store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _start(self, spider: str, settings: Data, arguments: Data, caller: Caller) -> Job:
        child = Child("crawl", settings, spider, parameters.crawl_arguments(arguments), caller)
        self._children[id := child.reply()] = child
        return self.job(id)

    def _topic(self, keyword: str) -> tuple[Database, Topic]:
        return self._store.topic(parameters.words(keyword, "keyword"))

    def _table(self, keyword: str, only: Selection, question: Question, *, is_export: bool = False) -> RecordTable:
        database, topic = self._topic(keyword)
        check_selection(database, topic, only)
        return RecordTable(database, topic, only, question, is_export=is_export)

    def _output(self, file: File | IO[bytes], format: str | None) -> "Output":
        from smartcrawler.api.output import Output
        from smartcrawler.api.settings import scrapy_settings

        return Output(file, format, scrapy_settings(self._settings))
