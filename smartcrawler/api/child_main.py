"""The child's side of child.py. It reads a call from standard input, and sends lines of JSON on standard output."""

import json
import logging
import os
import pickle
import sys
import time
from contextlib import suppress
from threading import Lock, Thread
from typing import Any

from scrapy.settings import Settings

from smartcrawler.api.crawling import run_crawl
from smartcrawler.api.library import Library
from smartcrawler.api.previewing import preview
from smartcrawler.api.searching import search_outside
from smartcrawler.api.settings import changed_settings, scrapy_settings
from smartcrawler.crawl.context import CrawlContext
from smartcrawler.errors import BadInputError, SmartCrawlerError, StoreError
from smartcrawler.options.callers import Caller
from smartcrawler.store.state.runs import ask_to_stop
from smartcrawler.terminal.logs import set_up_logs

_GRACE_SECONDS = 10  # for a crawl to end in good order once its caller has gone


class Parent(logging.Handler):
    """The pipes to the parent process. As a log handler, it forwards log records there too."""

    def __init__(self) -> None:
        super().__init__()
        # Use duplicates of the descriptors, so that neither a print() nor a browser can get at the pipes.
        self._orders, self._messages = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "w")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        self._sending = Lock()
        self._crawl: CrawlContext | None = None

    def order(self) -> Any:
        try:
            order = pickle.load(self._orders)
        except (ImportError, AttributeError) as error:
            raise BadInputError(f"the crawl's process cannot import a class that it was given: {error}") from None
        Thread(target=self._end_when_gone, daemon=True).start()
        return order

    def send(self, *message: Any) -> None:
        with self._sending, suppress(BrokenPipeError):
            print(json.dumps(message), file=self._messages, flush=True)

    def emit(self, record: logging.LogRecord) -> None:
        self.send("log", record.levelno, self.format(record))

    def tell_run(self, context: CrawlContext) -> None:
        self._crawl = context
        self.send("reply", context.run.id)

    def _end_when_gone(self) -> None:
        # Read the descriptor, not the buffered file, whose lock would still be held when Python exits.
        while os.read(self._orders.fileno(), 1):
            pass
        if self._crawl:
            with suppress(StoreError):
                ask_to_stop(self._crawl.database, self._crawl.run)
            time.sleep(_GRACE_SECONDS)
        os._exit(1)  # a browser ends with its pipe


def crawl(parent: Parent, settings: Settings, spider: str, given: dict[str, Any], caller: Caller) -> None:
    run_crawl(settings, spider, given, caller, on_start=parent.tell_run)


def search(parent: Parent, settings: Settings, *arguments: Any) -> None:
    parent.send("reply", search_outside(settings, *arguments))


def look(parent: Parent, settings: Settings, *arguments: Any) -> None:
    parent.send("reply", preview(settings, *arguments))


def find_copies(parent: Parent, settings: Settings, keyword: str) -> None:
    Library(settings=changed_settings(settings)).count(keyword, merge=True)


def _log_to(parent: Parent, settings: Settings) -> None:
    set_up_logs(settings)
    settings.set("LOG_INSTALL_ROOT_HANDLER", False, "cmdline")
    logging.root.setLevel(logging.NOTSET)
    handler: logging.Handler = parent if settings.getbool("LOG_ENABLED") else logging.NullHandler()
    try:
        if path := settings["LOG_FILE"]:
            handler = logging.FileHandler(path, "a" if settings.getbool("LOG_FILE_APPEND") else "w", "utf-8")
            handler.setFormatter(logging.Formatter(settings["LOG_FORMAT"], settings["LOG_DATEFORMAT"]))
        handler.setLevel(settings["LOG_LEVEL"])
    except (OSError, ValueError) as error:
        raise BadInputError(f"bad setting LOG_FILE or LOG_LEVEL: {error}") from None
    logging.root.addHandler(handler)


def main() -> None:
    parent = Parent()
    try:
        name, given, arguments = parent.order()
        _log_to(parent, settings := scrapy_settings(given))
        {"crawl": crawl, "search": search, "preview": look, "copies": find_copies}[name](parent, settings, *arguments)
    except SmartCrawlerError as error:
        parent.send("error", isinstance(error, BadInputError), str(error))
        sys.exit(error.exit_status)


if __name__ == "__main__":
    main()
