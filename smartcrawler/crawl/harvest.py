"""One source in a run: its next request, and the storing of what it gives."""

import time
from collections import deque
from collections.abc import AsyncIterator, Callable
from copy import deepcopy
from typing import Any

from scrapy.http import Response

from smartcrawler import limits
from smartcrawler.crawl.context import CrawlContext
from smartcrawler.crawl.source_client import as_reply, as_request
from smartcrawler.crawl.task import Work
from smartcrawler.forms.model import Form
from smartcrawler.items import RecordItem, Row, timestamp
from smartcrawler.middlewares.refusals import Blocked, Forbidden, describe_fault, explain
from smartcrawler.pages.page import Page
from smartcrawler.pages.urls import locate
from smartcrawler.store.state.sources import saved_source
from smartcrawler.surfacing.registry import source_for
from smartcrawler.surfacing.source import AFTER_LISTS, NoReply, Progress, Record, SourceOptions, SourceRequest


class Harvest:
    """Drives a Source of any kind, one request at a time."""

    def __init__(
        self, context: CrawlContext, form: Form, options: SourceOptions, on_form: Callable[[Form], None]
    ) -> None:
        """`on_form` is told of each form that the source leads to."""
        self.context, self.holding, self.on_form = context, options.holding, on_form
        self.form_id, self.site = self.holding.key, locate(form.url).site
        self.source = source_for(form, options)
        self.request: SourceRequest | None = None
        """What is to be sent next, or is being answered. None if nothing is left to do."""
        self.request_site = self.site
        self.is_in_flight = False
        self.last_sent = 0.0
        self.is_saved = False
        self.dropped = 0
        """The records that the user's pipelines have kept out of the database."""
        self.same_as: str | None = None
        """The form under which an earlier run has reported its database."""
        self._stored_under = self.form_id

    @property
    def has_lists(self) -> bool:
        return self.request is not None and self.request.priority > AFTER_LISTS

    def restore(self, *, resumes: bool) -> None:
        """Give the source what earlier runs have stored. If it resumes, their records join this run's feed."""
        if saved := saved_source(self.context.database, self.context.topic.id, self.form_id, resumes=resumes):
            self.source.restore(saved._replace(records=(records := map(self._take_back, saved.records))))
            deque(records, maxlen=0)  # those that the source has no use for
            self.same_as = saved.progress.same_as if resumes else None

    def see_page(self, page: Page) -> None:
        if not self.is_in_flight:
            self.source.see_page(page)
            self.plan()

    def plan(self) -> None:
        self.is_in_flight = self.is_saved = False
        self.request = None  # stays so if the source raises an exception
        if request := self.source.next_request():
            self.request, self.request_site = request, locate(request.submission.url).site
            self.context.slots.hold_back(self.request_site, request.pause)

    def start(self) -> Work:
        assert self.request
        self.is_in_flight, self.last_sent = True, time.monotonic()
        return _SourceCall(self, self.request)

    def progress(self) -> Progress:
        progress = self.source.progress()
        pause = self.context.slots.pause(self.request_site)
        if self.request and progress.stop_reason == "unfinished" and pause > limits.WAIT_SECONDS:
            progress.stop_reason, progress.detail = "throttled", f"for {pause / 60:,.0f} minutes"
        return progress

    def save(self, progress: Progress) -> None:
        """Store the progress that is to be shown for it. If it has joined a database, its records go there."""
        context, priority, lead = self.context, self.request.priority if self.request else None, self.holding.lead.key
        if lead != self._stored_under and not self.is_in_flight:
            context.recorder.move_records(self.holding.own_ids(), lead)
            self._stored_under = lead
        allowed = context.robots.allows(self.source.query_url)
        context.recorder.progress(self.form_id, progress, priority, self.dropped, allowed)
        self.is_saved = True

    def item_of(self, record: Record) -> RecordItem:
        """Without its score, which is the comparison pipeline's to give."""
        return RecordItem(
            keyword=self.context.keyword.text,
            url=record.url,
            site=self.site,
            id=record.id,
            form_id=self.holding.lead.key,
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

    def _take_back(self, record: Record) -> Record:
        self.context.recorder.include("record", record.id)
        self.holding.add(record.id)
        return record


class _SourceCall(Work):
    def __init__(self, harvest: Harvest, asked: SourceRequest) -> None:
        super().__init__(as_request(asked), harvest.context.slots.of(harvest.request_site))
        self._harvest, self._context, self._asked = harvest, harvest.context, asked
        self._final: list[Record] = []

    async def parse(self, response: Response) -> AsyncIterator[Row]:
        """A record whose own page is still to be read is only stored for now, so that a crash cannot lose it."""
        self._context.troubles.note_contact()
        for record in await self._harvest.source.read(as_reply(self._asked, response)):
            self._harvest.holding.add(record.id)
            if record.is_final:
                self._final.append(record)
                self._context.feed.unstored[record.id] = record
            else:
                self._harvest.store(record)
        for record in self._final:
            item = self._harvest.item_of(record)
            # A pipeline may change the data, and finish() may need the original.
            item.data = deepcopy(record.data) if record.data else {}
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
        for form in harvest.source.take_forms():
            harvest.on_form(form)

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
