"""Exploring sites for their forms and best pages."""

import asyncio
import time
from collections.abc import Callable
from functools import cache, partial
from typing import TYPE_CHECKING, Any

from scrapy import Request

from smartcrawler.cluster.lease import Lease
from smartcrawler.items import Reading
from smartcrawler.options.inputs import with_other_scheme
from smartcrawler.pages.sitemaps import sitemap_link
from smartcrawler.pages.urls import Address, locate_with_route, resolve
from smartcrawler.plurals import counted
from smartcrawler.providers.base import Query
from smartcrawler.ranking.events import Candidate, Event, FetchResult
from smartcrawler.ranking.explorer import Bounds
from smartcrawler.ranking.frontier import Frontier
from smartcrawler.ranking.locator import LocatorOptions
from smartcrawler.ranking.site import Site
from smartcrawler.spiders.base import Stop
from smartcrawler.spiders.shared import TeamSpider
from smartcrawler.store.state import runs
from smartcrawler.store.state.journal import JournalReader
from smartcrawler.store.state.pages import RetiredPages
from smartcrawler.store.state.topics import learned_for
from smartcrawler.terminal.verdicts import verdicts_on

if TYPE_CHECKING:
    from smartcrawler.cluster.coordinator import Cluster

_LOCATOR_EXPECTED_SECONDS = 10
_SITEMAPS = 3
_REPLAYED_AT_ONCE = 500


class InSiteSpider(TeamSpider):
    """Explores the seeds, or without seeds the sites that site_locator has found."""

    name = "in_site"

    def begin_run(self, run: runs.Run) -> runs.Run:
        if self.arguments.seeds:
            return super().begin_run(run)
        # A worker may be started a moment before its locator.
        deadline = time.monotonic() + _LOCATOR_EXPECTED_SECONDS * self.database.is_shared
        while (located := runs.latest_journal(self.database, self.topic.id)) is None and time.monotonic() < deadline:
            time.sleep(0.2)
        if self.database.is_shared and "max_requests" not in self.arguments.model_fields_set:
            run.max_requests = runs.shared_budget(self.database, self.topic.id, located) or run.max_requests
        return runs.begin(self.database, run, self.arguments.resume, located)

    def open(self) -> None:
        super().open()
        arguments = self.arguments
        self.frontier = Frontier(
            self.matcher, Bounds(arguments.max_pages, arguments.max_depth, arguments.file_types), self.scope()
        )
        self.frontier.skips = cache(lambda site: site not in self.centre_sites and self.is_skipped(site))
        self.journal = JournalReader(self.database, self.run)
        self._requests_before_turn: dict[str, int] = {}
        self._replayed_requests = 0
        self._schemeless = {seed.address.url for seed in arguments.seeds if not seed.has_scheme}

    def scope(self) -> LocatorOptions:
        return LocatorOptions((), self.config.skip_sites, self.centre_sites, self.config.without)

    async def prepare(self) -> None:
        if not self.arguments.seeds and self.run.journal == self.run.chain:
            raise Stop(
                "nothing_to_do",
                f"no sites are located for {self.keyword!r}; give -a seeds=..., or run site_locator first",
            )
        self.frontier.admits = lambda site: site.thorough
        for seed in self.arguments.seeds:
            self.frontier.add_start(seed.address, thorough=True)
        await self.restore()
        if not self.arguments.seeds:
            located = self.frontier.sites if self.database.is_shared else set(self.frontier.sites)
            self.frontier.admits = lambda site: site.name in located and not site.centre_only
            self.frontier.rerank()
            if self.database.is_shared:
                await self.join_team(as_worker=True)

    async def restore(self) -> None:
        """Replay the journal. A new crawl starts from what was learned on a similar keyword instead."""
        self._retired = RetiredPages(self.database, self.topic.id)
        if self.run.journal == self.run.id and (learned := learned_for(self.database, self.keyword)):
            self._apply_stored(partial(self.frontier.adopt, learned))
        for number, step in enumerate(self.journal.new_steps()):
            self.replay(step)
            if number % _REPLAYED_AT_ONCE == 0:
                await asyncio.sleep(0)
        if skipped := self.crawler.stats.get_value("journal/skipped"):
            self.logger.warning("Skipped %s that could not be applied", counted(skipped, "stored step"))

    def replay(self, step: Event | None) -> None:
        """No stored step can block a resume: one that cannot be applied is skipped and counted."""
        if step is None:
            self.crawler.stats.inc_value("journal/skipped")
        else:
            self._apply_stored(partial(self._replay, step))

    def _apply_stored(self, apply: Callable[[], None]) -> None:
        try:
            apply()
        except Exception:
            self.crawler.stats.inc_value("journal/skipped")
            self.logger.debug("A stored step could not be applied", exc_info=True)

    def _replay(self, step: Event) -> None:
        self.frontier.apply(step)
        if not isinstance(step, FetchResult) or step.failure != "failed":
            self.note_contact("")
        if isinstance(step, FetchResult) and step.fingerprint:
            self.seen.add(locate_with_route(step.final_url), step.fingerprint)

    def choose(self, within: float | None = None) -> Candidate | Query | None:
        """The best work that can be done now, or within so many seconds."""
        if self.team:
            options = (self._best_of_turn(turn) for turn in self.team.held.values() if self.is_open(turn.site, within))
            best: tuple[float, Candidate | Query] | None = max(
                filter(None, options), key=lambda option: option[0], default=None
            )
        else:
            best = self.frontier.best(lambda site: self.is_open(site.name, within))
        return best[1] if best else None

    def next_request(self) -> Request | None:
        while work := self.choose():
            self.frontier.take(work)
            if not (isinstance(work, Candidate) and (visit := self._retired.result_for(work))):
                return self.request_for_work(work)
            self.take_step(visit)
        return None

    def request_for_work(self, work: Any) -> Request:
        return self.request_for(work)

    def has_work(self, within: float) -> bool:
        if self.choose(within) is None and self.frontier.has_news:
            self.frontier.rerank()
        return self.choose(within) is not None

    def may_follow(self, lead: Candidate, target: Address) -> bool:
        if lead.kind == "entry" and target.site != lead.address.site:
            return not (self.frontier.locator.is_skipped(target.site) or self.seen.has(target))
        return super().may_follow(lead, target)

    def admit(self, lead: Candidate, reading: Reading) -> bool:
        address = reading.page.address
        site = self.frontier.sites.get(address.site)
        reading.is_centre_only = site is not None and site.centre_only
        reading.is_judged = site is None or site.is_undecided or lead.kind == "entry"
        if lead.kind == "entry" and not reading.is_centre_only and (rules := self.robots.rules_for(address.url)):
            declared = filter(None, (resolve(url, address.url) for url in rules.sitemaps))
            own_first = sorted(declared, key=lambda found: found.site != address.site)
            reading.links += filter(None, (sitemap_link(address, found) for found in own_first[:_SITEMAPS]))
        return True

    def visited(self, lead: Candidate, visit: FetchResult, reading: Reading | None) -> None:
        if visit.failure == "failed" and visit.url in self._schemeless:
            self._schemeless.remove(visit.url)
            lead.address = with_other_scheme(lead.address)
            self.frontier.put_back(lead)
            return
        self.note_contact(visit.url, visit.detail if visit.failure == "failed" else None)
        self.take_step(visit, reading.stored_as if reading else None)

    def take_step(self, visit: FetchResult, page_key: str | None = None) -> None:
        """A step enters the journal only once it has been applied."""
        try:
            self.frontier.apply(visit)
        except Exception as error:
            self.logger.exception("Error while ranking %s", visit.url)
            self.note_fault(error, visit.url)
        else:
            self.recorder.step(visit, page_key)

    def abandon(self, work: Any, error: BaseException) -> None:
        self.frontier.drop(work)
        self.release(work)

    def put_back(self, lead: Candidate) -> None:
        self.frontier.put_back(lead)

    # In a team.

    def is_free(self, site: Site, within: float | None = None) -> bool:
        """Whether the site is open, and no worker has its domain."""
        is_taken = self.team and not self.team.is_free(self.pacing.slot_of(site.name), site.name, site.requests)
        return not is_taken and self.is_open(site.name, within)

    def offer_turns(self, team: "Cluster") -> None:
        while team.wants_offers and (best := self.frontier.best(self.is_free)) and isinstance(best[1], Candidate):
            self.offer_turn(team, best[0], self.frontier.sites[best[1].address.site])

    def offer_turn(self, team: "Cluster", worth: float, site: Site) -> None:
        """It lasts while the site's work is about as good as the best elsewhere."""
        rival = self.frontier.best(lambda other: other is not site and self.is_free(other))
        floor = min(worth, rival[0]) / 2 if rival else 0.0
        team.offer(Lease(site.name, self.pacing.slot_of(site.name), worth, floor), site.requests)

    def is_done_with(self, turn: Lease) -> bool:
        return self._best_of_turn(turn) is None

    async def catch_up(self, taken: list[Lease]) -> None:
        steps: list[Event | None] = []
        try:
            await asyncio.to_thread(steps.extend, self.journal.new_steps())
        finally:
            # If the database goes away midway, what has been read will not be read again.
            for step in steps:
                self.replay(step)
            self._replayed_requests += len(steps)
        for turn in taken:
            self._requests_before_turn[turn.site] = site.requests if (site := self.frontier.sites.get(turn.site)) else 0

    def _best_of_turn(self, turn: Lease) -> tuple[float, Candidate] | None:
        site = self.frontier.sites.get(turn.site)
        best = self.frontier.best_in(site) if site else None
        is_first = site is not None and site.requests == self._requests_before_turn[turn.site]
        return best if best and (best[0] >= turn.floor or is_first) else None

    # Progress.

    def tally(self) -> dict[str, int]:
        sites = [site for site in self.frontier.sites.values() if site.pages and not site.centre_only]
        return {
            "pages": sum(site.pages for site in sites),
            "sites": len(sites),
            "deep sites": sum(site.is_deep for site in sites),
        }

    def why_nothing(self) -> list[str]:
        return [] if self._has_deep_site() else self._account()

    def _has_deep_site(self) -> bool:
        return any(site.is_deep for site in self.frontier.sites.values())

    def _account(self) -> list[str]:
        sites = [site for site in self.frontier.sites.values() if not site.centre_only]
        return [*verdicts_on(sites, self.keyword), *self.obstacles.lines()]

    def before_save(self) -> None:
        for site in sorted(self.frontier.changed, key=lambda site: site.name):
            if not site.centre_only:
                self.recorder.site(site, self.arguments.max_pages)
                if site.is_deep:
                    self.recorder.harvest(site.name, self.run.requests + self._replayed_requests)
        self.frontier.changed.clear()

    async def closed(self, reason: str) -> None:
        for rule, count in (self.frontier.explorer.skipped + self.frontier.locator.skipped).items():
            self.crawler.stats.set_value(f"links/skipped/{rule}", count)
        await super().closed(reason)
