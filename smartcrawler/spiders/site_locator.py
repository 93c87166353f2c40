"""Locating the sites on a topic."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any, cast

from scrapy import Request
from scrapy.http import Response

from smartcrawler import limits
from smartcrawler.crawl.provider_client import ProviderCalls
from smartcrawler.items import Reading
from smartcrawler.options.arguments import LocatorArguments
from smartcrawler.pages.urls import locate
from smartcrawler.providers.base import Hit, Query
from smartcrawler.providers.contact import contact_problem
from smartcrawler.ranking.events import Candidate, FetchResult, FoundBy
from smartcrawler.ranking.locator import LocatorOptions
from smartcrawler.spiders import in_site
from smartcrawler.spiders.base import Stop
from smartcrawler.store.state import runs
from smartcrawler.store.state.sites import deep_sites

if TYPE_CHECKING:
    from smartcrawler.cluster.coordinator import Cluster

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

    def scope(self) -> LocatorOptions:
        kinds = {name: gate.provider.kinds for name, gate in self.providers.gates.items()}
        return replace(super().scope(), providers=list(kinds), kinds=kinds)

    async def prepare(self) -> None:
        contact = self.config.contact
        if "wikipedia" in self.providers.gates and contact and (problem := contact_problem(contact)):
            self.logger.warning("SMARTCRAWLER_CONTACT %s, so Wikipedia is asked slowly", problem)
        for seed in self.arguments.seeds:
            self.frontier.add_start(seed.address)
        await self.restore()
        for url, found_by, via in deep_sites(self.database, self.topic.id):
            known = self.frontier.sites.get(locate(url).site)
            if self.frontier.skips(locate(url).site):
                continue
            if not (known and (known.opened or known.pages or known.found_by == "seed")):
                self.frontier.add_start(locate(url), cast(FoundBy, found_by), via)
        if not (self.providers.gates or self.frontier.sites):
            raise Stop(
                "nothing_to_do", "there is nothing to start from; give -a seeds=... or set SMARTCRAWLER_PROVIDERS"
            )
        if self._leads_workers():
            await self.join_team(as_worker=False)

    def choose(self, within: float | None = None) -> Candidate | Query | None:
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

    def offer_turns(self, team: "Cluster") -> None:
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

    async def parse_answer(self, response: Response) -> None:
        query: Query = response.meta["work"]
        answer = await self.providers.answer(query, response)
        if answer is None:
            self._ask_later(query)
            return
        self.note_contact(query.provider)
        may_store_text = self.providers.gates[query.provider].provider.may_store_text
        self.frontier.apply(answer)
        self.recorder.step(answer if may_store_text else replace(answer, hits=[Hit(hit.url) for hit in answer.hits]))
        self.crawler.stats.inc_value(f"providers/{query.provider}/{query.kind}")
        self.release(query)

    def fail(self, work: Any, error: BaseException) -> None:
        if isinstance(work, Query):
            self.providers.failed(work, error)
            self._ask_later(work)
        else:
            super().fail(work, error)

    def abandon(self, work: Any, error: BaseException) -> None:
        (self.fail if isinstance(work, Query) else super().abandon)(work, error)

    def visited(self, lead: Candidate, visit: FetchResult, reading: Reading | None) -> None:
        site = self.frontier.sites[lead.address.site]
        was_given_up = site.is_given_up
        super().visited(lead, visit, reading)
        if site.centre_only and site.is_given_up and not was_given_up:
            advice = f"; {self.config.wikipedia.refusal_advice}" if visit.failure == "refused" else ""
            self.logger.warning("Going on without Wikipedia, whose articles fail: %s%s", visit.detail, advice)

    def _account(self) -> list[str]:
        return [*self.providers.fruitless(), *super()._account()]

    def _ask_later(self, query: Query) -> None:
        gate = self.providers.gates[query.provider]
        if problem := gate.problem:
            self.crawler.stats.inc_value(f"providers/{query.provider}/failed")
            self.note_contact(f"{query.provider} at {self.providers.sites[query.provider]}", problem)
        if not gate.has_given_up(query):
            self.frontier.put_back(query)
        self.release(query)

    async def closed(self, reason: str) -> None:
        # An interrupted crawl's journal is replayed, which learns it all again.
        if reason in ("finished", "max_requests") and self._has_deep_site():
            self.recorder.learned(self.frontier.export())
        await super().closed(reason)
