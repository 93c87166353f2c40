"""scrapy crawl, with checked input, a summary and a true exit status."""

import argparse
import sys
from typing import TYPE_CHECKING, Any

from scrapy.commands import BaseRunSpiderCommand

from smartcrawler import cli
from smartcrawler.errors import BadInputError, Stop, StrictError
from smartcrawler.messages import counted
from smartcrawler.options.callers import Caller
from smartcrawler.options.config import Config
from smartcrawler.store.views.report import report
from smartcrawler.terminal.report import show_download, show_summary
from smartcrawler.terminal.screen import Screen

if TYPE_CHECKING:
    from smartcrawler.crawl.context import CrawlContext
    from smartcrawler.crawl.loop import PullLoop


class _Help(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        from smartcrawler.terminal.spider_help import spider_help

        print(parser.format_help(), spider_help(sys.argv), sep="\n")
        parser.exit()


class Command(cli.OwnCommand, BaseRunSpiderCommand):
    """Run a spider: site_locator, in_site, surface, refresh or download."""

    def syntax(self) -> str:
        return "SPIDER -a keyword=KEYWORD [options]"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument("-h", "--help", action=_Help, nargs=0, help="show this, and the spiders' arguments")
        parser.add_argument("--json", action="store_true", help="print the summary as JSON")
        told = "exit with 3 if a database fails, loses many records or renames a field"
        parser.add_argument("--strict", action="store_true", help=told)

    def execute(self, config: Config, args: list[str], opts: argparse.Namespace) -> None:
        from smartcrawler.api.crawling import run_crawl

        if opts.json and self._prints_feed:
            raise BadInputError("--json and the feed cannot both go to standard output")
        started: list[CrawlContext] = []

        def note_start(context: "CrawlContext") -> None:
            started.append(context)

        try:
            run_crawl(self.settings, " ".join(args), opts.spargs, Caller.COMMAND_LINE, note_start)
        except Stop as stop:
            if started and (opts.json or stop.reason == "nothing_read"):
                self._summarise(started[0], as_json=opts.json)
            raise
        # No crawl has started if it was interrupted at once, or if the spider is not one of ours.
        problems = self._summarise(started[0], as_json=opts.json) if started else []
        if problems and opts.strict:
            raise StrictError(f"{counted(len(problems), 'problem')}: {' '.join(problems)}")

    @property
    def _prints_feed(self) -> bool:
        return "stdout:" in self.settings.getdict("FEEDS")

    def _summarise(self, context: "CrawlContext", *, as_json: bool) -> list[str]:
        """Print the summary, and return the run's problems."""
        from smartcrawler.crawl.summary import summary_of

        loop: PullLoop = context.crawler.spider.loop  # type: ignore[union-attr]
        summary = summary_of(context, loop)
        if as_json:
            cli.print_json(summary)
        elif self.settings.getbool("LOG_ENABLED"):
            self._show(context, loop, summary)
        context.database.close()
        return list(summary["problems"])

    def _show(self, context: "CrawlContext", loop: "PullLoop", summary: dict[str, Any]) -> None:
        from smartcrawler.crawl.summary import problems_in

        screen = Screen(stderr=self._prints_feed)
        if context.run.role == "download":
            show_download(screen, summary["files"], context.run, problems_in(context, loop))
            return
        found = report(context.database, context.topic)
        why_nothing = [] if context.errors.failure else loop.why_nothing()
        show_summary(screen, found, context.run, why_nothing, problems_in(context, loop), context.databases_before)
        if context.run.role == "refresh":
            screen.line("Pages: " + ", ".join(f"{count:,} {name}" for name, count in loop.tally().items()))
        changes = summary["records"]
        if summary["sources"] and (context.run.role == "refresh" or changes["new"] != found["totals"]["records"]):
            screen.line("Records: " + ", ".join(f"{count:,} {name}" for name, count in changes.items()))
        if misread := sum(source.tally["misread"] for source in loop.sources()):
            screen.line(f"Removed as misread: {misread:,}")
        if errors := context.crawler.stats.get_value("log_count/ERROR"):
            screen.line(f"Errors in the log: {errors}")
