"""Keeps other sites from reading the page, framing it or acting through it."""

from collections.abc import Iterable
from ipaddress import ip_address

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from smartcrawler.pages.urls import host_of

_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
}
_PROXY_HEADERS = ("forwarded", "x-forwarded-for", "x-forwarded-host", "x-real-ip", "via")


def is_from_another_site(headers: Headers) -> bool:
    """Browsers say where a request comes from. A program that says nothing is no web page."""
    if "sec-fetch-site" in headers:
        return headers["sec-fetch-site"] not in ("same-origin", "none")
    return "origin" in headers and headers["origin"].partition("://")[2] != headers.get("host")


class Guard:
    def __init__(self, app: ASGIApp, names: Iterable[str], *, is_on_loopback: bool) -> None:
        self._app, self._is_on_loopback = app, is_on_loopback
        self._names = {"localhost", *(name.lower() for name in names)}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        app, headers = self._app, Headers(scope=scope)
        host = host_of(headers.get("host", "").lower())
        # A proxy brings requests from elsewhere to a server on loopback.
        is_direct = _is_loopback(host) and not any(name in headers for name in _PROXY_HEADERS)
        scope.setdefault("state", {})["may_control"] = self._is_on_loopback and is_direct
        if not self._is_own_name(host):
            app = PlainTextResponse("This server does not answer to that name; see --allow-host.", 400)
        elif scope["method"] not in ("GET", "HEAD") and is_from_another_site(headers):
            app = PlainTextResponse("Another site may not act through this one.", 403)
        await app(scope, receive, send_guarded)

    def _is_own_name(self, host: str) -> bool:
        """DNS rebinding needs a name, so an address is always safe."""
        try:
            return ip_address(host) is not None
        except ValueError:
            return host in self._names


def _is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
