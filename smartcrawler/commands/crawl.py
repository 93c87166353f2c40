"""scrapy crawl, with checked input, a summary and a true exit status."""

import argparse
from typing import TYPE_CHECKING

from scrapy.commands import BaseRunSpiderCommand

from smartcrawler import cli
from smartcrawler.options.callers import Caller
from smartcrawler.options.config import Config
from smartcrawler.store.views.report import report
from smartcrawler.terminal.report import show_summary
from smartcrawler.terminal.screen import Screen

if TYPE_CHECKING:
    from smartcrawler.crawl.context import CrawlContext
    from smartcrawler.crawl.loop import PullLoop


class Command(cli.OwnCommand, BaseRunSpiderCommand):
    """Run a spider: site_locator, in_site, surface or refresh."""

    def syntax(self) -> str:
        return "SPIDER -a keyword=KEYWORD [options]"

    def execute(self, config: Config, args: list[str], opts: argparse.Namespace) -> None:
        from smartcrawler.api.crawling import run_crawl
        from smartcrawler.spiders.base import PullSpider

        spider = run_crawl(self.settings, " ".join(args), opts.spargs, Caller.COMMAND_LINE)
        # There is no loop if the crawl was interrupted before it began.
        if isinstance(spider, PullSpider) and spider.loop and self.settings.getbool("LOG_ENABLED"):
            self._summarise(spider.context, spider.loop)

    def _summarise(self, context: "CrawlContext", loop: "PullLoop") -> None:
        screen = Screen(stderr="stdout:" in self.settings.getdict("FEEDS"))
        found = report(context.database, context.topic)
        faults = context.troubles.faults.lines()
        show_summary(screen, found, context.run, loop.why_nothing(), faults, context.databases_before)
        if context.run.role == "refresh":
            screen.line("Pages: " + ", ".join(f"{count:,} {name}" for name, count in loop.tally().items()))
        changes = {name: loop.record_changes()[name] for name in ("new", "changed", "withdrawn")}
        has_sources = any(source["run"] == context.run.id for source in found["sources"])
        if has_sources and (context.run.role == "refresh" or changes["new"] != found["totals"]["records"]):
            screen.line("Records: " + ", ".join(f"{count:,} {name}" for name, count in changes.items()))
        if errors := context.crawler.stats.get_value("log_count/ERROR"):
            screen.line(f"Errors in the log: {errors}")
        context.database.close()
