"""What a browser makes of a page, as the algorithms see it."""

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
    """Those that the script has set."""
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
    """Those that the page's script has set."""
    is_navigation: bool


class Browser(Protocol):
    @property
    def is_available(self) -> bool:
        """False once it is known that no browser can be started."""

    async def render(
        self, page: Page, body: bytes, *, probe: bool = False, as_list: bool = False, typed: str | None = None
    ) -> Rendering | None:
        """The page once its scripts have settled, or None if that fails. A list is scrolled until it stops growing.

        A probe tries the page's search box. `typed` is put into that box before the page is read.
        """

    async def click(self, page: Page, body: bytes, control: LexborNode) -> list[Click]:
        """The requests that a click on one of the page's controls makes."""
