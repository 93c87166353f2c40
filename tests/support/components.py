"""Components as a Scrapy developer would write them."""

import asyncio
import json
from dataclasses import replace
from decimal import Decimal
from pathlib import Path

from itemadapter import ItemAdapter
from scrapy import Request
from scrapy.exceptions import DropItem

from smartcrawler.pipelines.persistence import PersistencePipeline


class DropOwls:
    async def process_item(self, item):
        await asyncio.sleep(0.001)
        if item.kind == "record" and "owl" in item.title:
            raise DropItem("an owl")
        return item


class DropPages:
    def process_item(self, item):
        if item.kind == "page":
            raise DropItem("a page")
        return item


class Shout:
    def process_item(self, item):
        return replace(item, title=item.title.upper()) if item.kind == "record" else item


class Prefix:
    def process_item(self, item):
        return replace(item, title=f"X:{item.title}") if item.kind in ("page", "record") else item


class Price:
    def process_item(self, item):
        if item.kind == "record":
            item.data["price"] = Decimal("1.5")
        return item


class Opaque:
    def process_item(self, item):
        if item.kind == "record":
            item.data["handle"] = object()
        return item


class Download:
    def __init__(self, crawler):
        self.crawler = crawler

    @classmethod
    def from_crawler(cls, crawler):
        return cls(crawler)

    async def process_item(self, item):
        await self.crawler.engine.download_async(Request(item.url))
        return item


class AsDict:
    def process_item(self, item):
        return ItemAdapter(item).asdict() if item.kind == "record" else item


class WriteRows:
    """Writes to the file that the setting ROWS_FILE names, which is open only between open and close."""

    def __init__(self, path):
        self.path = Path(path)

    @classmethod
    def from_crawler(cls, crawler):
        return cls(crawler.settings["ROWS_FILE"])

    def open_spider(self):
        self.file = self.path.open("w")

    def process_item(self, item):
        print(json.dumps(ItemAdapter(item).asdict()), file=self.file)
        return item

    def close_spider(self):
        self.file.close()


class OwnPersistence(PersistencePipeline):
    def process(self, item):
        item.title = "stored by a subclass"
        super().process(item)


class HideShelves:
    """A spider middleware."""

    async def process_spider_output(self, response, result):
        async for item in result:
            if "shelf" not in item.url:
                yield item


class RetryOnceAndSkipErrors:
    """A spider middleware."""

    async def process_spider_output(self, response, result):
        if "is_again" not in response.meta:
            yield response.request.replace(meta=response.meta | {"is_again": True})
        elif response.status == 200:
            async for item in result:
                yield item
