"""Runs the search page in Scrapy's event loop."""

import socket
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn
from scrapy.crawler import Crawler

from smartcrawler.api.served import ServedLibrary
from smartcrawler.options.config import Config
from smartcrawler.search.engines import Engines
from smartcrawler.search.live import LiveSearch
from smartcrawler.web.app import build_app
from smartcrawler.web.guard import Guard


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Scrapy handles them, and cancels serve()."""
        yield


async def serve(
    crawler: Crawler, config: Config, library: ServedLibrary, listener: socket.socket, names: list[str], program: str
) -> None:
    routes = build_app(library, Engines(crawler, config), LiveSearch(crawler), program)
    app = Guard(routes, names)
    options = uvicorn.Config(app, log_config=None, access_log=False, lifespan="off", ws="none", server_header=False)
    await _Server(options).serve([listener])
