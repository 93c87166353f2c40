"""scrapy search."""

import argparse
from contextlib import suppress

from smartcrawler import cli
from smartcrawler.api.parameters import site_names
from smartcrawler.api.store import Store
from smartcrawler.errors import StoreError
from smartcrawler.options.config import Config
from smartcrawler.pages.text import clean
from smartcrawler.store.state.topics import remember_search
from smartcrawler.terminal import results
from smartcrawler.terminal.screen import Screen


class Command(cli.OwnCommand):
    """Search the stored results beside the providers'."""

    def syntax(self) -> str:
        return "QUERY [options]"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument("--live", action="store_true", help="also send the query to the databases that were found")
        parser.add_argument("--site", action="append", help="only this site's results; may be repeated")
        parser.add_argument("--limit", type=cli.positive, default=10, help="results in each list (default: 10)")
        parser.add_argument("--page", type=cli.positive, default=1, help="of the stored records and pages (default: 1)")
        cli.add_json_option(parser)

    def execute(self, config: Config, args: list[str], opts: argparse.Namespace) -> None:
        query, screen = self.words([clean(word) for word in args], "query"), Screen()
        found = self.library().search(query, site=opts.site, limit=opts.limit, page=opts.page)
        if not opts.json:
            results.show_stored(screen, found, cli.crawl_command(query))
        if opts.live or config.build_providers():
            from smartcrawler.api.searching import search_outside

            found |= search_outside(self.settings, query, site_names(opts.site), opts.limit, True, opts.live)
        if opts.json:
            cli.print_json(found)
        else:
            results.show_web(screen, found)
            if "live" in found:
                results.show_live(screen, found["live"])
        if config.reuse_searches:
            with suppress(StoreError):
                remember_search(Store(config.database_url).open(), query)
