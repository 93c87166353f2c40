"""Failures that are told to the user in one line, each with its exit status."""

from typing import Literal


class SmartCrawlerError(Exception):
    """The job could not be done."""

    exit_status = 1


class BadInputError(SmartCrawlerError, ValueError):
    """An argument or a setting is wrong."""

    exit_status = 2


class NotFoundError(SmartCrawlerError, LookupError):
    """The database has no such topic, site, form or job."""


class NotCrawledError(NotFoundError):
    """Something is missing that a crawl of `keyword` would provide."""

    def __init__(self, message: str, keyword: str = "bird") -> None:
        super().__init__(message)
        self.keyword = keyword


class BusyError(SmartCrawlerError):
    """A server will not start a further crawl just now."""


class AlreadyRunningError(BusyError):
    """The same spider is already running on the same topic."""


class StoreError(SmartCrawlerError):
    """The database cannot be opened, read or written."""


class StoreUnavailableError(StoreError):
    """The database server is away or busy, which may pass."""


class StrictError(SmartCrawlerError):
    """A crawl has run, but with problems that --strict treats as a failure."""

    exit_status = 3


class Stop(SmartCrawlerError):
    """A named reason for which a crawl cannot do its job."""

    def __init__(
        self, reason: Literal["nothing_to_do", "unreachable", "offline", "nothing_read", "crashed"], message: str
    ) -> None:
        super().__init__(message)
        self.reason = reason
