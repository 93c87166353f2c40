"""Locating the sites on a topic."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any, cast

from scrapy import Request
from scrapy.http import Response

from smartcrawler import limits
from smartcrawler.arguments import LocatorArguments
from smartcrawler.calls.providers import ProviderCalls
from smartcrawler.middlewares.refusals import NotNow, explain
from smartcrawler.pages.urls import locate
from smartcrawler.providers.base import Hit, ProviderError, Query
from smartcrawler.ranking.locator import Scope
from smartcrawler.ranking.steps import FoundBy, Lead
from smartcrawler.spiders import in_site
from smartcrawler.spiders.base import Stop
from smartcrawler.store import recall, runs

if TYPE_CHECKING:
    from smartcrawler.cluster.team import Team

_RENDERING_SHARE = 5


class SiteLocatorSpider(in_site.InSiteSpider):
    """Adds provider queries and new sites to the work that InSiteSpider chooses from."""

    name = "site_locator"
    arguments_model = LocatorArguments
    arguments: LocatorArguments
    window = 4

    def begin_run(self, run: runs.Run) -> runs.Run:
        return runs.begin(self.database, run, self.arguments.resume, shares_budget=self._leads_workers())

    def _leads_workers(self) -> bool:
        return self.database.is_shared and not self.arguments.explore

    def open(self) -> None:
        self.providers = ProviderCalls(self.config)
        super().open()
        self.guard.trusted.update(self.providers.sites.values())
        self.frontier.follows_links = self.arguments.explore
        if self.arguments.render == "auto":
            self.renderer.allowance.left = self.run.budget // _RENDERING_SHARE

    def scope(self) -> Scope:
        return replace(super().scope(), providers=list(self.providers.gates))

    async def prepare(self) -> None:
        for seed in self.arguments.seeds:
            self.frontier.add_start(seed.address)
        await self.restore()
        for url, found_by, via in recall.deep_sites(self.database, self.topic.id):
            known = self.frontier.sites.get(locate(url).site)
            if not (known and (known.opened or known.pages or known.found_by == "seed")):
                self.frontier.add_start(locate(url), cast(FoundBy, found_by), via)
        if not (self.providers.gates or self.frontier.sites):
            raise Stop(
                "nothing_to_do", "there is nothing to start from; give -a seeds=... or set SMARTCRAWLER_PROVIDERS"
            )
        if self._leads_workers():
            await self.join_team(as_worker=False)

    def choose(self, within: float | None = None) -> Lead | Query | None:
        """With workers, it hands them the links that come up, and waits while they are behind."""
        team = self.team
        while best := self.frontier.best(
            lambda site: self.is_free(site, within), lambda name: self.providers.can_ask(name, within)
        ):
            worth, work = best
            if team is None or within or isinstance(work, Query) or work.kind == "entry":
                return work
            site = self.frontier.sites[work.address.site]
            if not (team.wants_offers and self.is_idle(self.pacing.slot_of(site.name))):
                break
            self.offer_turn(team, worth, site)
        return None

    def offer_turns(self, team: "Team") -> None:
        if self.frontier.follows_links != team.expects_workers:
            self.frontier.follows_links = team.expects_workers
            self.frontier.rerank()

    def next_request(self) -> Request | None:
        return None if self._has_spent_its_half() else super().next_request()

    def stop_reason(self) -> str | None:
        if (
            self.team
            and not self.team.expects_workers
            and (self._has_spent_its_half() or not self.has_work(limits.WAIT_SECONDS))
        ):
            self.check_contact()
            return "handed_over"
        return super().stop_reason()

    def _has_spent_its_half(self) -> bool:
        """While no worker has come, half of the shared budget is kept for them."""
        return self.team is not None and not self.team.expects_workers and 2 * self.budget.spent >= self.run.budget

    def request_for_work(self, work: Any) -> Request:
        if isinstance(work, Query):
            return self.send(work, work.provider, self.providers.request(work, self.parse_answer))
        return super().request_for_work(work)

    def parse_answer(self, response: Response) -> None:
        query: Query = response.meta["work"]
        answer = self.providers.answer(query, response)
        if answer is None:
            self._ask_later(query)
            return
        self.note_contact(query.provider)
        may_store_text = self.providers.gates[query.provider].provider.may_store_text
        self.recorder.step(answer if may_store_text else replace(answer, hits=[Hit(hit.url) for hit in answer.hits]))
        self.frontier.apply(answer)
        self.crawler.stats.inc_value(f"providers/{query.provider}/{query.kind}")
        self.release(query)

    def fail(self, work: Any, error: BaseException) -> None:
        if isinstance(work, Query):
            self.providers.failed(work, None if isinstance(error, NotNow) else ProviderError(explain(error)))
            self._ask_later(work)
        else:
            super().fail(work, error)

    def _ask_later(self, query: Query) -> None:
        if problem := self.providers.gates[query.provider].problem:
            self.crawler.stats.inc_value(f"providers/{query.provider}/failed")
            self.note_contact(f"{query.provider} at {self.providers.sites[query.provider]}", problem)
        self.frontier.put_back(query)
        self.release(query)

    async def closed(self, reason: str) -> None:
        # An interrupted crawl's journal is replayed, which learns it all again.
        if reason in ("finished", "max_requests") and any(site.is_deep for site in self.frontier.sites.values()):
            self.recorder.learned(self.frontier.export())
        await super().closed(reason)
