"""HTTP/1.x as browsers speak it, where Twisted is stricter or more trusting."""

from contextlib import suppress
from typing import Any

from scrapy.core.downloader.handlers import http11
from scrapy.exceptions import DownloadFailedError
from twisted.python.failure import Failure
from twisted.web.client import RequestTransmissionFailed, ResponseNeverReceived
from twisted.web.http_headers import InvalidHeaderName

from smartcrawler import limits


class StaleConnectionError(DownloadFailedError):
    """A pooled connection gave no reply: the other side had closed it while it was idle."""


class _Parser(http11._LenientHTTPClientParser):
    MAX_LENGTH = limits.HEADER_BYTES

    def headerReceived(self, name: bytes, value: bytes) -> None:
        with suppress(InvalidHeaderName):
            super().headerReceived(name.strip(), value)  # type: ignore[no-untyped-call]

    def allHeadersReceived(self) -> None:
        # Twisted would pool the connection unless the header is exactly "close" (RFC 9112, 9.3).
        options = b",".join(self.connHeaders.getRawHeaders(b"Connection", [])).lower()
        if b"close" in options or (self.response.version[1:] < (1, 1) and b"keep-alive" not in options):
            self.connHeaders.setRawHeaders(b"Connection", [b"close"])
        super().allHeadersReceived()  # type: ignore[no-untyped-call]


class _Protocol(http11._LenientHTTP11ClientProtocol):
    _is_used = False

    def request(self, request: Any) -> Any:
        reply = super().request(request)
        assert self._parser
        self._parser.__class__ = _Parser  # Twisted has no hook for the parser's class
        if self._is_used:
            reply.addErrback(_blame_the_pool)
        self._is_used = True
        return reply


class ClientFactory(http11._LenientHTTP11ClientFactory):
    def buildProtocol(self, addr: Any) -> _Protocol:
        return _Protocol(self._quiescentCallback)  # type: ignore[no-untyped-call]


def _blame_the_pool(failure: Failure) -> None:
    failure.trap(ResponseNeverReceived, RequestTransmissionFailed)  # type: ignore[no-untyped-call]
    raise StaleConnectionError("the pooled connection was closed")
