"""One source in a run: its next request, and the storing of what it gives."""

import time
from collections.abc import AsyncIterator
from copy import deepcopy
from typing import Any

from scrapy.http import Response

from smartcrawler.crawl.context import CrawlContext
from smartcrawler.crawl.source_client import as_reply, as_request
from smartcrawler.crawl.task import Work
from smartcrawler.forms.model import Form
from smartcrawler.items import RecordItem, Row, timestamp
from smartcrawler.middlewares.refusals import Blocked, Forbidden, describe_fault, explain
from smartcrawler.pages.page import Page
from smartcrawler.pages.urls import locate
from smartcrawler.store.state.sources import record_ids, saved_source
from smartcrawler.surfacing.registry import source_for
from smartcrawler.surfacing.source import NoReply, Record, SourceOptions, SourceRequest


class Harvest:
    """Drives a Source of any kind, one request at a time."""

    def __init__(self, context: CrawlContext, form_id: str, form: Form, options: SourceOptions) -> None:
        self.context, self.form_id, self.site = context, form_id, locate(form.url).site
        self.source, self.known = source_for(form, options), options.known
        self.request: SourceRequest | None = None
        """What is to be sent next, or is being answered. None if nothing is left to do."""
        self.request_site = self.site
        self.is_in_flight = False
        self.is_saved = False
        self.dropped = 0
        """The records that the user's pipelines have kept out of the database."""

    def restore(self, *, resumes: bool) -> None:
        """Give the source what earlier runs have stored. If it resumes, their records join this run's feed."""
        database, topic = self.context.database, self.context.topic.id
        if saved := saved_source(database, topic, self.form_id, resumes=resumes):
            self.source.restore(saved)
            for key in record_ids(database, topic, self.form_id) if resumes else ():
                self.context.recorder.include("record", key)
                self.known.add(key)
        self.plan()

    def see_page(self, page: Page) -> None:
        if not self.is_in_flight:
            self.source.see_page(page)
            self.plan()

    def plan(self) -> None:
        self.is_in_flight = self.is_saved = False
        self.request = None  # stays so if the source raises an exception
        if request := self.source.next_request():
            self.request, self.request_site = request, locate(request.submission.url).site

    def start(self) -> Work:
        assert self.request
        self.is_in_flight = True
        return _SourceCall(self, self.request)

    def save(self) -> None:
        context, priority = self.context, self.request.priority if self.request else None
        allowed = context.robots.allows(self.source.query_url)
        context.recorder.progress(self.form_id, self.source.progress(), priority, self.dropped, allowed)
        self.is_saved = True

    def item_of(self, record: Record) -> RecordItem:
        """Without its score, which is the comparison pipeline's to give."""
        return RecordItem(
            keyword=self.context.keyword.text,
            url=record.url,
            site=self.site,
            id=record.id,
            form_id=self.form_id,
            title=record.title,
            text=record.text,
            data=record.data,
            query=record.query,
            fetched_at=timestamp(time.time()),
        )

    def store(self, record: Record) -> None:
        """Store a record as its source gave it, past the pipelines."""
        item = self.item_of(record)
        item.score = self.context.keyword.score(item.title, item.text)
        self.context.recorder.record(item, is_whole=record.is_whole, is_processed=False)


class _SourceCall(Work):
    def __init__(self, harvest: Harvest, asked: SourceRequest) -> None:
        super().__init__(as_request(asked), harvest.context.slots.of(harvest.request_site))
        self._harvest, self._context, self._asked = harvest, harvest.context, asked
        self._final: list[Record] = []

    async def parse(self, response: Response) -> AsyncIterator[Row]:
        """A record whose own page is still to be read is only stored for now, so that a crash cannot lose it."""
        self._context.troubles.note_contact()
        for record in await self._harvest.source.read(as_reply(self._asked, response)):
            self._harvest.known.add(record.id)
            if record.is_final:
                self._final.append(record)
                self._context.feed.unstored[record.id] = record
            else:
                self._harvest.store(record)
        for record in self._final:
            item = self._harvest.item_of(record)
            item.data = deepcopy(record.data)  # a pipeline may change it, and finish() may need the original
            yield item

    def row_dropped(self, row: Any) -> None:
        """A record that is dropped before the persistence pipeline is not stored."""
        if isinstance(row, RecordItem) and row.id in self._context.feed.unstored:
            del self._context.feed.unstored[row.id]
            self._context.recorder.drop_record(row.id)
            self._harvest.dropped += 1

    def finish(self) -> None:
        """The source's place is stored with its records. That includes any that failed or went astray on the way."""
        harvest, recorder, feed = self._harvest, self._context.recorder, self._context.feed
        for record in self._final:
            feed.note_sent("record", record.id)
            if feed.unstored.pop(record.id, None):
                harvest.store(record)
        recorder.checkpoints(harvest.form_id, harvest.source.take_checkpoints())
        recorder.unsaved += 1
        harvest.plan()

    def fail(self, error: BaseException) -> None:
        if isinstance(error, Blocked):
            self._context.troubles.note_contact()
        elif not self._asked.is_record_page:
            self._context.troubles.note_unreached(self._harvest.site, explain(error))
        self._harvest.source.fail(NoReply("robots" if isinstance(error, Forbidden) else "network", explain(error)))
        self.finish()

    def put_back(self) -> None:
        self.finish()

    def abandon(self, error: BaseException) -> None:
        self._harvest.source.fail(NoReply("own_fault", describe_fault(error)))
        self.finish()
