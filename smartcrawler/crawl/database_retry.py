"""Waiting for a database server that has gone away."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable

from smartcrawler import limits
from smartcrawler.errors import StoreUnavailableError

logger = logging.getLogger(__name__)

_RECONNECT_SECONDS = 1.0


class DatabaseWaiter:
    """Retries a use of the database while its server is unavailable."""

    def __init__(self, is_crawling: Callable[[], bool]) -> None:
        self.is_waiting = False
        """Whether the server is away. The loop sends no request meanwhile."""
        self._is_crawling = is_crawling

    async def retry(self, use_database: Callable[[], Awaitable[None]]) -> None:
        """Call `use_database` until it succeeds. Raise its error at the time limit, or if the crawl is stopping."""
        deadline = None
        while True:
            try:
                await use_database()
            except StoreUnavailableError as error:
                if deadline is None:
                    logger.warning("Waiting up to %d seconds: %s", limits.DATABASE_AWAY_SECONDS, error)
                    deadline, self.is_waiting = time.monotonic() + limits.DATABASE_AWAY_SECONDS, True
                if time.monotonic() > deadline or not self._is_crawling():
                    raise
                await asyncio.sleep(_RECONNECT_SECONDS)
            else:
                if deadline is not None:
                    logger.info("The database is back")
                self.is_waiting = False
                return
