"""What the commands share."""

import argparse
import json
import os
import re
import shlex
import sys
from abc import abstractmethod
from pathlib import Path
from typing import Any

from scrapy.commands import ScrapyCommand
from scrapy.settings import Settings

from smartcrawler.errors import BadInputError, SmartCrawlerError
from smartcrawler.options.config import Config
from smartcrawler.options.inputs import as_address
from smartcrawler.options.scrapy_settings import check_scrapy_settings
from smartcrawler.pages.urls import Address
from smartcrawler.store.db.database import Database
from smartcrawler.store.state.topics import Topic, all_topics, find_topic
from smartcrawler.terminal.logs import set_up_logs
from smartcrawler.terminal.text import printable

SECONDS = {"": 86_400, "s": 1, "h": 3_600, "d": 86_400, "w": 7 * 86_400, "y": 365 * 86_400}


def program() -> str:
    """The name by which the user runs the commands."""
    return "smartcrawler" if "smartcrawler" in Path(sys.argv[0]).parts[-2:] else "scrapy"


class OwnCommand(ScrapyCommand):
    """Tells a failure in one line and exits with its status."""

    requires_crawler_process = False
    settings: Settings

    @abstractmethod
    def execute(self, config: Config, args: list[str], opts: argparse.Namespace) -> None: ...

    def short_desc(self) -> str:
        return (type(self).__doc__ or "").partition("\n")[0].rstrip(".")

    def process_options(self, args: list[str], opts: argparse.Namespace) -> None:
        super().process_options(args, opts)
        set_up_logs(self.settings)

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        try:
            if unknown := [arg for arg in args if arg.startswith("-") and arg != "--" and "--" not in args]:
                raise BadInputError(f"unknown option {unknown[0]}; see {program()} {self._name} -h")
            check_scrapy_settings(self.settings)
            self.execute(Config.read(self.settings), [arg for arg in args if arg != "--"], opts)
        except SmartCrawlerError as error:
            print(f"error: {printable(str(error))}", file=sys.stderr)
            self.exitcode = error.exit_status
        except BrokenPipeError:
            # The reader has had enough, as `head` does. Python would complain again when it exits.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())

    @property
    def _name(self) -> str:
        return type(self).__module__.rpartition(".")[2]

    def words(self, args: list[str], what: str) -> str:
        if not (text := " ".join(args).strip()):
            raise BadInputError(f"give a {what}: {program()} {self._name} {self.syntax()}")
        return text


def add_json_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the result as JSON")


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=2))


def positive(text: str) -> int:
    if not (text.isdecimal() and int(text) > 0):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def measure(units: dict[str, int], wanted: str, text: str) -> float:
    match = re.fullmatch(r"(\d+(?:\.\d+)?) ?([a-z]*)", text.strip().lower())
    if not (match and match[2] in units):
        raise argparse.ArgumentTypeError(f"{text!r} is not {wanted}")
    return float(match[1]) * units[match[2]]


def address(text: str) -> Address:
    try:
        return as_address(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def site_name(text: str) -> str:
    return address(text).site


def open_existing(config: Config) -> Database:
    path = Database(config.database_url).path
    if path and not path.exists():
        raise SmartCrawlerError(
            f"there is no database at {path}; run {crawl_command('bird')} first, or set SMARTCRAWLER_DATABASE_URL"
        )
    return Database.open(config.database_url)


def stored_topic(database: Database, keyword: str) -> Topic:
    if topic := find_topic(database, keyword):
        return topic
    stored = ", ".join(topic.keyword for topic in all_topics(database)[:20]) or "none"
    raise SmartCrawlerError(f"{keyword!r} has not been crawled (crawled: {stored}); run {crawl_command(keyword)}")


def crawl_command(keyword: str) -> str:
    return f"{program()} crawl site_locator -a {shlex.quote(f'keyword={keyword}')}"
