"""A page on its way through the pipelines."""

from dataclasses import dataclass, field

from smartcrawler.forms.model import Form
from smartcrawler.pages.links import Link
from smartcrawler.pages.page import Page
from smartcrawler.topic.meaning import Embedding


@dataclass
class Reading:
    """What the pipelines need of a page besides its feed row, and what they find out for the frontier."""

    page: Page
    via: str | None = None
    is_entry: bool = False
    judges_site: bool = False
    """Whether its site may be judged by this page, so that its words are needed."""
    needs_embedding: bool = False
    is_centre_only: bool = False
    """Whether only its links are of use, as with an article on Wikipedia."""
    links: list[Link] = field(default_factory=list)
    forms: list[Form] = field(default_factory=list)
    is_new: bool = True
    """Whether it says something that its site's earlier pages did not."""
    score: float = 0.0
    terms: dict[str, int] = field(default_factory=dict)
    phrases: tuple[str, ...] = ()
    excluded: str = ""
    embedding: Embedding | None = None
    stored_as: str | None = None
    """Its key, once it has been stored."""

    def __deepcopy__(self, memo: object) -> "Reading":
        return self
