"""Surfacing the records behind forms."""

import re
import time
from collections import deque
from collections.abc import AsyncIterator, Iterator
from dataclasses import dataclass, field
from typing import Any

from scrapy import Request
from scrapy.http import Response

from smartcrawler.arguments import SurfaceArguments
from smartcrawler.forms.model import Form
from smartcrawler.forms.scripted import is_shell
from smartcrawler.items import Kind, Reading, RecordItem, timestamp
from smartcrawler.middlewares.refusals import Blocked, NotNow, explain
from smartcrawler.pages.links import Link
from smartcrawler.pages.page import Page
from smartcrawler.pages.traps import reason_to_skip
from smartcrawler.pages.urls import locate, with_route
from smartcrawler.providers.base import Query
from smartcrawler.ranking.steps import Lead, Visit
from smartcrawler.spiders import in_site
from smartcrawler.spiders.base import Stop
from smartcrawler.spiders.provider_calls import ProviderCalls
from smartcrawler.spiders.querying import ReplyReader, task_request
from smartcrawler.spiders.replies import page_in
from smartcrawler.store import recall, runs, schema, surfaced
from smartcrawler.surfacing import signs
from smartcrawler.surfacing.details import adds_little, read_details
from smartcrawler.surfacing.planner import URGENT, Wishes
from smartcrawler.surfacing.results import Result
from smartcrawler.surfacing.source import Source, Task

_LAST = 0.001
_WALL_TEXT = 500
_SAMPLED_DETAILS = 3
_PAGES_AFTER_A_SEARCH_BOX = 10


@dataclass(eq=False)
class Unread:
    """A source's records whose own pages are still to be read."""

    source: Source
    records: deque[RecordItem] = field(default_factory=deque)
    read: int = 0
    redundant: int = 0

    @property
    def are_listed_in_full(self) -> bool:
        return self.redundant == self.read >= _SAMPLED_DETAILS


class SurfaceSpider(in_site.InSiteSpider):
    """Queries the keyword's stored forms, or those that it finds on the seeds."""

    name = "surface"
    arguments_model = SurfaceArguments
    arguments: SurfaceArguments
    window = 4

    def kinds_made(self) -> list[Kind]:
        return [*super().kinds_made(), "record"] if self.arguments.seeds else ["form", "record"]

    def begin_run(self, run: runs.Run) -> runs.Run:
        return runs.begin(self.database, run, "false" if self.arguments.resume == "false" else "true")

    def open(self) -> None:
        super().open()
        self.sources: dict[str, Source] = {}
        self._unread: dict[Source, Unread] = {}
        self._offers: dict[Source, tuple[float, Task | Unread]] = {}
        self._changed: set[Source] = set()
        self._known: set[str] = set()
        self._replies = ReplyReader(self.renderer, self.arguments.render)
        self._wishes = Wishes(
            self.keyword, self.arguments.queries, only_topic=self.arguments.scope == "topic"
        )

    async def prepare(self) -> None:
        arguments = self.arguments
        self._wishes.searches = surfaced.past_searches(self.database)
        stored = [
            entry
            for entry in recall.stored_forms(self.database, self.topic.id)
            if entry.form.searchable and entry.is_live
        ]
        self._progress = {entry.key: entry.progress for entry in stored}
        self.frontier.admits = lambda site: (
            site.thorough and (bool(site.entries) or _may_hide_a_form(site.role, site.pages))
        )
        for seed in arguments.seeds:
            if not seed.template:
                self.frontier.add_start(seed.address, thorough=True)
        await self.restore()
        for form in arguments.template_forms():
            self.keep_form(form)
        explored = {name for name, site in self.frontier.sites.items() if site.pages}
        for entry in stored:
            if locate(entry.form.url).site in explored if arguments.seeds else entry.is_on_topic:
                self.keep_form(entry.form)
        if not (arguments.seeds or self.sources):
            advice = (
                f"find some with: scrapy crawl site_locator -a keyword={self.keyword!r}, or give -a seeds=..."
            )
            raise Stop("nothing_to_do", f"no searchable form is stored for {self.keyword!r}; {advice}")
        await self._ask_for_entities()

    async def _ask_for_entities(self) -> None:
        providers = ProviderCalls(self.config)
        if providers.can_ask("wikipedia"):
            self.guard.trusted.add(providers.sites["wikipedia"])
            query = Query("wikipedia", "keyword", self.keyword)
            try:
                answer = providers.answer(
                    query, await self.crawler.engine.download_async(providers.request(query))
                )
            except Exception as error:  # noqa: BLE001 - the names are a help, not a need
                self.logger.info("Going on without names from Wikipedia: %s", explain(error))
            else:
                self._wishes.entities += (
                    [re.sub(r" \(.*\)$", "", hit.title) for hit in answer.hits] if answer else []
                )

    def keep_form(self, form: Form) -> str:
        key = super().keep_form(form)
        if form.searchable and key not in self.sources:
            self.sources[key] = source = Source(key, form, self._wishes, self._known)
            self._unread[source] = Unread(source)
            if self.arguments.resume != "false" and (progress := self._progress.get(key)):
                self._restore_source(source, progress)
            self._update(source)
        return key

    def _restore_source(self, source: Source, progress: dict[str, Any]) -> None:
        for item in surfaced.records_of(self.database, self.topic, source.id):
            source.remember(item.id, f"{item.title} {item.text}", is_structured=bool(item.data))
            self.recorder.include("record", item.id)
            if not item.is_whole:
                self._unread[source].records.append(item)
        for listing in surfaced.listings_of(self.database, self.topic.id, source.id):
            source.planner.restore(listing)
        source.restore(progress)

    def visited(self, lead: Lead, visit: Visit, reading: Reading | None) -> None:
        """A form that has just been found needs no second visit for its tokens."""
        for form in reading.forms if reading else ():
            if (
                reading
                and (source := self.sources.get(form.id))
                and not source.requests
                and source in self._offers
            ):
                source.see_form_page(reading.page)
                self._update(source)
        super().visited(lead, visit, reading)

    # Choosing.

    def _update(self, source: Source) -> None:
        """Work out what the source would do next. It has one request at a time."""
        self._changed.add(source)
        unread, details = self._unread[source], self.arguments.details
        offers: list[tuple[float, Task | Unread]] = [task] if (task := source.next_task()) else []
        is_walled = source.stop_reason in ("captcha", "login")
        if (
            unread.records
            and not is_walled
            and (details == "true" or (details == "auto" and not unread.are_listed_in_full))
        ):
            offers.append((2 * URGENT if details == "true" else _LAST / (1 + unread.read), unread))
        self._offers.pop(source, None)
        if offers:
            self._offers[source] = max(offers, key=lambda offer: offer[0])

    def _best_offer(self, within: float | None = None) -> Task | Unread | None:
        offers = sorted(self._offers.values(), key=lambda offer: -offer[0])
        # Pages of records wait until every list is read, or they would take the lists' budget.
        is_listing = any(
            isinstance(work, Task) for work in (*self.in_flight, *(work for _, work in offers[:1]))
        )
        usable = (work for worth, work in offers if worth > _LAST or not is_listing or within)
        return next((work for work in usable if self.is_open(locate(_url_of(work)).site, within)), None)

    def next_request(self) -> Request | None:
        if request := super().next_request():
            return request
        work = self._best_offer()
        if work is None:
            return None
        del self._offers[work.source]
        if isinstance(work, Task):
            request = task_request(work, self.parse_results)
        else:
            request = Request(
                _url_of(work).partition("#")[0],
                self.parse_record,
                meta={"verbatim_url": True, "html_only": True},
            )
        return self.send(work, self.pacing.slot_of(locate(request.url).site), request)

    def has_work(self, within: float) -> bool:
        return self._best_offer(within) is not None or super().has_work(within)

    # Replies.

    async def parse_results(self, response: Response) -> AsyncIterator[RecordItem]:
        task: Task = response.meta["work"]
        self.note_contact(task.source.site)
        for key, result in await self._replies.read(task, response):
            for item in self._records(task, key, result, response.url):
                yield item
        self._done(task)

    def _records(self, task: Task, key: str, result: Result, listed_at: str) -> Iterator[RecordItem]:
        """The record if it is final. One whose page is still to be read is only stored for now."""
        source, address = task.source, result.address
        item = RecordItem(
            keyword=self.keyword,
            url=address.url if address else listed_at,
            site=source.site,
            id=key,
            form_id=source.id,
            score=self.matcher.score(result.title, result.text),
            title=result.title,
            text=result.text,
            data=result.data,
            query=task.query,
            fetched_at=timestamp(time.time()),
        )
        was_asked_for = task.listing is not None and task.listing.origin in ("keyword", "given", "entity")
        if self.arguments.scope == "topic" and not (
            item.score or was_asked_for or self.matcher.count(task.query)
        ):
            return
        item.is_whole = address is None or reason_to_skip(Link(address)) is not None
        if item.is_whole or self.arguments.details == "false":
            yield item
        else:
            self.recorder.record(item)
            self._unread[source].records.append(item)

    async def parse_record(self, response: Response) -> AsyncIterator[RecordItem]:
        unread: Unread = response.meta["work"]
        item = unread.records[0]
        if response.status < 300 and (page := page_in(response, with_route(locate(item.url), item.url))):
            if (
                unread.source.is_rendered
                and is_shell(page)
                and (rendering := await self.renderer.render(page, response))
            ):
                page = rendering.page
            if not signs.wall(page) or len(page.text) > len(item.text) + _WALL_TEXT:
                self._complete(item, page, unread)
        item.is_whole = response.status < 500
        yield unread.records.popleft()
        self._done(unread)

    def _complete(self, item: RecordItem, page: Page, unread: Unread) -> None:
        listed = Result(page.address, item.title, item.text, item.data)
        detailed = read_details(page, listed, unread.source.frame_lines)
        unread.read += 1
        unread.redundant += adds_little(detailed, listed)
        unread.source.structured += bool(detailed.data and not item.data)
        item.title, item.data, item.fetched_at = detailed.title, detailed.data, timestamp(time.time())
        item.text = item.text if adds_little(detailed, listed) else detailed.text

    def fail(self, work: Any, error: BaseException) -> None:
        if not isinstance(work, (Task, Unread)):
            super().fail(work, error)
            return
        if isinstance(error, NotNow):
            pass
        elif isinstance(work, Unread):
            work.records.popleft()
        else:
            self._replies.fail(work, error)
            self.note_contact(work.source.site, None if isinstance(error, Blocked) else explain(error))
        self._done(work)

    def _done(self, work: Task | Unread) -> None:
        if isinstance(work, Task) and (listing := work.listing) and listing.pages:
            self.recorder.writer.put(
                schema.queries, form=work.source.id, key=schema.digest(listing.key), listing=listing.to_dict()
            )
        self.recorder.unsaved += 1
        self._update(work.source)
        self.release(work)

    def tally(self) -> dict[str, int]:
        return {"sources": len(self.sources), "records": len(self._known)}

    def save_rankings(self) -> None:
        super().save_rankings()
        surfaced.save_standings(self.database, self.topic.id)

    def before_save(self) -> None:
        super().before_save()
        for source in self._changed:
            allowed = self.robots.allows(source.session.submit("query", {}).url)
            known = {} if allowed is None else {"allowed": allowed}
            self.recorder.writer.change(schema.forms, key=source.id, progress=source.progress(), **known)
        self._changed.clear()


def _may_hide_a_form(role: str | None, pages: int) -> bool:
    return role is None or (role == "site_search" and pages < _PAGES_AFTER_A_SEARCH_BOX)


def _url_of(work: Task | Unread) -> str:
    return work.submission.url if isinstance(work, Task) else work.records[0].url
