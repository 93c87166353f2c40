"""Text comparison."""

from typing import Any

from smartcrawler.crawl.context import CrawlContext
from smartcrawler.items import RecordItem
from smartcrawler.pages.page import Page
from smartcrawler.pages.traps import Novelty
from smartcrawler.pipelines.base import Pipeline, reading_of
from smartcrawler.topic.keyword import RELEVANT_SCORE, Keyword
from smartcrawler.topic.sample import commonest_words, is_general, prose_of

_MIN_PROSE_LINE_LENGTH = 50  # a line this long is prose, not a menu's entry
_SNIPPET_LINES = 20  # the lines from which the snippet is cut


class TextComparisonPipeline(Pipeline):
    """Compares a page or a record with the keyword, and a page with its site's earlier ones."""

    def __init__(self, context: CrawlContext) -> None:
        super().__init__(context)
        self._novelty = Novelty()

    def process(self, item: Any) -> None:
        keyword = self.context.keyword
        if isinstance(item, RecordItem):
            item.score = keyword.score(item.title, item.text)
        elif reading := reading_of(item):
            page = reading.page
            item.similarity_count = keyword.count(page.text)
            item.score = reading.score = keyword.score(page.title, page.text, page.language)
            item.relevant = item.score >= RELEVANT_SCORE
            item.snippet = (
                ""
                if page.directives & {"noindex", "nosnippet"}
                else keyword.snippet(_from_first_prose(page, keyword) if item.similarity_count else page.text)
            )
            reading.is_new = self._novelty.is_new(page.address, page.lines)
            if reading.judges_site or page.address.path == "/":
                prose = prose_of(page, reading.description)
                reading.is_general = is_general(prose)
            if reading.judges_site:
                reading.terms = commonest_words(prose)
                reading.phrases = keyword.phrases_in(f"{reading.description} {page.text}", page.language)
                reading.excluded = keyword.excluded_term(page.title, page.text, page.language)


def _from_first_prose(page: Page, keyword: Keyword) -> str:
    """The text from the first sentence with the keyword, since the very first mention is often in a menu."""
    starts = (
        n for n, line in enumerate(page.lines[:2000]) if len(line) >= _MIN_PROSE_LINE_LENGTH and keyword.count(line)
    )
    return page.text if (start := next(starts, None)) is None else " ".join(page.lines[start : start + _SNIPPET_LINES])
