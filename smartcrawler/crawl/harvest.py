"""One source in a run: its next request, and the storing of how far it has come."""

import time
from collections import deque
from collections.abc import AsyncIterator, Callable
from dataclasses import replace
from functools import partial
from typing import Any

from scrapy.http import Response

from smartcrawler.crawl.context import CrawlContext
from smartcrawler.crawl.record_keeper import RecordKeeper, SiteRecords
from smartcrawler.crawl.responses import as_reply, as_request, failure_of
from smartcrawler.crawl.task import Work
from smartcrawler.forms.endpoint import Endpoint
from smartcrawler.forms.model import Form, Submission
from smartcrawler.harvest.listing import AFTER_LISTS, Failure, SourceRequest
from smartcrawler.harvest.options import SourceOptions
from smartcrawler.harvest.platforms.registry import declared_by
from smartcrawler.harvest.progress import Asked, Forecast, Progress
from smartcrawler.harvest.source import Source
from smartcrawler.harvest.stopping import SOURCE_FAILURES, StopReason
from smartcrawler.items import RecordItem, Row
from smartcrawler.middlewares.refusals import Blocked, describe_fault, explain
from smartcrawler.pages.page import Page
from smartcrawler.pages.urls import locate
from smartcrawler.store.db.progress import StoredHarvest, StoredProgress
from smartcrawler.store.state.forms import StoredReply, key_of
from smartcrawler.store.state.sources import record_data, record_text, saved_source

# A page's records are read whole despite these.
_HARMLESS_LIMITS = {"text", "nesting", "attributes", "forms", "controls", "url_length"}


class Harvest:
    """Sends a Source's requests, one at a time, and stores what it gives."""

    def __init__(
        self,
        context: CrawlContext,
        form: Form,
        options: SourceOptions,
        site: SiteRecords,
        on_form: Callable[["Harvest", Form], None],
        replies: dict[str, StoredReply],
    ) -> None:
        """`on_form` is told of each form that the source leads to. `replies` are those to the form's probe."""
        self.context, self.form, self.index, self.on_form = context, form, options.index, on_form
        self.form_id, self.site, self.site_records = self.index.key, site.site, site
        self.is_question = options.is_question
        self.only_topic = options.seeds.only_topic
        self.is_narrow = options.is_question or self.only_topic
        """Whether only some of its records are asked for."""
        self.filling, recipe = options.filling, options.recipe
        self.keeper = RecordKeeper(
            context,
            site,
            self.index,
            declared=(recipe and recipe.api and recipe.api.metadata) or declared_by(form.protocol),
            is_question=options.is_question,
            is_correcting=options.is_correcting,
        )
        self.is_correcting = options.is_correcting
        self.recipe = options.recipe
        self._replies, seeds = replies, replace(options.seeds, probed=[reply.query for reply in replies.values()])
        self._options = replace(
            options,
            seeds=seeds,
            duplicates=site.duplicates,
            moved_ids=self.keeper.moved_ids,
            common_fields=self.keeper.common_fields,
            stored_ids=self.keeper.stored_ids,
            stored_data=partial(record_data, context.database, context.topic.id),
            wants_changes=context.run.role == "refresh" and not options.is_correcting,
        )
        self.source = Source(form, self._options)
        self.is_closed = context.robots.forbids(self.source.query_url)
        self.first_reply: Response | None = None
        """The reply that has described its endpoint, which spares a request if it is the first page too."""
        self.request: SourceRequest | None = None
        """What is to be sent next, or is being answered. None if nothing is left to do."""
        self.request_site = self.site
        self.is_in_flight = False
        self.last_sent = 0.0
        self.sent = self.sent_for_pages = 0
        """The requests that it has sent in this run, and those of them that were for records' own pages."""
        self.is_saved = False
        self.dropped = 0
        """The records that the user's pipelines have kept out of the database."""
        self.same_as: str | None = None
        """The form under which an earlier run has reported its database."""
        self.is_covered_by_api = False
        """Whether it is known to give only what an endpoint of its database gives."""
        self.number = context.run.id
        """The run that began it, which tells its checkpoints and records from those of earlier harvests."""
        self._began_at, self._read_at = context.run.started_at, 0.0
        self._stored = StoredProgress()
        self._has_begun = False
        self._own_reason: StopReason | None = None
        self._stored_under = self.form_id

    @property
    def is_api(self) -> bool:
        return isinstance(self.form, Endpoint)

    @property
    def has_lists(self) -> bool:
        return self.request is not None and self.request.priority > AFTER_LISTS

    @property
    def own_reason(self) -> StopReason:
        """How its lists have ended, whatever the other routes of its database have given."""
        if self.has_lists:
            return "robots" if self.is_closed else "unfinished"
        self._own_reason = self._own_reason or self.progress().stop_reason
        return self._own_reason

    def restore(self, stored: StoredProgress, *, resumes: bool) -> None:
        """Give the source what earlier runs have stored. If it resumes, their records join this run's feed."""
        context, self._stored = self.context, stored
        own = stored.question if self.is_question else stored.whole
        own = own if own and own.chain in (None, context.run.chain) else None
        self._read_at = own.read_at if own else 0.0
        if own and resumes:
            self.number, self._began_at, self._has_begun = own.number, own.began_at, True
            self.same_as, self.is_covered_by_api = own.progress.same_as, own.is_covered_by_api
        else:
            # Its database must wait for it, or the records that only it gives would be taken for gone.
            self.same_as = own.progress.same_as if own and self.own_unlisted() else None
            self._options.stored_text = partial(record_text, context.database, context.topic.id)
        self.keeper.harvest = None if self.is_question else self.number
        if own:
            saved = saved_source(context.database, context.topic.id, self.form_id, own, resumes=resumes)
            self.source.restore(saved._replace(records=(records := self.keeper.take_back(saved.records))))
            deque(records, maxlen=0)  # those that the source has no use for

    def see_page(self, page: Page) -> None:
        if not self.is_in_flight:
            self.source.see_page(page)
            self.plan()

    def plan(self) -> None:
        self.is_in_flight = self.is_saved = False
        self._own_reason = None if self.has_lists else self._own_reason
        self.request = None  # stays so if the source raises an exception
        if request := self.source.next_request():
            self.request, self.request_site = request, locate(request.submission.url).site
            self.context.slots.hold_back(self.request_site, request.pause)

    def stand_down(self) -> None:
        """Ask nothing more, since another route has given all of its records. A part proves nothing of the whole."""
        self.is_covered_by_api |= not self.is_narrow
        self.first_reply = None
        self.source.stand_down()
        self.plan()

    def start(self) -> Work:
        assert self.request
        self.is_in_flight, self.last_sent = True, time.monotonic()
        call = _SourceCall(self, self.request)
        if self._replies and (reply := self._replies.pop(key_of(self.request.submission), None)):
            headers = {"Content-Type": reply.content_type}
            call.request.meta["stored_reply"] = Response(reply.url, headers=headers, body=reply.body, flags=["cached"])
        if self.first_reply and not self.request.is_step:
            first, self.first_reply = self.first_reply, None
            if self.request.submission == Submission("GET", first.url):
                call.request.meta["stored_reply"] = first.replace(flags=["cached"], request=None)
        self.sent += "stored_reply" not in call.request.meta
        self.sent_for_pages += self.request.is_record_page
        return call

    @property
    def is_slow(self) -> bool:
        return self.context.slots.is_slow(self.site)

    def progress(self) -> Progress:
        return self.source.progress(self.context.slots.pause(self.request_site) if self.request else 0.0)

    def forecast(self) -> Forecast:
        return self.source.forecast()._replace(pace=self.context.slots.pace(self.request_site))

    def unmatched_keys(self) -> list[str]:
        """Name the keys of its recipe that have picked nothing, each with its file and line."""
        return list(map(self.recipe.place_of, self.source.unmatched_keys())) if self.recipe else []

    def asked(self) -> Asked:
        left_out, unknown = self.source.filter.left_out, self.source.filter.unknown
        return Asked(self.filling.taken, self.filling.filtered, left_out, unknown)

    def own_unlisted(self) -> int:
        """Count the stored records that came from it, and that this run should have met but has not."""
        return 0 if self.is_narrow else self.keeper.own_unlisted()

    def progress_in_database(self) -> Progress:
        """If it has failed, the stored records that only it has given are missing, whatever other routes say."""
        own = self.progress()
        unlisted = self.own_unlisted() if own.stop_reason in SOURCE_FAILURES else 0
        total = max(own.estimated_total or 0, self.index.size + unlisted)
        return replace(own, estimated_total=total) if unlisted else own

    def store_place(self) -> None:
        lists = self.source.take_checkpoints()
        self._has_begun |= bool(lists)
        tag = f"{self.context.run.chain} " if self.is_question else ""
        self.context.recorder.checkpoints(self.form_id, self.number, {tag + each.key: each for each in lists})

    def save(self, progress: Progress) -> None:
        """Store the progress that is to be shown for it. If it has joined a database, its records go there."""
        context, lead, stored = self.context, self.index.lead.key, self._stored
        context.feed.held_back[self.form_id] = self.source.undecided
        if lead != self._stored_under and not self.is_in_flight:
            self.keeper.move_to(lead)
            self._stored_under = lead
        own = StoredHarvest(progress, self.number, self._options.details, self.is_covered_by_api, context.run.id)
        if self.sent and self._has_begun and progress.stop_reason not in SOURCE_FAILURES:
            self._read_at = time.time()
        own.began_at, own.read_at = self._began_at, self._read_at
        if self.is_question:
            stored = replace(
                stored,
                question=replace(
                    own,
                    chain=context.run.chain,
                    records=self.index.kept - len(self.source.undecided),
                    asked=self.asked(),
                ),
            )
        else:
            stored = stored.with_whole(own, has_begun=self._has_begun)
        if self._has_begun and not self.is_question:
            digest = self.recipe.digest_for(self.form) if self.recipe else ""
            stored = replace(stored, recipe=digest, is_correcting=self.is_correcting)
        kept = list(dict.fromkeys([*stored.kept_queries, *([] if self._options.fill else progress.own_queries)]))
        worth = self.request and self.request.priority
        stored = replace(
            stored, kept_queries=kept, run=context.run.id, worth=worth, dropped=self.dropped, forecast=self.forecast()
        )
        context.recorder.progress(self.form_id, stored, context.robots.allows(self.source.query_url))
        self.is_saved = True


class _SourceCall(Work):
    def __init__(self, harvest: Harvest, asked: SourceRequest) -> None:
        super().__init__(as_request(asked), harvest.context.slots.of(harvest.request_site))
        self._harvest, self._context, self._asked = harvest, harvest.context, asked
        self._sent: list[str] = []

    async def parse(self, response: Response) -> AsyncIterator[Row]:
        """A record whose own page is still to be read is only stored for now, so that a crash cannot lose it."""
        harvest, reply = self._harvest, as_reply(self._asked, response)
        self._context.errors.note_contact()
        items = harvest.keeper.take(await harvest.source.read(reply))
        self._sent = [item.id for item in items]
        for limit in reply.page.cut_by - _HARMLESS_LIMITS if reply.page else ():
            self._context.errors.note_limit(limit, reply.url, costs_values=True)
        for item in items:
            yield item

    def row_dropped(self, row: Any) -> None:
        """A record that is dropped before the persistence pipeline is not stored."""
        if isinstance(row, RecordItem) and row.id in self._context.feed.unstored:
            del self._context.feed.unstored[row.id]
            self._context.recorder.drop_records([row.id])
            self._harvest.dropped += 1

    def finish(self) -> None:
        """The source's place is stored with its records. That includes any that failed or went astray on the way."""
        harvest = self._harvest
        self._context.feed.note_sent("record", *self._sent)
        for record_id in self._sent:
            harvest.keeper.store(record_id)
        harvest.keeper.take_out(harvest.source.take_turned_down())
        gone = harvest.source.take_withdrawn()
        harvest.keeper.withdraw(gone, (key for key, was_listed in gone.items() if was_listed))
        harvest.store_place()
        self._context.recorder.unsaved += 1
        harvest.plan()
        for form in harvest.source.take_forms():
            harvest.on_form(harvest, form)

    def fail(self, error: BaseException) -> None:
        if isinstance(error, Blocked):
            self._context.errors.note_contact()
        elif not self._asked.is_record_page:
            self._context.errors.note_unreached(self._harvest.site, explain(error))
        self._harvest.source.fail(failure_of(error))
        self.finish()

    def put_back(self) -> None:
        self.finish()

    def abandon(self, error: BaseException) -> None:
        self._harvest.source.fail(Failure("own_fault", describe_fault(error)))
        self.finish()
