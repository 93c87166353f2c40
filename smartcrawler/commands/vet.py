"""scrapy vet."""

import argparse
from pathlib import Path
from typing import Any

from smartcrawler import cli
from smartcrawler.errors import BadInputError
from smartcrawler.options.config import Config
from smartcrawler.options.inputs import Vetting, read_vettings
from smartcrawler.pages.text import clean
from smartcrawler.plurals import counted
from smartcrawler.store.db.database import Database
from smartcrawler.store.state.topics import Topic
from smartcrawler.store.state.verdicts import store_vettings
from smartcrawler.store.views.doubtful import doubtful_sites
from smartcrawler.terminal.screen import Screen
from smartcrawler.terminal.vetting import ask_about, show_stored


class Command(cli.OwnCommand):
    """Accept or reject sites, or be asked about the doubtful ones."""

    def syntax(self) -> str:
        return "KEYWORD [--accept SITE] [--reject SITE] [--clear SITE] [--note TEXT] [--from FILE] [options]"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        jobs = {"accept": "is on the topic", "reject": "is not, and is never fetched", "clear": "is left to the judge"}
        for name, job in jobs.items():
            told = f"this site {job}; may be repeated"
            parser.add_argument(f"--{name}", type=cli.address, action="append", default=[], metavar="SITE", help=told)
        parser.add_argument("--note", metavar="TEXT", help="kept with these sites")
        parser.add_argument("--from", dest="file", metavar="FILE", help="a report with its verdict column filled in")
        parser.add_argument("--limit", type=cli.positive, default=20, help="doubtful sites to offer (default: 20)")
        cli.add_json_option(parser)

    def execute(self, config: Config, args: list[str], opts: argparse.Namespace) -> None:
        keyword, given = self.words(args, "keyword"), _vettings_in(opts)
        database = cli.open_existing(config)
        topic = cli.stored_topic(database, keyword)
        if given or opts.file:
            _tell(store_vettings(database, topic.id, given), topic, opts)
        elif opts.json:
            cli.print_json(doubtful_sites(database, topic.id, opts.limit))
        else:
            _ask(database, topic, opts.limit)


def _vettings_in(opts: argparse.Namespace) -> list[Vetting]:
    note = None if opts.note is None else clean(opts.note)
    given = [
        *(Vetting(address, "accepted", note) for address in opts.accept),
        *(Vetting(address, "rejected", note) for address in opts.reject),
        *(Vetting(address, "cleared", note or "") for address in opts.clear),
    ]
    if note is not None and not given:
        raise BadInputError("--note needs a site: give --accept, --reject or --clear with it")
    verdicts = {vetting.address.site: vetting.verdict for vetting in given}
    if twice := [vetting.address.site for vetting in given if vetting.verdict != verdicts[vetting.address.site]]:
        raise BadInputError(f"{twice[0]} is given two different verdicts")
    try:
        from_file = read_vettings(Path(opts.file)) if opts.file else []
    except ValueError as error:
        raise BadInputError(str(error)) from None
    return [*(vetting for vetting in from_file if vetting.address.site not in verdicts), *given]


def _tell(stored: list[dict[str, Any]], topic: Topic, opts: argparse.Namespace) -> None:
    if opts.json:
        cli.print_json(stored)
        return
    screen = Screen()
    show_stored(screen, [site for site in stored if site["changed"] or not opts.file])
    _conclude(screen, topic, sum(site["changed"] for site in stored))


def _ask(database: Database, topic: Topic, limit: int) -> None:
    """Each answer is stored at once, so that none is lost to an interruption."""
    screen, doubtful = Screen(), doubtful_sites(database, topic.id, limit)
    if not doubtful:
        screen.line("No site that has been read is without a verdict.")
        return
    stored = [site for answer in ask_about(screen, doubtful) for site in store_vettings(database, topic.id, [answer])]
    screen.line()
    _conclude(screen, topic, len(stored))


def _conclude(screen: Screen, topic: Topic, changed: int) -> None:
    advice = f"Changed {counted(changed, 'site')}. The next crawl learns from that: {cli.crawl_command(topic.keyword)}"
    screen.line(advice if changed else "Nothing has changed.")
