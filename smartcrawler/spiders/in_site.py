"""Exploring sites for their forms and best pages."""

import asyncio
import time
from typing import ClassVar

from smartcrawler.cluster.coordinator import Cluster
from smartcrawler.cluster.tasks import ExploreAsWorker
from smartcrawler.crawl import starts
from smartcrawler.crawl.context import CrawlContext
from smartcrawler.crawl.explore import Explore, new_frontier
from smartcrawler.options.arguments import ExploreArguments
from smartcrawler.spiders.base import Plan, PullSpider
from smartcrawler.store.db.database import Database
from smartcrawler.store.state import runs

_LOCATOR_EXPECTED_SECONDS = 10  # a worker may be started a moment before its locator


class InSiteSpider(PullSpider):
    """Explores the seeds, or without seeds the sites that site_locator has found."""

    name = "in_site"
    role: ClassVar[runs.Role] = "explore"
    arguments_model: ClassVar[type[ExploreArguments]] = ExploreArguments

    def plan(self, context: CrawlContext) -> Plan:
        frontier = new_frontier(context)
        if self.arguments.seeds:
            return Plan([Explore(context, frontier, starts.seed_sites)])
        if context.database.is_shared:
            explore = ExploreAsWorker(context, frontier)
            return Plan([explore], Cluster(context, explore))
        return Plan([Explore(context, frontier, starts.located_sites)])

    async def begin_run(self, database: Database, run: runs.Run) -> runs.Run:
        """Record the run. Without seeds, it joins the last locator's journal and, by default, takes that budget."""
        if self.arguments.seeds:
            return await super().begin_run(database, run)
        deadline = time.monotonic() + (_LOCATOR_EXPECTED_SECONDS if database.is_shared else 0)
        while (journal := runs.latest_journal(database, run.topic)) is None and time.monotonic() < deadline:
            await asyncio.sleep(0.2)
        if database.is_shared and "max_requests" not in self.arguments.model_fields_set:
            run.max_requests = runs.shared_budget(database, run.topic, journal) or run.max_requests
        return runs.begin(database, run, self.arguments.resume, journal=journal)
