"""The one implementation of each operation, for Python programs, the commands, the web page and the MCP server."""

from smartcrawler.api.job import Job, JobStatus
from smartcrawler.api.library import Library

__all__ = ["Job", "JobStatus", "Library"]
