"""The pages of a topic and of its sites."""

from collections.abc import Callable
from typing import Any

from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from smartcrawler.api.served import ServedLibrary
from smartcrawler.terminal.search_log import as_markdown
from smartcrawler.web.parameters import name_in, sites_in, text_in
from smartcrawler.web.rendering import Pages
from smartcrawler.web.tables import Row, Table
from smartcrawler.web.wording import completeness, is_lacking

_COMMON_SORT_KEYS: dict[str, Callable[[Row], Any]] = {
    "title": lambda row: (row["title"] or row["site"]).casefold(),
    "role": lambda row: row["role"] or "~",
    "score": lambda row: row["score"] or 0,
    "verdict": lambda row: row["verdict"] or "~",
}
_REJECTED_VIEW = {"rejected": ("Rejected by you", lambda row: row["verdict"] == "rejected")}

_DATABASES = Table(
    {
        "all": ("All but the rejected", lambda row: row["verdict"] != "rejected"),
        "databases": ("Databases on the topic", lambda row: row["relevant"] and row["role"] == "database"),
        "searches": ("Site searches on the topic", lambda row: row["relevant"] and row["role"] != "database"),
        "general": ("General catalogues", lambda row: row["general"] and row["is_wanted"]),
        "off": ("Judged off the topic", lambda row: not row["is_wanted"] and not row["verdict"]),
        "unvetted": ("Without a verdict", lambda row: not row["verdict"]),
        "collected": ("With records", lambda row: bool(row["records"]) and row["verdict"] != "rejected"),
        "lacking": ("Lacking records", lambda row: is_lacking(row) and row["verdict"] != "rejected"),
        **_REJECTED_VIEW,
    },
    _COMMON_SORT_KEYS
    | {
        "size": lambda row: max(row[name] or 0 for name in ("records", "estimated_total", "size")),
        "read": lambda row: row["harvested_at"] or "",
        "complete": completeness,
    },
)
_SITES = Table(
    {
        "visited": ("Visited", lambda row: row["visits"] > 0),
        "deep": ("On the topic and searchable", lambda row: row["relevant"] and row["searchable"]),
        "unread": ("Closed or not reached", lambda row: row["status"] in ("blocked", "failed")),
        "queued": ("Not visited", lambda row: not row["visits"]),
        **_REJECTED_VIEW,
    },
    _COMMON_SORT_KEYS
    | {"pages": lambda row: row["pages"], "found": lambda row: row["found_by"], "status": lambda row: row["status"]},
)


class CrawlViews:
    """The views of a topic and its sites. They block on the database, so Starlette runs them in threads."""

    def __init__(self, library: ServedLibrary, pages: Pages) -> None:
        self._library, self._pages = library, pages

    def keywords_as_json(self, request: Request) -> Response:
        return JSONResponse(self._library.keywords())

    def crawl(self, request: Request) -> Response:
        keyword = name_in(request, "keyword")
        # The runs come first, so that a page which says that they have ended has all that they found.
        data, databases = self._library.runs(keyword), self._library.database_details(keyword)
        rejected = [
            row for row in databases if row["site"] == text_in(request, "done") and row["verdict"] == "rejected"
        ]
        data |= self._library.progress(keyword) | _DATABASES.shown(request, databases)
        told = {row["site"] for row in rejected}  # these have a notice of their own
        kept = [row for row in databases if row["verdict"] != "rejected"]
        data |= {
            "databases": sum(map(_DATABASES.views["databases"][1], databases)),
            "has_any": bool(databases),
            "has_general": any(row["general"] for row in kept),
            "just_rejected": rejected[:1],
            "fruitless": [x for x in self._library.fruitless_addresses(keyword) if x["site"] not in told],
        }
        return self._pages.page(request, "crawl.html", data)

    def crawl_as_json(self, request: Request) -> Response:
        library, keyword = self._library, name_in(request, "keyword")
        met = [site for site in library.sites(keyword) if site["visits"] or site["status"] != "queued"]
        more = {"sites": met, "databases": library.databases(keyword)}
        return JSONResponse(library.progress(keyword) | library.report(keyword) | more)

    def log(self, request: Request) -> Response:
        """The log counts copies, so it waits for those of a large topic to be found."""
        data = self._library.runs(keyword := name_in(request, "keyword"))
        merging = self._library.merging(keyword)
        text = as_markdown(self._library.report(keyword, log=True)) if merging == "ready" else ""
        return self._pages.page(request, "log.html", data | {"text": text, "merging": merging})

    def sites(self, request: Request) -> Response:
        keyword = name_in(request, "keyword")
        data = self._library.runs(keyword) | _SITES.shown(request, self._library.sites(keyword))
        return self._pages.page(request, "sites.html", data)

    def site(self, request: Request) -> Response:
        data = self._library.runs(name_in(request, "keyword")) | self._site(request)
        databases = {row["form_id"]: row for row in self._library.database_details(data["keyword"], data["site"])}
        is_general = any(row["general"] for row in databases.values())
        return self._pages.page(request, "site.html", data | {"databases": databases, "general": is_general})

    def site_as_json(self, request: Request) -> Response:
        return JSONResponse(self._site(request))

    def _site(self, request: Request) -> Row:
        name_in(request, "site")
        return self._library.site(name_in(request, "keyword"), sites_in(request)[0])
