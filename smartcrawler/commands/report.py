"""scrapy report."""

import argparse
from functools import partial

from smartcrawler import cli
from smartcrawler.options.config import Config
from smartcrawler.output import Output, add_output_option
from smartcrawler.store.db.database import Database
from smartcrawler.store.views.export import write_databases
from smartcrawler.store.views.report import report, topic_rows
from smartcrawler.terminal.report import show_report, show_topics
from smartcrawler.terminal.screen import Screen


class Command(cli.OwnCommand):
    """Show a keyword's databases, sources, top pages and runs, or write its databases to a file."""

    def syntax(self) -> str:
        return "[KEYWORD] [-O FILE] [options]"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument("--by", choices=("score", "count"), default="score", help="the order of the top pages")
        add_output_option(parser)
        cli.add_json_option(parser)

    def execute(self, config: Config, args: list[str], opts: argparse.Namespace) -> None:
        if not (args or opts.output):
            self._list_topics(cli.open_existing(config), opts)
            return
        keyword, output = self.words(args, "keyword"), opts.output and Output.read(opts.output, self.settings)
        database = cli.open_existing(config)
        topic = cli.stored_topic(database, keyword)
        if output:
            write = partial(write_databases, database, topic, self.settings["FEED_EXPORT_ENCODING"])
            output.fill(write, tells_in_json=opts.json)
            return
        found = report(database, topic, opts.by)
        if opts.json:
            cli.print_json(found)
        else:
            show_report(Screen(), found)

    def _list_topics(self, database: Database, opts: argparse.Namespace) -> None:
        topics = topic_rows(database)
        if opts.json:
            cli.print_json(topics)
        else:
            show_topics(Screen(), topics)
