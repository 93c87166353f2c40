"""scrapy crawl, with checked input, a summary and a true exit status."""

import argparse
import gc
import os
from pathlib import Path
from urllib.parse import urlsplit

from scrapy.commands import BaseRunSpiderCommand
from scrapy.crawler import AsyncCrawlerProcess
from scrapy.spiderloader import get_spider_loader

from smartcrawler import cli
from smartcrawler.crawl.context import CrawlContext
from smartcrawler.crawl.loop import PullLoop
from smartcrawler.errors import BadInputError, SmartCrawlerError
from smartcrawler.extensions.feeds import FEED_FAILURE
from smartcrawler.options.config import Config
from smartcrawler.spiders.base import PullSpider
from smartcrawler.store.db.database import Database
from smartcrawler.store.state import runs
from smartcrawler.store.state.topics import open_topic
from smartcrawler.store.views.report import report
from smartcrawler.terminal.report import show_summary
from smartcrawler.terminal.screen import Screen

_OBJECTS_BETWEEN_COLLECTIONS = 20_000


class Command(cli.OwnCommand, BaseRunSpiderCommand):
    """Run a spider: site_locator, in_site, surface or refresh."""

    def syntax(self) -> str:
        return "SPIDER -a keyword=KEYWORD [options]"

    def execute(self, config: Config, args: list[str], opts: argparse.Namespace) -> None:
        loader = get_spider_loader(self.settings)
        if len(args) != 1 or args[0] not in loader.list():
            given = f", not {' '.join(args)!r}" if args else ""
            raise BadInputError(f"name one spider of {', '.join(sorted(loader.list()))}{given}")
        spider_class = loader.load(args[0])
        checked = []
        if issubclass(spider_class, PullSpider):
            try:
                checked.append(spider_class.check(opts.spargs))
                self._check_feeds()
            except BadInputError as error:
                _record_refused_job(config, spider_class, opts.spargs, error)
                raise
            Database.open(config.database_url).close()
        self.crawler_process = process = AsyncCrawlerProcess(self.settings)
        crawler = process.create_crawler(spider_class)
        crawl = process.crawl(crawler, *checked, **opts.spargs)
        # A crawl makes many short-lived objects, and looking for cycles among them this seldom saves much time.
        gc.freeze()
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
        process.start()
        if crawl.done() and not crawl.cancelled() and isinstance(failure := crawl.exception(), SmartCrawlerError):
            if issubclass(spider_class, PullSpider) and isinstance(failure, BadInputError):
                _record_refused_job(config, spider_class, opts.spargs, failure)
            raise failure
        if process.bootstrap_failed:
            self.exitcode = 1
        elif isinstance(spider := crawler.spider, PullSpider):
            self._conclude(spider.context, spider.loop)

    def _conclude(self, context: CrawlContext, loop: PullLoop | None) -> None:
        """There is no loop if the crawl failed or was interrupted before it began."""
        if context.troubles.failure:
            raise context.troubles.failure
        stats = context.crawler.stats.get_stats()
        if loop is None:
            return
        if FEED_FAILURE in stats or any(name.startswith("feedexport/failed_count") for name in stats):
            problem = stats.get(FEED_FAILURE, "a feed could not be written")
            raise SmartCrawlerError(f"{problem}; its rows are stored, and '{cli.program()} export' gives them")
        if self.settings.getbool("LOG_ENABLED"):
            screen = Screen(stderr="stdout:" in self.settings.getdict("FEEDS"))
            found = report(context.database, context.topic)
            faults = context.troubles.faults.lines()
            show_summary(screen, found, context.run, loop.why_nothing(), faults, context.databases_before)
            if context.run.role == "refresh":
                screen.line("Pages: " + ", ".join(f"{count:,} {name}" for name, count in loop.tally().items()))
            changes = {name: context.record_changes[name] for name in ("new", "changed", "withdrawn")}
            has_sources = any(source["run"] == context.run.id for source in found["sources"])
            if has_sources and (context.run.role == "refresh" or changes["new"] != found["totals"]["records"]):
                screen.line("Records: " + ", ".join(f"{count:,} {name}" for name, count in changes.items()))
            if errors := stats.get("log_count/ERROR"):
                screen.line(f"Errors in the log: {errors}")
        context.database.close()

    def _check_feeds(self) -> None:
        """Scrapy would only find out after the crawl."""
        for uri in map(str, self.settings.getdict("FEEDS")):
            if not urlsplit(uri).scheme and "%(" not in uri:
                existing = next(path for path in (Path(uri), *Path(uri).absolute().parents) if path.exists())
                if existing.is_dir() == (existing == Path(uri)) or not os.access(existing, os.W_OK):
                    raise BadInputError(f"cannot write the feed {uri}")


def _record_refused_job(config: Config, spider: type[PullSpider], given: dict[str, str], error: BadInputError) -> None:
    """Scrapyd lists the job as finished, so the report has to say otherwise."""
    if "_job" in given and given.get("keyword", "").strip():
        database = Database.open(config.database_url)
        run = runs.Run(open_topic(database, given["keyword"]).id, spider.name, spider.role, {}, 0, given["_job"])
        run.outcome, run.detail = "bad_input", str(error)
        runs.begin(database, run, "false")
