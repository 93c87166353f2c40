"""One process's place in a crawl that several share: its peers, its leases and its part of the budget."""

import asyncio
import math
import time
from collections import Counter
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING

from sqlalchemy import Connection

from smartcrawler.cluster.lease import STALLED_SECONDS, Lease
from smartcrawler.errors import StoreError
from smartcrawler.middlewares.budget import BudgetMiddleware
from smartcrawler.store.db.database import Database
from smartcrawler.store.state import runs

if TYPE_CHECKING:
    from smartcrawler.cluster.jobs import Jobs

# All guessed.
_REQUESTS_PER_DRAW = 24  # from the shared budget
_MAX_WAITING_LEASES_PER_WORKER = 4
_WORKERS_EXPECTED_SECONDS = 20  # for which a locator waits for its first worker
_MAX_FRUITLESS_OFFERS = 3  # of a site in one state, in case no worker finds anything to do there
_HELD_UP_SECONDS = 8  # within or between syncs; whatever held this process up has held the others up too


class Member:
    """One process's leases and its share of the budget.

    The leader offers the leases. That is the locator while it runs, and otherwise every worker.
    """

    def __init__(self, database: Database, run: runs.Run, budget: BudgetMiddleware, capacity: int) -> None:
        """`capacity` is how many leases this process holds at a time. A locator holds none."""
        self.capacity = capacity
        self.held: dict[str, Lease] = {}
        self.has_locator = False
        self.expects_workers = True
        self._database, self._run, self._budget = database, run, budget
        self._jobs = _open_queue(database, f"{'surface' if run.role == 'surface' else 'explore'}-{run.journal}")
        self._pool: int | None = None
        """What is left of the shared budget, if there is one."""
        self._waiting = self._workers = 0
        self._taken_slots: set[str] = set()
        self._offered: list[Lease] = []
        self._fetched: list[Lease] = []
        self._ended: list[str] = []
        self._offers: Counter[tuple[str, float]] = Counter()
        self._workers_seen_at = self._checked_at = time.monotonic()
        self._trusts_until = 0.0
        self._own_limit, self._is_alone = budget.limit, True
        self._listener: asyncio.Task[None] | None = None
        self._is_notified = False

    @property
    def wants_offers(self) -> bool:
        leads = not (self.capacity and self.has_locator)
        return leads and self._waiting + len(self._offered) < _MAX_WAITING_LEASES_PER_WORKER * max(self._workers, 1)

    @property
    def is_busy(self) -> bool:
        """Whether any lease is held or waits, in the whole cluster."""
        return bool(self._taken_slots)

    @property
    def has_news(self) -> bool:
        """Whether the next sync is known to have something to tell the others, or to take from them."""
        return bool(self._offered or self._ended or self._is_notified)

    def is_free(self, slot: str, site: str, state: float) -> bool:
        """Whether the site may be offered. `state` is any number that changes as work on the site gets done."""
        return slot not in self._taken_slots and self._offers.get((site, state), 0) < _MAX_FRUITLESS_OFFERS

    def offer(self, lease: Lease, state: float) -> None:
        self._offers[lease.site, state] += 1
        self._taken_slots.add(lease.slot)
        self._offered.append(lease)

    def end_lease(self, site: str) -> None:
        """Give up a lease. Its job is finished at the next sync, once what was found under it has been saved."""
        del self.held[site]
        self._ended.append(site)

    def is_out_of_budget(self, *, has_work: bool) -> bool:
        return self._budget.spent >= self._own_limit or (self._pool == 0 and not (has_work and self._budget.left > 0))

    async def join(self) -> None:
        await self._jobs.open()
        self._budget.limit = self._budget.spent
        if self.capacity:
            self._listener = asyncio.create_task(self._jobs.listen(self._note_offer))

    async def sync(self, catch_up: Callable[[list[Lease]], Awaitable[None]]) -> None:
        """Finish, offer and take leases, after a save. `catch_up` reads the others' saves before new leases begin."""
        self._is_notified = False
        while self._ended:
            await self._jobs.finish(self._ended[-1])
            self._ended.pop()
        while self._offered:
            await self._jobs.offer(self._offered[0], round(100 * math.log(self._offered[0].priority + 1e-9)))
            self._offered.pop(0)
        peers = await asyncio.to_thread(self._meet_peers)
        leases, waiting = await self._jobs.survey(frees_stalled=not self._trusts_the_silent)
        self.held = {site: lease for site, lease in self.held.items() if self._jobs.holds(site)}
        await self._take(len(leases), waiting)
        taken = [lease for lease in self._fetched if self._jobs.holds(lease.site)]
        await catch_up(taken)
        self._fetched = []
        # Only now, with their results read, may the finished leases count as finished.
        self.has_locator = any(run.role == "locate" for run in peers)
        self._waiting = max(waiting - len(taken), 0)
        self._taken_slots = {lease.slot for lease in (*leases, *taken, *self._offered)}
        self.held |= {lease.site: lease for lease in taken}

    def beat(self, connection: Connection) -> None:
        self._jobs.beat(connection)

    async def leave(self) -> None:
        if self._listener:
            self._listener.cancel()
            await asyncio.wait([self._listener])
        unspent, self._budget.limit = self._budget.left, self._budget.spent
        if self._pool is not None and unspent:
            await asyncio.to_thread(runs.draw_from_pool, self._database, self._run, -unspent)
        await self._jobs.close(is_last=self._is_alone)

    @property
    def _trusts_the_silent(self) -> bool:
        return time.monotonic() < self._trusts_until

    def _note_offer(self) -> None:
        self._is_notified = True

    def _check_for_hold_up(self) -> None:
        """Give the other processes time to show that they live if this one was held up, as by a database outage."""
        now = time.monotonic()
        if now - self._checked_at > _HELD_UP_SECONDS:
            self._trusts_until = now + STALLED_SECONDS
        self._checked_at = now

    def _meet_peers(self) -> list[runs.Run]:
        """Count the other living runs, and top up this one's budget from the pool."""
        peers = runs.peers(self._database, self._run)
        self._check_for_hold_up()
        if not self._trusts_the_silent:
            peers = [run for run in peers if run.is_alive]
        self._is_alone = not peers
        self._workers = sum(run.role != "locate" for run in peers) + (1 if self.capacity else 0)
        if self._workers:
            self._workers_seen_at = time.monotonic()
        self.expects_workers = time.monotonic() - self._workers_seen_at < _WORKERS_EXPECTED_SECONDS
        wanted = min(_REQUESTS_PER_DRAW - self._budget.left, self._own_limit - self._budget.limit)
        granted, self._pool = runs.draw_from_pool(self._database, self._run, max(wanted, 0))
        self._budget.limit = self._own_limit if self._pool is None else self._budget.limit + granted
        self._check_for_hold_up()  # drawing may have waited for the lock
        return peers

    async def _take(self, leases: int, waiting: int) -> None:
        """Fetch this worker's fair share of leases. Each is kept until it begins, even if this sync fails."""
        fair_share = min(self.capacity, math.ceil(leases / max(self._workers, 1)))
        while len(self._fetched) < min(waiting, fair_share - len(self.held)) and (lease := await self._jobs.take()):
            self._fetched.append(lease)


def _open_queue(database: Database, name: str) -> "Jobs":
    try:
        from smartcrawler.cluster.jobs import Jobs
    except ImportError:
        raise StoreError("workers need their queue: pip install procrastinate") from None
    return Jobs(database, name)
