"""Surfacing the records behind forms."""

from smartcrawler.cluster.coordinator import Cluster
from smartcrawler.cluster.tasks import SurfaceAsWorker
from smartcrawler.crawl.context import CrawlContext
from smartcrawler.crawl.find_forms import FindForms
from smartcrawler.crawl.surface import Surface
from smartcrawler.items import Kind
from smartcrawler.options.arguments import SurfaceArguments
from smartcrawler.spiders.base import Plan, PullSpider
from smartcrawler.store.db.database import Database
from smartcrawler.store.state import runs


class SurfaceSpider(PullSpider):
    """Queries the keyword's stored forms, or those that it finds on the seeds."""

    name = "surface"
    role = "surface"
    arguments_model = SurfaceArguments
    arguments: SurfaceArguments
    window = 4
    custom_settings = {"CONCURRENT_ITEMS": 20}

    def plan(self, context: CrawlContext) -> Plan:
        if self._is_worker(context.database):
            worker = SurfaceAsWorker(context, self.arguments)
            return Plan([worker], Cluster(context, worker))
        surface = Surface(context, self.arguments)
        return Plan([surface, FindForms(context, surface)] if self.arguments.seeds else [surface])

    def kinds_made(self) -> list[Kind]:
        return [*super().kinds_made(), "record"] if self.arguments.seeds else ["form", "record"]

    async def begin_run(self, database: Database, run: runs.Run) -> runs.Run:
        resume: runs.Resume = "false" if self.arguments.resume == "false" else "true"
        # A seed that has got a credential since the last run is explored anew.
        if entitled := sorted(self.context.own_seeds & self.context.config.credentials.keys()):
            run.arguments["with_credentials"] = entitled
        return runs.begin(database, run, resume, shares_budget=self._is_worker(database))

    def _is_worker(self, database: Database) -> bool:
        """Whether this run shares the harvest of all stored forms with other workers. A narrower run works alone."""
        given = self.arguments
        return database.is_shared and not (
            given.seeds or given.sites or given.fill or given.scope == "queries" or given.via == "html"
        )
