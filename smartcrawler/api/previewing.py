"""Previewing sites, with an engine in this process and a database that is thrown away."""

from collections.abc import Sequence
from tempfile import TemporaryDirectory
from typing import NamedTuple

from scrapy.settings import Settings

from smartcrawler.api.crawling import run_spider
from smartcrawler.crawl.context import CrawlContext
from smartcrawler.crawl.find_forms import FindForms
from smartcrawler.crawl.preview import SITE_REQUESTS, Entry, Preview
from smartcrawler.errors import BadInputError, SmartCrawlerError, Stop
from smartcrawler.options.callers import Caller
from smartcrawler.pages.urls import locate, site_of
from smartcrawler.spiders.base import Plan
from smartcrawler.spiders.surface import SurfaceSpider
from smartcrawler.store.views.addresses import fruitless_addresses

_MAX_PAGES = 12  # that are read of a site in search of its databases
_SITES_PER_SEED = 3  # its own, and those of its scripts and its API
_KEYWORD = "catalogue"  # which ranks the links to explore, and is asked where a harvest asks for its own
_NOTHING_KEPT = {
    "FEEDS": {},
    "ITEM_PIPELINES": {},
    "HTTPCACHE_ENABLED": False,
    "SMARTCRAWLER_WARC_DIR": "",
    "SMARTCRAWLER_PROVIDERS": "none",
    "SMARTCRAWLER_EMBEDDING_MODEL": "none",
    "EXTENSIONS": {"smartcrawler.extensions.progress.Progress": None},
}


class _PreviewSpider(SurfaceSpider):
    name = "preview"
    task: Preview

    def plan(self, context: CrawlContext) -> Plan:
        self.task = Preview(context, self.arguments)
        return Plan([self.task, FindForms(context, self.task)])


class Previewed(NamedTuple):
    entries: list[Entry]
    warnings: list[str]
    """Sentences on the addresses that gave no entry, and on recipes that were of no use."""


def preview(settings: Settings, urls: Sequence[object] | str, caller: Caller) -> Previewed:
    """Describe each database behind these addresses. Raises SmartCrawlerError if none could be read."""
    given = {"keyword": _KEYWORD, "seeds": urls, "max_pages": _MAX_PAGES}
    if not (seeds := _PreviewSpider.check(given, caller).seeds):
        raise BadInputError("give the address of at least one site")
    tasks: list[Preview] = []

    def note_start(context: CrawlContext) -> None:
        assert isinstance(context.crawler.spider, _PreviewSpider)
        tasks.append(context.crawler.spider.task)

    with TemporaryDirectory() as folder:
        settings.setdict(_NOTHING_KEPT | {"SMARTCRAWLER_DATABASE_URL": f"sqlite:///{folder}/preview.db"}, "cmdline")
        budget = {"max_requests": _SITES_PER_SEED * SITE_REQUESTS * len(seeds)}
        try:
            run_spider(settings, _PreviewSpider, given | budget, caller, note_start)
        except Stop as stop:
            if not (tasks and tasks[0].harvests and stop.reason == "nothing_read"):  # else the entries say why
                raise
        return _entries_of(tasks[0]) if tasks else Previewed([], [])


def _entries_of(task: Preview) -> Previewed:
    context, entries, errors = task.context, task.entries(), task.context.errors
    fruitless = {site_of(each["address"]): each for each in fruitless_addresses(context.database, context.topic)}
    context.database.close()
    by_place = {url.partition("://")[2]: (url, why) for url, why in reversed(errors.unread_seeds.items())}
    unread = [f"{url} was not read: {why}." for url, why in reversed(by_place.values())]  # once for both schemes
    told_of = {entry["site"] for entry in entries} | {locate(url).site for url in errors.unread_seeds}
    bare = [site for site in sorted(context.own_seeds - told_of) if site in fruitless]  # another has only moved
    told = [*unread, *(_no_database(site, fruitless[site]) for site in bare), *errors.obstacles.lines()]
    if not entries and len(unread) >= len(context.arguments.seeds):
        raise SmartCrawlerError(" ".join(told))
    return Previewed(entries, [*(told if bare else unread), *errors.idle_recipes])


def _no_database(name: str, site: Entry) -> str:
    login = "It shows a login, whose cookie can go into SMARTCRAWLER_CREDENTIALS."
    advice = login if site["has_login"] else "Give the address of its search page or its list."
    return f"No database was found on {name}. {advice}"
