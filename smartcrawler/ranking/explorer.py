"""Exploring inside a site: which links to keep, and the priority of the best of them."""

from collections import Counter
from dataclasses import dataclass

from smartcrawler import limits
from smartcrawler.forms.safety import reason_to_skip
from smartcrawler.pages.links import TO_ENDPOINTS, Link
from smartcrawler.pages.urls import Address, extension, locate, parents
from smartcrawler.ranking.events import Candidate, FetchResult
from smartcrawler.ranking.link_ranker import LinkRanker, promises_form
from smartcrawler.ranking.link_tree import LinkTree
from smartcrawler.ranking.site import RELEVANT, WORTH_EXPLORING, Exploration, Site

# Set by hand against the harvest benchmark.
_SECOND_DATABASE_VALUE = 0.01  # the value of a site's second database, where its first is worth 1
_MIN_PROBE_CHANCE = 0.1  # that a doubtful search box turns out to search a database
_NEW_SITES_PRIORITY = 0.01  # of a link whose page surely names new sites
_TOPICAL_PRIORITY = 0.002  # added for a link that has the keyword
_DECAY_PER_REQUEST = 0.06  # how fast a site's priority falls with the requests spent on it
_RELEVANCE_POWER = 2  # the judge overrates doubtful sites, so their relevance counts to this power

_LINKS_PER_PAGE_LEFT = 4  # links kept waiting for each page that a site has left, to bound memory
_SPARE_LINKS = 400  # kept beyond those
_MAX_GENERAL_PAGES = 6  # within which a general catalogue has to show its search


@dataclass(frozen=True)
class Bounds:
    """How far a site is explored."""

    max_pages: int = 100
    max_depth: int = 4
    file_types: frozenset[str] = frozenset()
    """Documents that are listed instead of fetched."""
    follows_endpoints: bool = True
    """Whether links to endpoints are followed. False where another task follows them."""
    probes: bool = False
    """Whether a form whose role is in doubt gets trial queries."""


class Explorer:
    """Queues and ranks each site's links. A priority is the number of databases that a request is expected to find."""

    def __init__(self, ranker: LinkRanker, bounds: Bounds, *, balanced: bool = True) -> None:
        self.ranker = ranker
        self.bounds = bounds
        self.skipped: Counter[str] = Counter()
        self._balanced = balanced

    def open(self, site: Site) -> Exploration:
        if site.exploration is None:
            site.exploration = Exploration(LinkTree(site.entry, balanced=self._balanced))
        return site.exploration

    def offer_all(self, site: Site, links: list[Link], source: Candidate, via: str) -> None:
        if len(links) > (room := self._room(site)):
            known = self.open(site).known
            fresh = (link for link in links if link.address.key not in known)
            links = sorted(fresh, key=lambda link: not promises_form(link))[:room] if room else []
        for link in links:
            self.offer(site, link, source, via)

    def offer(self, site: Site, link: Link, source: Candidate, via: str, *features: str) -> None:
        """Queue a link to a page of this site, unless it is known or a rule is against it."""
        exploration, key = self.open(site), link.address.key
        if key in exploration.known:
            waiting = exploration.tree.get(key)
            if waiting is None or waiting.depth <= source.depth + 1:
                return
        if reason := self.objection(link):
            self.skipped[reason] += 1
            if reason != "nofollow":
                exploration.known.add(key)
            return
        exploration.guesses += link.kind == "guess"
        if link.kind == "guess" and exploration.guesses > limits.GUESSED_PATHS:
            return
        candidate = self.ranker.candidate_for(link, source, via, *features)
        candidate.centre = key in site.entries and site.entries[key].centre
        if candidate.depth > self.bounds.max_depth:
            self.skipped["max_depth"] += 1
            exploration.left_by = "max_depth"
        else:
            exploration.known.add(key)
            exploration.tree.add(candidate, self._priority(site, candidate))

    def objection(self, link: Link) -> str | None:
        """The name of the rule by which the link is not followed, if there is one."""
        if link.kind == "nofollow":
            return "nofollow"
        if link.kind == "fallback" or (link.kind in TO_ENDPOINTS and not self.bounds.follows_endpoints):
            return "endpoint"
        return "document" if extension(link.address) in self.bounds.file_types else reason_to_skip(link)

    def put_back(self, site: Site, candidate: Candidate) -> None:
        if candidate.kind == "probe":
            self.open(site).probes[candidate.form] = candidate
        else:
            self.open(site).tree.add(candidate, self._priority(site, candidate))

    def enter(self, site: Site, candidate: Candidate, address: Address) -> None:
        """From an entry page, also try the directories above it and the usual place for a sitemap."""
        for parent in parents(address):
            self.offer(site, Link(parent, kind="parent"), candidate, address.url)
        sitemap = Link(locate(f"{address.origin}/sitemap.xml"), kind="sitemap")
        if not any(waiting.kind == "sitemap" for waiting in self.open(site).tree):
            self.offer(site, sitemap, candidate, address.url, "guessed")

    def learn(self, site: Site, candidate: Candidate, result: FetchResult) -> None:
        """Note the page's forms, queue their probes and train the link ranker."""
        exploration = self.open(site)
        if result.fingerprint:
            address = locate(result.final_url)
            exploration.parameters.observe(address, result.fingerprint)
            exploration.known.add(exploration.parameters.key(address))
        if result.failure != "blocked":
            exploration.note_novelty(candidate.address, result.is_new and not result.failure)
        new = site.forms.note_page(candidate, result, may_probe=self.bounds.probes, probes_all=site.is_general)
        for key, form in ((form.sighting.form, form) for form in new if form.awaits_probe):
            exploration.probes[key] = Candidate(Address(form.page_url, probe_key(key), site.name), "probe", form=key)
        is_answered = result.failure not in ("blocked", "failed", "challenge", "terms")
        if is_answered and not site.forms.settled_database and not any(form.awaits_probe for form in new):
            self.ranker.learn_failure(candidate)
        self.credit(site)

    def credit(self, site: Site) -> None:
        """Credit the links that led to the site's first database. A search box on every page does not count as one."""
        exploration, form = self.open(site), site.forms.settled_database
        if form and not exploration.is_credited:
            exploration.is_credited = True
            self.ranker.learn_success(form.found_by, exploration.tree)

    def best_probe(self, site: Site) -> tuple[float, Candidate] | None:
        if not (site.exploration and site.exploration.probes and (interest := _interest_in(site))):
            return None
        forms = site.forms
        need = _SECOND_DATABASE_VALUE if any(form.proven == "database" for form in forms.by_id.values()) else 1.0
        chances = ((forms.chance(forms.by_id[key]), probe) for key, probe in site.exploration.probes.items())
        chance, probe = max(chances, key=lambda option: option[0])
        return interest * need * max(chance, _MIN_PROBE_CHANCE), probe

    def best(self, site: Site) -> tuple[float, Candidate] | None:
        """The site's best link with its priority. Links that have become pointless are discarded on the way."""
        exploration, interest = site.exploration, _interest_in(site)
        if exploration is None or not interest:
            return None
        while best := exploration.tree.best():
            priority, candidate = best
            if exploration.is_stale(candidate.address):
                exploration.left_by = "nothing_new"
                reason = "nothing_new"
            elif (
                key := exploration.parameters.key(candidate.address)
            ) != candidate.address.key and key in exploration.known:
                reason = "idle_parameter"
            else:
                # Every page without a form makes it likelier that the site has none.
                return interest * priority / (1 + _DECAY_PER_REQUEST * site.requests), candidate
            self.skipped[reason] += 1
            exploration.tree.discard(candidate.address.key)
        return None

    def rerank(self, site: Site) -> None:
        if site.exploration is None:
            return

        def priority(candidate: Candidate) -> float:
            self.ranker.rate(candidate)
            return self._priority(site, candidate)

        for candidate in site.exploration.tree.rerank(priority, self._room(site)):
            site.exploration.known.discard(candidate.address.key)

    def _room(self, site: Site) -> int:
        """How many links are worth keeping for the pages that the site has left."""
        pages_left = self.bounds.max_pages - site.pages
        return _LINKS_PER_PAGE_LEFT * pages_left + _SPARE_LINKS if pages_left > 0 else 0

    def _priority(self, site: Site, candidate: Candidate) -> float:
        for_keyword = _TOPICAL_PRIORITY if candidate.topical else 0.0
        need = _SECOND_DATABASE_VALUE if site.forms.settled_database else 1.0
        return need * candidate.p_form + _NEW_SITES_PRIORITY * candidate.p_new_sites + for_keyword


def _interest_in(site: Site) -> float:
    interest = 1.0 if site.thorough else site.relevance
    if site.found_by == "seed" and site.verdict is None:  # its front page need not name the topic
        interest = max(interest, RELEVANT)
    is_unasked = site.is_general and site.verdict is None and not site.forms.settled_database
    if (site.is_undecided and site.evidence.text.mentions > 0) or (is_unasked and site.pages < _MAX_GENERAL_PAGES):
        interest = max(interest, WORTH_EXPLORING)
    return interest**_RELEVANCE_POWER if interest >= WORTH_EXPLORING else 0.0


def probe_key(form: str) -> str:
    return f"probe {form}"
