"""Keeps other sites from reading the page, framing it or acting through it, and knows its owner by a token."""

from collections.abc import Iterable
from ipaddress import ip_address
from secrets import compare_digest

from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from smartcrawler.pages.urls import host_of

_SECURITY_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
}


def is_from_another_site(headers: Headers) -> bool:
    """Whether a browser says that another site sent the request. A client that says nothing is no web page."""
    if "sec-fetch-site" in headers:
        return headers["sec-fetch-site"] not in ("same-origin", "none")
    return "origin" in headers and headers["origin"].partition("://")[2] != headers.get("host")


class Guard:
    def __init__(self, app: ASGIApp, names: Iterable[str], token: str, port: int) -> None:
        self._app, self._token = app, token
        self._cookie = f"smartcrawler-{port}"  # browsers share cookies between ports
        self._names = {"localhost", *(name.lower() for name in names)}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_SECURITY_HEADERS)
            await send(message)

        app, request = self._app, Request(scope)
        headers = request.headers
        scope.setdefault("state", {})["may_control"] = self._is_owner(request)
        if not self._is_own_name(host_of(headers.get("host", "").lower())):
            app = PlainTextResponse("This server does not answer to that name; see --allow-host.", 400)
        elif request.method not in ("GET", "HEAD") and is_from_another_site(headers):
            app = PlainTextResponse("Another site may not act through this one.", 403)
        elif request.method == "GET" and "token" in request.query_params and not request.url.path.startswith("/api/"):
            app = self._without_token(request)
        await app(scope, receive, send_guarded)

    def _is_owner(self, request: Request) -> bool:
        in_header = request.headers.get("authorization", "").partition(" ")[2]
        given = (request.query_params.get("token", ""), in_header, request.cookies.get(self._cookie, ""))
        return any(compare_digest(each.encode(), self._token.encode()) for each in given)

    def _without_token(self, request: Request) -> RedirectResponse:
        """Move the token into a cookie, so that an address which is copied from the browser does not pass it on."""
        url = request.url.remove_query_params("token")
        response = RedirectResponse("/" + url.path.lstrip("/\\") + (f"?{url.query}" if url.query else ""), 303)
        if self._is_owner(request):
            is_secure = request.headers.get("x-forwarded-proto") == "https"
            response.set_cookie(self._cookie, self._token, secure=is_secure, httponly=True, samesite="lax")
        return response

    def _is_own_name(self, host: str) -> bool:
        """Whether the server answers to this host. An IP address is always safe, as DNS rebinding needs a name."""
        try:
            return ip_address(host) is not None
        except ValueError:
            return host in self._names
