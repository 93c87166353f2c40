"""The pages of a crawl and of its sites, and its downloads."""

from collections.abc import Iterator
from contextlib import ExitStack
from tempfile import TemporaryFile
from urllib.parse import quote

from jinja2 import Environment
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response, StreamingResponse

from smartcrawler.api.library import Data
from smartcrawler.api.served import ServedLibrary

_MEDIA_TYPES = {"csv": "text/csv", "json": "application/json"}


class CrawlViews:
    """These block on the database, so Starlette runs them in threads."""

    def __init__(self, library: ServedLibrary, pages: Environment) -> None:
        self._library, self._pages = library, pages

    def keywords(self, request: Request) -> Response:
        return JSONResponse(self._library.keywords())

    def crawl(self, request: Request) -> Response:
        return self._answer(request, "crawl.html", self._library.crawl_view(request.query_params.get("keyword", "")))

    def site(self, request: Request) -> Response:
        given = request.query_params
        return self._answer(
            request, "site.html", self._library.site_view(given.get("keyword", ""), given.get("site", ""))
        )

    def download(self, request: Request) -> Response:
        given = request.query_params
        keyword, ending = given.get("keyword", ""), given.get("format", "csv")
        if ending not in _MEDIA_TYPES:
            raise HTTPException(400, "The format must be csv or json.")
        sites = list(filter(None, given.getlist("site"))) or None
        with ExitStack() as stack:
            file = stack.enter_context(TemporaryFile())
            self._library.export(keyword, file, format=ending, kinds=given.get("kinds"), site=sites)
            stack.pop_all()

        def chunks() -> Iterator[bytes]:
            with file:
                file.seek(0)
                yield from iter(lambda: file.read(2**16), b"")

        disposition = f"attachment; filename*=UTF-8''{quote(keyword, safe='')}.{ending}"
        return StreamingResponse(
            chunks(), media_type=_MEDIA_TYPES[ending], headers={"Content-Disposition": disposition}
        )

    def _answer(self, request: Request, template: str, data: Data) -> Response:
        if request.url.path.startswith("/api/"):
            return JSONResponse(data)
        return HTMLResponse(self._pages.get_template(template).render(data))
