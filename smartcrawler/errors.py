"""Failures that are told to the user in one line, each with its exit status."""


class SmartCrawlerError(Exception):
    """The job could not be done."""

    exit_status = 1


class BadInputError(SmartCrawlerError, ValueError):
    """An argument or a setting is wrong."""

    exit_status = 2


class StoreError(SmartCrawlerError):
    """The database cannot be opened, read or written."""


class StoreUnavailableError(StoreError):
    """The database server is away or busy, which may pass."""
