"""The result page and the live search."""

import asyncio
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse, Response, StreamingResponse

from smartcrawler.api.library import Data
from smartcrawler.api.served import ServedLibrary
from smartcrawler.pages.text import clean
from smartcrawler.pages.urls import site_of
from smartcrawler.search.engines import Engines
from smartcrawler.search.live import LiveSearch
from smartcrawler.web.guard import is_from_another_site
from smartcrawler.web.parameters import number_in, sites_in, text_in
from smartcrawler.web.rendering import Pages, here_for

_BRIEF_WAIT_SECONDS = 0.8
_USUAL_RESULTS = 10
_MAX_RESULTS = 100
_DEFAULT_LIVE_RESULTS = 30


class _Search(NamedTuple):
    query: str
    sites: list[str]
    limit: int

    def for_page(self) -> Data:
        return {"query": self.query, "only": self.sites, "limit": self.limit}


class SearchViews:
    def __init__(self, library: ServedLibrary, pages: Pages, engines: Engines, live: LiveSearch) -> None:
        self._library, self._pages, self._engines, self._live = library, pages, engines, live
        self._writer = ThreadPoolExecutor(1)  # its own thread, since a crawl can keep it waiting

    async def page(self, request: Request) -> Response:
        """Stream the result page: stored results at once, then the providers', unless its script must fetch those."""
        search = await self._typed_search(request)
        found = await self._stored(request, search)
        start, end = self._pages.render_around(request, "results.html", found | search.for_page())

        async def parts() -> AsyncIterator[str]:
            yield start
            if found["page"] == 1:
                web = await self._engines.results(*search, _BRIEF_WAIT_SECONDS)
                yield self._render(request, "web.html", web | {"is_final": False}, search)
            yield end

        return StreamingResponse(parts(), media_type="text/html")

    async def web_part(self, request: Request) -> Response:
        search = await self._typed_search(request)
        web = await self._engines.results(*search)
        return HTMLResponse(self._render(request, "web.html", web | {"is_final": True}, search))

    async def live_page(self, request: Request) -> Response:
        """Stream each state of the merged live results as it comes. The style sheet shows only the last."""
        search = await self._typed_search(request, _DEFAULT_LIVE_RESULTS)
        start, end = self._pages.render_around(request, "live.html", search.for_page())
        states = await self._ask_sources(search)

        async def parts() -> AsyncIterator[str]:
            yield start
            async for state in states:
                yield self._render(request, "live_state.html", state, search)
            yield end

        return StreamingResponse(parts(), media_type="text/html")

    def live_from_link(self, request: Request) -> Response:
        """Lead a bookmark to the search, whose button asks the databases. A mere link must not send them queries."""
        return RedirectResponse(here_for(request)("/", limit=None), 303)

    async def as_json(self, request: Request) -> Response:
        search = _search_in(request)
        found = await self._stored(request, search)
        return JSONResponse(
            found | await self._engines.results(*search, _BRIEF_WAIT_SECONDS) if found["page"] == 1 else found
        )

    async def web_as_json(self, request: Request) -> Response:
        return JSONResponse(await self._engines.results(*_search_in(request)))

    async def live_as_json(self, request: Request) -> Response:
        states = await self._ask_sources(_search_in(request, _DEFAULT_LIVE_RESULTS))
        return JSONResponse([state async for state in states][-1])

    async def _typed_search(self, request: Request, usual_limit: int = _USUAL_RESULTS) -> _Search:
        """In the page's box for a site, a person may also type words of its title."""
        typed = [text for text in map(clean, request.query_params.getlist("site")) if text]
        sites = [site for text in typed for site in await asyncio.to_thread(self._sites_for, text)]
        return _search_in(request, usual_limit, sites)

    def _sites_for(self, text: str) -> list[str]:
        site, named = site_of(text), self._library.sites_named(text)
        return [site] if site in named else named or [site or text]

    async def _stored(self, request: Request, search: _Search) -> Data:
        if (page := number_in(request, "page", 1)) == 1:
            self._engines.ask(search.query)
        found = await asyncio.to_thread(
            self._library.search, search.query, site=search.sites or None, limit=search.limit, page=page
        )
        # Past searches become queries to databases, so neither a visitor nor another site may plant one.
        if request.state.may_control and not is_from_another_site(request.headers):
            asyncio.get_running_loop().run_in_executor(self._writer, self._library.remember, search.query)
        return found

    async def _ask_sources(self, search: _Search) -> AsyncIterator[Data]:
        sources = await asyncio.to_thread(self._library.live_sources, search.query, search.sites)
        return self._live.run(search.query, sources, search.limit)

    def _render(self, request: Request, name: str, data: Data, search: _Search) -> str:
        return self._pages.render(request, name, data | search.for_page())


def _search_in(request: Request, usual_limit: int = _USUAL_RESULTS, sites: list[str] | None = None) -> _Search:
    if not (query := text_in(request, "q")):
        raise HTTPException(400, "Give a query as q.")
    return _Search(query, sites or sites_in(request, 400), number_in(request, "limit", usual_limit, _MAX_RESULTS))
