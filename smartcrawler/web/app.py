"""The routes."""

import asyncio

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from smartcrawler.api.served import ServedLibrary
from smartcrawler.errors import BadInputError, BusyError, NotFoundError, SmartCrawlerError
from smartcrawler.messages import as_sentence
from smartcrawler.search.engines import Engines
from smartcrawler.search.live import LiveSearch
from smartcrawler.web.control_views import ControlViews, controlling
from smartcrawler.web.crawl_views import CrawlViews
from smartcrawler.web.downloads import Downloads
from smartcrawler.web.parameters import text_in
from smartcrawler.web.record_views import RecordViews
from smartcrawler.web.rendering import Pages, asset
from smartcrawler.web.search_views import SearchViews
from smartcrawler.web.start_views import StartViews
from smartcrawler.web.table_views import TableViews

_STATUS_BY_ERROR = {BadInputError: 400, NotFoundError: 404, BusyError: 409}
_ASSETS = {"page.css": "text/css", "page.js": "text/javascript", "icon.svg": "image/svg+xml"}


def build_app(library: ServedLibrary, engines: Engines, live: LiveSearch, program: str) -> Starlette:
    pages = Pages(program)
    search, control = SearchViews(library, pages, engines, live), ControlViews(library, pages)
    crawls, records, tables = CrawlViews(library, pages), RecordViews(library, pages), TableViews(library, pages)
    downloads, starts = Downloads(library, pages), StartViews(library, pages)

    async def front(request: Request) -> Response:
        return await (search.page(request) if text_in(request, "q") else asyncio.to_thread(starts.home, request))

    def description(request: Request) -> Response:
        text = pages.render(request, "opensearch.xml", {"origin": str(request.base_url).rstrip("/")})
        return Response(text, media_type="application/opensearchdescription+xml")

    def explain(request: Request, error: Exception) -> Response:
        status, message = _explained(error)
        if request.url.path.startswith("/api/"):
            return JSONResponse({"error": message}, status)
        return pages.page(request, "error.html", {"message": message}, status)

    actions = (starts.start, starts.addresses, starts.preview, downloads.fetch)
    steering = (control.stop, control.resume, control.collect, control.update, control.vet, control.delete)
    routes = [
        Route("/", front),
        Route("/web", search.web_part),
        Route("/live", search.live_page, methods=["POST"]),
        Route("/live", search.live_from_link),
        Route("/crawl", crawls.crawl),
        Route("/sites", crawls.sites),
        Route("/site", crawls.site),
        Route("/log", crawls.log),
        Route("/delete", control.ask_to_delete),
        Route("/records", tables.table),
        Route("/facets", tables.facets),
        Route("/record", records.record),
        Route("/download", downloads.feed),
        Route("/download/table", downloads.table),
        Route("/download/log", downloads.log),
        Route("/download/files", downloads.saved_files),
        Route("/files", downloads.files_page),
        *(Route(f"/{action.__name__}", controlling(action), methods=["POST"]) for action in (*actions, *steering)),
        Route("/api/search", search.as_json),
        Route("/api/web", search.web_as_json),
        Route("/api/live", search.live_as_json, methods=["POST"]),
        Route("/api/crawls", crawls.keywords_as_json),
        Route("/api/crawl", crawls.crawl_as_json),
        Route("/api/site", crawls.site_as_json),
        Route("/api/records", records.table_as_json),
        Route("/api/record", records.record_as_json),
        Route("/opensearch.xml", description),
        Route("/static/{name}", _static),
    ]
    return Starlette(routes=routes, exception_handlers={HTTPException: explain, SmartCrawlerError: explain})


def _static(request: Request) -> Response:
    if (name := request.path_params["name"]) not in _ASSETS:
        raise HTTPException(404)
    return Response(asset(f"static/{name}"), media_type=_ASSETS[name], headers={"Cache-Control": "max-age=3600"})


def _explained(error: Exception) -> tuple[int, str]:
    if isinstance(error, HTTPException):
        return error.status_code, error.detail
    status = next((status for kind, status in _STATUS_BY_ERROR.items() if isinstance(error, kind)), 503)
    return status, as_sentence(str(error))
