"""Persistence."""

from collections import defaultdict
from typing import Any

from scrapy import signals

from smartcrawler.errors import StoreError
from smartcrawler.items import DocumentItem, Kind, RecordItem
from smartcrawler.pipelines.base import Pipeline, reading_of
from smartcrawler.store.views.rows import stored_rows


class PersistencePipeline(Pipeline):
    """Stores each row. At the end it sends the feed those that it has not had: sites, forms and earlier runs' rows."""

    def open_spider(self) -> None:
        self._streamed: defaultdict[Kind, set[str]] = defaultdict(set)

    def process_item(self, item: Any) -> Any:
        recorder = self.spider.recorder
        if reading := reading_of(item):
            for form in reading.forms:
                self.spider.keep_form(form)
            reading.stored_as = recorder.page(item, reading)
            self._streamed["page"].add(reading.stored_as)
        elif isinstance(item, DocumentItem):
            self._streamed["document"].add(recorder.document(item))
        elif isinstance(item, RecordItem):
            self._streamed["record"].add(recorder.record(item))
        return item

    async def close_spider(self) -> None:
        spider = self.spider
        await spider.wrap_up()
        try:
            for key, row in stored_rows(spider.database, spider.topic, spider.feed_kinds, chain=spider.run.chain):
                if key not in self._streamed[row.kind]:
                    await spider.crawler.signals.send_catch_log_async(
                        signals.item_scraped, item=row, response=None, spider=spider
                    )
        except StoreError as error:
            spider.failure = spider.failure or error
