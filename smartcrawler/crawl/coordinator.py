"""The interface by which a crawl keeps in step with other processes, and its version for a single process."""

import asyncio
from contextlib import suppress
from typing import Literal, Protocol

from sqlalchemy import Connection

EndReason = Literal["finished", "max_requests", "waiting", "handed_over"]


class Coordinator(Protocol):
    """Decides when a process saves, may send a request and ends, given the other processes of its crawl."""

    save_seconds: float
    """The interval at which the saver calls is_save_due()."""

    async def join(self) -> None:
        """Join the other processes. The loop calls this once the tasks are prepared."""

    def is_save_due(self) -> bool: ...

    async def sync(self) -> None:
        """Exchange state with the other processes. The saver calls this after each save."""

    def beat(self, connection: Connection) -> None:
        """Tell the other processes that this one lives, from another thread."""

    def allows_request(self) -> bool: ...

    def end_reason(self, alone: EndReason | None) -> EndReason | None:
        """Return why the crawl ends, or None. `alone` is the answer for a process that works by itself."""

    async def leave(self) -> None: ...


class Solo:
    """The coordinator of a process that works by itself."""

    save_seconds = 1.0

    async def join(self) -> None:
        pass

    def is_save_due(self) -> bool:
        return True

    async def sync(self) -> None:
        pass

    def beat(self, connection: Connection) -> None:
        pass

    def allows_request(self) -> bool:
        return True

    def end_reason(self, alone: EndReason | None) -> EndReason | None:
        return alone

    async def leave(self) -> None:
        pass


async def wait_for(event: asyncio.Event, seconds: float) -> None:
    """Return once the event is set, or after so many seconds."""
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()
