"""The routes. Each page has its data as JSON under /api."""

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.routing import Route

from smartcrawler.api.served import ServedLibrary
from smartcrawler.errors import BadInputError, BusyError, NotFoundError, SmartCrawlerError
from smartcrawler.plurals import as_sentence
from smartcrawler.search.engines import Engines
from smartcrawler.search.live import LiveSearch
from smartcrawler.web.crawl_views import CrawlViews
from smartcrawler.web.rendering import asset, templates
from smartcrawler.web.search_views import SearchViews

_STATUSES = {BadInputError: 400, NotFoundError: 404, BusyError: 409}
_ASSETS = {"page.css": "text/css", "page.js": "text/javascript", "icon.svg": "image/svg+xml"}


def build_app(library: ServedLibrary, engines: Engines, live: LiveSearch, program: str) -> Starlette:
    pages = templates(program)
    search, crawls = SearchViews(library, pages, engines, live), CrawlViews(library, pages)

    def static(request: Request) -> Response:
        if (name := request.path_params["name"]) not in _ASSETS:
            raise HTTPException(404)
        return Response(asset(f"static/{name}"), media_type=_ASSETS[name], headers={"Cache-Control": "max-age=3600"})

    def description(request: Request) -> Response:
        text = pages.get_template("opensearch.xml").render(origin=str(request.base_url).rstrip("/"))
        return Response(text, media_type="application/opensearchdescription+xml")

    def explain(request: Request, error: Exception) -> Response:
        status, message = (
            _status_of(error),
            error.detail if isinstance(error, HTTPException) else as_sentence(str(error)),
        )
        if request.url.path.startswith("/api/"):
            return JSONResponse({"error": message}, status)
        return HTMLResponse(pages.get_template("error.html").render(message=message), status)

    routes = [
        Route("/", search.page),
        Route("/web", search.web_part),
        Route("/live", search.live_page, methods=["POST"]),
        Route("/api/search", search.as_json),
        Route("/api/web", search.web_as_json),
        Route("/api/live", search.live_as_json, methods=["POST"]),
        *(Route(prefix + "/crawl", crawls.crawl) for prefix in ("", "/api")),
        *(Route(prefix + "/site", crawls.site) for prefix in ("", "/api")),
        Route("/api/crawls", crawls.keywords),
        Route("/download", crawls.download),
        Route("/opensearch.xml", description),
        Route("/static/{name}", static),
    ]
    return Starlette(routes=routes, exception_handlers={HTTPException: explain, SmartCrawlerError: explain})


def _status_of(error: Exception) -> int:
    if isinstance(error, HTTPException):
        return error.status_code
    return next((status for kind, status in _STATUSES.items() if isinstance(error, kind)), 503)
