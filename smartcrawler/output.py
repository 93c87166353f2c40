"""Where a command's -O option sends its rows, and in which format."""

import argparse
import sys
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any, NamedTuple, Self

from scrapy.settings import Settings
from scrapy.utils.misc import load_object

from smartcrawler import cli
from smartcrawler.errors import BadInputError, SmartCrawlerError
from smartcrawler.plurals import counted

Write = Callable[[Any, IO[bytes]], int]
"""Writes rows to a file with an exporter of the given class, and counts them."""


def add_output_option(parser: argparse.ArgumentParser) -> None:
    shown = "FILE.xlsx, FILE.csv, FILE.json, FILE:FORMAT, or -:FORMAT to print"
    parser.add_argument("-O", dest="output", metavar="FILE", help=shown)


class Output(NamedTuple):
    target: str
    exporter_class: Any

    @classmethod
    def read(cls, given: str, settings: Settings) -> Self:
        formats = settings.getwithbase("FEED_EXPORTERS")
        target, colon, named = given.rpartition(":")
        if not (colon and named in formats):
            target, named = given, Path(given).suffix[1:].lower()
        if named not in formats:
            raise BadInputError(f"give -O FILE with one of the endings {', '.join(sorted(formats))}")
        return cls(target, load_object(formats[named]))

    def fill(self, write: Write, *, tells_in_json: bool) -> None:
        if self.target == "-":
            write(self.exporter_class, sys.stdout.buffer)
        elif tells_in_json:
            cli.print_json({"file": self.target, "rows": self._write_whole(write)})
        else:
            print(f"Wrote {counted(self._write_whole(write), 'row')} to {self.target}")

    def _write_whole(self, write: Write) -> int:
        """An earlier file is replaced only by a complete one."""
        path = Path(self.target)
        draft = path.with_name(f".{path.name}.part") if path.is_file() or not path.exists() else path
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with draft.open("wb") as file:
                rows = write(self.exporter_class, file)
            if draft != path:
                draft.replace(path)
        except OSError as error:
            raise SmartCrawlerError(f"cannot write {path}: {error.strerror}") from None
        finally:
            if draft != path and draft.exists():
                draft.unlink()
        return rows
