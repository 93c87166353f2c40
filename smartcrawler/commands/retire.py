"""scrapy retire."""

import argparse

from smartcrawler import cli
from smartcrawler.api.store import Store
from smartcrawler.errors import BadInputError
from smartcrawler.messages import counted
from smartcrawler.options.config import Config
from smartcrawler.options.validation import as_bytes, as_seconds


class Command(cli.OwnCommand):
    """Drop stale or irrelevant content, and keep its metadata."""

    def syntax(self) -> str:
        return "[KEYWORD] [--older-than AGE] [--irrelevant] [--max-size SIZE] [--dry-run]"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        age, size = cli.option_type(as_seconds), cli.option_type(as_bytes)
        parser.add_argument(
            "--older-than", type=age, metavar="AGE", help="pages and records older than, say, 12h, 90d or 1y"
        )
        parser.add_argument("--irrelevant", action="store_true", help="pages that are not on their keyword")
        parser.add_argument("--max-size", type=size, metavar="SIZE", help="the least valuable, down to, say, 500MB")
        parser.add_argument("--dry-run", action="store_true", help="only say what would go")
        cli.add_json_option(parser)

    def execute(self, config: Config, args: list[str], opts: argparse.Namespace) -> None:
        from smartcrawler.store.retirement import Retirement

        if opts.older_than is None and opts.max_size is None and not opts.irrelevant:
            raise BadInputError("say what to retire: --older-than AGE, --irrelevant or --max-size SIZE")
        store = Store(config.database_url)
        database, topic = store.existing(), store.topic(" ".join(args))[1].id if args else None
        limit = None if opts.max_size is None else max(int(opts.max_size), 1)
        done = Retirement(database, topic, opts.older_than, opts.irrelevant, limit).run(dry_run=opts.dry_run)
        database.close()
        if opts.json:
            cli.print_json(done)
            return
        what = f"{counted(done['pages'], 'page')} and {counted(done['records'], 'record')}"
        before, after = (f"{done[name] / 2**20:,.1f} MiB" for name in ("bytes_before", "bytes_after"))
        print(
            f"Would retire {what}: {before} to about {after}."
            if opts.dry_run
            else f"Retired {what}: {before} to {after}."
        )
        if limit and done["bytes_after"] > limit:
            print("That is above --max-size: what remains is metadata, or belongs to other keywords.")
