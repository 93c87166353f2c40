"""Persistence."""

from typing import Any

from smartcrawler.items import DocumentItem, RecordItem
from smartcrawler.pipelines.base import Pipeline, reading_of


class PersistencePipeline(Pipeline):
    """Stores each page, document and record, as the pipelines before it have left it."""

    def process(self, item: Any) -> None:
        recorder, feed = self.context.recorder, self.context.feed
        if reading := reading_of(item):
            reading.stored_as = recorder.page(item, reading)
            feed.note_sent("page", reading.stored_as)
        elif isinstance(item, DocumentItem):
            feed.note_sent("document", recorder.document(item))
        elif isinstance(item, RecordItem) and (record := feed.unstored.get(item.id)):
            recorder.record(item, is_whole=record.is_whole)
            del feed.unstored[item.id]
