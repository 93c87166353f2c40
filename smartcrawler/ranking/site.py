"""What the crawl knows of one site."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from smartcrawler.forms.model import Role
from smartcrawler.pages.barriers import Barrier
from smartcrawler.pages.duplicates import IdleParameters
from smartcrawler.pages.links import Link
from smartcrawler.pages.reply import Failure
from smartcrawler.pages.traps import families
from smartcrawler.pages.urls import Address, domain_of, host_of
from smartcrawler.ranking.events import Candidate, FetchResult, FoundBy
from smartcrawler.ranking.link_tree import LinkTree
from smartcrawler.ranking.site_forms import SiteForms
from smartcrawler.topic.keyword import RELEVANT_SCORE
from smartcrawler.topic.sample import Text

Status = Literal["explored", "queued", "rejected", "blocked", "failed"]
StopRule = Literal["max_pages", "max_depth", "nothing_new", "no_links", "failures", "challenges"]

# All set by hand.
RELEVANT = 0.5  # the relevance from which a site is on the topic
WORTH_EXPLORING = 0.3  # the relevance from which its links are followed
CHALLENGES_IN_A_ROW = 3  # after which a site is left
_MAX_FAILURES_IN_A_ROW = 10  # after which a site is left
_MAX_JUDGED_PAGES = 6  # the most that are read to judge a site whose entry page says too little
_MAX_STALE_PER_SHAPE = 15  # pages in a row with nothing new, after which URLs of their shape are left
_MAX_STALE_PER_PART = 28  # the same for a whole part of the site

_STATUS_WITHOUT_PAGES: dict[Failure | None, Status] = {
    "blocked": "blocked",
    "challenge": "blocked",
    "terms": "blocked",
    "failed": "failed",
    "refused": "failed",
    "missing": "failed",
    "parked": "failed",
    "skipped": "rejected",
    None: "rejected",
}


@dataclass(slots=True)
class Evidence:
    """What speaks for a site before it has been fetched."""

    text: Text
    """The best of the snippets, or of the anchors and URLs, that named it."""
    has_snippet: bool = False
    citers: dict[str, "Site"] = field(default_factory=dict)
    site_wide: bool = True
    """Whether the site has been linked from menus and footers only."""


@dataclass(slots=True, eq=False)
class Exploration:
    """The progress inside a site that has been opened."""

    tree: LinkTree
    known: set[str] = field(default_factory=set)
    parameters: IdleParameters = field(default_factory=IdleParameters)
    probes: dict[str, Candidate] = field(default_factory=dict)
    """The waiting probes, by the ids of their forms."""
    stale: Counter[str] = field(default_factory=Counter)
    guesses: int = 0
    is_credited: bool = False
    """Whether the links that led to the site's database have been credited."""
    left_by: StopRule = "no_links"
    out_links: list[Link] = field(default_factory=list)
    """Links to other sites, held back until this one proves relevant."""

    def note_novelty(self, address: Address, is_new: bool) -> None:
        for family in families(address):
            if is_new:
                del self.stale[family]
            else:
                self.stale[family] += 1

    def is_stale(self, address: Address) -> bool:
        """Whether pages like this one have stopped bringing anything new."""
        if not self.stale:
            return False
        shape, part = families(address)
        return self.stale[shape] >= _MAX_STALE_PER_SHAPE or self.stale[part] >= _MAX_STALE_PER_PART


@dataclass(slots=True, eq=False)
class Site:
    """A host that the crawl has heard of, with its evidence, its waiting links and its counts."""

    entry: Address
    found_by: FoundBy
    via: str | None = None
    centre_only: bool = False
    """Whether only its centre pages are read, as on Wikipedia."""
    thorough: bool = False
    """Whether the site is explored to the end, relevant or not."""
    evidence: Evidence = field(default_factory=lambda: Evidence(Text({})))
    entries: dict[str, Candidate] = field(default_factory=dict)
    endpoints: Sequence[str] = ()
    """The URLs of the site's endpoints, as a registry gives them."""
    description: str = ""
    """What a registry says of it."""
    opened: int = 0
    """How many of its entries have been requested."""
    exploration: Exploration | None = None
    title: str = ""
    last_url: str = ""
    text: Text | None = None
    """The text by which the site is judged."""
    thin_words: Counter[str] | None = None
    """The words read so far, while they are too few to judge by."""
    citers: dict[str, float] = field(default_factory=dict)
    """The sites that link to this one, each with its mentions of the keyword."""
    is_listed: bool = False
    """Whether a list of links on the topic names the site."""
    general_page: Literal["judged", "other"] | None = None
    """Which page has presented it as a catalogue on all subjects: the one by which it is judged, or another."""
    score: float = 0.0
    """The judge's probability that the site is on the topic."""
    verdict: bool | None = None
    """Whether the user has accepted or rejected the site, which outweighs the score."""
    pages: int = 0
    relevant_pages: int = 0
    requests: int = 0
    failures: int = 0
    challenges: int = 0
    barrier: Barrier | None = None
    failure: Failure | None = None
    detail: str = ""
    forms: SiteForms = field(default_factory=SiteForms)
    in_flight: int = 0

    @property
    def name(self) -> str:
        return self.entry.site

    @property
    def linked_as(self) -> str:
        """The site's name in a backlink query. Link indexes fold 'www.' into a top domain, but not into a subdomain."""
        has_www = (self.last_url or self.entry.url).partition("//")[2].startswith("www.")
        return f"www.{self.name}" if has_www and domain_of(self.name) != host_of(self.name) else self.name

    @property
    def relevance(self) -> float:
        return self.score if self.verdict is None else float(self.verdict)

    @property
    def is_relevant(self) -> bool:
        return self.pages > 0 and self.relevance >= RELEVANT

    @property
    def is_general(self) -> bool:
        """Whether it is a catalogue on all subjects. One record's page may have made such a site look relevant."""
        return self.general_page == "other" or (self.general_page == "judged" and self.score < RELEVANT)

    @property
    def role(self) -> Role | None:
        return self.forms.role

    @property
    def is_deep(self) -> bool:
        return self.is_relevant and self.role is not None

    @property
    def is_find(self) -> bool:
        """Whether the site is what a crawl is after: relevant, and with a database."""
        return self.role == "database" and self.is_relevant

    @property
    def is_undecided(self) -> bool:
        """Whether further pages still count towards judging the site, as those so far had too little text."""
        return (self.text is None or self.thin_words is not None) and self.pages < _MAX_JUDGED_PAGES

    @property
    def is_given_up(self) -> bool:
        is_parked = self.failure == "parked" and not self.pages
        return is_parked or self.challenges >= CHALLENGES_IN_A_ROW or self.failures >= _MAX_FAILURES_IN_A_ROW

    def note(self, result: FetchResult) -> None:
        """Count a request, and keep what it shows of the site's health."""
        if result.failure != "blocked":
            self.requests += 1
        if result.kind == "entry":
            self.opened += 1
        if result.failure:
            self.failure, self.detail = result.failure, result.detail
            if result.failure == "challenge":
                self.challenges += 1
            elif result.failure in ("failed", "refused", "terms"):
                self.failures += 1
            if result.failure in ("challenge", "terms"):
                self.barrier = result.failure
            return
        self.failures = self.challenges = 0
        if result.fingerprint:
            self.pages += 1
        if result.score >= RELEVANT_SCORE:
            self.relevant_pages += 1
        self.title, self.last_url = self.title or result.title, result.final_url

    def stop_rule(self, max_pages: int) -> StopRule | None:
        """Return the rule by which no more of the site is fetched, or None."""
        if self.is_given_up:
            return "challenges" if self.challenges >= CHALLENGES_IN_A_ROW else "failures"
        is_spent = self.pages + self.in_flight >= max_pages or self.requests >= 3 * max_pages + 10
        if is_spent and not self.centre_only:
            return "max_pages"
        if self.exploration and not (self.exploration.tree or self.entries or self.exploration.probes):
            return self.exploration.left_by
        return None

    def status(self, max_pages: int) -> Status:
        if not self.pages:
            if (self.entries and self.failure != "parked") or self.in_flight or not self.opened:
                return "queued"
            if self.role:  # it has an endpoint, and may have no page
                return "explored"
            return _STATUS_WITHOUT_PAGES[self.failure]
        if not (self.thorough or self.is_relevant or self.is_general):
            return "rejected"
        has_begun = self.pages > self.opened or self.role == "database"
        return "explored" if has_begun or self.stop_rule(max_pages) else "queued"
