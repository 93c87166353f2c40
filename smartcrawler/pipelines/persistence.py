"""Persistence."""

from typing import Any

from scrapy.exceptions import DropItem

from smartcrawler.items import DocumentItem, RecordItem
from smartcrawler.pipelines.base import Pipeline, reading_of


class PersistencePipeline(Pipeline):
    """Stores each page, document and record, as the pipelines before it have left it."""

    def open_spider(self) -> None:
        """Open the database now: its failure then fails the crawl's start, before a feed has been overwritten."""
        _ = self.context.database

    def process_item(self, item: Any) -> Any:
        """A stored row that has passed the earlier pipelines before goes on as it is stored, not changed twice."""
        return self.context.feed.as_stored or super().process_item(item)

    def process(self, item: Any) -> None:
        recorder, feed = self.context.recorder, self.context.feed
        if reading := reading_of(item):
            reading.stored_as = recorder.page(item, reading)
            feed.note_sent("page", reading.stored_as)
        elif isinstance(item, DocumentItem):
            feed.note_sent("document", recorder.document(item))
        elif isinstance(item, RecordItem) and (waiting := feed.unstored.get(item.id)):
            recorder.record(item, waiting[1], is_processed=True)
            del feed.unstored[item.id]
            if not waiting[1].is_for_feed:
                raise DropItem("it has not changed", log_level="DEBUG")
