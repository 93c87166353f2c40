"""The reasons for which a request is not sent, or brings no reply."""

import zlib
from gzip import BadGzipFile

import brotli
from scrapy.core.downloader.handlers.http11 import TunnelError
from scrapy.exceptions import (
    CannotResolveHostError,
    DownloadCancelledError,
    DownloadConnectionRefusedError,
    DownloadTimeoutError,
    IgnoreRequest,
    ResponseDataLossError,
)

from smartcrawler.compat import zstd
from smartcrawler.downloader.http import NETWORK_ERRORS, HandshakeError
from smartcrawler.downloader.tls import CertificateError

DECOMPRESSION_ERRORS = (BadGzipFile, EOFError, zlib.error, brotli.error, zstd.ZstdError)

_CAUSES = (
    (CertificateError, "its TLS certificate is not valid"),
    (HandshakeError, "TLS failed"),
    (CannotResolveHostError, "its name does not resolve"),
    (DownloadConnectionRefusedError, "connection refused"),
    (DownloadTimeoutError, "timed out"),
    (TunnelError, "the proxy refused it"),
)


class Blocked(IgnoreRequest):
    """The request may not be sent: a check such as the address guard refuses it, or no robots.txt allows it."""


class Forbidden(Blocked):
    """A rule of robots.txt forbids the request."""


class Unreachable(IgnoreRequest):
    """The request's site does not answer."""


class Declined(IgnoreRequest):
    """A redirect leads where the crawl does not go."""

    def __init__(self, reason: str, target: str = "") -> None:
        super().__init__(reason)
        self.target = target


class TooManyRedirects(Declined):
    def __init__(self) -> None:
        super().__init__("too many redirects")


class NotNow(IgnoreRequest):
    """The request may be sent later: its site asked for a pause, or this run may send no more."""


class BudgetSpent(NotNow):
    def __init__(self) -> None:
        super().__init__("the budget is spent")


def is_too_large(error: BaseException) -> bool:
    # For a body that grows too large when decompressed, Scrapy raises a plain IgnoreRequest with a cause.
    is_bomb = type(error) is IgnoreRequest and hasattr(error.__cause__, "decompressed_size")
    return is_bomb or isinstance(error, DownloadCancelledError)


def is_silence(error: BaseException) -> bool:
    """Whether a request got no answer at all, as happens too when the network has gone."""
    has_answered = isinstance(error, (CertificateError, HandshakeError, DownloadCancelledError, ResponseDataLossError))
    return isinstance(error, NETWORK_ERRORS) and not has_answered


def limit_behind(error: BaseException) -> str | None:
    """Return the name of the limit that ended a request, or None if none did."""
    if is_too_large(error):
        return "too_large"
    if isinstance(error, TooManyRedirects):
        return "too_many_redirects"
    return "timed_out" if isinstance(error, DownloadTimeoutError) else None


def is_own_fault(error: BaseException) -> bool:
    """Whether an exception is a bug in the crawler or in a user's component, and says nothing of the site."""
    return not isinstance(error, (IgnoreRequest, *NETWORK_ERRORS, *DECOMPRESSION_ERRORS))


def describe_fault(error: BaseException) -> str:
    return f"SmartCrawler itself failed with {type(error).__name__}: {str(error)[:100]}"


def explain(error: BaseException) -> str:
    """Describe a failed request in a few words."""
    if is_too_large(error):
        return "too large for DOWNLOAD_MAXSIZE"
    if isinstance(error, IgnoreRequest):
        return str(error)
    if is_own_fault(error):
        return describe_fault(error)
    return next((said for kind, said in _CAUSES if isinstance(error, kind)), "the connection or its reply broke")
