"""The task of keeping stored pages and forms fresh."""

import time
from collections import Counter
from functools import partial

from smartcrawler.crawl.context import CrawlContext
from smartcrawler.crawl.page_fetcher import Fetched, PageFetcher
from smartcrawler.crawl.page_ledger import PageLedger
from smartcrawler.crawl.task import Choice, Task, Work
from smartcrawler.errors import Stop
from smartcrawler.forms.safety import reason_to_skip
from smartcrawler.forms.scripted import has_scripts
from smartcrawler.items import Reading
from smartcrawler.pages.urls import Address, locate, locate_with_route
from smartcrawler.ranking.events import Candidate, FetchResult
from smartcrawler.ranking.revisits import NEW_LINK_CHANCE, RevisitOrder, importance
from smartcrawler.ranking.site import CHALLENGES_IN_A_ROW
from smartcrawler.store.db.schema import digest
from smartcrawler.store.state.forms import stored_forms
from smartcrawler.store.state.pages import StoredPage, linked_keys, pages_of_chain, stored_pages

# A dead page may come back, so it is asked for until both of these have passed. Guessed.
_MIN_MISSES_TO_FORGET = 6  # runs that have missed it
_MIN_SECONDS_TO_FORGET = 30 * 86_400  # since it was last read

_FOLLOWED_KINDS = ("body", "menu", "frame", "refresh")


class Revisit(Task):
    """Revisits each page at most once a run, and follows the links that changed pages have gained."""

    def __init__(self, context: CrawlContext, *, is_all_to_do: bool) -> None:
        self._context, self._is_all_to_do = context, is_all_to_do
        self._fetcher = PageFetcher(context, self)
        self._ledger = PageLedger(
            context.recorder, stored_forms(context.database, context.topic.id), context.store_form
        )
        self._order = RevisitOrder()
        self._gains: dict[Candidate, float] = {}
        self._stored: dict[Candidate, StoredPage] = {}
        self._old_links: dict[Candidate, set[str]] = {}
        self._known: set[str] = set()
        self._added: Counter[str] = Counter()
        self._challenges: Counter[str] = Counter()
        self._failures: Counter[str] = Counter()

    async def prepare(self) -> None:
        context = self._context
        stored = stored_pages(context.database, context.topic.id)
        self._known = {page.key for page in stored}
        wanted = [page for page in stored if _is_worth_a_visit(page) and self._is_wanted(locate(page.url).site)]
        if not wanted and self._is_all_to_do:
            advice = "run site_locator or in_site first"
            raise Stop("nothing_to_do", f"no page is stored for {context.keyword.text!r}; {advice}")
        done, now = pages_of_chain(context.database, context.run.chain), time.time()
        due = [page for page in wanted if page.key not in done]
        since_last_run = min((now - page.fetched_at for page in due), default=0.0)
        for page in due:
            weight = importance(page.score, has_form=self._ledger.has_search_form(page))
            candidate = Candidate(locate_with_route(page.url), "body", page.depth, page.via, page.centre)
            self._stored[candidate] = page
            self._add(candidate, page.history.gain(now - page.fetched_at, since_last_run) * weight)

    def best(self, within: float | None = None) -> Choice | None:
        best = self._order.best(lambda site: self._context.slots.is_open(site, within))
        return Choice(best[0], partial(self._fetch, best[1])) if best else None

    def tally(self) -> dict[str, int]:
        return dict(self._ledger.counts)

    def has_found(self) -> bool:
        return self._ledger.has_read_a_page

    def why_unread(self) -> str | None:
        if self._is_all_to_do and self._failures and not self.has_found():
            return f"no page could be read ({'; '.join(why for why, _ in self._failures.most_common(3))})."
        return None

    # What the page fetcher asks.

    def may_follow(self, candidate: Candidate, target: Address) -> bool:
        return target.site == candidate.address.site

    def admit(self, candidate: Candidate, reading: Reading) -> bool:
        context = self._context
        reading.is_centre_only = candidate.address.site in context.centre_sites
        if page := self._stored.get(candidate):
            self._old_links[candidate] = linked_keys(context.database, context.topic.id, page.key)
        # Without a browser, an application's empty shell would replace what was rendered.
        return reading.page.rendered or not (page and page.rendered and has_scripts(reading.page))

    def fetched(self, fetched: Fetched) -> None:
        candidate, result, reading, *_ = fetched
        self._context.recorder.unsaved += 1
        if reading and not reading.is_centre_only:
            self._follow_new_links(candidate, result, self._old_links.pop(candidate, set()))
        if result.failure:
            self._failures[result.detail] += 1
        self._note_barrier(candidate.address.site, result)
        self._ledger.note(fetched, self._stored.pop(candidate, None))

    def put_back(self, candidate: Candidate) -> None:
        self._order.add(candidate, self._gains[candidate])

    def drop(self, candidate: Candidate) -> None:
        """Do nothing: the candidate left the queue when it was taken."""

    # The order.

    def _is_wanted(self, site: str) -> bool:
        context = self._context
        if context.own_seeds:
            return site in context.own_seeds and not context.is_skipped(site)
        return site in context.centre_sites or not context.is_skipped(site)

    def _add(self, candidate: Candidate, gain: float) -> None:
        self._gains[candidate] = gain
        self._order.add(candidate, gain)

    def _fetch(self, candidate: Candidate) -> Work:
        self._order.take(candidate)
        page = self._stored.get(candidate)
        return self._fetcher.fetch(candidate, page.conditions if page else None)

    def _note_barrier(self, site: str, result: FetchResult) -> None:
        if result.failure == "challenge" or result.failure == "terms":
            self._context.recorder.barrier(site, result.failure)
        self._challenges[site] = self._challenges[site] + 1 if result.failure == "challenge" else 0
        if self._challenges[site] >= CHALLENGES_IN_A_ROW:
            self._order.drop(site)

    def _follow_new_links(self, source: Candidate, result: FetchResult, old_links: set[str]) -> None:
        """Queue the links that a page has gained. A new page's links are expected to gain half of what it did."""
        site = source.address.site
        weight = importance(result.score, has_form=False) if old_links else self._gains[source] / 2
        for link in result.links if source.depth < self._context.max_depth else ():
            is_new = link.address.site == site and link.kind in _FOLLOWED_KINDS and link.address.key not in old_links
            if is_new and self._added[site] < self._context.arguments.max_pages:
                key = digest(link.address.key)
                if key not in self._known and not reason_to_skip(link):
                    self._known.add(key)
                    self._added[site] += 1
                    self._add(
                        Candidate(link.address, link.kind, source.depth + 1, result.final_url), NEW_LINK_CHANCE * weight
                    )


def _is_worth_a_visit(page: StoredPage) -> bool:
    may_return = page.misses < _MIN_MISSES_TO_FORGET or time.time() - page.fetched_at < _MIN_SECONDS_TO_FORGET
    return page.state == "live" or (page.state == "dead" and may_return)
