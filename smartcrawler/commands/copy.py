"""scrapy copy."""

import argparse

from smartcrawler import cli
from smartcrawler.api.store import Store
from smartcrawler.errors import BadInputError
from smartcrawler.messages import counted
from smartcrawler.options.config import Config
from smartcrawler.options.validation import validated
from smartcrawler.store.db.database import Database
from smartcrawler.store.transfer import copy


class Command(cli.OwnCommand):
    """Copy the database into an empty one, such as SQLite into PostgreSQL."""

    def syntax(self) -> str:
        return "TARGET_URL [options]"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        cli.add_json_option(parser)

    def execute(self, config: Config, args: list[str], opts: argparse.Namespace) -> None:
        url = validated(
            Config, {"database_url": self.words(args, "database URL")}, "argument", lambda _: "TARGET_URL"
        ).database_url
        if url == config.database_url:
            raise BadInputError("the target is the database itself; SMARTCRAWLER_DATABASE_URL names the source")
        source = Store(config.database_url).existing()
        target = Database.open(url)
        counts = copy(source, target)
        target.close()
        if opts.json:
            cli.print_json(counts)
        else:
            print(f"Copied {counted(sum(counts.values()), 'row')} to {target.name}.")
