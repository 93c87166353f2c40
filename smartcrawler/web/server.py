"""Runs the web page in Scrapy's event loop."""

import os
import secrets
import socket
import sys
import webbrowser
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from threading import Thread

import uvicorn
from scrapy.crawler import Crawler
from scrapy.settings import Settings

from smartcrawler.api.served import ServedLibrary
from smartcrawler.api.settings import changed_settings
from smartcrawler.errors import SmartCrawlerError
from smartcrawler.options.config import Config
from smartcrawler.search.engines import Engines
from smartcrawler.search.live import LiveSearch
from smartcrawler.search.runner import run_beside_engine
from smartcrawler.store.db.database import Database
from smartcrawler.web.app import build_app
from smartcrawler.web.guard import Guard


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Leave signals to Scrapy, which cancels serve()."""
        yield


def listen(host: str, port: int) -> tuple[socket.socket, str]:
    """Open the listening socket, and return it with the page's URL."""
    is_ipv6 = ":" in host
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if is_ipv6 else socket.AF_INET)
    except OSError as error:
        cause = (error.strerror or str(error)).partition(" (while")[0]
        raise SmartCrawlerError(f"cannot listen on {host} port {port}: {cause}; see --port and --host") from None
    # asyncio sets TCP_NODELAY only on its own sockets. Without it, each reply waits 40 ms for an acknowledgment.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener, f"http://{f'[{host}]' if is_ipv6 else host}:{listener.getsockname()[1]}/"


def new_token() -> str:
    return secrets.token_hex(24)


def open_in_browser(url: str) -> None:
    """Open a URL if $BROWSER is set or a person is at a screen. A text browser would take over the terminal."""
    has_screen = sys.platform != "linux" or {"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys()
    if os.environ.get("BROWSER") or (sys.stdout.isatty() and has_screen):
        Thread(target=webbrowser.open, args=[url], daemon=True).start()


def serve(settings: Settings, listener: socket.socket, names: Sequence[str], program: str, token: str) -> None:
    """Answer to these names until a signal comes. Whoever has the token may start and steer crawls."""
    config, library = Config.read(settings), ServedLibrary(changed_settings(settings))

    async def run(crawler: Crawler) -> None:
        routes = build_app(library, Engines(crawler, config), LiveSearch(crawler), program)
        app = Guard(routes, names, token, listener.getsockname()[1])
        options = uvicorn.Config(app, log_config=None, access_log=False, lifespan="off", ws="none", server_header=False)
        await _Server(options).serve([listener])

    run_beside_engine(settings, config, run, Database.open(config.database_url))
