"""The coordinators of a crawl that several processes share: one for each worker, and one for the locator."""

import time
from typing import Protocol

from sqlalchemy import Connection

from smartcrawler.cluster.lease import Lease
from smartcrawler.cluster.member import Member
from smartcrawler.crawl.context import CrawlContext
from smartcrawler.crawl.coordinator import EndReason

# The pause between two syncs doubles while nothing happens. All guessed.
_MIN_PAUSE_SECONDS = 0.1  # after anything has happened
_MAX_BUSY_PAUSE_SECONDS = 0.5  # while a worker holds leases, or the locator has any out
_MAX_IDLE_PAUSE_SECONDS = 4.0  # otherwise; an offer wakes a worker sooner

_LEASES_PER_REQUEST = 1.5  # per concurrent request, so that a worker stays busy while it hands sites over


class SharedTask(Protocol):
    """A task whose sites are shared out by leases."""

    member: Member

    def offer_leases(self) -> None:
        """Offer the best free sites, as long as the member wants offers."""

    def is_done_with(self, lease: Lease) -> bool: ...

    async def catch_up(self, taken: list[Lease]) -> None:
        """Read what the others have saved, before these new leases begin."""


def new_member(context: CrawlContext, *, is_worker: bool) -> Member:
    capacity = int(_LEASES_PER_REQUEST * context.concurrency) if is_worker else 0
    return Member(context.database, context.run, context.budget, capacity)


class Cluster:
    """A worker's coordinator. The crawl ends when no process has work left, or the shared budget is spent."""

    save_seconds = _MIN_PAUSE_SECONDS

    def __init__(self, context: CrawlContext, task: SharedTask) -> None:
        self._context, self._task, self._member = context, task, task.member
        self._has_joined = False
        self._pause, self._synced_at = _MIN_PAUSE_SECONDS, 0.0
        self._spent_at_sync = 0

    async def join(self) -> None:
        await self._context.waiter.retry(self._member.join)
        await self._context.waiter.retry(lambda: self._member.sync(self._begin_leases))
        self._has_joined = True

    def is_save_due(self) -> bool:
        if self._context.recorder.unsaved or self._member.has_news or self._context.budget.spent > self._spent_at_sync:
            self._pause = 0.0
        return time.monotonic() >= self._synced_at + self._pause

    async def sync(self) -> None:
        member, slots = self._member, self._context.slots
        self._spent_at_sync = self._context.budget.spent
        if self._has_joined:
            await member.sync(self._begin_leases)
            for lease in list(member.held.values()):
                # The next worker does not know when the site was last asked, so it is handed over rested.
                if slots.is_idle(lease.slot) and slots.is_open(lease.site) and self._task.is_done_with(lease):
                    member.end_lease(lease.site)
            self._task.offer_leases()
        longest = _MAX_BUSY_PAUSE_SECONDS if self._is_watchful() else _MAX_IDLE_PAUSE_SECONDS
        self._pause, self._synced_at = min(max(2 * self._pause, _MIN_PAUSE_SECONDS), longest), time.monotonic()

    def beat(self, connection: Connection) -> None:
        self._member.beat(connection)

    def allows_request(self) -> bool:
        return True

    def end_reason(self, alone: EndReason | None) -> EndReason | None:
        has_work = alone != "finished"
        if self._member.is_out_of_budget(has_work=has_work):
            return "max_requests"
        self._task.offer_leases()
        return None if has_work or self._member.is_busy or self._member.has_locator else "finished"

    async def leave(self) -> None:
        if self._has_joined:
            await self._member.leave()

    def _is_watchful(self) -> bool:
        return bool(self._member.held) or not self._has_joined

    async def _begin_leases(self, taken: list[Lease]) -> None:
        if taken:
            self._context.load_sites([lease.site for lease in taken])
        await self._task.catch_up(taken)


class LocatorCluster(Cluster):
    """The locator's coordinator. While no worker has come, it keeps half of the shared budget for them."""

    def allows_request(self) -> bool:
        return self._member.expects_workers or 2 * self._context.budget.spent < self._context.run.budget

    def end_reason(self, alone: EndReason | None) -> EndReason | None:
        if not self._member.expects_workers and (alone in ("finished", "waiting") or not self.allows_request()):
            return "handed_over"
        return super().end_reason(alone)

    def _is_watchful(self) -> bool:
        return self._member.is_busy or super()._is_watchful()
