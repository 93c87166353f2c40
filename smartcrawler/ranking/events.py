"""What the frontier asks for, and the events that tell it what came back.

The frontier's state follows from its events, so replaying them resumes a crawl or joins one.
"""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple, Self

from smartcrawler.forms.model import Role
from smartcrawler.pages.links import Link
from smartcrawler.pages.reply import Failure
from smartcrawler.pages.urls import Address
from smartcrawler.providers.base import Answer
from smartcrawler.topic.interpreter import OwnWords
from smartcrawler.topic.meaning import Embedding, TopicEmbedding

FoundBy = Literal["seed", "search", "backlink", "link"]

MOVED_TO = "moved to "
"""The detail of a page that redirects to another site, before that site's name."""


@dataclass(slots=True, eq=False)
class Candidate:
    """A URL that waits for a request."""

    address: Address
    kind: str = "body"
    """'entry' for a way into a site from outside, 'probe' for a trial query, else the kind of link that named it."""
    depth: int = 0
    via: str | None = None
    """The URL of the page that linked to it."""
    centre: bool = False
    features: tuple[str, ...] = ()
    parent: "Candidate | None" = None
    p_form: float = 0.0
    """The probability that the link leads to a search form."""
    p_new_sites: float = 0.0
    """The probability that the link's page links to new sites."""
    score: float = 0.0
    """For an entry, how well the text that named it matches the keyword."""
    topical: bool = False
    """Whether its anchor or file name has the keyword."""
    is_urgent: bool = False
    """Whether the candidate goes before everything else, as a seed does."""
    form: str = ""
    """For a candidate of the kind 'probe', the id of the form that is to get a trial query."""


class Sighting(NamedTuple):
    """A searchable form on a page."""

    form: str
    """The form's id."""
    proven: Role | None = None
    """The form's role, if a protocol or an earlier probe has settled that."""
    odds: float = 0.0
    """The log odds that the form searches a database, by its own markup."""
    target: str = ""
    in_frame: bool = False
    can_be_probed: bool = False


@dataclass(slots=True)
class FetchResult:
    """What came of a candidate's request."""

    url: str
    final_url: str
    kind: str = "body"
    depth: int = 0
    via: str | None = None
    centre: bool = False
    failure: Failure | None = None
    detail: str = ""
    """The failure in words, for the user only."""
    status: int = 0
    title: str = ""
    score: float = 0.0
    fingerprint: str = ""
    """The fingerprint of the page's content. Empty unless a page was read."""
    is_new: bool = True
    """Whether the page says something that its site's earlier pages did not."""
    terms: dict[str, int] = field(default_factory=dict)
    """The page's content words, if its site is still being judged."""
    phrases: tuple[str, ...] = ()
    """The topic's terms of several words that the page has as such."""
    excluded: str = ""
    """The term that marks the page as off the topic."""
    embedding: Embedding | None = None
    is_general: bool = False
    """Whether the page presents a catalogue on all subjects."""
    forms: list[Sighting] = field(default_factory=list)
    links: list[Link] = field(default_factory=list)

    @classmethod
    def of(cls, candidate: Candidate, final_url: str | None = None) -> Self:
        url = candidate.address.url
        return cls(url, final_url or url, candidate.kind, candidate.depth, candidate.via, candidate.centre)


@dataclass(slots=True)
class ProbeResult:
    """What came of a form's trial queries."""

    site: str
    form: str
    requests: int
    role: Role | None
    """The form's role, or None if the queries have not settled it."""
    reason: str


Event = FetchResult | ProbeResult | Answer | TopicEmbedding | OwnWords
