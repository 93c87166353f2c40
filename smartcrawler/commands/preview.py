"""scrapy preview."""

import argparse
import logging

from smartcrawler import cli
from smartcrawler.options.callers import Caller
from smartcrawler.options.config import Config
from smartcrawler.terminal.preview import show_preview

logger = logging.getLogger(__name__)


class Command(cli.OwnCommand):
    """Show what each address holds, and how long it would take to collect."""

    def syntax(self) -> str:
        return "URL... [options]"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        cli.add_json_option(parser)

    def execute(self, config: Config, args: list[str], opts: argparse.Namespace) -> None:
        from smartcrawler.api.previewing import preview

        entries, warnings = preview(self.settings, self.words(args, "URL"), Caller.COMMAND_LINE)
        for sentence in warnings:
            logger.warning("%s", sentence)
        cli.show(entries, show_preview, as_json=opts.json)
        self.exitcode = int(bool(entries) and not any(entry["sample"] for entry in entries))
