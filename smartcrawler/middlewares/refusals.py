"""The reasons for which a request is not sent."""

from scrapy.exceptions import IgnoreRequest


class Blocked(IgnoreRequest):
    """It may not be sent: by the address guard, or for want of a robots.txt that allows it."""


class Forbidden(Blocked):
    """A rule of robots.txt forbids it."""


class Unreachable(IgnoreRequest):
    """Its site does not answer."""


class Declined(IgnoreRequest):
    """A redirect leads where the crawl does not go."""

    def __init__(self, reason: str, target: str = "") -> None:
        super().__init__(reason)
        self.target = target


class NotNow(IgnoreRequest):
    """It may be sent later: its site asked for a pause, or this run may send no more."""


def explain(error: BaseException) -> str:
    """A failed request in a few words."""
    if isinstance(error, IgnoreRequest):
        return "too large" if "DOWNLOAD_MAXSIZE" in str(error) else str(error)
    text = f"{type(error).__name__} {error}".lower()
    causes = {
        "certificate": "its TLS certificate is not valid",
        "verificationerror": "its TLS certificate is not valid",
        "resolve": "its name does not resolve",
        "refused": "connection refused",
        "timeout": "timed out",
        "cancelled": "too large",
        "ssl": "TLS failed",
        "tunnel": "the proxy refused it",
    }
    return next((said for sign, said in causes.items() if sign in text), "the connection or its reply broke")
