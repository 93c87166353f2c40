"""The interface of a provider, helpers for its queries and hits, and checks of the contact that it is sent."""

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Literal, NamedTuple, TypeVar, get_args
from urllib.parse import urlencode

from smartcrawler.pages.text import clean
from smartcrawler.pages.urls import domain_of, host_of, locate, resolve

QueryKind = Literal["keyword", "backlink", "narrow", "related"]
QUERY_KINDS: frozenset[QueryKind] = frozenset(get_args(QueryKind))

_T = TypeVar("_T")
_MAX_SNIPPET_LENGTH = 1000

_VALID_CONTACT = re.compile(r"[\w.+-]+@[\w-]+\.[a-z]{2}|https?://[\w.-]|\[\[[Uu]ser:[^\]]+\]\]", re.I)
_EXAMPLE_DOMAIN = re.compile(r"(?<![\w-])example\.(?:org|com|net)\b", re.I)


class Query(NamedTuple):
    provider: str
    kind: QueryKind
    text: str
    """Words, or for a backlink query the site that pages should link to, with 'www.' if a subdomain has it."""
    cursor: str = ""
    """Where the provider should go on from; empty for the first page."""


class Hit(NamedTuple):
    url: str
    title: str = ""
    snippet: str = ""
    endpoints: tuple[str, ...] = ()
    """The URLs at which, according to a registry, the hit's site serves records."""


@dataclass(slots=True)
class Answer:
    query: Query
    hits: list[Hit]
    next_cursor: str | None = None


class ProviderError(Exception):
    """A call to a provider brought no usable answer."""


class NoReplyError(ProviderError):
    """The provider could not be reached, whatever the query."""


class ThrottledError(ProviderError):
    """The provider asks for a pause."""


class RefusedError(ProviderError):
    """The provider will not answer until the user changes something."""


class Provider(ABC):
    """A search engine or a registry of databases. It names URLs and reads replies, and does no I/O."""

    name: ClassVar[str]
    public_url: ClassVar[str] = ""
    public_interval: ClassVar[float] = 1.0
    """The seconds that the public service wants between calls."""
    max_calls: ClassVar[int] = 100
    kinds: ClassVar[frozenset[QueryKind]] = QUERY_KINDS
    """The queries that it can answer."""
    is_download: ClassVar[bool] = False
    """Whether the reply is one file for all queries, which is cached."""
    describes_sites: ClassVar[bool] = False
    """Whether a hit's snippet describes its whole site, which is then judged by that too."""
    may_store_text: ClassVar[bool] = True
    refusal_advice: ClassVar[str] = "check its address"

    def __init__(self, url: str | None = None, key: str | None = None, language: str = "en") -> None:
        self.url = url or self.public_url
        self.key, self.language = key, language
        public = resolve(self.public_url, "about:blank")
        is_public = public is not None and domain_of(public.site) == domain_of(locate(self.url).site)
        self.interval = self.public_interval if is_public else 0.0

    @property
    def headers(self) -> dict[str, str]:
        return {"Accept": "application/json"}

    def url_for(self, query: Query) -> str:
        return f"{self.url}{'&' if '?' in self.url else '?'}{urlencode(self.parameters(query))}"

    def read(self, query: Query, status: int, body: bytes) -> Answer:
        """Parse a reply into an Answer, which may have no hits. Any other reply raises ProviderError."""

        def tidy(reply: Any) -> Answer:
            answer = self.answer(query, reply)
            return replace(answer, hits=list(filter(None, map(_tidied, answer.hits))))

        return self.parse(status, body, tidy)

    def parse(self, status: int, body: bytes, read: Callable[[Any], _T]) -> _T:
        """Return what `read` makes of the decoded reply. Raises ProviderError."""
        if status != 200:
            raise self._error(status, body)
        try:
            return read(self._decode(body))
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
            cause = clean(f"{type(error).__name__}: {error}")[:100]
            raise ProviderError(f"its reply is not the JSON that its API describes ({cause})") from error

    def is_whole(self, body: bytes) -> bool:
        """Whether a download is complete, and so may be cached."""
        return True

    def _decode(self, body: bytes) -> Any:
        return json.loads(body)

    def _error(self, status: int, body: bytes) -> ProviderError:
        if status == 429:
            return ThrottledError("throttled (status 429)")
        if status in (401, 402, 403):
            return RefusedError(f"status {status}: {self.refusal_advice}")
        return ProviderError(f"status {status}")

    @abstractmethod
    def parameters(self, query: Query) -> Mapping[str, str | int]:
        """Return the query-string parameters of the GET request for a query."""

    @abstractmethod
    def answer(self, query: Query, reply: Any) -> Answer:
        """Return the hits in the decoded JSON. May raise LookupError or TypeError if the JSON has another shape."""


def hits_in(results: Iterable[Any], snippet_field: str) -> list[Hit]:
    """The hits in a list of objects that have a 'url' and a 'title'."""
    if not isinstance(results, list):
        raise TypeError("results are not a list")
    objects = (result for result in results if isinstance(result, dict))
    hits = (Hit(each.get("url", ""), each.get("title", ""), each.get(snippet_field, "")) for each in objects)
    return list(filter(None, map(_tidied, hits)))


def _tidied(hit: Hit) -> Hit | None:
    """Clean a hit's texts. Return None if it names no web page, so that one bad result does not spoil the rest."""
    url, title, snippet = (clean(str(part or "")) for part in (hit.url, hit.title, hit.snippet))
    address = resolve(url, "about:blank")
    return Hit(address.url, title, snippet[:_MAX_SNIPPET_LENGTH], hit.endpoints) if address else None


def bare_host(site: str) -> str:
    """Return a site's host without its port and 'www.'.

    >>> bare_host("www.birds.example.org:8080")
    'birds.example.org'
    """
    return host_of(site).removeprefix("www.")


def as_plain_words(text: str) -> str:
    """Strip from text whatever an engine would read as a command or an operator.

    >>> as_plain_words('!images C++ -heron site:example.org "grey" OR egret')
    'images C++ heron site example.org grey or egret'
    """
    parts = text.translate(dict.fromkeys(map(ord, '":|()*'), " ")).split()
    kept = (part.lstrip("!?<>=+-~#@\\") for part in parts)
    return " ".join(part.lower() if part in ("AND", "OR", "NOT") else part for part in kept if part)


def is_placeholder(contact: str) -> bool:
    """Whether a contact is an example e-mail address from a manual. All who sent that one would share a rate limit."""
    return "@" in contact and bool(_EXAMPLE_DOMAIN.search(contact))


def contact_problem(contact: str | None) -> str | None:
    """Say why Wikipedia would not accept a contact, or return None if it would.

    >>> [contact_problem(text) is None for text in ("https://uni.edu/~me", "www.uni.edu/~me", "you@example.org")]
    [True, False, False]
    """
    if not contact:
        return "is not set"
    if _EXAMPLE_DOMAIN.search(contact):
        return "is an example, not your own address"
    return None if _VALID_CONTACT.search(contact) else "is no e-mail address, http(s):// URL or [[User:Name]]"
