"""Taking part in a crawl that several processes share."""

from abc import abstractmethod
from typing import TYPE_CHECKING

from smartcrawler.cluster.lease import Lease
from smartcrawler.errors import StoreError
from smartcrawler.spiders.reading import ReadingSpider
from smartcrawler.store.state.robots import robots_files
from smartcrawler.store.state.sites import seed_sites

if TYPE_CHECKING:
    from smartcrawler.cluster.coordinator import Cluster


class TeamSpider(ReadingSpider):
    """Works alone unless it joins a team, which takes PostgreSQL."""

    team: "Cluster | None" = None

    @abstractmethod
    def offer_turns(self, team: "Cluster") -> None:
        """Offer the best free sites to the workers, while the team wants offers."""

    @abstractmethod
    def is_done_with(self, turn: Lease) -> bool: ...

    @abstractmethod
    async def catch_up(self, taken: list[Lease]) -> None:
        """Read what the others have saved."""

    async def join_team(self, *, as_worker: bool) -> None:
        try:
            from smartcrawler.cluster.coordinator import SYNC_SECONDS, Cluster
        except ImportError:
            raise StoreError("workers need their queue: pip install procrastinate") from None
        # Spare sites keep a worker busy while it hands others over.
        team = Cluster(self.database, self.run, self.budget, 3 * self.concurrency // 2 * as_worker)
        await self.patiently(team.join)
        await self.patiently(lambda: team.sync(self._begin_turns))
        self.team, self.save_seconds = team, SYNC_SECONDS

    async def after_save(self) -> None:
        if team := self.team:
            await team.sync(self._begin_turns)
            for turn in list(team.held.values()):
                # The next worker does not know when the site was last asked, so it is handed over rested.
                if self.is_idle(turn.slot) and self.is_open(turn.site) and self.is_done_with(turn):
                    team.end_turn(turn.site)
            self.offer_turns(team)

    def stop_reason(self) -> str | None:
        team = self.team
        if team is None:
            return super().stop_reason()
        has_work = self.has_work(float("inf"))
        if team.is_out_of_budget(has_work=has_work):
            return "max_requests"
        self.offer_turns(team)
        if has_work or team.is_busy or team.has_locator:
            return None
        self.check_contact()
        return "finished"

    async def closed(self, reason: str) -> None:
        await self.wrap_up()
        try:
            if self.team and not isinstance(self.failure, StoreError):
                await self.patiently(self.team.leave)
        except StoreError as error:
            self.failure = error
        await super().closed(reason)

    async def _begin_turns(self, taken: list[Lease]) -> None:
        if taken:
            self.guard.trusted.update(seed_sites(self.database, self.topic.id))
            for stored in robots_files(self.database, self.run.journal, [turn.site for turn in taken]):
                self.robots.remember(*stored)
        for turn in taken:
            self.recorder.recall_forms(turn.site)
        await self.catch_up(taken)
