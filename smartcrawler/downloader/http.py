"""Scrapy's HTTP/1.1 handler, with failures that say whose they are."""

from OpenSSL import SSL
from scrapy import Request, exceptions
from scrapy.core.downloader.handlers.http11 import HTTP11DownloadHandler, TunnelError
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.utils.httpobj import urlparse_cached
from service_identity import CertificateError as UnreadableNamesError
from service_identity import VerificationError
from twisted.internet.error import ConnectError, ConnectionClosed

from smartcrawler.downloader.protocol import ClientFactory
from smartcrawler.downloader.tls import CertificateError, Chain, TlsPolicy, supply_root_certificates

NETWORK_ERRORS = (
    exceptions.CannotResolveHostError,
    exceptions.DownloadCancelledError,
    exceptions.DownloadConnectionRefusedError,
    exceptions.DownloadFailedError,
    exceptions.DownloadTimeoutError,
    exceptions.ResponseDataLossError,
    ConnectError,
    ConnectionClosed,
    TunnelError,
)


class HandshakeError(exceptions.DownloadFailedError):
    """TLS failed, for another reason than the certificate."""


class HttpHandler(HTTP11DownloadHandler):
    """Raises only NETWORK_ERRORS, so that any other exception of a request is known to be the crawler's own.

    A request whose meta says 'new_connection' takes none from the pool.
    """

    def __init__(self, crawler: Crawler) -> None:
        supply_root_certificates()
        super().__init__(crawler)
        self._unpooled = HTTP11DownloadHandler(crawler)
        self._unpooled._pool.persistent = False
        self._tls = TlsPolicy(self._contextFactory)
        for handler in (self, self._unpooled):
            handler._contextFactory = self._tls  # type: ignore[assignment]
            handler._pool._factory = ClientFactory
            # Twisted would repeat a request on a dropped connection, unseen by the budget.
            handler._pool.retryAutomatically = False

    async def download_request(self, request: Request) -> Response:
        parts = urlparse_cached(request)
        endpoint = (parts.hostname or "", parts.port or 443)
        download = self._unpooled.download_request if request.meta.get("new_connection") else super().download_request
        try:
            response = await download(request)
        except exceptions.StopDownload:
            raise
        except Exception as error:
            if (typed := _typed(error, self._tls.finish(endpoint))) is error:
                raise
            raise typed from error
        self._tls.finish(endpoint)
        return response


def _typed(error: Exception, chain: Chain | None) -> Exception:
    causes = [reason.value for reason in getattr(error.__cause__ or error, "reasons", ())] or [error]
    for cause in causes:
        if isinstance(cause, (VerificationError, UnreadableNamesError)):
            return CertificateError(None)
        if isinstance(cause, SSL.Error) and not isinstance(cause, (SSL.SysCallError, SSL.ZeroReturnError)):
            # OpenSSL gives its reasons as text alone.
            return CertificateError(chain) if "certificate verify failed" in str(cause) else HandshakeError(cause)
    return error if isinstance(error, NETWORK_ERRORS) else exceptions.DownloadFailedError(repr(error))
