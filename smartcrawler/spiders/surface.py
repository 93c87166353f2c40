"""Surfacing the records behind forms."""

import asyncio
import re
import shlex
import time
from collections.abc import AsyncIterator, Iterator
from typing import TYPE_CHECKING, Any

from scrapy import Request
from scrapy.http import Response

from smartcrawler import limits
from smartcrawler.cluster.lease import Lease
from smartcrawler.crawl.provider_client import ProviderCalls
from smartcrawler.crawl.responses import failure_of_reply, page_in
from smartcrawler.crawl.source_client import ReplyReader, task_request
from smartcrawler.forms.model import Form
from smartcrawler.forms.scripted import is_shell
from smartcrawler.items import Kind, Reading, RecordItem, timestamp
from smartcrawler.middlewares.refusals import Blocked, Forbidden, NotNow, describe_fault, explain
from smartcrawler.options.arguments import SurfaceArguments
from smartcrawler.pages.barriers import BARRIERS
from smartcrawler.pages.links import Link
from smartcrawler.pages.traps import reason_to_skip
from smartcrawler.pages.urls import locate, locate_with_route
from smartcrawler.providers.base import Query
from smartcrawler.ranking.events import Candidate, FetchResult
from smartcrawler.ranking.site import Site
from smartcrawler.spiders import in_site
from smartcrawler.spiders.base import Stop
from smartcrawler.store.state import runs, searches, sources
from smartcrawler.store.state.forms import StoredForm, stored_forms
from smartcrawler.store.views import source_rank
from smartcrawler.surfacing.html.record_pages import AFTER_LISTS, BARRIER_STRAIN, Collection
from smartcrawler.surfacing.html.result_lists import Source, Task
from smartcrawler.surfacing.html.rows import Result
from smartcrawler.surfacing.queries.planner import URGENT, QuerySeeds

if TYPE_CHECKING:
    from smartcrawler.cluster.coordinator import Cluster

_PAGES_AFTER_A_SEARCH_BOX = 10


class SurfaceSpider(in_site.InSiteSpider):
    """Queries the keyword's stored forms, or those that InSiteSpider finds on the seeds."""

    name = "surface"
    arguments_model = SurfaceArguments
    arguments: SurfaceArguments
    window = 4

    def kinds_made(self) -> list[Kind]:
        return [*super().kinds_made(), "record"] if self.arguments.seeds else ["form", "record"]

    def begin_run(self, run: runs.Run) -> runs.Run:
        resume = "false" if self.arguments.resume == "false" else "true"
        return runs.begin(
            self.database, run, resume, shares_budget=self.database.is_shared and not self.arguments.seeds
        )

    def open(self) -> None:
        super().open()
        self.collections: dict[str, Collection] = {}
        self._changed: set[Collection] = set()
        self._known: set[str] = set()
        self._open_sites: list[Lease] = []
        self._replies = ReplyReader(self.renderer, self.arguments.render)
        self._wishes = QuerySeeds(self.keyword, self.arguments.queries, only_topic=self.arguments.scope == "topic")

    async def prepare(self) -> None:
        seeds = self.arguments.seeds
        if self.config.reuse_searches:
            self._wishes.searches = searches.past_searches(self.database, self.topic)
        self.frontier.admits = _may_hide_a_form
        for seed in seeds:
            if not seed.template:
                self.frontier.add_start(seed.address, thorough=True)
        await self.restore()
        explored = {name for name, site in self.frontier.sites.items() if site.pages}
        forms = [e.form for e in self._stored() if (locate(e.form.url).site in explored if seeds else e.is_on_topic)]
        if forms and not seeds and all(map(self._is_skipped, forms)):
            raise Stop(
                "nothing_to_do", f"all stored forms for {self.keyword!r} are on sites in SMARTCRAWLER_SKIP_SITES"
            )
        if not (seeds or forms):
            command = f"scrapy crawl site_locator -a {shlex.quote(f'keyword={self.keyword}')}"
            raise Stop(
                "nothing_to_do",
                f"no searchable form is stored for {self.keyword!r}; run {command} first, or give -a seeds=...",
            )
        await self._ask_for_entities()
        if self.database.is_shared and not seeds:
            await self.join_team(as_worker=True)
        else:
            for form in (*self.arguments.template_forms(), *forms):
                self.keep_form(form)

    def _stored(self, site: str | None = None) -> list[StoredForm]:
        return [
            entry
            for entry in stored_forms(self.database, self.topic.id, site)
            if entry.form.searchable and entry.is_live
        ]

    def _is_skipped(self, form: Form) -> bool:
        return any(self.is_skipped(locate(url).site) for url in (form.url, form.action))

    async def _ask_for_entities(self) -> None:
        providers = ProviderCalls(self.config)
        if providers.can_ask("wikipedia"):
            self.guard.trusted.add(providers.sites["wikipedia"])
            if answer := await providers.ask(self.crawler, Query("wikipedia", "keyword", self.keyword)):
                self._wishes.entities += [re.sub(r" \(.*\)$", "", hit.title) for hit in answer.hits]
            else:
                self.logger.info("Going on without names from Wikipedia: %s", providers.gates["wikipedia"].problem)

    def keep_form(self, form: Form) -> str:
        key = super().keep_form(form)
        if form.searchable and self._is_skipped(form):
            self.obstacles.note("A form was not queried, as its site is in SMARTCRAWLER_SKIP_SITES", form.action)
        elif form.searchable and key not in self.collections:
            collection = Collection(Source(key, form, self._wishes, self._known), self.arguments.details)
            sources.restore(self.recorder, self.topic, collection, resumes=self.arguments.resume != "false")
            self.collections[key] = collection
            self._plan(collection)
        return key

    def visited(self, lead: Candidate, visit: FetchResult, reading: Reading | None) -> None:
        """A form that has just been found needs no second visit for its tokens."""
        for form in reading.forms if reading else ():
            collection = self.collections.get(form.id)
            if reading and collection and collection not in self.in_flight and not collection.source.session.is_fresh:
                collection.source.see_form_page(reading.page)
                self._plan(collection)
        super().visited(lead, visit, reading)

    # Choosing.

    def _plan(self, collection: Collection) -> None:
        collection.plan()
        self._changed.add(collection)

    def _best(self, within: float | None = None) -> Collection | None:
        """Records' own pages wait for all lists, or they would take the lists' budget."""
        busy = sorted((c for c in self.collections.values() if c.worth is not None), key=lambda c: -(c.worth or 0))
        lists = (locate(c.url).site for c in busy if c.task)
        floor = AFTER_LISTS * any(self.pacing.wait(self.pacing.slot_of(site)) <= limits.WAIT_SECONDS for site in lists)
        ready = (c for c in busy if c not in self.in_flight and (c.task or within or (c.worth or 0) > floor))
        return next((collection for collection in ready if self.is_open(locate(collection.url).site, within)), None)

    def next_request(self) -> Request | None:
        if self.arguments.seeds and (request := super().next_request()):
            return request
        collection = self._best()
        if collection is None:
            return None
        if collection.task:
            request = task_request(collection.task, self.parse_results)
        else:
            request = Request(
                collection.url.partition("#")[0], self.parse_record, meta={"verbatim_url": True, "html_only": True}
            )
        return self.send(collection, self.pacing.slot_of(locate(request.url).site), request)

    def has_work(self, within: float) -> bool:
        return self._best(within) is not None or (bool(self.arguments.seeds) and super().has_work(within))

    # Replies.

    async def parse_results(self, response: Response) -> AsyncIterator[RecordItem]:
        collection: Collection = response.meta["work"]
        assert collection.task
        self.note_contact(collection.source.site)
        for key, result in await self._replies.read(collection.task, response):
            for item in self._take_record(collection, collection.task, key, result, response.url):
                yield item
        self._done(collection)

    def _take_record(
        self, collection: Collection, task: Task, key: str, result: Result, listed_at: str
    ) -> Iterator[RecordItem]:
        """Give the record if it is final. One whose own page is still to be read is only stored for now."""
        item = RecordItem(
            keyword=self.keyword,
            url=result.address.url if result.address else listed_at,
            site=task.source.site,
            id=key,
            form_id=task.source.id,
            score=self.matcher.score(result.title, result.text),
            title=result.title,
            text=result.text,
            data=result.data,
            query=task.query,
            fetched_at=timestamp(time.time()),
        )
        was_asked_for = task.listing is not None and task.listing.origin in ("keyword", "given", "entity")
        if self.arguments.scope == "topic" and not (item.score or was_asked_for or self.matcher.count(task.query)):
            return
        item.is_whole = result.address is None or reason_to_skip(Link(result.address)) not in (None, "setting")
        self.recorder.record(item)
        if item.is_whole or self.arguments.details == "false":
            yield item
        else:
            collection.unread.append(item)

    async def parse_record(self, response: Response) -> AsyncIterator[RecordItem]:
        collection: Collection = response.meta["work"]
        listed = collection.unread[0]
        page = page_in(response, locate_with_route(listed.url))
        problem = failure_of_reply(response, page, listed.text)
        may_render = not problem and collection.source.is_rendered
        if page and may_render and is_shell(page) and (rendering := await self.renderer.render(page, response)):
            page = rendering.page
            problem = failure_of_reply(response, page, listed.text)
        is_reread = not problem and self.arguments.resume == "false"
        stored_text = sources.record_text(self.database, self.topic, listed.id) if is_reread else ""
        if problem:
            collection.pass_over(problem[1], BARRIER_STRAIN if problem[0] in BARRIERS else 1)
        elif item := collection.complete(page, stored_text):
            item.fetched_at = timestamp(time.time())
            yield item
        self._done(collection)

    def fail(self, work: Any, error: BaseException) -> None:
        if not isinstance(work, Collection):
            super().fail(work, error)
            return
        if work.task and not isinstance(error, NotNow):
            self._replies.fail(work.task, error)
            self.note_contact(work.source.site, None if isinstance(error, Blocked) else explain(error))
        elif not isinstance(error, NotNow):
            work.pass_over(explain(error), 0 if isinstance(error, Forbidden) else 1)
        self._done(work)

    def abandon(self, work: Any, error: BaseException) -> None:
        if not isinstance(work, Collection):
            super().abandon(work, error)
            return
        if work.task:
            work.source.fail_by_own_fault(work.task, describe_fault(error))
        else:
            work.pass_over(describe_fault(error))
        self._done(work)

    def _done(self, collection: Collection) -> None:
        if collection.task and (listing := collection.task.listing) and listing.pages:
            self.recorder.listing(collection.source.id, listing)
        self.recorder.unsaved += 1
        try:
            self._plan(collection)
        finally:
            self.release(collection)

    # In a team.

    def offer_turns(self, team: "Cluster") -> None:
        for turn in self._open_sites:
            if team.wants_offers and team.is_free(turn.slot, turn.site, turn.worth):
                team.offer(turn, turn.worth)

    def is_done_with(self, turn: Lease) -> bool:
        own = {key: collection for key, collection in self.collections.items() if collection.source.site == turn.site}
        if any(collection.worth is not None or collection in self._changed for collection in own.values()):
            return False
        for key in own:
            del self.collections[key]
        return True

    async def catch_up(self, taken: list[Lease]) -> None:
        unsettled = await asyncio.to_thread(sources.unsettled_forms, self.database, self.run)
        # A turn holds the domain that gets the queries, which may be a vendor's that many sites share.
        self._open_sites = [
            Lease(site, self.pacing.slot_of(locate(action).site), min(worth, URGENT))
            for worth, site, action in unsettled
        ]
        # Others have taken over the sites of a worker that was silent for too long.
        held = self.team.held if self.team else {}
        self.collections = {key: c for key, c in self.collections.items() if c.source.site in held}
        for turn in taken:
            for entry in self._stored(turn.site):
                self.keep_form(entry.form)

    # Progress.

    def tally(self) -> dict[str, int]:
        return {"sources": len(self.collections), "records": len(self._known)}

    def why_nothing(self) -> list[str]:
        """A source says for itself why it stopped."""
        if self._known or self.team:
            return []
        return self.obstacles.lines() if self.collections else self._account()

    def save_rankings(self) -> None:
        super().save_rankings()
        source_rank.save_source_ranks(self.database, self.topic.id)

    def before_save(self) -> None:
        super().before_save()
        for collection in self._changed:
            self.recorder.progress(collection, self.robots.allows(collection.source.session.submit("query", {}).url))
        self._changed.clear()


def _may_hide_a_form(site: Site) -> bool:
    """A site search box still leaves a database to look for, for a while."""
    is_settled = site.role == "database" or (site.role is not None and site.pages >= _PAGES_AFTER_A_SEARCH_BOX)
    return site.thorough and (bool(site.entries) or not is_settled)
