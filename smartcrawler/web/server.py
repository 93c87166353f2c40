"""Runs the web page in Scrapy's event loop."""

import socket
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from ipaddress import ip_address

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
from smartcrawler.web.app import build_app
from smartcrawler.web.guard import Guard


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Scrapy handles them, and cancels serve()."""
        yield


def listen(host: str, port: int) -> tuple[socket.socket, str]:
    """The socket, and the page's URL."""
    is_ipv6 = ":" in host
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if is_ipv6 else socket.AF_INET)
    except OSError as error:
        cause = (error.strerror or str(error)).partition(" (while")[0]
        raise SmartCrawlerError(f"cannot listen on {host} port {port}: {cause}; see --port and --host") from None
    # asyncio does that only for sockets of its own making. Without it, each reply waits 40 ms for an acknowledgment.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener, f"http://{f'[{host}]' if is_ipv6 else host}:{listener.getsockname()[1]}/"


def serve(settings: Settings, listener: socket.socket, names: Sequence[str], program: str) -> None:
    """Answer to these names until a signal comes."""
    config, library = Config.read(settings), ServedLibrary(changed_settings(settings))

    async def run(crawler: Crawler) -> None:
        routes = build_app(library, Engines(crawler, config), LiveSearch(crawler), program)
        app = Guard(routes, names, is_on_loopback=ip_address(listener.getsockname()[0]).is_loopback)
        options = uvicorn.Config(app, log_config=None, access_log=False, lifespan="off", ws="none", server_header=False)
        await _Server(options).serve([listener])

    run_beside_engine(settings, config, run)
