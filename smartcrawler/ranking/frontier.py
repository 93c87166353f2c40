"""The one order in which provider queries, new sites and links get their requests."""

import heapq
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from itertools import count
from typing import Any
from urllib.parse import unquote

from smartcrawler.pages.links import Link
from smartcrawler.pages.urls import Address, host_of, is_within, locate, resolve
from smartcrawler.pages.words import content_words, name_words
from smartcrawler.ranking.explorer import Bounds, Explorer
from smartcrawler.ranking.keyword import RELEVANT_SCORE, Keyword
from smartcrawler.ranking.link_ranker import LinkRanker
from smartcrawler.ranking.queries import QueryPlanner
from smartcrawler.ranking.site import RELEVANT, Site
from smartcrawler.ranking.site_ranker import SiteRanker
from smartcrawler.ranking.steps import Answer, FoundBy, Lead, Query, Step, Visit
from smartcrawler.ranking.vocabulary import Vocabulary, P as V

P = {"site": 0.015, "query": 0.006, "pw": 1.0, "words": 60}
_SEED_WORTH = 100.0
_ENTRIES = 4


@dataclass(frozen=True)
class Scope:
    locates: bool = True
    """Whether links to other sites make them candidates."""
    skipped_sites: Collection[str] = ()
    centre_sites: Collection[str] = ()
    without: Collection[str] = ()
    """Methods switched off, to measure what each adds."""


class Frontier:
    def __init__(self, keyword: Keyword, bounds: Bounds, scope: Scope, providers: Collection[str] = ()) -> None:
        self.keyword, self.scope = keyword, scope
        self.sites: dict[str, Site] = {}
        self.changed: set[Site] = set()
        self.steps = 0
        self.exploring = True
        self.vocabulary = Vocabulary(keyword)
        self.site_ranker = SiteRanker(self.vocabulary, learns="site_ranker" not in scope.without)
        links = LinkRanker(keyword, learns="link_learning" not in scope.without)
        self.explorer = Explorer(links, bounds, balanced="link_tree" not in scope.without)
        self._planners = {name: QueryPlanner(name, keyword.text) for name in providers}
        self._heap: list[tuple[float, int, Site]] = []
        self._tickets: dict[Site, int] = {}
        self._order = count()
        self._taken: dict[str, Lead] = {}
        self._targets: set[tuple[str, bool]] = set()
        self._rerank_at = 0

    def add_seed(self, address: Address, *, thorough: bool = False) -> None:
        site = self._site(address, "seed", None)
        site.thorough = thorough
        site.entries[address.key] = Lead(address, "entry", centre=not thorough, promise=_SEED_WORTH)
        self._search_back_from(site, urgent=True)
        self._requeue(site)

    def options(self, can_ask: Callable[[str], bool], can_fetch: Callable[[Site], bool]) -> tuple[float, Lead | Query] | None:
        options: list[tuple[float, Lead | Query]] = []
        for name, planner in self._planners.items():
            if can_ask(name) and (best := planner.best()):
                options.append((P["query"] * best[0], best[1]))
        passed = []
        while self._heap:
            _, ticket, site = self._heap[0]
            if self._tickets.get(site) != ticket:
                heapq.heappop(self._heap)
            elif not can_fetch(site):
                passed.append(heapq.heappop(self._heap))
            elif option := self.best_in(site):
                options.append(option)
                break
            else:
                del self._tickets[site]
        for entry in passed:
            heapq.heappush(self._heap, entry)
        return max(options, key=lambda option: option[0], default=None)

    def best_in(self, site: Site) -> tuple[float, Lead] | None:
        if site.stop_rule(self.explorer.bounds.max_pages) in ("max_pages", "failures"):
            return None
        options = [(self._entry_worth(site, lead), lead) for lead in site.entries.values()]
        if self.exploring and (link := self.explorer.best(site)):
            options.append(link)
        return max(options, key=lambda option: option[0], default=None)

    def take(self, work: Lead | Query) -> None:
        if isinstance(work, Query):
            self._planners[work.provider].mark_asked(work)
            return
        site = self.sites[work.address.site]
        self._remove(site, work.address.key)
        self._taken[work.address.key] = work
        site.in_flight += 1
        self._requeue(site)

    def apply(self, step: Step) -> None:
        self.steps += 1
        if isinstance(step, Answer):
            self._apply_answer(step)
        else:
            self._apply_visit(step)
        if self.steps >= self._rerank_at:
            self.rerank()

    def rerank(self) -> None:
        if "vocabulary" not in self.scope.without:
            self.vocabulary.rebuild()
        words = self.vocabulary.best_words(P["words"])
        for planner in self._planners.values():
            planner.set_words(words)
        self._heap, self._tickets = [], {}
        waiting = 0
        for site in list(self.sites.values()):
            if site.pages:
                self._judge(site)
                self.explorer.rerank(site)
            self._requeue(site)
            waiting += 5 + (len(site.exploration.tree) if site.exploration else 0)
        self._rerank_at = self.steps + 8 + waiting // 150

    def _apply_answer(self, answer: Answer) -> None:
        found_by: FoundBy = "backlink" if answer.query.kind == "backlink" else "search"
        gain, new_sites = 0.0, 0
        for hit in answer.hits:
            address = resolve(hit.url, "about:blank")
            if address is None or (found_by == "backlink" and address.site == answer.query.text):
                continue
            is_new = address.site not in self.sites
            link = Link(address, hit.title, hit.snippet)
            if site := self._add_entry(link, found_by, None, None):
                if is_new:
                    if V["snip"]: self.vocabulary.observe(site.name, site.evidence.text, Counter(content_words(f"{link.anchor} {link.context} {' '.join(name_words(unquote(address.key)))}")))
                    gain += self.site_ranker.chance(site) ** 2
                    new_sites += 1
        if planner := self._planners.get(answer.query.provider):
            planner.record(answer, gain, new_sites)

    def _apply_visit(self, visit: Visit) -> None:
        address, final = locate(visit.url), locate(visit.final_url)
        site = self._site(address, "link", visit.via)
        if lead := self._taken.pop(address.key, None):
            site.in_flight -= 1
        lead = lead or self._remove(site, address.key) or Lead(address, visit.kind, visit.depth, visit.via, visit.centre)
        exploration = self.explorer.open(site)
        exploration.known.add(address.key)
        self.explorer.learn(site, lead, visit)
        is_first = not site.pages
        is_judged = lead.kind == "entry" or site.is_undecided
        role = site.role
        site.note(visit)
        site.opened += lead.kind == "entry"
        if visit.fingerprint and is_judged and (is_first or site.is_undecided or visit.score > site.text.score):
            self._read(site, visit)
            if is_first and site.found_by != "seed":
                self.site_ranker.learn(site)
        if site.role != role:
            self.explorer.rerank(site)
        before = len(self.sites)
        vouches = visit.score >= RELEVANT_SCORE or site.is_relevant or (lead.centre and site.found_by == "seed")
        for link in visit.links:
            if link.address.site == site.name:
                self.explorer.offer(site, link, lead, final.url)
            elif vouches:
                self._add_entry(link, "link", final.url, site)
            else:
                exploration.out_links.append(link)
        if visit.fingerprint:
            self.explorer.ranker.learn_reach(lead, len(self.sites) - before)
        if lead.kind == "entry" and visit.failure != "blocked":
            self.explorer.enter(site, lead, final)
        self._judge(site)
        self._requeue(site)

    def _read(self, site: Site, visit: Visit) -> None:
        site.text = self.vocabulary.read(visit.terms, visit.score)
        site.words_read += sum(visit.terms.values())
        self.vocabulary.observe(site.name, site.text, visit.terms)
        site.relevance = self.vocabulary.relevance(site.text)

    def _judge(self, site: Site) -> None:
        if not site.pages:
            return
        site.relevance = self.vocabulary.relevance(site.text)
        if site.is_relevant and site.exploration:
            self._search_back_from(site, urgent=site.is_deep)
            held, site.exploration.out_links = site.exploration.out_links, []
            for link in held:
                self._add_entry(link, "link", site.entry.url, site)

    def _add_entry(self, link: Link, found_by: FoundBy, via: str | None, citer: Site | None) -> Site | None:
        address = link.address
        if self.explorer.objection(link):
            return None
        site = self._site(address, found_by, via)
        text = f"{link.anchor} {link.context} {' '.join(name_words(unquote(address.key)))}"
        score = self.keyword.score(link.anchor, text)
        evidence = site.evidence
        if not site.pages:
            t = self.vocabulary.read(Counter(content_words(text)), score)
            if not evidence.has_snippet and (citer is None or t.mentions > evidence.text.mentions or not evidence.text.weights):
                evidence.text = t
                evidence.has_snippet |= citer is None
        if citer:
            evidence.citers[citer.name] = citer
            evidence.site_wide &= link.kind == "menu"
        is_known = address.key in self._taken or (site.exploration and address.key in site.exploration.known)
        if not is_known and len(site.entries) + site.opened < _ENTRIES:
            site.entries.setdefault(address.key, Lead(address, "entry", 0, via, citer is None, promise=score))
        self._requeue(site)
        return site

    def _entry_worth(self, site: Site, lead: Lead) -> float:
        if lead.promise == _SEED_WORTH:
            return _SEED_WORTH
        if site.requests or site.in_flight:
            return 0.1 * P["site"] * lead.promise
        return P["site"] * self.site_ranker.chance(site) ** P["pw"] * (1.01 if lead.address.path == "/" else 1)

    def _site(self, address: Address, found_by: FoundBy, via: str | None) -> Site:
        if address.site not in self.sites:
            self.sites[address.site] = Site(address, found_by, via)
        return self.sites[address.site]

    def _remove(self, site: Site, key: str) -> Lead | None:
        link = site.exploration.tree.take(key) if site.exploration else None
        return site.entries.pop(key, None) or link

    def _search_back_from(self, site: Site, *, urgent: bool) -> None:
        if (site.name, urgent) not in self._targets and "reverse_search" not in self.scope.without:
            self._targets.add((site.name, urgent))
            for planner in self._planners.values():
                planner.add_target(site.name, urgent=urgent)

    def _requeue(self, site: Site) -> None:
        self._tickets.pop(site, None)
        if best := self.best_in(site):
            self._tickets[site] = ticket = next(self._order)
            heapq.heappush(self._heap, (-best[0], ticket, site))
