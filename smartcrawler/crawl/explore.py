"""The task of exploring sites for their forms and best pages."""

import logging
from collections.abc import Awaitable, Callable, Sequence
from functools import cache, partial

from smartcrawler.crawl.context import CrawlContext
from smartcrawler.crawl.journalled_frontier import JournalledFrontier
from smartcrawler.crawl.page_fetcher import Fetched, PageFetcher
from smartcrawler.crawl.prober import Prober
from smartcrawler.crawl.task import Choice, Task, Work
from smartcrawler.harvest.discovery import as_endpoints
from smartcrawler.items import Reading
from smartcrawler.options.arguments import ExploreArguments
from smartcrawler.options.inputs import with_other_scheme
from smartcrawler.pages.sitemaps import sitemap_link
from smartcrawler.pages.urls import Address, resolve
from smartcrawler.providers.base import Provider
from smartcrawler.ranking.events import Candidate, FetchResult
from smartcrawler.ranking.explorer import Bounds
from smartcrawler.ranking.frontier import Frontier
from smartcrawler.ranking.locator import LocatorOptions
from smartcrawler.ranking.site import Site
from smartcrawler.store.state.forms import drop_stale_replies
from smartcrawler.store.state.pages import RetiredPages
from smartcrawler.terminal.findings import verdicts_on
from smartcrawler.topic.judges import Judge, VocabularyJudge

logger = logging.getLogger(__name__)

_MAX_SITEMAPS_PER_SITE = 3  # of those that a robots.txt names

Start = Callable[[CrawlContext, JournalledFrontier], Awaitable[None]]
"""A function that gives the frontier its first sites and restores it. See starts.py."""


def new_frontier(
    context: CrawlContext, providers: Sequence[Provider] = (), judge: Judge | None = None
) -> JournalledFrontier:
    """Build an empty frontier within the run's bounds, which plans queries for these providers."""
    arguments, config = context.arguments, context.config
    probes = isinstance(arguments, ExploreArguments) and arguments.probe
    bounds = Bounds(arguments.max_pages, context.max_depth, arguments.file_types, context.run.role != "surface", probes)
    kinds = {provider.name: provider.kinds for provider in providers}
    registries = [provider.name for provider in providers if provider.describes_sites]
    options = LocatorOptions(
        list(kinds), config.skip_sites, context.centre_sites, config.without, kinds, context.verdicts, registries
    )
    frontier = Frontier(context.keyword, bounds, options, judge or VocabularyJudge())
    frontier.skips = cache(lambda site: site not in context.centre_sites and context.is_skipped(site))
    # A snapshot holds the words of the providers' snippets.
    may_store = all(provider.may_store_text for provider in providers)
    return JournalledFrontier(context, frontier, takes_snapshots=may_store)


class Explore(Task):
    """Fetches the frontier's best candidate among the sites that can take a request."""

    def __init__(self, context: CrawlContext, journalled: JournalledFrontier, start: Start) -> None:
        self.context, self.journalled, self.frontier, self._start = context, journalled, journalled.frontier, start
        self._fetcher = PageFetcher(context, self)
        self._prober = Prober(context, self.frontier, journalled.apply)
        self._retired = RetiredPages(context.database, context.topic.id)
        self._schemeless = {seed.address.url for seed in context.arguments.seeds if not seed.has_scheme}

    async def prepare(self) -> None:
        self.frontier.admits = self._is_worth_the_wait
        await self._start(self.context, self.journalled)

    def _is_worth_the_wait(self, site: Site) -> bool:
        """A slow site is left once it has shown a database, unless the user has asked for all of it."""
        is_known = site.forms.settled_database is not None and not site.thorough
        return not (is_known and self.context.slots.is_slow(site.name))

    def best(self, within: float | None = None) -> Choice | None:
        best = self.frontier.best_candidate(lambda site: self.context.slots.is_open(site.name, within))
        return self.choice_of(*best) if best else None

    def choice_of(self, priority: float, candidate: Candidate) -> Choice:
        return Choice(priority, partial(self._fetch, candidate))

    def reconsider(self) -> None:
        if self.frontier.has_news:
            self.frontier.rerank()

    def _fetch(self, candidate: Candidate) -> Work | None:
        """Take a candidate and return its work. A retired page needs none: its stored links stand in for it."""
        self.frontier.take(candidate)
        if candidate.kind == "probe":
            return self._prober.start(candidate)
        if (result := self._retired.result_for(candidate)) is None:
            return self._fetcher.fetch(candidate)
        self._apply(result)
        self.context.wake.set()
        return None

    # What the page fetcher asks.

    def may_follow(self, candidate: Candidate, target: Address) -> bool:
        if self.context.seen.has(target):
            return False
        if target.site == candidate.address.site:
            return True
        return candidate.kind == "entry" and not self.frontier.locator.is_skipped(target.site)

    def admit(self, candidate: Candidate, reading: Reading) -> bool:
        address, is_entry = reading.page.address, candidate.kind == "entry"
        site = self.frontier.sites.get(address.site)
        reading.is_centre_only = site is not None and site.centre_only
        reading.is_entry = is_entry
        if is_entry and site:
            reading.links += as_endpoints(site.endpoints, address.url)
            reading.description = site.description
        reading.judges_site = site is None or site.is_undecided or is_entry
        reading.needs_embedding = reading.judges_site and not reading.is_centre_only
        if is_entry and not reading.is_centre_only and (rules := self.context.robots.rules_for(address.url)):
            declared = filter(None, (resolve(url, address.url) for url in rules.sitemaps))
            own_first = sorted(declared, key=lambda found: found.site != address.site)
            reading.links += filter(
                None, (sitemap_link(address, found) for found in own_first[:_MAX_SITEMAPS_PER_SITE])
            )
        return True

    def fetched(self, fetched: Fetched) -> None:
        candidate, result, reading, forms, _ = fetched
        if result.failure == "failed" and result.url in self._schemeless:
            self._schemeless.remove(result.url)
            self.context.errors.forget_unreached(result.url)
            candidate.address = with_other_scheme(candidate.address)
            self.put_back(candidate)
            return
        site = self.frontier.sites[candidate.address.site]
        was_given_up = site.is_given_up
        if reading and reading.own_words:
            self.journalled.learn(reading.own_words)
        self._apply(result, reading.stored_as if reading else None)
        for key, form in forms.items():
            self._prober.keep(key, form, reading.page if reading else None)
        if site.centre_only and site.is_given_up and not was_given_up:
            advice = f"; {self.context.config.wikipedia.refusal_advice}" if result.failure == "refused" else ""
            logger.warning("Going on without Wikipedia, whose articles fail: %s%s", result.detail, advice)

    def put_back(self, candidate: Candidate) -> None:
        self.frontier.put_back(candidate)

    def drop(self, candidate: Candidate) -> None:
        self.frontier.drop(candidate)

    def _apply(self, result: FetchResult, page_key: str | None = None) -> None:
        try:
            self.journalled.apply(result, page_key=page_key)
        except Exception as error:
            logger.exception("Error while ranking %s", result.url)
            self.context.errors.note_fault(error, result.url)

    # Progress.

    def before_save(self, *, is_last: bool) -> None:
        self.journalled.save(is_last=is_last)
        if is_last:
            self._prober.store_waiting()

    def store_aggregates(self) -> None:
        drop_stale_replies(self.context.database, self.context.topic.id)

    def close(self, reason: str) -> None:
        for rule, count in (self.frontier.explorer.skipped + self.frontier.locator.skipped).items():
            self.context.crawler.stats.set_value(f"links/skipped/{rule}", count)

    def tally(self) -> dict[str, int]:
        read = [site for site in self.sites() if site.pages]
        finds = sum(site.is_find for site in read)
        return {"pages": sum(site.pages for site in read), "sites": len(read), "with a database": finds}

    def has_found(self) -> bool:
        return self.frontier.has_deep_site

    def why_nothing(self) -> list[str]:
        return list(verdicts_on(self.sites(), self.context.keyword.text))

    def sites(self) -> list[Site]:
        return [site for site in self.frontier.sites.values() if not site.centre_only]
