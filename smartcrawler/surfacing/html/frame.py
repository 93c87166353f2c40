"""What a site repeats on all its pages."""

from collections.abc import Iterator

from selectolax.lexbor import LexborNode

from smartcrawler.pages.page import Page
from smartcrawler.pages.words import fold
from smartcrawler.surfacing.html import metadata
from smartcrawler.surfacing.html.layout import Layout, Signature

_Mark = tuple[Signature, str]


class Frame:
    """A text is part of the frame only in the place where every page seen so far has it.

    So a record keeps its collector's name, though the home page lists that too.
    """

    def __init__(self) -> None:
        self.lines: set[str] = set()
        """The folded lines of all those pages, wherever they stand."""
        self.meta_tags: set[tuple[str, str]] = set()
        self._marks: set[_Mark] | None = None

    def add(self, page: Page) -> None:
        """Learn from a page that shows no record of its own."""
        layout = Layout(page)
        marks = {mark for mark, _ in _texts(layout.body, layout)}
        self._marks = marks if self._marks is None else self._marks & marks
        self.lines.update(map(fold, page.lines))
        self.meta_tags.update(metadata.meta_tags(page))

    def strip(self, part: LexborNode, layout: Layout, keep: str) -> None:
        """Remove the frame from a part of a page, but for what the text `keep` says too."""
        keep = fold(keep)
        for mark, node in list(_texts(part, layout)) if self._marks else ():
            if self._marks and mark in self._marks and mark[1] not in keep:
                node.remove()


def _texts(part: LexborNode, layout: Layout) -> Iterator[tuple[_Mark, LexborNode]]:
    for node in part.traverse(include_text=True):
        if node.is_text_node and node.parent and (text := fold(" ".join((node.text_content or "").split()))):
            yield (layout.signature(node.parent), text), node
