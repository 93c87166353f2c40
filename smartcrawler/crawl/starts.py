"""What an exploration starts from, and which sites it may fetch."""

from typing import cast

from smartcrawler.crawl.context import CrawlContext
from smartcrawler.crawl.journalled_frontier import JournalledFrontier
from smartcrawler.errors import Stop
from smartcrawler.pages.urls import locate
from smartcrawler.ranking.events import FoundBy
from smartcrawler.ranking.frontier import Frontier
from smartcrawler.store.state.sites import Start, accepted_sites, deep_sites


async def seed_sites(context: CrawlContext, journalled: JournalledFrontier) -> None:
    """Start from the seeds' sites, relevant or not. A seed that is a template for surfacing needs no visit."""
    journalled.frontier.admits = lambda site: site.thorough
    for seed in context.arguments.seeds:
        if not (seed.template and context.run.role == "surface"):
            journalled.frontier.add_start(seed.address, thorough=True)
    await journalled.restore()


async def located_sites(context: CrawlContext, journalled: JournalledFrontier) -> None:
    """Start from the sites in another crawl's journal, and on a shared database from those that it finds later."""
    frontier = journalled.frontier
    if context.run.journal == context.run.chain:
        advice = "give seeds, or run site_locator first"
        raise Stop("nothing_to_do", f"no sites are located for {context.keyword.text!r}; {advice}")
    frontier.admits = lambda site: False  # which spares the replay the upkeep of an order
    await journalled.restore()
    _start_from(frontier, accepted_sites(context.database, context.topic.id))
    located = frontier.sites if context.database.is_shared else set(frontier.sites)
    frontier.admits = lambda site: site.name in located and not site.centre_only
    frontier.rerank()


async def any_site(context: CrawlContext, journalled: JournalledFrontier) -> None:
    """Start from the seeds, the accepted sites and earlier crawls' deep sites, and admit any that a provider names."""
    frontier = journalled.frontier
    for seed in context.arguments.seeds:
        frontier.add_start(seed.address)
    await journalled.restore()
    _start_from(frontier, accepted_sites(context.database, context.topic.id))
    _start_from(frontier, deep_sites(context.database, context.topic.id))
    if not (frontier.locator.planners or frontier.sites):
        raise Stop("nothing_to_do", "there is nothing to start from; give seeds or set SMARTCRAWLER_PROVIDERS")


def _start_from(frontier: Frontier, stored: list[Start]) -> None:
    for url, found_by, via in stored:
        address = locate(url)
        known = frontier.sites.get(address.site)
        has_begun = known and (known.opened or known.pages or known.found_by == "seed")
        if not (has_begun or frontier.skips(address.site)):
            frontier.add_start(address, cast(FoundBy, found_by), via)
