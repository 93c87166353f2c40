"""scrapy search."""

import argparse
from contextlib import suppress
from typing import Any

from scrapy.crawler import Crawler

from smartcrawler import cli
from smartcrawler.errors import StoreError
from smartcrawler.options.config import Config
from smartcrawler.pages.text import clean
from smartcrawler.store.db.database import Database
from smartcrawler.store.state.searches import remember_search
from smartcrawler.terminal import results
from smartcrawler.terminal.screen import Screen


class Command(cli.OwnCommand):
    """Search the stored results beside the providers'."""

    def syntax(self) -> str:
        return "QUERY [options]"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument("--live", action="store_true", help="also send the query to the databases that were found")
        parser.add_argument(
            "--site", type=cli.site_name, action="append", default=[], help="only this site's results; may be repeated"
        )
        parser.add_argument("--limit", type=cli.positive, default=10, help="results in each list (default: 10)")
        cli.add_json_option(parser)

    def execute(self, config: Config, args: list[str], opts: argparse.Namespace) -> None:
        # Every command's module is loaded for every command, so what only this one needs is imported here.
        from smartcrawler.search.engines import Engines
        from smartcrawler.search.live import LiveSearch
        from smartcrawler.search.runner import run_beside_engine
        from smartcrawler.search.stored import sources_for, stored_results

        query = self.words([clean(word) for word in args], "query")
        database, screen = Database.open(config.database_url), Screen()
        found: dict[str, Any] = stored_results(database, query, opts.site, opts.limit) | {"web": [], "providers": {}}
        if not opts.json:
            results.show_stored(screen, found, cli.crawl_command(query))

        async def ask(crawler: Crawler) -> None:
            engines = Engines(crawler, config)
            engines.ask(query)
            if opts.live:
                async for state in LiveSearch(crawler).run(
                    query, sources_for(database, query, opts.site, or_all=True), opts.limit
                ):
                    found["live"] = state
            found.update(await engines.results(query, opts.site, opts.limit))

        if opts.live or config.build_providers():
            run_beside_engine(self.settings, config, ask)
        if opts.json:
            cli.print_json(found)
        else:
            results.show_web(screen, found)
            if "live" in found:
                results.show_live(screen, found["live"])
        if config.reuse_searches:
            with suppress(StoreError):
                remember_search(database, query)
