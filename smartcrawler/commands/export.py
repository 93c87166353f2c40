"""scrapy export."""

import argparse
import sys
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel
from scrapy.utils.misc import load_object

from smartcrawler import cli
from smartcrawler.errors import BadInputError, SmartCrawlerError
from smartcrawler.items import Kind
from smartcrawler.options.config import Config
from smartcrawler.options.validation import Listed, validated
from smartcrawler.plurals import counted
from smartcrawler.store.views.export import Export


class _Options(BaseModel):
    kinds: Annotated[frozenset[Kind], Listed]


class Command(cli.OwnCommand):
    """Write a keyword's feed from the database."""

    def syntax(self) -> str:
        return "KEYWORD -O FILE [options]"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument(
            "-O", dest="output", metavar="FILE", help="FILE.csv, FILE.json, FILE:FORMAT, or -:FORMAT to print"
        )
        parser.add_argument("--kinds", default="", help="the kinds of row, such as site,form (default: all)")
        parser.add_argument("--site", type=cli.site_name, help="only this site's rows")
        cli.add_json_option(parser)

    def execute(self, config: Config, args: list[str], opts: argparse.Namespace) -> None:
        keyword = self.words(args, "keyword")
        kinds = validated(_Options, {"kinds": opts.kinds}, "option", "--{}".format).kinds
        target, exporter = self._target(opts.output or ("-:json" if opts.json else ""))
        database = cli.open_existing(config)
        export = Export(
            database, cli.stored_topic(database, keyword), kinds, opts.site, self.settings["FEED_EXPORT_ENCODING"]
        )
        if opts.site and not export.has_rows():
            raise SmartCrawlerError(f"no row is stored for the site {opts.site}; a port is part of a site's name")
        if target == "-":
            export.write(exporter, sys.stdout.buffer)
            return
        rows = _write_whole(export, exporter, Path(target))
        if opts.json:
            cli.print_json({"file": target, "rows": rows})
        else:
            print(f"Wrote {counted(rows, 'row')} to {target}")

    def _target(self, output: str) -> tuple[str, Any]:
        formats = self.settings.getwithbase("FEED_EXPORTERS")
        target, colon, named = output.rpartition(":")
        if not (colon and named in formats):
            target, named = output, Path(output).suffix[1:].lower()
        if named not in formats:
            raise BadInputError(f"give -O FILE with one of the endings {', '.join(sorted(formats))}")
        return target, load_object(formats[named])


def _write_whole(export: Export, exporter: Any, path: Path) -> int:
    """An earlier file is replaced only by a complete one."""
    draft = path.with_name(f".{path.name}.part") if path.is_file() or not path.exists() else path
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("wb") as file:
            rows = export.write(exporter, file)
        if draft != path:
            draft.replace(path)
    except OSError as error:
        raise SmartCrawlerError(f"cannot write {path}: {error.strerror}") from None
    finally:
        if draft != path and draft.exists():
            draft.unlink()
    return rows
