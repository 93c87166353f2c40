"""scrapy report."""

import argparse

from smartcrawler import cli
from smartcrawler.options.config import Config
from smartcrawler.store.views.report import report
from smartcrawler.terminal.report import show_report
from smartcrawler.terminal.screen import Screen


class Command(cli.OwnCommand):
    """Show a keyword's deep sites, sources, top pages and runs."""

    def syntax(self) -> str:
        return "KEYWORD [options]"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument("--by", choices=("score", "count"), default="score", help="the order of the top pages")
        cli.add_json_option(parser)

    def execute(self, config: Config, args: list[str], opts: argparse.Namespace) -> None:
        keyword = self.words(args, "keyword")
        database = cli.open_existing(config)
        found = report(database, cli.stored_topic(database, keyword), opts.by)
        if opts.json:
            cli.print_json(found)
        else:
            show_report(Screen(), found)
