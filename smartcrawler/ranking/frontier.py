"""The one order in which provider queries, new sites and links get their requests."""

import heapq
from collections.abc import Callable, Mapping
from itertools import islice
from typing import Any

from smartcrawler.pages.links import Link
from smartcrawler.pages.urls import Address, is_within, locate_with_route
from smartcrawler.providers.base import Answer, Query
from smartcrawler.ranking.events import MOVED_TO, Candidate, Event, FetchResult, FoundBy, ProbeResult
from smartcrawler.ranking.explorer import Bounds, Explorer, probe_key
from smartcrawler.ranking.link_ranker import LinkRanker, promises_form
from smartcrawler.ranking.locator import Locator, LocatorOptions
from smartcrawler.ranking.site import Site
from smartcrawler.topic.interpreter import OwnWords
from smartcrawler.topic.judges import Judge
from smartcrawler.topic.keyword import RELEVANT_SCORE, Keyword
from smartcrawler.topic.meaning import TopicEmbedding

_MAX_BUSY_SITES_PASSED = 500  # in search of an open one; past that, nothing is offered for now

_MAX_HELD_LINKS = 200  # to other sites, kept until their own site proves relevant
_ANSWERED = (None, "missing", "refused")
_SET_BY_THE_RUN = ("settings", "admits", "skips", "follows_links")

# Re-ranking costs as much as there is waiting, so it comes less often as the frontier grows. All set by hand.
_MIN_EVENTS_BETWEEN_RERANKS = 8
_LINKS_RERANKED_PER_EVENT = 150  # the waiting links whose re-ranking one event pays for
_SITE_COST_IN_LINKS = 5  # what re-ranking a site costs, in links
_EVENTS_TO_SETTLE = 3000  # after each so many the models change less, and the interval grows


class SiteQueue:
    """A heap in which a site's new place replaces its old one."""

    def __init__(self) -> None:
        self._heap: list[tuple[float, int, Site]] = []
        self._tickets: dict[Site, int] = {}
        self._placed = 0

    def place(self, site: Site, priority: float) -> None:
        self._placed += 1
        self._tickets[site] = ticket = self._placed
        heapq.heappush(self._heap, (-priority, ticket, site))

    def remove(self, site: Site) -> None:
        self._tickets.pop(site, None)

    def first(self, is_open: Callable[[Site], bool]) -> Site | None:
        """Return the best site that is open to a request now."""
        passed: list[tuple[float, int, Site]] = []
        found = None
        while self._heap and found is None and len(passed) < _MAX_BUSY_SITES_PASSED:
            _, ticket, site = self._heap[0]
            if self._tickets.get(site) != ticket:
                heapq.heappop(self._heap)
            elif is_open(site):
                found = site
            else:
                passed.append(heapq.heappop(self._heap))
        for entry in passed:
            heapq.heappush(self._heap, entry)
        return found


class Frontier:
    """Offers the request with the most databases expected, and learns from each event."""

    def __init__(self, keyword: Keyword, bounds: Bounds, options: LocatorOptions, judge: Judge) -> None:
        self.settings = (keyword, bounds, options, judge)
        """The constructor's arguments. None of them changes, so a snapshot leaves them out."""
        self.locator = Locator(keyword, options, judge)
        links = LinkRanker(keyword, learns="link_learning" not in options.without)
        self.explorer = Explorer(links, bounds, balanced="link_tree" not in options.without)
        self.changed: set[Site] = set()
        """The sites whose rows are out of date. Whoever stores them empties it."""
        self.admits: Callable[[Site], bool] = lambda site: True
        """Which sites may be fetched at all. Call rerank() after changing it."""
        self.skips: Callable[[str], bool] = lambda name: False
        """Which sites are left alone, even if an earlier run has opened them."""
        self.follows_links = True
        self.has_news = False
        """Whether events have been applied since the last re-ranking."""
        self._queue = SiteQueue()
        self._taken: dict[str, Candidate] = {}
        self._dropped: list[Candidate] = []
        self._events = self._events_to_rerank = 0

    @property
    def sites(self) -> dict[str, Site]:
        return self.locator.sites

    @property
    def has_deep_site(self) -> bool:
        return any(site.is_deep for site in self.sites.values())

    def add_start(
        self, address: Address, found_by: FoundBy = "seed", via: str | None = None, *, thorough: bool = False
    ) -> None:
        """Begin at this page. If the user has chosen its site, search backwards from that too."""
        site = self.locator.site(address, found_by, via)
        site.thorough = thorough
        site.centre_only &= not thorough
        is_centre = found_by == "seed" and not thorough
        site.entries[address.key] = Candidate(address, "entry", via=via, centre=is_centre, is_urgent=True)
        if not site.centre_only and (found_by == "seed" or site.verdict):
            self.locator.search_back_from(site, urgent=True)
        self._requeue(site)

    def best_query(self, can_ask: Callable[[str], bool]) -> tuple[float, Query] | None:
        """Return the best query to a provider that can be asked now, with its priority."""
        return max(self.locator.queries(can_ask), key=lambda option: option[0], default=None)

    def best_candidate(self, is_open: Callable[[Site], bool]) -> tuple[float, Candidate] | None:
        """Return the best candidate of the sites that can take a request now, with its priority."""
        while site := self._queue.first(is_open):
            if option := self.best_in(site):
                return option
            self._queue.remove(site)
        return None

    def best_in(self, site: Site) -> tuple[float, Candidate] | None:
        """Return the site's best candidate, with its priority."""
        if not self.admits(site) or site.is_given_up or self.skips(site.name):
            return None
        options = [(self.locator.entry_priority(site, candidate), candidate) for candidate in site.entries.values()]
        if site.stop_rule(self.explorer.bounds.max_pages) == "max_pages":
            options = [option for option in options if option[1].is_urgent]
        elif self.follows_links and (link := self.explorer.best(site)):
            options.append(link)
        if self.follows_links and (probe := self.explorer.best_probe(site)):
            options.append(probe)
        return max(options, key=lambda option: option[0], default=None)

    def take(self, work: Candidate | Query) -> None:
        """Stop offering this work, as its request is leaving."""
        if isinstance(work, Query):
            self.locator.planners[work.provider].mark_asked(work)
            return
        site = self.sites[work.address.site]
        if work.kind == "probe":
            del self.explorer.open(site).probes[work.form]
        else:
            self._stop_waiting(site, work.address.key)
        self._taken[work.address.key] = work
        site.in_flight += 1
        self._requeue(site)

    def put_back(self, work: Candidate | Query) -> None:
        """Return work that was taken but could not be done yet."""
        if isinstance(work, Query):
            self.locator.planners[work.provider].ask_again(work)
        elif self._release(work):
            self._wait_again(work)

    def drop(self, candidate: Candidate) -> None:
        """Give up a taken candidate for the rest of this run. Nothing is learned from it."""
        if site := self._release(candidate):
            self._dropped.append(candidate)
            self._requeue(site)

    def apply(self, event: Event) -> None:
        """Learn from what a request brought, and queue what it links to."""
        if isinstance(event, Answer):
            self.locator.take_answer(event)
        elif isinstance(event, TopicEmbedding):
            self.locator.assessor.take_embedding(event, self.sites.values())
        elif isinstance(event, OwnWords):
            self.locator.assessor.own_words |= event.affinities
        elif isinstance(event, ProbeResult):
            self._apply_probe(event)
        else:
            self._apply_fetch(event)
        self.has_news = True
        self._events += 1
        self._events_to_rerank -= 1
        if self._events_to_rerank <= 0:
            self.rerank()
        # Sorted, because equal sites keep the order in which they were placed, and a set's order varies.
        for site in sorted(self.locator.touched, key=lambda site: site.name):
            self._requeue(site)
        self.locator.touched.clear()

    def rerank(self) -> None:
        """Retrain the vocabulary, judge all sites again and rebuild the order."""
        self.has_news = False
        self.locator.relearn()
        self._queue = SiteQueue()
        waiting = 0
        for site in list(self.sites.values()):
            if site.pages:
                before = round(site.score, 2)
                self.locator.judge(site)
                self.explorer.rerank(site)
                if round(site.score, 2) != before:
                    self.changed.add(site)
            if best := self.best_in(site):
                self._queue.place(site, best[0])
            waiting += _SITE_COST_IN_LINKS + (len(site.exploration.tree) if site.exploration else 0)
        slowing = 1 + self._events // _EVENTS_TO_SETTLE
        self._events_to_rerank = _MIN_EVENTS_BETWEEN_RERANKS + waiting * slowing // _LINKS_RERANKED_PER_EVENT

    def state(self) -> dict[str, Any]:
        """Return all that events have changed, for a snapshot."""
        return {name: value for name, value in vars(self).items() if name not in _SET_BY_THE_RUN}

    def restore(self, state: Mapping[str, Any]) -> None:
        """Go on from a snapshot. What was taken and brought no event is offered again, as after a replay."""
        vars(self).update(state)
        for candidate in list(self._taken.values()):
            self.drop(candidate)
        while self._dropped:
            self._wait_again(self._dropped.pop())
        for planner in self.locator.planners.values():
            planner.ask_unanswered_again()

    def export(self) -> dict[str, Any]:
        """Return the learned models as plain data."""
        return {
            "vocabulary": self.locator.vocabulary.export(),
            "sites": self.locator.ranker.export(),
            "links": self.explorer.ranker.export(),
        }

    def adopt(self, learned: Mapping[str, Any]) -> None:
        """Start from what another crawl has learned."""
        self.locator.vocabulary.adopt(learned["vocabulary"])
        self.locator.ranker.adopt(learned["sites"])
        self.explorer.ranker.adopt(learned["links"])

    def _apply_fetch(self, result: FetchResult) -> None:
        address, final = locate_with_route(result.url), locate_with_route(result.final_url)
        site = self.locator.site(address, "link", result.via)
        if candidate := self._taken.pop(address.key, None):
            site.in_flight -= 1
        waiting = self._stop_waiting(site, address.key)
        candidate = candidate or waiting or Candidate(address, result.kind, result.depth, result.via, result.centre)
        if final.site != site.name:
            site = self._follow_redirect(site, candidate, final)
        if final.key != address.key:
            self._stop_waiting(site, final.key)
        self.locator.touched.add(site)
        if result.is_general and result.score < RELEVANT_SCORE and not site.general_page:
            site.general_page = "judged" if site.is_undecided else "other"
        database = site.forms.settled_database
        self.explorer.learn(site, candidate, result)
        site.note(result)
        if result.fingerprint and not site.centre_only:
            self.locator.read(site, result)
        if site.forms.settled_database is not database:
            self.explorer.rerank(site)
        self._spread_links(site, candidate, result)
        if candidate.kind == "entry" and result.failure in _ANSWERED and not site.centre_only:
            self.explorer.enter(site, candidate, final)
        self.locator.judge(site)

    def _apply_probe(self, result: ProbeResult) -> None:
        site = self.sites[result.site]
        if self._taken.pop(probe_key(result.form), None):
            site.in_flight -= 1
        self.explorer.open(site).probes.pop(result.form, None)
        site.requests += result.requests
        site.forms.note_probe(result)
        self.explorer.credit(site)
        self.explorer.rerank(site)
        self.locator.judge(site)
        self.locator.touched.add(site)

    def _follow_redirect(self, site: Site, candidate: Candidate, final: Address) -> Site:
        """Return the site that served a redirected page. It takes the place of a site that has moved."""
        site.note(
            FetchResult(
                candidate.address.url, final.url, candidate.kind, failure="skipped", detail=MOVED_TO + final.site
            )
        )
        self.locator.touched.add(site)
        is_entry = candidate.kind == "entry"
        target = self.locator.site(final, site.found_by if is_entry else "link", candidate.address.url)
        target.thorough |= site.thorough and is_entry
        return target

    def _spread_links(self, site: Site, candidate: Candidate, result: FetchResult) -> None:
        inner = [link for link in result.links if link.address.site == site.name]
        if not site.centre_only:
            self.explorer.offer_all(site, inner, candidate, result.final_url)
        is_chosen = site.thorough or (candidate.centre and site.found_by == "seed")
        vouches = is_chosen or site.is_relevant or result.score >= RELEVANT_SCORE
        if site.centre_only:
            vouches = result.score > 0 or any(map(self._leads_to_the_topic, result.links))
        vouches &= site.verdict is not False
        known, held = len(self.sites), self.explorer.open(site).out_links
        for link in result.links:
            if link.address.site == site.name:
                continue
            if reason := self.explorer.objection(link._replace(kind="body") if site.centre_only else link):
                self.explorer.skipped[reason] += 1
            elif site.thorough and self._extends(site, link):
                self._extend(link, result.final_url, site)
            elif vouches:
                self.locator.nominate(link, "link", result.final_url, site)
            elif len(held) < _MAX_HELD_LINKS and not site.centre_only:
                held.append(link)
        self.locator.assessor.note_links(site, result, self.sites)
        if site.centre_only:
            cited = islice(reversed(self.sites.values()), len(self.sites) - known)
            self.locator.articles.note_read(sum(map(self.locator.expected_gain, cited)))
        elif result.failure in _ANSWERED:
            self.explorer.ranker.learn_new_sites(candidate, len(self.sites) - known)

    def _leads_to_the_topic(self, link: Link) -> bool:
        site = self.sites.get(link.address.site)
        return site is not None and not site.centre_only and (site.is_relevant or site.found_by == "seed")

    def _extends(self, site: Site, link: Link) -> bool:
        return is_within(link.address.site, site.name) and (promises_form(link) or link.kind == "refresh")

    def _extend(self, link: Link, via: str, parent: Site) -> None:
        if subdomain := self.locator.nominate(link, "link", via, parent):
            subdomain.thorough = True

    def _release(self, candidate: Candidate) -> Site | None:
        if self._taken.pop(candidate.address.key, None) is None:
            return None
        site = self.sites[candidate.address.site]
        site.in_flight -= 1
        return site

    def _wait_again(self, candidate: Candidate) -> None:
        site = self.sites[candidate.address.site]
        if candidate.kind == "entry":
            site.entries[candidate.address.key] = candidate
        else:
            self.explorer.put_back(site, candidate)
        self._requeue(site)

    def _stop_waiting(self, site: Site, key: str) -> Candidate | None:
        exploration = self.explorer.open(site)
        exploration.known.add(key)
        link = exploration.tree.take(key)
        return site.entries.pop(key, None) or link

    def _requeue(self, site: Site) -> None:
        self.changed.add(site)
        if best := self.best_in(site):
            self._queue.place(site, best[0])
        else:
            self._queue.remove(site)
