"""Text comparison."""

from typing import Any

from smartcrawler.items import RecordItem
from smartcrawler.pages.traps import Novelty
from smartcrawler.pipelines.base import Pipeline, reading_of
from smartcrawler.ranking.keyword import RELEVANT_SCORE
from smartcrawler.ranking.vocabulary import words_of


class TextComparisonPipeline(Pipeline):
    """Compares a page or a record with the keyword, and a page with its site's earlier ones."""

    def open_spider(self) -> None:
        self._novelty = Novelty()

    def process_item(self, item: Any) -> Any:
        keyword = self.spider.matcher
        if isinstance(item, RecordItem):
            item.score = keyword.score(item.title, item.text)
        elif reading := reading_of(item):
            page, visit = reading.page, reading.visit
            item.similarity_count = keyword.count(page.text)
            item.score = visit.score = keyword.score(page.title, page.text, page.language)
            item.relevant = item.score >= RELEVANT_SCORE
            item.snippet = "" if page.directives & {"noindex", "nosnippet"} else keyword.snippet(page.text)
            visit.title = page.title
            visit.is_new = self._novelty.is_new(page.address, page.lines)
            if reading.is_judged:
                visit.terms = words_of(page)
        return item
