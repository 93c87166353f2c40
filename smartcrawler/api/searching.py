"""Asking the providers and the found databases, with an engine in this process."""

from collections.abc import Collection
from typing import Any

from scrapy.crawler import Crawler
from scrapy.settings import Settings

from smartcrawler.api.store import Store
from smartcrawler.options.config import Config
from smartcrawler.search.engines import Engines
from smartcrawler.search.live import LiveSearch
from smartcrawler.search.runner import run_beside_engine
from smartcrawler.search.stored import sources_for


def search_outside(
    settings: Settings, query: str, sites: Collection[str], limit: int, asks_web: bool, asks_databases: bool
) -> dict[str, Any]:
    """Ask the providers, the found databases or both, and return those parts of a search's result."""
    config = Config.read(settings)
    store = Store(config.database_url)
    found: dict[str, Any] = {}

    async def ask(crawler: Crawler) -> None:
        engines = Engines(crawler, config)
        if asks_web:
            engines.ask(query)
        if asks_databases:
            sources = sources_for(store.open(), query, sites) if store.exists else []
            async for state in LiveSearch(crawler).run(query, sources, limit):
                found["live"] = state
        if asks_web:
            found.update(await engines.results(query, sites, limit))

    run_beside_engine(settings, config, ask, store.open() if asks_databases and store.exists else None)
    return found
