"""scrapy vet."""

import argparse
from typing import Any

from smartcrawler import cli
from smartcrawler.api import Library
from smartcrawler.messages import counted
from smartcrawler.options.config import Config
from smartcrawler.terminal.screen import Screen
from smartcrawler.terminal.vetting import ask_about, show_stored

_ARGUMENT_BY_VERDICT = {"accepted": "accept", "rejected": "reject", "cleared": "clear", None: "annotate"}


class Command(cli.OwnCommand):
    """Accept or reject sites, or be asked about the doubtful ones."""

    def syntax(self) -> str:
        return "KEYWORD [--accept SITE] [--reject SITE] [--clear SITE] [--note TEXT] [--from FILE] [options]"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        jobs = {"accept": "is on the topic", "reject": "is not, and is never fetched", "clear": "is left to the judge"}
        for name, job in jobs.items():
            told = f"this site {job}; may be repeated"
            parser.add_argument(f"--{name}", action="append", metavar="SITE", help=told)
        parser.add_argument("--note", metavar="TEXT", help="kept with these sites")
        parser.add_argument("--from", dest="file", metavar="FILE", help="a report with its verdict column filled in")
        parser.add_argument("--limit", type=cli.positive, default=20, help="doubtful sites to offer (default: 20)")
        cli.add_json_option(parser)

    def execute(self, config: Config, args: list[str], opts: argparse.Namespace) -> None:
        keyword, library = self.words(args, "keyword"), self.library()
        given = {name: getattr(opts, name) for name in ("accept", "reject", "clear", "note", "file")}
        if any(value is not None for value in given.values()):
            _print_verdicts(library.vet(keyword, **given), keyword, opts)
        elif opts.json:
            cli.print_json(library.doubtful_sites(keyword, limit=opts.limit))
        else:
            _ask(library, keyword, opts.limit)


def _print_verdicts(stored: list[dict[str, Any]], keyword: str, opts: argparse.Namespace) -> None:
    if opts.json:
        cli.print_json(stored)
        return
    screen = Screen()
    show_stored(screen, [site for site in stored if site["changed"] or site["is_outdated"] or not opts.file])
    _conclude(screen, keyword, sum(site["changed"] for site in stored))


def _ask(library: Library, keyword: str, limit: int) -> None:
    """Ask the user about the doubtful sites. Each answer is stored at once, so an interruption loses none."""
    screen, doubtful = Screen(), library.doubtful_sites(keyword, limit=limit)
    if not doubtful:
        screen.line("No site that has been read is without a verdict.")
        return
    stored = []
    for address, verdict, note, _ in ask_about(screen, doubtful):
        site: dict[str, Any] = {_ARGUMENT_BY_VERDICT[verdict]: address.url}
        stored += library.vet(keyword, **site, note=note)
    screen.line()
    _conclude(screen, keyword, len(stored))


def _conclude(screen: Screen, keyword: str, changed: int) -> None:
    advice = f"Changed {counted(changed, 'site')}. The next crawl learns from that: {cli.crawl_command(keyword)}"
    screen.line(advice if changed else "Nothing has changed.")
