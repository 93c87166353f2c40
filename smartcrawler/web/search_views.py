"""The result page and the live search."""

import asyncio
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from jinja2 import Environment
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response, StreamingResponse

from smartcrawler.api.served import ServedLibrary
from smartcrawler.options.inputs import as_address
from smartcrawler.pages.text import clean
from smartcrawler.search.engines import Engines
from smartcrawler.search.live import LiveSearch
from smartcrawler.search.stored import Data
from smartcrawler.web.guard import is_from_another_site

_BRIEF_WAIT = 0.8
_LONGEST_QUERY = 300
_MOST_RESULTS = 100
_LIVE_RESULTS = 30
_LATER = "<!-- later -->"


class _Search(NamedTuple):
    query: str
    sites: list[str]
    limit: int


class SearchViews:
    def __init__(self, library: ServedLibrary, pages: Environment, engines: Engines, live: LiveSearch) -> None:
        self._library, self._pages, self._engines, self._live = library, pages, engines, live
        self._writer = ThreadPoolExecutor(1)  # its own thread, since a crawl can keep it waiting

    async def page(self, request: Request) -> Response:
        """The stored results are sent at once. The providers' follow, or the page's script fetches them."""
        if not clean(request.query_params.get("q", "")):
            return HTMLResponse(self._render("home.html", {"crawled": await asyncio.to_thread(self._library.keywords)}))
        search = _search_in(request)
        start, _, end = self._render("results.html", await self._stored(request, search), search).partition(_LATER)

        async def parts() -> AsyncIterator[str]:
            yield start
            yield (
                self._render(
                    "web.html", await self._engines.results(*search, _BRIEF_WAIT) | {"is_final": False}, search
                )
                + end
            )

        return StreamingResponse(parts(), media_type="text/html")

    async def web_part(self, request: Request) -> Response:
        search = _search_in(request)
        return HTMLResponse(self._render("web.html", await self._engines.results(*search) | {"is_final": True}, search))

    async def live_page(self, request: Request) -> Response:
        """Each state of the merged list is sent as it comes, and the style sheet shows only the last."""
        search = _search_in(request, _LIVE_RESULTS)
        start, _, end = self._render("live.html", {}, search).partition(_LATER)
        states = await self._ask_sources(search)

        async def parts() -> AsyncIterator[str]:
            yield start
            async for state in states:
                yield self._render("live_state.html", state, search)
            yield end

        return StreamingResponse(parts(), media_type="text/html")

    async def as_json(self, request: Request) -> Response:
        search = _search_in(request)
        return JSONResponse(await self._stored(request, search) | await self._engines.results(*search, _BRIEF_WAIT))

    async def web_as_json(self, request: Request) -> Response:
        return JSONResponse(await self._engines.results(*_search_in(request)))

    async def live_as_json(self, request: Request) -> Response:
        states = await self._ask_sources(_search_in(request, _LIVE_RESULTS))
        return JSONResponse([state async for state in states][-1])

    async def _stored(self, request: Request, search: _Search) -> Data:
        self._engines.ask(search.query)
        found = await asyncio.to_thread(
            self._library.search, search.query, site=search.sites or None, limit=search.limit
        )
        # Past searches become queries to databases, so another site must not be able to plant one.
        if not is_from_another_site(request.headers):
            asyncio.get_running_loop().run_in_executor(self._writer, self._library.remember, search.query)
        return found

    async def _ask_sources(self, search: _Search) -> AsyncIterator[Data]:
        sources = await asyncio.to_thread(self._library.live_sources, search.query, search.sites)
        return self._live.run(search.query, sources, search.limit)

    def _render(self, name: str, data: Data, search: _Search | None = None) -> str:
        return self._pages.get_template(name).render(
            data | (search._asdict() | {"site": next(iter(search.sites), None)} if search else {})
        )


def _search_in(request: Request, usual_limit: int = 10) -> _Search:
    given = request.query_params
    query, limit = clean(given.get("q", ""))[:_LONGEST_QUERY], given.get("limit") or str(usual_limit)
    if not query:
        raise HTTPException(400, "Give a query as q.")
    if not (limit.isdecimal() and len(limit) < 5 and 0 < int(limit) <= _MOST_RESULTS):
        raise HTTPException(400, f"The limit must be from 1 to {_MOST_RESULTS}.")
    try:
        return _Search(query, [as_address(site).site for site in given.getlist("site") if site], int(limit))
    except ValueError as error:
        raise HTTPException(400, str(error)) from None
