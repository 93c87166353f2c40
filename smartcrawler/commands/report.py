"""scrapy report."""

import argparse
import json
from functools import partial

from smartcrawler import cli
from smartcrawler.api.store import Store
from smartcrawler.errors import BadInputError
from smartcrawler.options.config import Config
from smartcrawler.terminal.report import show_report, show_topics
from smartcrawler.terminal.search_log import as_markdown


class Command(cli.OwnCommand):
    """Show a keyword's databases, records, top pages and runs, or write its databases to a file."""

    def syntax(self) -> str:
        return "[KEYWORD] [-O FILE] [options]"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument("--by", choices=("score", "count"), default="score", help="the order of the top pages")
        parser.add_argument("--log", action="store_true", help="the search log for a methods section, as Markdown")
        cli.add_output_option(parser)
        cli.add_json_option(parser)

    def execute(self, config: Config, args: list[str], opts: argparse.Namespace) -> None:
        library = self.library()
        if opts.log:
            if opts.output:
                raise BadInputError("the search log is printed; save it with > log.md in place of -O")
            log = library.report(self.words(args, "keyword"), log=True)
            print(json.dumps(log, indent=2) if opts.json else as_markdown(log))
        elif opts.output:
            export = partial(library.export_databases, self.words(args, "keyword"))
            self.write(opts.output, export, tells_in_json=opts.json)
        elif args:
            found = library.report(self.words(args, "keyword"), by=opts.by)
            cli.show(found, show_report, as_json=opts.json)
        else:
            Store(config.database_url).existing().close()  # a mistyped path must not pass for an empty database
            cli.show(library.topics(), show_topics, as_json=opts.json)
