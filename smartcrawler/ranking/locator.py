"""Locating sites: which are candidates, which are on the topic, and what to ask the providers.

Wikipedia names articles instead of sites, so their yield is tracked here too.
"""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import chain, zip_longest
from urllib.parse import unquote

from smartcrawler import limits
from smartcrawler.pages.links import Link
from smartcrawler.pages.urls import Address, is_listed, locate
from smartcrawler.pages.words import name_words, stems
from smartcrawler.providers.base import QUERY_KINDS, Answer, Hit, Query, QueryKind
from smartcrawler.ranking.assessor import Assessor
from smartcrawler.ranking.events import Candidate, FetchResult, FoundBy
from smartcrawler.ranking.queries import QueryPlanner
from smartcrawler.ranking.site import Site
from smartcrawler.ranking.site_ranker import SiteRanker
from smartcrawler.topic.judges import Judge
from smartcrawler.topic.keyword import Keyword
from smartcrawler.topic.sample import Sample, Text, Verdict

_ARTICLE_PROVIDER = "wikipedia"
_MAX_TITLES = 20  # from one answer; a well-known site is cited by hundreds

# These numbers are guesses. A yield is the promising new sites that an article cites, in the unit of a query's gain.
_FIRST_YIELD = 2.0
_RECENCY_WEIGHT = 0.2  # the weight of the latest article in the yield's moving average
_MIN_YIELD = 0.02  # reached after some twenty articles that cite nothing new
_MAX_UNREAD_FOR_BACKLINKS = 10  # unread titles above which no backlinks are asked for
_MAX_UNREAD_FOR_WORDS = 2  # unread titles above which no words are asked for

# Set by hand against the harvest benchmark. Priorities are on the scale of a link that surely leads to a form: 1.
_SITE_PRIORITY = 0.013  # of the entry page of a new site that is surely relevant
_QUERY_PRIORITY = 0.01  # of a query, for each promising site that it is expected to name
_SECOND_ENTRY_SHARE = 0.1  # the share of _SITE_PRIORITY for another way into an opened site
_HOME_PAGE_BONUS = 1.01  # breaks the tie between a site's entries
_MAX_ENTRIES = 4  # ways into one site
_MAX_CITERS = 12  # linking sites that count as evidence for a site
_MAX_QUERY_WORDS = 60  # of the vocabulary's best, from which queries are made

_MIN_QUERY_AFFINITY = 0.12  # from which one of the topic's own words is searched for
_MIN_USED_AFFINITY = 0.03  # the same, if a relevant site uses it
_URGENT_PRIORITY = 100.0  # above all others


class Articles:
    """Tracks what Wikipedia's articles yield. Each costs a request, and only the sites that it cites count."""

    def __init__(self) -> None:
        self.site: Site | None = None
        self._yield = _FIRST_YIELD

    def note_read(self, promising_sites: float) -> None:
        self._yield += _RECENCY_WEIGHT * (promising_sites - self._yield)

    def gain_of(self, titles: int) -> float:
        """Return the expected gain per request, over the call that names `titles` new articles and their reading."""
        return self._yield * titles / (titles + 1)

    def kinds_to_ask(self, provider: str) -> Collection[QueryKind]:
        """Return the kinds of query to ask. Wikipedia gets fewer while its articles wait, fail or yield little."""
        if provider != _ARTICLE_PROVIDER or self.site is None:
            return QUERY_KINDS
        unread = len(self.site.entries)
        if self.site.is_given_up or unread > _MAX_UNREAD_FOR_BACKLINKS:
            return ()
        if unread > _MAX_UNREAD_FOR_WORDS or self._yield < _MIN_YIELD:
            return {"backlink"}
        return QUERY_KINDS


@dataclass(frozen=True)
class LocatorOptions:
    """Where sites may come from, and which may not be candidates."""

    providers: Collection[str] = ()
    skipped_sites: Collection[str] = ()
    """Sites that are never candidates, with their subdomains."""
    centre_sites: Collection[str] = ()
    """Sites that only supply centre pages."""
    without: Collection[str] = ()
    """Methods switched off, to measure what each adds."""
    kinds: Mapping[str, Collection[QueryKind]] = field(default_factory=dict)
    """The queries that each provider can answer, if not all."""
    verdicts: Mapping[str, Verdict] = field(default_factory=dict)
    """The user's verdicts, by site."""
    registries: Collection[str] = ()
    """The providers whose snippets describe a whole site."""


class Locator:
    """Keeps the known sites, has them judged, and ranks their entry pages and the providers' queries."""

    def __init__(self, keyword: Keyword, options: LocatorOptions, judge: Judge) -> None:
        self.sites: dict[str, Site] = {}
        self.touched: set[Site] = set()
        """The sites whose place in the order may have changed."""
        self.assessor = Assessor(keyword, judge, options.verdicts)
        self.vocabulary = self.assessor.vocabulary
        self.ranker = SiteRanker(self.assessor, learns="site_ranker" not in options.without)
        terms = [term.text for term in keyword.terms]
        self.planners = {
            name: QueryPlanner(name, terms, options.kinds.get(name, QUERY_KINDS)) for name in options.providers
        }
        self.articles = Articles()
        self.skipped: Counter[str] = Counter()
        self._keyword, self._options = keyword, options
        self._targets: set[tuple[str, bool]] = set()
        self._judged = 0

    def site(self, address: Address, found_by: FoundBy, via: str | None) -> Site:
        """The address's site, which is added if it is new."""
        if address.site not in self.sites:
            site = self.sites[address.site] = Site(address, found_by, via, address.site in self._options.centre_sites)
            if verdict := self._options.verdicts.get(site.name):
                site.verdict = verdict.is_accepted
        return self.sites[address.site]

    def nominate(self, link: Link, found_by: FoundBy, via: str | None, citer: Site | None) -> Site | None:
        """Take a link from `citer`, or a provider's hit, as a way into a site and as evidence about it."""
        address = link.address
        if reason := self._objection(address, is_hit=citer is None):
            self.skipped[reason] += 1
            return None
        site = self.site(address, found_by, via)
        evidence = site.evidence
        if not site.pages and not evidence.has_snippet:
            text, earlier = self.assessor.text_of(_sample_of(self._keyword, link)), evidence.text
            if (
                citer is None
                or (text.mentions, text.affinity) > (earlier.mentions, earlier.affinity)
                or not earlier.weights
            ):
                evidence.text, evidence.has_snippet = text, citer is None
        if citer and not site.pages and len(evidence.citers) < _MAX_CITERS:
            evidence.citers[citer.name] = citer
            evidence.site_wide &= link.kind == "menu"
        is_known = site.exploration and address.key in site.exploration.known
        if not is_known and (site.centre_only or len(site.entries) + site.opened < _MAX_ENTRIES):
            score = _sample_of(self._keyword, link).score
            site.entries.setdefault(address.key, Candidate(address, "entry", 0, via, citer is None, score=score))
        self.touched.add(site)
        return site

    def entry_priority(self, site: Site, candidate: Candidate) -> float:
        if candidate.is_urgent:
            return _URGENT_PRIORITY
        if site.centre_only:
            return _SITE_PRIORITY * (1 + candidate.score)  # above any new site, since a call has been spent on it
        if site.requests or site.in_flight:
            return _SITE_PRIORITY * _SECOND_ENTRY_SHARE * candidate.score
        return _SITE_PRIORITY * self.ranker.chance(site) * (_HOME_PAGE_BONUS if candidate.address.path == "/" else 1)

    def queries(self, can_ask: Callable[[str], bool]) -> Iterator[tuple[float, Query]]:
        """Each ready provider's best question, with its priority."""
        for name, planner in self.planners.items():
            if can_ask(name) and (best := planner.best(self.articles.kinds_to_ask(name))):
                yield _QUERY_PRIORITY * best[0], best[1]

    def take_answer(self, answer: Answer) -> None:
        found_by: FoundBy = "backlink" if answer.query.kind == "backlink" else "search"
        sites = {locate(hit.url).site for hit in answer.hits}
        if answer.query.provider == _ARTICLE_PROVIDER and sites and sites <= set(self._options.centre_sites):
            self._take_titles(answer, found_by)
            return
        gain, new_sites = 0.0, 0
        for hit in answer.hits:
            link = _link_to(hit)
            if found_by == "backlink" and link.address.site == answer.query.text.removeprefix("www."):
                continue
            is_known = link.address.site in self.sites
            site = self.nominate(link, found_by, None, None)
            if site and hit.endpoints:
                site.endpoints = tuple(hit.endpoints)
            if site and answer.query.provider in self._options.registries and site.text is None:
                site.description = max(site.description, f"{hit.title}. {hit.snippet}" * bool(hit.snippet), key=len)
            if site and not (is_known or site.centre_only or site.verdict is not None):
                self.assessor.observe(site, site.evidence.text, _sample_of(self._keyword, link).words)
                gain, new_sites = gain + self.expected_gain(site), new_sites + 1
        if planner := self.planners.get(answer.query.provider):
            planner.record(answer, gain, new_sites)

    def _take_titles(self, answer: Answer, found_by: FoundBy) -> None:
        """Queue the best of a list of articles, each credited with what articles have yielded."""
        best = sorted(answer.hits, key=lambda hit: -self._keyword.score(hit.title, hit.snippet))[:_MAX_TITLES]
        self.articles.site = site = self.site(locate(best[0].url), found_by, None)
        unread = len(site.entries)
        for link in map(_link_to, best):
            self.nominate(link, found_by, None, None)
        new = len(site.entries) - unread
        if len(answer.hits) > _MAX_TITLES and found_by == "backlink":
            answer = replace(answer, next_cursor=None)
        if planner := self.planners.get(answer.query.provider):
            planner.record(answer, self.articles.gain_of(new), new, lists_articles=True)

    def expected_gain(self, site: Site) -> float:
        """How much a newly named site counts towards the gain of whatever named it."""
        return self.ranker.chance(site) ** 2

    def read(self, site: Site, result: FetchResult) -> None:
        """Judge a site by this page, if it says more than the earlier ones. The site ranker learns from the first."""
        is_first = site.text is None
        if not self.assessor.read(site, result):
            return
        self.judge(site)
        if is_first:
            self._judged += 1
        if is_first and site.found_by != "seed":
            self.ranker.learn(site)
            site.evidence.citers.clear()

    def judge(self, site: Site) -> None:
        """Update the site's relevance. Once it is relevant, its backlinks are sought and its links count."""
        if site.text is None:
            return
        site.score = self.assessor.score(site, site.text)
        if site.is_relevant and site.exploration:
            self.search_back_from(site, urgent=bool(site.forms.settled_database or site.verdict))
            held, site.exploration.out_links = site.exploration.out_links, []
            for link in held:
                self.nominate(link, "link", site.entry.url, site)

    def words_on(self, site: Site) -> list[str]:
        """Return the likeliest words in a site's records: the topic's terms that it uses, and its typical words."""
        text, terms = site.text or Text({}), self._keyword.terms
        used = [term.text for term in terms if term.stems <= text.weights.keys()]
        if site.is_general:
            return list(dict.fromkeys([*used, *(term.text for term in terms)]))
        typical = self.vocabulary.typical_words(text, 2)
        return [*used[:1], *typical, *used[1:]] if used else [*typical[:1], *(term.text for term in terms)]

    def search_back_from(self, site: Site, *, urgent: bool) -> None:
        if (site.name, urgent) not in self._targets and "reverse_search" not in self._options.without:
            self._targets.add((site.name, urgent))
            for planner in self.planners.values():
                planner.add_target(site.linked_as, urgent=urgent)

    def relearn(self) -> None:
        if "vocabulary" not in self._options.without:
            self.vocabulary.rebuild()
        self.assessor.learn_kin(self.sites.values())
        words = self.vocabulary.best_words(_MAX_QUERY_WORDS)
        terms = self._further_terms()
        for planner in self.planners.values():
            planner.set_words(words, terms)

    def learned_terms(self) -> list[str]:
        """Return the topic's own words that have been searched for, best first."""
        asked = {term for planner in self.planners.values() for term in planner.asked_terms}
        return sorted(asked & self.assessor.own_words.keys(), key=lambda term: (-self.assessor.own_words[term], term))

    def _further_terms(self) -> list[str]:
        """Return one form of each term that is worth a query of its own, best first."""
        own, found = self.assessor.own_words, self._keyword.found
        used = {word for site in self.sites.values() if site.text and site.is_relevant for word in site.text.own_words}
        words = [word for word in own if own[word] >= (_MIN_USED_AFFINITY if word in used else _MIN_QUERY_AFFINITY)]
        words.sort(key=lambda word: -own[word])
        mixed = filter(None, chain.from_iterable(zip_longest(words[:_MAX_QUERY_WORDS], found.narrower)))
        by_stems = {term.stems: "" for term in self._keyword.terms}
        for term in mixed:
            by_stems.setdefault(frozenset(stems(term)), term)
        return list(filter(None, by_stems.values()))

    def is_skipped(self, site: str) -> bool:
        """Whether a site is left out: by the user's verdict if there is one, else by the list of skipped sites."""
        verdict = self._options.verdicts.get(site)
        return not verdict.is_accepted if verdict else is_listed(site, self._options.skipped_sites)

    def _objection(self, address: Address, *, is_hit: bool) -> str | None:
        if address.site in self._options.centre_sites:
            return None if is_hit else "skipped_site"
        if address.site in self.sites:
            return None
        if self.is_skipped(address.site):
            return "skipped_site"
        return "no_room" if len(self.sites) - self._judged >= limits.WAITING_SITES and not is_hit else None


def _link_to(hit: Hit) -> Link:
    return Link(locate(hit.url), hit.title, hit.snippet)


@lru_cache(maxsize=1024)  # a site's pages repeat their links
def _sample_of(keyword: Keyword, link: Link) -> Sample:
    described = f"{link.anchor} {link.context} {' '.join(name_words(unquote(link.address.key)))}"
    return Sample.of_text(keyword, link.anchor, described)
