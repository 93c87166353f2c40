"""What a source's page looks like when nothing matches."""

import re
from dataclasses import dataclass, field

from smartcrawler.pages.page import Page
from smartcrawler.pages.words import fold
from smartcrawler.surfacing.html.layout import Signature, link_groups

_TIMING = re.compile(r"(?<!\d)\d++(?:[.,:]\d[\d.,:]*| ?ms\b)")
_NOTHING_FOUND = re.compile(
    r"\b(?:no|0|zero) (?:\w+ )?(?:results?|match|records?|hits|items?|rows|documents?|entries)"
    r"|nothing (?:was )?(?:found|match)|not (?:match|find) any|keine? (?:treffer|ergebnis)|aucune? \w+"
    r"|(?:kein\w* (?:\w+ ){1,2}|nichts )gefunden|no se (?:han? )?encontr"
    r"|(?:sin|ningún|nenhum) resultado|nessun risultato|geen resultaten|не найдено|見つかりません|没有找到"
)


def plain_lines(page: Page, query: str) -> set[str]:
    """The page's lines without what changes between two empty pages: the echoed query and timings."""
    echo = re.compile(rf"(?<!\w){re.escape(fold(query))}(?!\w)" if query else "$^")
    return {" ".join(_TIMING.sub("", echo.sub("", fold(line))).split()) for line in page.lines} - {""}


def says_nothing_found(page: Page) -> bool:
    return bool(_NOTHING_FOUND.search(fold(page.text)))


@dataclass
class EmptyResultPage:
    """Learned from nonsense queries. What differs between their pages, such as promoted items, is left out."""

    lines: set[str] = field(default_factory=set)
    links: set[str] = field(default_factory=set)
    signatures: set[Signature] = field(default_factory=set)
    paths: set[str] = field(default_factory=set)
    samples: int = 0

    def add(self, page: Page, query: str) -> None:
        lines, links = plain_lines(page, query), {link.address.key for link in page.links}
        self.lines, self.links = (self.lines & lines, self.links & links) if self.samples else (lines, links)
        self.signatures.update(link_groups(page))
        self.paths.add(page.address.path)
        self.samples += 1

    @property
    def says_nothing_found(self) -> bool:
        return any(map(_NOTHING_FOUND.search, self.lines))

    def is_within(self, page: Page, query: str) -> bool:
        """Whether the page says all that an empty one says."""
        return self.samples > 0 and self.lines <= plain_lines(page, query) | plain_lines(page, "")

    def is_all_of(self, page: Page, query: str) -> bool:
        """Whether the page says that and no more."""
        return self.is_within(page, query) and self.lines >= plain_lines(page, query) & plain_lines(page, "")
