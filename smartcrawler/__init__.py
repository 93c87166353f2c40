"""SmartCrawler finds the searchable databases on a topic and surfaces their records."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from smartcrawler.errors import BadInputError, NotFoundError, SmartCrawlerError

if TYPE_CHECKING:
    from smartcrawler.api import Job, JobStatus, Library

__all__ = ["BadInputError", "Job", "JobStatus", "Library", "NotFoundError", "SmartCrawlerError"]
__version__ = "0.2.0"


def __getattr__(name: str) -> Any:
    """Import the API on first use, not at start-up, since every module of the package loads this one."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module("smartcrawler.api"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
