"""The tools. Their docstrings and annotations are what an agent reads."""

from contextlib import nullcontext
from threading import Lock
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from smartcrawler.api import JobStatus, parameters
from smartcrawler.api.served import ServedLibrary
from smartcrawler.mcp.replies import REPLY_SIZE, Data, abridged, fitting, reply, shortened
from smartcrawler.table.conditions import NAMES

Keyword = Annotated[str, Field(description="The topic's name, such as 'birds of prey'.", max_length=200)]
Query = Annotated[
    str, Field(description="Plain words, all of which must occur. There are no operators.", max_length=300)
]
JobId = Annotated[int, Field(description="The job_id that find_databases or collect_records gave.", ge=1, lt=2**31)]
Budget = Annotated[int, Field(description="The most HTTP requests that it may make.", ge=1, le=100_000)]
Cursor = Annotated[
    int,
    BeforeValidator(lambda given: given or 0),  # many callers send null for what they do not give
    Field(description="The next_cursor of the previous reply.", ge=0, lt=2**31),
]
Results = Annotated[int, Field(description="The most results in each list.", ge=1, le=20)]
Texts = Annotated[list[str] | None, Field(max_length=200)]
Sites = Annotated[Texts, Field(description="Only these sites, as list_databases names them.")]

Site = Annotated[str | None, Field(description="Only this site's.")]
FormId = Annotated[str | None, Field(description="Only this database's, from list_databases.")]
Conditions = Annotated[
    Texts,
    Field(
        description="Conditions that must all hold: NAME=VALUE, or with !=, <, <=, >, >=, or ~ for 'has these words'."
        f" NAME is one of {', '.join(NAMES)}, or data.NAME from list_fields."
    ),
]

_LOG_LISTS = ("providers", "databases", "rejected_sites", "runs")
_STOP_WAIT_SECONDS = 10
_PAGED_LISTS = ("records", "pages")  # the lists of a search that have further pages
_OMITTED_RECORD_FIELDS = ("kind", "keyword", "score", "query", "first_seen")


class Tools:
    def __init__(self, library: ServedLibrary) -> None:
        self._library = library
        self._search_lock = Lock()  # one search at a time leaves the machine, since each has its own pacing

    def find_databases(
        self,
        keyword: Keyword,
        also: Annotated[Texts, Field(description="Synonyms and translations. Any one counts as the topic.")] = None,
        exclude: Annotated[Texts, Field(description="Terms that mark a site as off the topic.")] = None,
        strike: Annotated[Texts, Field(description="Synonyms that a crawl has found, and is not to use.")] = None,
        about: Annotated[str | None, Field(description="A sentence that describes the topic.")] = None,
        like: Annotated[Texts, Field(description="URLs of sites that are good examples of what is wanted.")] = None,
        seeds: Annotated[Texts, Field(description="URLs to start from, such as pages that list such sites.")] = None,
        max_requests: Budget = 2000,
        resume: Annotated[bool, Field(description="Go on with a crawl that has spent its budget.")] = False,
    ) -> Data:
        """Start a crawl of the web for searchable databases on a topic. It takes minutes, and returns a job at once.

        Follow it with job_status, then call list_databases. The same call goes on with a job that was stopped.
        """
        given = {"also": also, "exclude": exclude, "strike": strike, "about": about, "like": like, "seeds": seeds}
        job = self._library.start(
            "site_locator", keyword, max_requests=max_requests, resume="true" if resume else "auto", **given
        )
        return _job_reply(job.status())

    def preview(self, urls: Annotated[list[str], Field(description="Home or search pages.", max_length=5)]) -> Data:
        """Look at sites before collecting: each database's size, fields and first records, and a harvest's length.

        It stores nothing, and takes up to a minute or so, as a site is sent at most 30 requests.
        """
        with self._search_lock:
            entries = self._library.preview(urls)
        shown = [{name: value for name, value in entry.items() if name != "recipe"} for entry in entries]
        return _lists({"databases": shown})

    def collect_records(
        self,
        keyword: Keyword,
        sites: Annotated[Texts, Field(description="From list_databases. By default, all relevant sites.")] = None,
        seeds: Annotated[Texts, Field(description="Instead of sites: URLs of search pages not yet found.")] = None,
        queries: Annotated[Texts, Field(description="Your own queries, which are sent first.")] = None,
        fill: Annotated[
            dict[str, str] | None,
            Field(description="Values to keep fixed: creators, subjects, year ('1800..1899'), or a form's fields."),
        ] = None,
        scope: Annotated[
            Literal["all", "topic", "queries"] | None,
            Field(
                description="All of each database, only what is on the topic, or only what your queries find. "
                "By default all, except that a general catalogue gives only the topic."
            ),
        ] = None,
        max_requests: Budget = 10_000,
    ) -> Data:
        """Start collecting the records behind a topic's databases, by querying their forms and APIs. Returns a job.

        A site is sent a request a second. Follow it with job_status, then read with get_records. Calling it again
        goes on where it ended.
        """
        given = {"sites": sites or None, "seeds": seeds, "queries": queries, "fill": fill, "scope": scope}
        return _job_reply(self._library.start("surface", keyword, max_requests=max_requests, **given).status())

    def job_status(
        self,
        job_id: JobId,
        wait_seconds: Annotated[float, Field(description="Wait so long for it to end.", ge=0, le=50)] = 0,
    ) -> Data:
        """A job's state (running, stopping, finished, stopped or failed), its requests so far, and the topic's totals.

        Once it has ended, the detail says why, and what to do next.
        """
        return _job_reply(self._library.job(job_id).wait(wait_seconds))

    def stop_job(self, job_id: JobId) -> Data:
        """Stop a job. What it has found is kept, and the call that started it resumes it."""
        return _job_reply(self._library.job(job_id).stop(_STOP_WAIT_SECONDS))

    def list_topics(self, cursor: Cursor = 0) -> Data:
        """The keywords that have been crawled, with counts of their sites and records."""
        topics = self._library.topics()
        return _page("topics", topics[cursor:], cursor, len(topics))

    def list_databases(self, keyword: Keyword, cursor: Cursor = 0) -> Data:
        """The searchable sources found for a topic, relevant databases first.

        The role 'site_search' only searches a site's own pages. 'records' counts those collected. All are in only if
        the stop_reason is 'complete' or 'exhausted'; otherwise stop_detail says what is missing.
        """
        databases = self._library.databases(keyword)
        return _page("databases", databases[cursor:], cursor, len(databases))

    def vet_sites(
        self,
        keyword: Keyword,
        accept: Annotated[Texts, Field(description="Sites that are on the topic.")] = None,
        reject: Annotated[Texts, Field(description="Sites that are not. They are never fetched or listed.")] = None,
        clear: Annotated[Texts, Field(description="Sites whose verdict is taken back.")] = None,
        note: Annotated[str | None, Field(description="Why; kept with these sites.", max_length=1000)] = None,
    ) -> Data:
        """Store verdicts on sites, from which the next find_databases learns.

        With no sites, it lists the doubtful ones on which a verdict is worth most.
        """
        if accept or reject or clear or note:
            stored = self._library.vet(keyword, accept=accept, reject=reject, clear=clear, note=note)
            return reply({"sites": fitting(stored)}, changed=sum(site["changed"] for site in stored))
        return reply({"doubtful_sites": fitting(self._library.doubtful_sites(keyword))})

    def list_fields(self, keyword: Keyword, site: Site = None, form_id: FormId = None, cursor: Cursor = 0) -> Data:
        """The fields that get_records can ask by, each with its type, samples and commonest values.

        Those without 'data.' have the same name in every database. 'filled' is the share of records that have one.
        """
        fields = self._library.fields(keyword, site=site or None, form=form_id or None)
        return _page("fields", fields[cursor:], cursor, len(fields))

    def get_records(
        self,
        keyword: Keyword,
        site: Site = None,
        form_id: FormId = None,
        where: Conditions = None,
        columns: Annotated[
            Texts, Field(description="Only these fields, such as title, year, url or data.NAME.")
        ] = None,
        sort: Annotated[str | None, Field(description="A field's name. A minus before it reverses the order.")] = None,
        merge: Annotated[bool, Field(description="One row for each thing, whichever databases hold it.")] = False,
        cursor: Cursor = 0,
        limit: Annotated[int, Field(description="The most records. Fewer come if they are long.", ge=1, le=500)] = 20,
    ) -> Data:
        """A page of the collected records of all the topic's databases, with their total and a count for each database.

        Each has its URL, its text, the common fields under 'metadata' and its source's own under 'data'.
        For a question, give conditions, and a few columns so that many rows fit: where=["text~heron", "year<1900"].
        'unknown' counts the records that have no value in a field, and so could not meet its condition.
        """
        question = parameters.question(where, columns or None, sort, merge)
        table = self._library.table(keyword, question, site=site or None, form=form_id or None)
        omitted = () if columns else _OMITTED_RECORD_FIELDS
        rows = [{name: x for name, x in row.items() if name not in omitted} for row in table.rows(cursor, limit)]
        found = _page("records", list(map(_without_unknown, rows)), cursor, len(table))
        counts = table.counts()
        found["untrusted"] |= {"databases": fitting(counts["databases"], REPLY_SIZE // 8)}
        return found | {"unknown": counts["unknown"]}

    def download(
        self,
        keyword: Keyword,
        sites: Sites = None,
        where: Conditions = None,
        file_types: Annotated[Texts, Field(description="Endings of file names, such as pdf.")] = None,
        max_requests: Budget = 1000,
        max_bytes: Annotated[int, Field(description="The most bytes that it may fetch.", ge=1, le=2**34)] = 2**30,
    ) -> Data:
        """Start saving the collected records' files in the server's folder. Returns a job.

        Afterwards each file in get_records has its 'path' within that folder. Calling it again goes on where it ended.
        """
        given = {"sites": sites or None, "where": where, "file_types": file_types, "max_bytes": max_bytes}
        return _job_reply(self._library.start("download", keyword, max_requests=max_requests, **given).status())

    def search_log(self, keyword: Keyword) -> Data:
        """How the topic was searched, for a methods section: providers, queries, databases, counts and commands."""
        log = self._library.report(keyword, log=True)
        lists = {name: value for name, value in log.items() if name in _LOG_LISTS}
        found = _lists(lists, **{name: log[name] for name in ("version", "first_run", "last_run", "records")})
        found["untrusted"] |= shortened({"terms": log["terms"]})
        return found

    def delete(
        self,
        keyword: Keyword,
        site: Annotated[str | None, Field(description="Only this site of the topic.")] = None,
        yes: Annotated[bool, Field(description="Set it only once the user has agreed to this deletion.")] = False,
    ) -> Data:
        """Remove a topic, or one site of it, for good. Without 'yes' it only says what would go."""
        gone = self._library.delete(keyword, site=site, dry_run=not yes)
        return reply({}, **gone)

    def search(
        self,
        query: Query,
        sites: Sites = None,
        limit: Results = 10,
        page: Annotated[int, Field(description="The next_page of the previous reply.", ge=1, le=10_000)] = 1,
        web: Annotated[bool, Field(description="Also send the query to web search engines.")] = False,
    ) -> Data:
        """Search the collected records and crawled pages of all topics, and name the databases that may have more.

        It only matches words. For a year, a creator or another field, use get_records with conditions.
        """
        with self._search_lock if web else nullcontext():
            found = self._library.search(query, site=sites or None, limit=limit, page=page, web=web)
        found["providers"] = [{"name": name, "status": status} for name, status in found["providers"].items()]
        names = ("records", "databases", "top_pages", "pages", "web", "providers")
        own = {name: found[name] for name in ("counts", "at_least", "next_page", "suggestion")}
        return _lists({name: found[name] for name in names if found[name]}, **own)

    def live_search(self, query: Query, sites: Sites = None, limit: Results = 10) -> Data:
        """Send a query to the found databases themselves, and merge their first result pages. It takes up to 20 s.

        Use it for fresh results, or for databases whose records have not been collected. Nothing is stored.
        """
        with self._search_lock:
            found = self._library.search(query, site=sites or None, limit=limit, live=True)["live"]
        return _lists({"results": found["results"], "sources": found["sources"]}, total=found["total"])


def _job_reply(status: JobStatus) -> Data:
    """Build the reply for a job's status. The detail goes under 'untrusted', as it may quote a site."""
    own = {name: value for name, value in status.items() if name not in ("id", "detail")}
    return reply(shortened({"detail": status["detail"]}), job_id=status["id"], **own)


def _without_unknown(row: Data) -> Data:
    known = {name: value for name, value in row.get("metadata", {}).items() if value not in (None, [])}
    return row | {"metadata": known} if "metadata" in row else row


def _page(name: str, rows: list[Data], cursor: int, total: int) -> Data:
    end = cursor + len(shown := fitting(rows))
    return reply({name: shown}, total=total, next_cursor=end if end < total else None)


def _lists(lists: dict[str, list[Data]], **own: object) -> Data:
    """Fit several lists into one reply.

    A paged list keeps all its rows, since its next page starts after them. The others share the room that is left.
    """
    paged = {name: rows for name, rows in lists.items() if name in _PAGED_LISTS}
    others = {name: rows for name, rows in lists.items() if name not in paged}
    room = (REPLY_SIZE * 3 // 4 if others else REPLY_SIZE) if paged else 0
    shown = {name: [abridged(row, room // sum(map(len, paged.values()))) for row in paged[name]] for name in paged}
    shown |= {name: fitting(rows, (REPLY_SIZE - room) // len(others)) for name, rows in others.items()}
    left_out = {name: len(rows) - len(shown[name]) for name, rows in others.items() if len(rows) > len(shown[name])}
    return reply(shown, left_out_for_size=left_out, **own)
