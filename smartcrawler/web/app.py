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
from smartcrawler.web.parameters import text_in
from smartcrawler.web.record_views import RecordViews
from smartcrawler.web.rendering import Pages, asset
from smartcrawler.web.search_views import SearchViews

_STATUS_BY_ERROR = {BadInputError: 400, NotFoundError: 404, BusyError: 409}
_ASSETS = {"page.css": "text/css", "page.js": "text/javascript", "icon.svg": "image/svg+xml"}


def build_app(library: ServedLibrary, engines: Engines, live: LiveSearch, program: str) -> Starlette:
    pages = Pages(program)
    search, control = SearchViews(library, pages, engines, live), ControlViews(library, pages)
    crawls, records = CrawlViews(library, pages), RecordViews(library, pages)

    async def front(request: Request) -> Response:
        return await (search.page(request) if text_in(request, "q") else asyncio.to_thread(control.home, request))

    def description(request: Request) -> Response:
        text = pages.render(request, "opensearch.xml", {"origin": str(request.base_url).rstrip("/")})
        return Response(text, media_type="application/opensearchdescription+xml")

    def explain(request: Request, error: Exception) -> Response:
        status, message = _explained(error)
        if request.url.path.startswith("/api/"):
            return JSONResponse({"error": message}, status)
        return pages.page(request, "error.html", {"message": message}, status)

    actions = (control.start, control.stop, control.resume, control.collect, control.vet)
    routes = [
        Route("/", front),
        Route("/web", search.web_part),
        Route("/live", search.live_page, methods=["POST"]),
        Route("/crawl", crawls.crawl),
        Route("/sites", crawls.sites),
        Route("/site", crawls.site),
        Route("/records", records.table),
        Route("/record", records.record),
        Route("/download", records.download),
        *(Route(f"/{action.__name__}", controlling(action), methods=["POST"]) for action in actions),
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
    return next((status for kind, status in _STATUS_BY_ERROR.items() if isinstance(error, kind)), 503), as_sentence(
        str(error)
    )
