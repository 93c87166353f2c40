"""What the commands share."""

import argparse
import json
import logging
import os
import shlex
import sys
from abc import abstractmethod
from pathlib import Path
from typing import Any

from scrapy.commands import ScrapyCommand
from scrapy.settings import SETTINGS_PRIORITIES, Settings

from smartcrawler.config import Config
from smartcrawler.errors import BadInputError, SmartCrawlerError
from smartcrawler.inputs import as_address
from smartcrawler.store.database import Database
from smartcrawler.store.topics import Topic, all_topics, find_topic
from smartcrawler.terminal.text import printable

_SCRAPY_TALKERS = ("addons", "core.engine", "extensions", "middleware", "statscollectors", "utils.log")
_SCRAPY_REPEATERS = ("core.downloader", "downloadermiddlewares")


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


def set_up_logs(settings: Settings) -> None:
    """Scrapy's own account of a run is shown only to those who set a log level or a log file."""
    for name in (
        "alembic",
        "charset_normalizer",
        "filelock",
        "procrastinate",
        "protego",
        "scrapy-playwright",
    ):
        logging.getLogger(name).setLevel(logging.CRITICAL if name == "procrastinate" else logging.ERROR)
    if not settings["LOG_FILE"] and settings.getpriority("LOG_LEVEL") != SETTINGS_PRIORITIES["cmdline"]:
        settings.set("LOG_FORMAT", "%(asctime)s %(message)s", "default")
        settings.set("LOG_DATEFORMAT", "%H:%M:%S", "default")
        for name in _SCRAPY_TALKERS:
            logging.getLogger(f"scrapy.{name}").setLevel(logging.WARNING)
        logging.getLogger("scrapy.crawler").addFilter(lambda record: "Overridden" not in str(record.msg))
        for name in _SCRAPY_REPEATERS:
            logging.getLogger(f"scrapy.{name}").setLevel(logging.ERROR)


def add_json_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the result as JSON")


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=2))


def positive(text: str) -> int:
    if not (text.isdecimal() and int(text) > 0):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def site_name(text: str) -> str:
    try:
        return as_address(text).site
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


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
    raise SmartCrawlerError(
        f"{keyword!r} has not been crawled (crawled: {stored}); run {crawl_command(keyword)}"
    )


def crawl_command(keyword: str) -> str:
    return f"{program()} crawl site_locator -a {shlex.quote(f'keyword={keyword}')}"
