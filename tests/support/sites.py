"""Web sites on loopback, whose pages a test describes."""

import json
import socket
import struct
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from urllib.parse import parse_qsl, urlsplit

BIRD_TEXT = (
    "<p>Every bird of the marsh is described here, from the heron to the wren. Learn how a bird builds its nest, "
    "what each bird eats in winter and where the bird flies when the spring migration begins.</p>"
)
SEARCH_FORM = '<form action="/search"><input type="search" name="q"><button>Search</button></form>'
RESET = object()
"""A reply that drops the connection."""


def page(title="Birds", body=BIRD_TEXT, *links):
    anchors = " ".join(f'<a href="{href}">{href.strip("/")}</a>' for href in links)
    return f"<!doctype html><meta charset=utf-8><title>{title}</title><body>{body}{anchors}"


def word(number):
    """A made-up word of its own for each number."""
    syllables = [consonant + vowel for consonant in "bdfglmnprt" for vowel in "aeiou"]
    return "".join(syllables[number // 50**place % 50] for place in range(3))


def redirect(url, status=302):
    return Reply("", status, {"Location": url})


def as_json(value, status=200):
    return Reply(json.dumps(value), status, {"Content-Type": "application/json"})


def as_xml(body, status=200):
    return Reply(f'<?xml version="1.0" encoding="UTF-8"?>{body}', status, {"Content-Type": "text/xml"})


@dataclass
class Reply:
    body: str | bytes = ""
    status: int = 200
    headers: dict = field(default_factory=dict)


@dataclass
class Visit:
    method: str
    target: str
    headers: dict
    body: str
    at: float
    client_port: int

    @property
    def path(self):
        return urlsplit(self.target).path

    @property
    def given(self):
        return dict(parse_qsl(self.body or urlsplit(self.target).query, keep_blank_values=True))


def reply_of(pages, visit):
    """`pages` maps a path, or "*" for any other, to HTML, a Reply or a function of the Visit."""
    fallback = None if visit.path in ("/robots.txt", "/sitemap.xml") else pages.get("*")
    reply = pages.get(visit.target, pages.get(visit.path, fallback))
    reply = reply(visit) if callable(reply) else reply
    return Reply("Not found", 404) if reply is None else Reply(reply) if isinstance(reply, (str, bytes)) else reply


def as_proxy(hosts):
    """The pages of a proxy, behind which each host name has pages of its own."""

    def answer(visit):
        return reply_of(hosts.get(urlsplit(visit.target).hostname, {}), visit)

    return dict.fromkeys(("*", "/robots.txt", "/sitemap.xml"), answer)


class Site:
    def __init__(self, host, pages, tls=None, protocol="HTTP/1.1", hangs_up=False, lingers=0):
        """A site that `hangs_up` closes each connection unannounced. It `lingers` so many seconds before any close."""
        self.pages, self.log = dict(pages), []
        self.protocol, self.hangs_up, self.lingers = protocol, hangs_up, lingers
        self._server = _Server((host, 0), _Handler)
        self._server.site = self
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.port = self._server.server_port
        self.name = f"{host}:{self.port}"
        self.url = f"{'https' if tls else 'http'}://{self.name}"
        Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()

    @property
    def paths(self):
        return [visit.path for visit in self.log if visit.path not in ("/robots.txt", "/sitemap.xml")]

    def answer(self, visit):
        self.log.append(visit)
        return reply_of(self.pages, visit)

    def close(self):
        self._server.shutdown()
        self._server.server_close()


class _Server(ThreadingHTTPServer):
    request_queue_size = 128

    def server_bind(self):
        # The base class would look the address up in DNS.
        self.socket.bind(self.server_address)
        self.server_port = self.socket.getsockname()[1]

    def handle_error(self, request, client_address):
        """Crawlers hang up, and tests kill them."""


class _Handler(BaseHTTPRequestHandler):
    disable_nagle_algorithm = True

    @property
    def protocol_version(self):
        return self.server.site.protocol

    def do_GET(self):
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode("latin-1")
        headers = {name.lower(): value for name, value in self.headers.items()}
        reply = self.server.site.answer(
            Visit(self.command, self.path, headers, sent, time.time(), self.client_address[1])
        )
        if reply is RESET:
            self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            self.close_connection = True
            return
        body = reply.body.encode() if isinstance(reply.body, str) else reply.body
        self.send_response(reply.status)
        for name, value in {"Content-Type": "text/html", "Content-Length": len(body), **reply.headers}.items():
            if value is not None:
                self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)
        if self.server.site.hangs_up:
            self.close_connection = True
        if self.close_connection:
            time.sleep(self.server.site.lingers)

    do_POST = do_GET

    def log_message(self, *arguments):
        pass
