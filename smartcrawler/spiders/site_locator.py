"""Locating the sites on a topic."""

from smartcrawler.cluster.coordinator import LocatorCluster
from smartcrawler.cluster.tasks import ExploreAsLocator
from smartcrawler.crawl import starts
from smartcrawler.crawl.ask_providers import AskProviders
from smartcrawler.crawl.context import CrawlContext
from smartcrawler.crawl.explore import Explore, new_frontier
from smartcrawler.crawl.provider_client import ProviderClient
from smartcrawler.crawl.terms import look_up_terms
from smartcrawler.options.arguments import LocatorArguments
from smartcrawler.options.inputs import Vetting
from smartcrawler.spiders import in_site
from smartcrawler.spiders.base import Plan
from smartcrawler.store.db.database import Database
from smartcrawler.store.state import runs
from smartcrawler.store.state.topics import Topic
from smartcrawler.store.state.verdicts import store_vettings, verdicts_of

_RENDERING_SHARE = 0.2  # of the budget, at most, unless every page is to be rendered; guessed


class SiteLocatorSpider(in_site.InSiteSpider):
    """An InSiteSpider that also asks providers, and explores whatever site they or its pages name."""

    name = "site_locator"
    role = "locate"
    arguments_model = LocatorArguments
    arguments: LocatorArguments
    window = 4

    def plan(self, context: CrawlContext) -> Plan:
        if self.arguments.render == "auto":
            context.renderer.allowance.left = int(_RENDERING_SHARE * context.run.budget)
        client = ProviderClient(context.config)
        journalled = new_frontier(context, client.providers)
        journalled.frontier.follows_links = self.arguments.explore
        ask = AskProviders(context, journalled, client)
        if self._leads_workers(context.database):
            explore = ExploreAsLocator(context, journalled)
            return Plan([ask, explore], LocatorCluster(context, explore))
        return Plan([ask, Explore(context, journalled, starts.any_site)])

    async def read_topic(self) -> None:
        if not self.context.run.is_resumed:
            await look_up_terms(self.context)
        await super().read_topic()

    def prepare_topic(self, database: Database, topic: Topic) -> None:
        super().prepare_topic(database, topic)
        rejected = {site for site, verdict in verdicts_of(database, topic.id).items() if not verdict.is_accepted}
        examples = [example.address for example in self.arguments.like]
        for site in sorted(rejected.intersection(example.site for example in examples)):
            self.logger.warning("The example %s is left out, as you have rejected it; vet --clear undoes that", site)
        store_vettings(
            database, topic.id, [Vetting(each, "accepted") for each in examples if each.site not in rejected]
        )

    async def begin_run(self, database: Database, run: runs.Run) -> runs.Run:
        return runs.begin(database, run, self.arguments.resume, shares_budget=self._leads_workers(database))

    def _leads_workers(self, database: Database) -> bool:
        return database.is_shared and not self.arguments.explore
