"""scrapy export."""

import argparse
import time
from datetime import UTC, datetime
from typing import Annotated

from pydantic import BaseModel

from smartcrawler import cli
from smartcrawler.errors import BadInputError, SmartCrawlerError
from smartcrawler.items import Kind
from smartcrawler.options.config import Config
from smartcrawler.options.validation import Listed, validated
from smartcrawler.output import Output, add_output_option
from smartcrawler.store.views.export import Export
from smartcrawler.store.views.rows import Selection


class _Options(BaseModel):
    kinds: Annotated[frozenset[Kind], Listed]


class Command(cli.OwnCommand):
    """Write a keyword's feed from the database."""

    def syntax(self) -> str:
        return "KEYWORD -O FILE [options]"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        add_output_option(parser)
        parser.add_argument(
            "--kinds", action="append", default=[], help="kinds of row, such as site,form (default: all)"
        )
        parser.add_argument(
            "--site", type=cli.site_name, action="append", help="only this site's rows; may be repeated"
        )
        parser.add_argument("--form", action="append", metavar="ID", help="only this form's database; may be repeated")
        parser.add_argument(
            "--since",
            type=_moment,
            metavar="TIME",
            help="only records new, changed or withdrawn since 2026-05-01 or 30d",
        )
        cli.add_json_option(parser)

    def execute(self, config: Config, args: list[str], opts: argparse.Namespace) -> None:
        keyword = self.words(args, "keyword")
        kinds = validated(_Options, {"kinds": ",".join(opts.kinds)}, "option", "--{}".format).kinds
        if opts.since is not None and kinds and "record" not in kinds:
            raise BadInputError("--since chooses among records, so --kinds must have record")
        output = Output.read(opts.output or ("-:json" if opts.json else ""), self.settings)
        database = cli.open_existing(config)
        wanted = Selection(opts.site or (), opts.form or (), opts.since)
        export = Export(
            database, cli.stored_topic(database, keyword), kinds, wanted, self.settings["FEED_EXPORT_ENCODING"]
        )
        if unknown := export.unknown_site():
            raise SmartCrawlerError(f"no row is stored for the site {unknown}; a port is part of a site's name")
        if unknown := export.unknown_form():
            raise SmartCrawlerError(f"no form has the id {unknown}; '{cli.program()} report -O' lists them")
        output.fill(export.write, tells_in_json=opts.json)


def _moment(text: str) -> float:
    """A time without a zone is in UTC, as those in feeds are."""
    try:
        moment = datetime.fromisoformat(text.strip())
    except ValueError:
        if text.strip().isdecimal():
            raise argparse.ArgumentTypeError(
                f"{text!r} is neither a date such as 2026-05-01 nor an age such as 30d"
            ) from None
        return time.time() - cli.measure(cli.SECONDS, "a date such as 2026-05-01, or an age such as 30d", text)
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
