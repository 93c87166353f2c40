"""The one reader of lists: next list, request, the platform's reading, records.

A source sends nothing itself. It names a request and is handed the reply, so a test can script a whole harvest.
"""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from functools import partial
from typing import NamedTuple

from smartcrawler.compat import batched
from smartcrawler.forms.endpoint import Endpoint
from smartcrawler.forms.model import Form
from smartcrawler.forms.safety import is_a_page
from smartcrawler.harvest.coverage import Coverage
from smartcrawler.harvest.listing import (
    EVERYTHING,
    URGENT,
    USUAL_API_PAGE,
    Failure,
    ListPage,
    Observations,
    ResultList,
    SourceRequest,
    Step,
)
from smartcrawler.harvest.lists import Lists
from smartcrawler.harvest.options import PREVIEW_RECORDS, SourceOptions
from smartcrawler.harvest.platforms.base import Api, Platform, json_in
from smartcrawler.harvest.platforms.browsed import BrowsedList
from smartcrawler.harvest.platforms.form import HtmlForm
from smartcrawler.harvest.platforms.html.boilerplate import Boilerplate
from smartcrawler.harvest.platforms.html.pauses import Pauses
from smartcrawler.harvest.platforms.recipe_apis import platform_for
from smartcrawler.harvest.progress import Forecast, Progress, SavedSource, SourceState
from smartcrawler.harvest.queries.planner import Planner
from smartcrawler.harvest.queries.topic_picker import TopicPicker
from smartcrawler.harvest.record_pages import RecordPages
from smartcrawler.harvest.records.fields import RICH, richness
from smartcrawler.harvest.records.filter import RecordFilter
from smartcrawler.harvest.records.id_sets import IdSet
from smartcrawler.harvest.records.ids import RecordIds
from smartcrawler.harvest.records.misread import Shown
from smartcrawler.harvest.records.record import Record, Result
from smartcrawler.harvest.schedule import Schedule
from smartcrawler.harvest.stopping import ACCESS_BARRIERS, HAS_EVERYTHING, Doubt, Ending, Evidence, Scope, decide
from smartcrawler.pages.page import Page
from smartcrawler.pages.reply import Reply
from smartcrawler.pages.traps import kind_of
from smartcrawler.pages.urls import Address, locate, resolve, without_keys

# All guessed.
_LIST_RESERVE = 500  # requests that are kept for the lists that no total foretells
_FEW_PAGES = 20  # with no more left, no other route is worth trying
_SAMPLED_RECORDS = 20  # by which the richness of a route is judged
_ROUGH_COUNT = 0.98  # the share of the number on a site's page that will do, since that is often rounded

_RESTORED_AT_ONCE = 500
_ASKED_AGAIN = ("errors", "unreadable", "ignores_query", "needs_browser")


class SearchExtent(NamedTuple):
    """What a source's first reply to a live search shows, besides its records."""

    total: int | None = None
    has_more: bool = False
    is_clear: bool = True
    """False if it neither lists results nor says that there are none, as with an error page."""


class Source:
    """Gets the records behind one form or endpoint, one request at a time."""

    def __init__(self, form: Form, options: SourceOptions) -> None:
        self._form, self._options, self._index = form, options, options.index
        self._is_api, self._pauses, boilerplate = isinstance(form, Endpoint), Pauses(), Boilerplate()
        self.platform: Platform = (
            platform_for(form, options.recipe, options.fill, options.browser)
            if isinstance(form, Endpoint)
            else (BrowsedList if form.is_list else HtmlForm)(form, options, boilerplate, self._pauses)
        )
        self._record_pages = RecordPages(options, form, self.platform, boilerplate, self._pauses)
        keyed_by = f"recipe {options.recipe.form}" if options.recipe and options.recipe.html.key else ""
        self._ids = RecordIds(form, self._index, options.duplicates, options.moved_ids, keyed_by)
        self._lists = lists = Lists(self._held, self._index.known.numbering, is_api=self._is_api)
        unfilled = replace(form, fields=[field for field in form.fields if field.name not in options.fill])
        self._picker = TopicPicker(unfilled, options.seeds, options.common_fields)
        self._planner = Planner(unfilled, options.seeds, lists, self._picker)
        lists.can_halve = self._planner.division.has_ranges and not self._is_api
        self._coverage = Coverage(lists, self._planner)
        self._schedule = Schedule(lists, self._planner, self._coverage, self._missing, is_api=self._is_api)
        self._state, self._earlier = SourceState(), Progress()
        self._sent: tuple[ResultList, SourceRequest] | None = None
        """The request that is being answered, with its list. None stands for a record's page."""
        self._evidence: Evidence | None = None
        """It is gathered once, when no list is left."""
        self._search: ResultList | None = None
        self._extent: SearchExtent | None = None
        self._requests = self._structured = self._unwanted = 0
        self._is_covered = self._has_alternated = False
        self._withdrawn: dict[str, bool] = {}
        self._gone = self._index.new_set()
        self._forms: list[Form] = []
        self._turned_down: list[str] = []
        self.undecided: set[str] = set()
        """The stored records that are not known to answer its question, as their own pages are unread."""
        self.filter = RecordFilter(options.filling.required, options.filling.checked, options.common_fields)
        self.shown = Shown()
        """It is filled only while a recipe corrects its records."""
        self.link_kinds: set[str] = set()
        """The kinds of URL that its first records have."""
        self.richness: int | None = None
        """That of an endpoint's first records, once it has listed some."""

    @property
    def query_url(self) -> str:
        """A URL like those that it requests, by which to tell whether robots.txt allows them."""
        if isinstance(self.platform, Api):
            return self.platform.page_request(EVERYTHING, None).submission.url
        return self._form.submit("query").url

    def next_request(self) -> SourceRequest | None:
        """Return what to send next. It may not get sent, so only read() and fail() move the source on."""
        self._sent = None if self._is_covered else self._next_list_request()
        halted_by, request = self._lists.halted_by, self._sent and self._sent[1]
        if self._is_covered or (halted_by and halted_by.kind in (*ACCESS_BARRIERS, "throttled")):
            return None
        may_go_first = self._has_alternated and request is not None and not request.follows_on and self._has_spare()
        if record_page := self._record_pages.next_request(has_lists=request is not None, may_go_first=may_go_first):
            self._sent, request = None, record_page
        return request and request._replace(pause=self._pauses.seconds)

    async def read(self, reply: Reply) -> list[Record]:
        """Take the reply to the last request, whatever its status. Returns the records that it brings or completes."""
        self._pauses.seconds, self._has_alternated = 0.0, self._sent is not None and not self._is_api
        if self._sent is None:
            may_render = self._is_api or self.platform.memory().is_rendered
            records = await self._record_pages.read(reply, may_render=may_render)
            kept = self._wanted(records, lambda record: self.filter.keeps(record, is_final=True))
            self.undecided.difference_update(each.id for each in records)
            self._turned_down += {each.id for each in records} - {each.id for each in kept}
            return kept
        (listing, request), self._requests = self._sent, self._requests + 1
        outcome = await self.platform.read(reply, request.submission, listing)
        if isinstance(outcome, ListPage):
            await self._picker.judge(outcome.results, listing)
        self._forms += outcome.forms
        if isinstance(outcome, Step):
            self._take_step(outcome, listing)
        elif isinstance(outcome, Failure):
            self.fail(outcome)
        elif listing.origin == "size":
            self._state.size = outcome.total.number if outcome.total else 0
            self._picker.note_size(self._state.size, max(len(outcome.results), USUAL_API_PAGE * self._is_api))
        elif failure := self._lists.objection(listing, outcome):
            self.fail(failure)
        elif self._leaves_to_richer_route(outcome):
            return []
        elif outcome.results or outcome.next.requests or outcome.is_vouched or not self._lists.asks_again(listing):
            return self._take_page(outcome, listing, request, reply)
        return []

    def fail(self, failure: Failure) -> None:
        """Take note that the last request has brought nothing to read."""
        self._pauses.seconds = 0.0
        if self._sent is None:
            self._record_pages.fail(failure)
        elif self._sent[0].origin == "size" and failure.kind not in ACCESS_BARRIERS:
            self._state.size = 0
        else:
            listing, failure = self._sent[0], replace(failure, is_on_the_way=self._sent[1].is_step)
            self._lists.fail(listing, failure, lambda first: self.platform.adapt(listing, failure, is_first=first))

    def see_page(self, page: Page) -> None:
        """Take what helps from the page on which the source has just been found."""
        if step := self.platform.see_page(page):
            self._take_step(step, None)

    def stand_down(self) -> None:
        """Ask nothing more, since another route has given all of its records."""
        self._is_covered = True

    def search(self, query: str) -> None:
        """Make the first results for this query all that is left to do."""
        if self._search is None:
            self.platform.prepare_search()
        self._search, self._extent = ResultList(query, "given", dict(self._planner.selects.needed)), None
        self._index.forget()

    def search_extent(self) -> SearchExtent:
        return self._extent or SearchExtent(is_clear=False)

    def forecast(self) -> Forecast:
        """Estimate its requests from the size that it has shown."""
        size = max(self._coverage.stated_total(), self.platform.observations().counted)
        is_over = bool(self._evidence or self._is_covered or self._lists.halted_by)
        unlisted = 0 if is_over else max(size - self._held(), 0)
        read, unread = self._record_pages.forecast(self._index.own, unlisted)
        for_lists = 0 if is_over else -(-unlisted // self._lists.page_size) + self._schedule.last_requests
        is_told = is_over or self._knows_its_size()
        return Forecast(self._requests + read, for_lists if size else 0, unread, is_lower_bound=not is_told)

    def unmatched_keys(self) -> list[str]:
        """Return the keys of its recipe that have picked nothing, though it has given records."""
        return [*self.platform.unmatched_keys(), *self._record_pages.unmatched_keys()]

    def take_checkpoints(self) -> list[ResultList]:
        """Return the lists that have changed since the last call."""
        return self._lists.take_changed()

    def take_forms(self) -> list[Form]:
        """Return the forms that it has led to since the last call, which become sources of their own."""
        found, self._forms = self._forms, []
        return found

    def take_turned_down(self) -> list[str]:
        """Return the records whose own pages have shown since the last call that they are no answers."""
        ids, self._turned_down = self._turned_down, []
        return ids

    def take_withdrawn(self) -> dict[str, bool]:
        """Return the records that have proved to be gone since the last call, each with whether it had been listed."""
        gone, self._withdrawn = self._withdrawn, {}
        return gone

    def restore(self, saved: SavedSource) -> None:
        """Take back what earlier runs have stored, before the first request."""
        self._earlier, earlier, seeds = saved.progress, saved.progress.state, self._options.seeds
        of_empty_query, self._state.current_at = self._index.new_set(), earlier.current_at
        self.platform.recall(earlier.memory)
        for records in batched(saved.records, _RESTORED_AT_ONCE):
            self._recall(records)
            of_empty_query.update(record.id for record in records if not record.query)
        since = earlier.since if saved.resumes else self.platform.lists_changes and earlier.current_at
        self._schedule.since = datetime.fromisoformat(since) if since and self._options.wants_changes else None
        if self._options.wants_changes:
            stored, id_of = self._options.stored_data, self._ids.by_identifier
            self.platform.may_reuse(lambda name: stored(id_of(name) or ""), earlier.current_at)
        self._requests = saved.progress.requests if saved.resumes else 0
        # A run that kept to the topic dropped records from its lists, which a run for another topic has to read again.
        is_wider = saved.progress.only_topic and not (seeds.only_topic and seeds.terms == earlier.terms)
        if not saved.resumes or is_wider:
            return
        self._state, has_failed = replace(earlier), earlier.own_reason in _ASKED_AGAIN
        self._picker.reads_all = self._picker.judges_meaning and any(x.origin == "empty" for x in saved.lists)
        if self._index.size and not has_failed:
            self._schedule.requests_without_new = min(earlier.requests_without_new, self._schedule.patience)
        self._coverage.made_up_for.update(earlier.made_up_for)
        # What a failing source left empty is asked again, and so is a list whose session is over.
        begun = (x for x in saved.lists if (x.rows or x.tree) and not (x.is_stuck or (x.following and x.needs_session)))
        self._lists.restore(begun if has_failed else saved.lists, of_empty_query)
        self._planner.restore(earlier.selects, earlier.to_browse, earlier.sections)

    def _recall(self, records: Sequence[Record]) -> None:
        self._index.add(record.id for record in records)
        self._planner.see_records({record.id: f"{record.title} {record.text}" for record in records})
        self._record_pages.recall(records)
        for record in records:
            self._ids.remember(record)
            self.platform.recall_record(record)
            self._picker.recall(record)
            self._structured += bool(record.data)
            if not self.filter.is_answer(record):
                self.undecided.add(record.id)

    def progress(self, pause: float = 0.0) -> Progress:
        """Return how far it has come. `pause` is the seconds for which its site wants to be left alone."""
        lists, planner, earlier, seeds = self._lists, self._planner, self._earlier, self._options.seeds
        seen = Observations(counted=self.platform.observations().counted if self._is_api else 0)
        evidence = self._evidence or Evidence(is_asking=True, pause=pause, halted_by=lists.halted_by, observations=seen)
        unread, unread_detail = self._record_pages.failures()
        is_asking = evidence.is_asking or len(self.undecided) > unread
        ending = decide(evidence._replace(is_covered=self._is_covered, is_asking=is_asking))
        is_narrow, has_listed = seeds.only_topic or seeds.only_given, planner.lexicon.records > 0
        lists_all = ending.reason in HAS_EVERYTHING and evidence.shows_absence
        state = replace(
            self._state,
            own_reason=decide(evidence).reason,
            requests_without_new=self._schedule.requests_without_new,
            terms=seeds.terms if seeds.only_topic else [],
            unwanted=self._state.unwanted + self._unwanted,
            made_up_for=sorted(self._coverage.made_up_for),
            to_browse=[listing.target for listing in planner.to_browse],
            sections=list(planner.sections),
            selects=planner.selects.state(),
            memory=self.platform.memory(),
            current_at=(self._state.began_at if lists_all else "") or self._state.current_at,
            since=self._schedule.since.isoformat() if self._schedule.since else "",
        )
        is_structured = 2 * (self._structured + self._record_pages.given_fields) > self._index.own
        return Progress(
            *ending,
            estimated_total=self._estimated_total(ending, evidence)
            or (None if has_listed else earlier.estimated_total),
            only_topic=seeds.only_topic,
            queries=len(lists.asked),
            requests=self._requests,
            listed=max(planner.lexicon.records, self._index.size * self._state.has_all_changes),
            stated=self._coverage.stated_total(),
            has_shown_size=len(self._index.lead.members) > 1
            and (is_narrow or bool(lists.everything and not planner.untried())),
            lists_all=lists_all,
            structured=is_structured or (earlier.structured and (self._is_api or not has_listed)),
            unread=unread,
            unread_detail=unread_detail,
            own_queries=[x.query for x in lists.asked.values() if x.origin in ("given", "kept") and x.known < x.rows],
            state=state,
        )

    # Choosing.

    def _next_list_request(self) -> tuple[ResultList, SourceRequest] | None:
        while not (self._lists.halted_by or self._evidence or self._has_shown_enough()):
            if (choice := self._next_list()) is None:
                self._evidence = None if self._extent else self._gather_evidence()
                break
            listing = self._lists.as_asked(choice[1])
            request = self.platform.request(listing, self._schedule.since if listing.origin == "changes" else None)
            priority = URGENT if request.is_step or listing.origin == "given" else choice[0]
            self._sent = listing, request._replace(priority=priority, page_size=self._page_size(listing))
            if resolve(request.submission.url, "about:blank"):
                return self._sent
            self.fail(Failure("refused", "its URL is too long"))
        return None

    def _knows_its_size(self) -> bool:
        everything, selects = self._coverage.everything, self._planner.selects
        is_stated = everything is not None and everything.total is not None and everything.precision != "at_least"
        return (
            is_stated and not (selects.divides or self._planner.has_sections_left)
        ) or self.platform.observations().counted > 0

    def _has_shown_enough(self) -> bool:
        """Whether a preview can tell what the rest would take."""
        if not (self._options.is_preview and self._planner.lexicon.records >= PREVIEW_RECORDS):
            return False
        return self._knows_its_size() and bool(self._lists.open)

    def _next_list(self) -> tuple[float, ResultList] | None:
        lists, seeds, index = self._lists, self._options.seeds, self._index
        if self._search:
            return None if self._extent or lists.failed else (URGENT, self._search)
        if listing := lists.retry or lists.control() or self._next_for_changes():
            return self._planner.priority, listing
        if self._state.has_all_changes:
            return None
        ignores_queries, planner = self.platform.observations().ignores_queries, self._planner
        size = ResultList("", "size", dict(planner.selects.needed))
        lacks_size = seeds.only_topic and self._state.size is None and not planner.wants_everything
        if lacks_size and self._picker.judges_meaning and not (planner.has_first_queries or planner.has_open_list):
            return URGENT, size  # which decides whether to go on by words, or to read all
        if choice := self._schedule.next_list(has_own_records=index.adds_records, ignores_queries=ignores_queries):
            return choice
        return (URGENT, size) if lacks_size and index.own else None

    def _next_for_changes(self) -> ResultList | None:
        """Keep the stored records once the changes are read, if no untold deletion shows. Else everything is read."""
        schedule, tells_deletions = self._schedule, isinstance(self._form, Endpoint) and self._form.tells_deletions
        listing = schedule.for_changes(tells_deletions=tells_deletions) if schedule.since else None
        if listing or schedule.since is None:
            return listing
        schedule.since, everything = None, self._lists.everything
        kept = self._index.unknown(self._options.stored_ids()) - self._gone
        is_counted = everything is not None and everything.exact_total == self._index.size + len(kept)
        self._state.has_all_changes = schedule.has_all_changes() and (tells_deletions or is_counted)
        self._index.add(kept if self._state.has_all_changes else ())
        return None

    def _page_size(self, listing: ResultList) -> float:
        if listing.origin not in ("empty", "changes", "part", "given"):
            return 1.0
        size = listing.rows / listing.pages if listing.rows else USUAL_API_PAGE
        is_nearly_read = listing.total is not None and listing.total - listing.rows <= _FEW_PAGES * size
        return max(size, USUAL_API_PAGE) if is_nearly_read else size

    def _has_spare(self) -> bool:
        """Whether the budget will last for the lists even if every other request goes to a record's page."""
        unlisted = max((listing.total or 0 for listing in self._lists.asked.values()), default=0) - self._held()
        return self._options.fair_share() > 2 * (_LIST_RESERVE + max(unlisted, 0) // self._lists.page_size)

    # Taking in.

    def _take_step(self, step: Step, listing: ResultList | None) -> None:
        if step.is_detour and listing and listing.origin != "size":
            self._lists.retry = listing
        if step.form:
            self._planner.see_form_page(step)
        if step.wants_more_fields:
            self._planner.selects.take_as_needed()

    def _leaves_to_richer_route(self, page: ListPage) -> bool:
        """Judge an endpoint by its first records. They are not taken while another route may have them fuller."""
        if not (self._is_api and page.results) or self.richness is not None:
            return False
        self.richness = max(richness(result.data) for result in page.results[:_SAMPLED_RECORDS])
        self.richness = RICH if self.platform.has_details or self._options.recipe else self.richness
        return not self._index.own and self._options.has_richer_route(self.richness)

    def _take_page(self, page: ListPage, listing: ResultList, request: SourceRequest, reply: Reply) -> list[Record]:
        planner, schedule = self._planner, self._schedule
        listed = self._ids.of(page.results)
        if self._options.is_correcting:
            self.shown.add(reply, None if reply.page else json_in(reply))
        if page.overlaps:
            members = self._lists.members(listing)
            listed = {key: result for key, result in listed.items() if key not in members}
        is_first_list = bool(listed) and not planner.lexicon.records
        self.link_kinds.update(kind_of(each.address) for each in page.results if each.address and is_first_list)
        new = self._count_records(listed, listing) if listing.origin != "control" else {}
        self._withdraw(filter(None, map(self._ids.by_identifier, page.withdrawn)))
        self._state.began_at = self._state.began_at or _time_of(reply, page.written_at)
        ids = [*listed, *self._keep(page.unchanged)]
        if taken := self._lists.take(listing, request.submission, page, ids, len(new), reply.was_retried):
            planner.note(taken, page, len(new), is_first_list=is_first_list)
            is_fruitless = not taken.readings and (not taken.is_refused or planner.lexicon.records > 0)
            has_led_on = new or (page.forms and listing.values)
            schedule.requests_without_new = 0 if has_led_on else schedule.requests_without_new + is_fruitless
            self._take_end(taken)
        if self._search and taken:
            is_short = taken.total > taken.rows if taken.total else bool(taken.following and not taken.counter)
            is_clear = page.results or page.refusal or page.emptiness in ("stated", "worded" if reply.page else "usual")
            self._extent = SearchExtent(taken.total, is_short or taken.is_refused, bool(is_clear))
        records = [self._record(key, result, listing.query, reply.url) for key, result in new.items()]
        records = self._wanted(records, partial(self._picker.wants, listing=listing))
        records = self._wanted(records, partial(self.filter.keeps, is_final=False))
        self._record_pages.queue(records)
        for record in (each for each in records if self._record_pages.awaits(each) and not self.filter.is_answer(each)):
            record.is_final = False
            self.undecided.add(record.id)
        return self._wanted(records, lambda each: not each.is_final or self.filter.keeps(each, is_final=True))

    def _wanted(self, records: list[Record], is_wanted: Callable[[Record], bool]) -> list[Record]:
        wanted = list(filter(is_wanted, records))
        self._unwanted += len(records) - len(wanted)
        self._index.unwanted += len(records) - len(wanted)
        return wanted

    def _count_records(self, listed: dict[str, Result], listing: ResultList) -> dict[str, Result]:
        """Learn the words of a page's records, and return those that are new."""
        lexicon, ids = self._planner.lexicon, self._index.new_set(listed)
        unseen, unknown = ids - lexicon.ids, self._index.unknown(ids)
        self._index.note_listed(unseen)
        lexicon.see_again(() if listing.readings else ids - unseen)
        self._planner.see_records({key: f"{x.title} {x.text}" for key, x in listed.items() if key in unseen})
        self._index.add(unknown)
        new = {key: result for key, result in listed.items() if key in unknown}
        self._structured += sum(bool(result.data) for result in new.values())
        return new

    def _keep(self, identifiers: list[str]) -> list[str]:
        """Count stored records as listed, and return their ids."""
        kept = list(filter(None, map(self._ids.by_identifier, identifiers)))
        self._index.add(kept)
        self._planner.lexicon.ids.update(kept)
        return kept

    def _take_end(self, listing: ResultList) -> None:
        """Withdraw the records that the list of everything has lost, once its total or two readings agree on that."""
        is_proved = listing.exact_total == listing.rows - listing.repeats or listing.agreements
        if listing.readings and is_proved and listing is self._coverage.everything and self._lists.is_whole(listing):
            self._withdraw(self._lists.vanished(listing))

    def _withdraw(self, record_ids: Iterable[str]) -> None:
        if gone := self._index.new_set(record_ids) - self._gone:
            self._gone.update(gone)
            self._withdrawn |= {key: key in self._index for key in sorted(gone)}
            self._record_pages.drop(gone)
            self._index.discard(gone)

    def _record(self, key: str, result: Result, query: str, listed_at: str) -> Record:
        form, address = self._form, result.address
        has_page = address is not None and self._has_page(address, result)
        url = (
            address.url if address else form.url if self._is_api and form.method == "POST" else without_keys(listed_at)
        )
        is_unread = has_page and self._options.is_correcting and self._options.details == "false"
        if is_unread and (stored := self._options.stored_data(key)):  # it keeps what its page has given before
            return Record(key, url, result.title, self._options.stored_text(key), stored | result.data, query)
        return Record(key, url, result.title, result.text, result.data, query, not has_page)

    def _has_page(self, address: Address, result: Result) -> bool:
        """Whether a record has a page of its own that is worth a request."""
        if not self._is_api:
            return is_a_page(address)
        if self.platform.has_details:
            return True
        if self.platform.lists_in_full or not self._record_pages.may_add_to(result.data):
            return False
        is_its_page = address.site == locate(self._form.url).site and address.site + address.path != self._form.target
        return is_its_page and is_a_page(address)

    # Ending.

    def _held(self) -> int:
        return self._index.size + self._index.borrowed + self._state.unwanted

    def _missing(self) -> IdSet:
        """Return the records that were stored or listed before, and that no list has now."""
        everything = self._coverage.everything
        if everything is None or self._scope != "all":
            return self._index.new_set()
        stored = self._index.unknown(self._options.stored_ids())
        return (stored | self._lists.vanished(everything)) - self._gone

    @property
    def _scope(self) -> Scope:
        return "question" if self._options.is_question else "topic" if self._options.seeds.only_topic else "all"

    def _gather_evidence(self) -> Evidence:
        coverage, index, seen = self._coverage, self._index, self.platform.observations()
        held = self._held() if self._lists.has_rows or index.own or self._state.has_all_changes else 0
        proof, everything = "changes" if self._state.has_all_changes else coverage.proof(), coverage.everything
        doubts = [*coverage.doubts(), *([Doubt("own_fault", self._lists.own_fault)] if self._lists.own_fault else [])]
        if self._scope == "all" and not self._is_api and 0 < held < _ROUGH_COUNT * seen.counted:
            doubts.append(Doubt("larger_count", f"its site speaks of {seen.counted:,}"))
        shows_absence = proof == "changes"
        if everything and proof in ("total", "protocol", "whole_list") and not self._planner.selects.divides:
            total = everything.exact_total
            shows_absence = total <= held if total else bool(everything.agreements or not self._missing())
        return Evidence(
            held,
            proof if held else None,
            doubts,
            self._scope,
            has_own_records=index.adds_records,
            had_records=bool(self._earlier.listed or self._earlier.estimated_total),
            shows_absence=shows_absence and self._scope == "all",
            observations=seen,
        )

    def _estimated_total(self, ending: Ending, evidence: Evidence) -> int | None:
        """Return the database's size. It equals the records that are in only if nothing shows that any are missing."""
        held, stated, everything = self._held(), self._coverage.stated_total(), self._coverage.everything
        if self._scope == "question" or self._is_covered:
            return None
        if self._scope == "topic":
            is_read = everything and evidence.proof != "answers"
            return self._state.size or (everything.total if everything else None) or (held if is_read else None)
        if ending.reason in (*HAS_EVERYTHING, "same_records"):
            return held - self._index.borrowed
        is_size = everything is not None and everything.exact_total == stated and not self._planner.selects.divides
        is_stated = stated > held and (is_size or self._lists.cap is None)
        total = stated if is_stated else max(stated, held + self._coverage.unseen(), evidence.observations.counted)
        is_met = total == stated == held > 0 and not evidence.doubts and not self._lists.halted_by
        return total - self._index.borrowed if total > held or is_met else None


def _time_of(reply: Reply, own_word: str) -> str:
    """Return when the server wrote a reply, by its own clock if it tells."""
    with suppress(ValueError):
        return datetime.fromisoformat(own_word).astimezone(UTC).isoformat()
    with suppress(ValueError):
        return parsedate_to_datetime(reply.headers.get("date", "")).astimezone(UTC).isoformat()
    return datetime.now(UTC).isoformat()
