"""Persistence."""

from typing import Any

from scrapy.exceptions import DropItem

from smartcrawler.items import DocumentItem, RecordItem
from smartcrawler.pipelines.base import Pipeline, reading_of
from smartcrawler.table.metadata import files_of, metadata_of


class PersistencePipeline(Pipeline):
    """Stores each page, document and record, as the pipelines before it have left it."""

    def open_spider(self) -> None:
        """Open the database now, so that a failure ends the crawl before a feed has been overwritten."""
        _ = self.context.database

    def process_item(self, item: Any) -> Any:
        """Store a new row. For a row that is already stored, pass on the stored version, so it is not changed twice."""
        return self.context.feed.as_stored or super().process_item(item)

    def process(self, item: Any) -> None:
        recorder, feed = self.context.recorder, self.context.feed
        if reading := reading_of(item):
            reading.stored_as = recorder.page(item, reading)
            feed.note_sent("page", reading.stored_as)
        elif isinstance(item, DocumentItem):
            feed.note_sent("document", recorder.document(item))
        elif isinstance(item, RecordItem) and (waiting := feed.unstored.get(item.id)):
            original, provenance, common_fields = waiting
            if (item.url, item.data) != (original["url"], original["data"]) and isinstance(item.data, dict):
                # What a pipeline has taken out of the data must not live on in the common fields.
                provenance = provenance._replace(common=common_fields.read(str(item.url), item.data))
                item.metadata, item.files = metadata_of(provenance.common), files_of(provenance.common)
            recorder.record(item, provenance, is_processed=True)
            del feed.unstored[item.id]
            if not provenance.is_for_feed:
                raise DropItem("it has not changed", log_level="DEBUG")
