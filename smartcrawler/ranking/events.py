"""What the frontier asks for, and the journal entries that tell it what came back.

The frontier's whole state follows from its steps, so replaying them resumes a crawl or joins one.
"""

from dataclasses import dataclass, field
from typing import Literal

from smartcrawler.forms.model import Role
from smartcrawler.pages.links import Link
from smartcrawler.pages.urls import Address
from smartcrawler.providers.base import Answer

FoundBy = Literal["seed", "search", "backlink", "link"]
Failure = Literal["blocked", "failed", "missing", "refused", "skipped", "challenge", "terms"]
"""A blocked request was never sent. A refused one got status 401, 403 or 451."""


@dataclass(slots=True, eq=False)
class Candidate:
    """A URL that may be worth a request."""

    address: Address
    kind: str = "body"
    """'entry' for a way into a site from outside, else the kind of link that named it."""
    depth: int = 0
    via: str | None = None
    centre: bool = False
    features: tuple[str, ...] = ()
    parent: "Candidate | None" = None
    p_form: float = 0.0
    """The chance that it leads to a search form; for an entry, that it is on the topic."""
    p_new_sites: float = 0.0
    """The chance that its page links to new sites."""
    topical: bool = False
    is_urgent: bool = False
    """Whether it goes before everything else, as a seed does."""


@dataclass(slots=True)
class FetchResult:
    """The outcome of following a lead."""

    url: str
    final_url: str
    kind: str = "body"
    depth: int = 0
    via: str | None = None
    centre: bool = False
    failure: Failure | None = None
    detail: str = ""
    status: int = 0
    title: str = ""
    score: float = 0.0
    fingerprint: str = ""
    is_new: bool = True
    terms: dict[str, int] = field(default_factory=dict)
    """The page's content words, if its site is still being judged."""
    roles: list[Role] = field(default_factory=list)
    links: list[Link] = field(default_factory=list)

    @classmethod
    def of(cls, candidate: Candidate, final_url: str | None = None) -> "FetchResult":
        url = candidate.address.url
        return cls(url, final_url or url, candidate.kind, candidate.depth, candidate.via, candidate.centre)


Event = FetchResult | Answer
