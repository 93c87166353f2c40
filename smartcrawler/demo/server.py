"""Serves the demo's web on loopback, each site on a port of its own."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from smartcrawler.demo.sites import DemoWeb, Site
from smartcrawler.errors import SmartCrawlerError

_MEDIA_TYPES = {b"<!": "text/html", b"<?": "text/xml", b'{"': "application/json"}


@contextmanager
def serving(first_port: int = 0) -> Iterator[dict[str, str]]:
    """Serve the sites for the length of a `with` block, and yield their URLs by name. Port 0 takes free ones."""
    web = DemoWeb()
    with ExitStack() as stack:
        for number, (name, site) in enumerate(web.sites.items()):
            port = first_port and first_port + number
            try:
                server = stack.enter_context(ThreadingHTTPServer(("127.0.0.1", port), partial(_Handler, site)))
            except OSError as error:
                raise SmartCrawlerError(f"cannot listen on port {port}: {error.strerror}") from None
            Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
            stack.callback(server.shutdown)
            web.urls[name] = f"http://127.0.0.1:{server.server_port}/"
        yield web.urls


class _Handler(BaseHTTPRequestHandler):
    def __init__(self, site: Site, *arguments: Any) -> None:
        self._site = site
        super().__init__(*arguments)

    def do_GET(self) -> None:
        target, sent = (urlsplit(self.path), self.rfile.read(int(self.headers.get("Content-Length", 0))).decode())
        page = self._site(target.path, dict(parse_qsl(sent or target.query)))
        body = (page or "Not found").encode()
        self.send_response(200 if page else 404)
        self.send_header("Content-Type", _MEDIA_TYPES.get(body[:2], "text/plain"))
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    do_POST = do_GET

    def log_message(self, format: str, *arguments: Any) -> None:
        """Log nothing, so that only the crawler's output shows."""
