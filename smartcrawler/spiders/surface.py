"""Surfacing the records behind forms."""

from smartcrawler.cluster.coordinator import Cluster
from smartcrawler.cluster.tasks import SurfaceAsWorker
from smartcrawler.crawl.context import CrawlContext
from smartcrawler.crawl.find_forms import FindForms
from smartcrawler.crawl.surface import Surface
from smartcrawler.items import Kind
from smartcrawler.options.arguments import SurfaceArguments
from smartcrawler.pages.urls import locate
from smartcrawler.spiders.base import Plan, PullSpider
from smartcrawler.store.db.database import Database
from smartcrawler.store.state import runs
from smartcrawler.store.state.forms import stored_forms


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
        # So are the seeds of a finished run, if one gave no database. No record is read again for that.
        if resume == "true" and self._has_fruitless_seed(database, run):
            resume = "false"
        return runs.begin(database, run, resume, shares_budget=self._is_worker(database))

    def _has_fruitless_seed(self, database: Database, run: runs.Run) -> bool:
        last = runs.last_alike(runs.runs_of(database, run.topic), run)
        if not (self.context.own_seeds and last and last.outcome == "finished"):
            return False
        stored = stored_forms(database, run.topic, sorted(self.context.own_seeds))
        return {locate(each.form.url).site for each in stored if each.form.searchable} != set(self.context.own_seeds)

    def _is_worker(self, database: Database) -> bool:
        """Whether this run shares the harvest of all stored forms with other workers. A narrower run works alone."""
        given = self.arguments
        return database.is_shared and not (
            given.seeds or given.sites or given.fill or given.scope == "queries" or given.via == "html"
        )
