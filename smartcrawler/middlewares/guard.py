"""Keeps links and redirects from leading into private networks."""

from typing import Any, Self
from urllib.parse import urlsplit

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import CannotResolveHostError
from twisted.internet.interfaces import IHostnameResolver, IResolutionReceiver
from zope.interface import implementer

from smartcrawler.middlewares.refusals import Blocked
from smartcrawler.options.config import Config
from smartcrawler.pages.urls import is_private, locate

_BLOCKED_REASON = "it is a private address; set SMARTCRAWLER_ALLOW_PRIVATE=1 to allow those"

_Endpoint = tuple[str, int]


class AddressGuardMiddleware:
    """Blocks requests to private addresses, except on trusted sites.

    A name is checked in the connection's own lookup, so DNS cannot give the check and the connection different answers.
    """

    def __init__(self, *, allow_private: bool) -> None:
        self.trusted: set[str] = set()
        """The sites that the user named."""
        self._allow_private = allow_private
        self._resolver: _PublicResolver | None = None

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(allow_private=Config.read(crawler.settings).allow_private)

    def process_request(self, request: Request) -> None:
        if self._allow_private or request.meta.get("playwright") or locate(request.url).site in self.trusted:
            return
        endpoint = _endpoint(request)
        if is_private(endpoint[0]):
            raise Blocked(_BLOCKED_REASON)
        if not request.meta.get("proxy"):
            self._resolver = self._resolver or _PublicResolver.install()
            self._resolver.watched.add(endpoint)

    def process_exception(self, request: Request, exception: Exception) -> None:
        was_refused = self._resolver and _endpoint(request) in self._resolver.refused
        if was_refused and isinstance(exception, CannotResolveHostError):
            raise Blocked(_BLOCKED_REASON)


def _endpoint(request: Request) -> _Endpoint:
    parts = urlsplit(request.url)
    return parts.hostname or "", parts.port or (443 if parts.scheme == "https" else 80)


@implementer(IHostnameResolver)
class _PublicResolver:
    """Hides the private addresses of the watched endpoints."""

    def __init__(self, inner: Any) -> None:
        self.watched: set[_Endpoint] = set()
        self.refused: set[_Endpoint] = set()
        self._inner = inner

    @classmethod
    def install(cls) -> Self:
        from twisted.internet import reactor

        resolver = cls(reactor.nameResolver)
        reactor.installNameResolver(resolver)
        return resolver

    def resolveHostName(
        self, resolutionReceiver: Any, hostName: str, portNumber: int = 0, *rest: Any, **named: Any
    ) -> Any:
        # Twisted spells an international name in Unicode here, and URLs spell it in ASCII.
        endpoint = (".".join(map(_as_ascii, hostName.split("."))), portNumber)
        receiver = (
            _PublicReceiver(resolutionReceiver, endpoint, self.refused)
            if endpoint in self.watched
            else resolutionReceiver
        )
        return self._inner.resolveHostName(receiver, hostName, portNumber, *rest, **named)


def _as_ascii(label: str) -> str:
    return label.lower() if label.isascii() else f"xn--{label.encode('punycode').decode()}"


@implementer(IResolutionReceiver)
class _PublicReceiver:
    def __init__(self, inner: Any, endpoint: _Endpoint, refused: set[_Endpoint]) -> None:
        self._inner, self._endpoint, self._refused = inner, endpoint, refused

    def resolutionBegan(self, resolutionInProgress: Any) -> None:
        self._inner.resolutionBegan(resolutionInProgress)

    def addressResolved(self, address: Any) -> None:
        if is_private(address.host):
            self._refused.add(self._endpoint)
        else:
            self._inner.addressResolved(address)

    def resolutionComplete(self) -> None:
        self._inner.resolutionComplete()
