"""The interface through which the algorithms use a browser, and the values that it returns."""

from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from selectolax.lexbor import LexborNode

from smartcrawler.forms.model import Form, Submission
from smartcrawler.pages.barriers import Barrier
from smartcrawler.pages.links import Link
from smartcrawler.pages.page import Page


class Exchange(NamedTuple):
    """A script's request for data, with its reply."""

    request: Submission
    headers: dict[str, str]
    """The headers that the script has set."""
    status: int
    body: bytes


@dataclass
class Rendering:
    page: Page
    forms: list[Form] = field(default_factory=list)
    """The search or the list that its requests have revealed."""
    links: list[Link] = field(default_factory=list)
    """Where a script tried to send the visitor."""
    was_cut_short: bool = False
    barrier: Barrier | None = None
    """What the page turned out to ask of a person, once its scripts had run."""
    exchanges: list[Exchange] = field(default_factory=list)


class Click(NamedTuple):
    """A request that a click has made, and that has not been sent."""

    request: Submission
    headers: dict[str, str]
    """The headers that the page's script has set."""
    is_navigation: bool


class Browser(Protocol):
    @property
    def is_available(self) -> bool:
        """Whether a browser can be started, as far as is known."""

    async def render(
        self, page: Page, body: bytes, *, probe: bool = False, as_list: bool = False, typed: str | None = None
    ) -> Rendering | None:
        """Return the page once its scripts have settled, or None on failure. A list is scrolled while it grows.

        A probe tries the page's search box. `typed` is put into that box before the page is read.
        """

    async def click(self, page: Page, body: bytes, control: LexborNode) -> list[Click]:
        """Return the requests that a click on one of the page's controls makes."""
