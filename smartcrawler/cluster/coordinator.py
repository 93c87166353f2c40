"""One process's part in a crawl that several share."""

import asyncio
import math
import time
from collections import Counter
from collections.abc import Callable, Coroutine
from typing import Any

from smartcrawler.cluster.jobs import STALLED_SECONDS, Jobs
from smartcrawler.cluster.lease import Lease
from smartcrawler.middlewares.budget import BudgetMiddleware
from smartcrawler.store.db.database import Database
from smartcrawler.store.state import runs

SYNC_SECONDS = 0.1

_LEASE = 24
_BACKLOG_PER_WORKER = 4
_WORKERS_EXPECTED_SECONDS = 20
_FRUITLESS_OFFERS = 3
_HELD_UP_SECONDS = 8  # between two syncs; whatever held this process up has held the others up too


class Cluster:
    """Whoever leads offers turns at sites: the locator while it runs, and otherwise every worker."""

    def __init__(self, database: Database, run: runs.Run, budget: BudgetMiddleware, capacity: int) -> None:
        """`capacity` is how many sites this process takes at a time; a locator takes none."""
        self.held: dict[str, Lease] = {}
        self.pool: int | None = None
        """What is left of the shared budget, if there is one."""
        self.waiting = self.workers = 0
        self.has_locator = False
        self.expects_workers = True
        self._database, self._run, self._budget, self._capacity = database, run, budget, capacity
        self._jobs = Jobs(database, f"{'surface' if run.spider == 'surface' else 'explore'}-{run.journal}")
        self._taken_slots: set[str] = set()
        self._offered: list[Lease] = []
        self._ended: list[str] = []
        self._offers: Counter[tuple[str, float]] = Counter()
        self._fetched: list[Lease] = []
        self._workers_seen_at = self._synced_at = time.monotonic()
        self._trusts_until = 0.0
        self._own_limit, self._is_alone = budget.limit, True

    @property
    def wants_offers(self) -> bool:
        leads = not (self._capacity and self.has_locator)
        return leads and self.waiting + len(self._offered) < _BACKLOG_PER_WORKER * max(self.workers, 1)

    @property
    def is_busy(self) -> bool:
        """Whether anyone has a turn or waits for one."""
        return bool(self._taken_slots)

    def is_free(self, slot: str, site: str, state: float) -> bool:
        """A site is offered only a few times in one state, in case no worker finds anything to do there."""
        return slot not in self._taken_slots and self._offers.get((site, state), 0) < _FRUITLESS_OFFERS

    def offer(self, turn: Lease, state: float) -> None:
        self._offers[turn.site, state] += 1
        self._taken_slots.add(turn.slot)
        self._offered.append(turn)

    def end_turn(self, site: str) -> None:
        """The job is finished at the next sync, once what the turn found has been saved."""
        del self.held[site]
        self._ended.append(site)

    async def join(self) -> None:
        await self._jobs.open()
        self._budget.limit = self._budget.spent

    async def sync(self, catch_up: Callable[[list[Lease]], Coroutine[Any, Any, None]]) -> None:
        """Call this after saving. `catch_up` reads what others have saved, before new turns begin."""
        while self._ended:
            await self._jobs.finish(self._ended[-1])
            self._ended.pop()
        while self._offered:
            await self._jobs.offer(self._offered[0], round(100 * math.log(self._offered[0].worth + 1e-9)))
            self._offered.pop(0)
        others = await asyncio.to_thread(self._meet_others)
        turns, waiting = await self._jobs.survey(frees_stalled=not self._trusts_the_silent())
        self.held = {site: turn for site, turn in self.held.items() if self._jobs.holds(site)}
        await self._take(len(turns), waiting)
        taken = [turn for turn in self._fetched if self._jobs.holds(turn.site)]
        await catch_up(taken)
        self._fetched = []
        # Only now, with their results read, may the finished turns count as finished.
        self.has_locator = any(run.spider == "site_locator" for run in others)
        self.waiting = max(waiting - len(taken), 0)
        self._taken_slots = {turn.slot for turn in (*turns, *taken, *self._offered)}
        self.held |= {turn.site: turn for turn in taken}

    async def leave(self) -> None:
        unspent, self._budget.limit = self._budget.left, self._budget.spent
        if self.pool is not None and unspent:
            await asyncio.to_thread(runs.draw_from_pool, self._database, self._run, -unspent)
        await self._jobs.close(is_last=self._is_alone)

    def is_out_of_budget(self, *, has_work: bool) -> bool:
        return self._budget.spent >= self._own_limit or (self.pool == 0 and not (has_work and self._budget.left > 0))

    def _meet_others(self) -> list[runs.Run]:
        others = runs.teammates(self._database, self._run)
        if not self._trusts_the_silent():
            others = [run for run in others if run.is_alive]
        self._is_alone = not others
        self.workers = sum(run.spider != "site_locator" for run in others) + bool(self._capacity)
        if self.workers:
            self._workers_seen_at = time.monotonic()
        self.expects_workers = time.monotonic() - self._workers_seen_at < _WORKERS_EXPECTED_SECONDS
        wanted = min(_LEASE - self._budget.left, self._own_limit - self._budget.limit)
        granted, self.pool = runs.draw_from_pool(self._database, self._run, max(wanted, 0))
        self._budget.limit = self._own_limit if self.pool is None else self._budget.limit + granted
        return others

    def _trusts_the_silent(self) -> bool:
        """After an outage of the database all heartbeats are old, so the others get time to show that they live."""
        now = time.monotonic()
        if now - self._synced_at > _HELD_UP_SECONDS:
            self._trusts_until = now + STALLED_SECONDS
        self._synced_at = now
        return now < self._trusts_until

    async def _take(self, turns: int, waiting: int) -> None:
        """What is fetched is kept until it has begun, which may take another sync if this one fails."""
        fair_share = min(self._capacity, math.ceil(turns / max(self.workers, 1)))
        while len(self._fetched) < min(waiting, fair_share - len(self.held)) and (turn := await self._jobs.take()):
            self._fetched.append(turn)
