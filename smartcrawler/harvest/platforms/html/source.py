"""An HTML form as a Source."""

from collections.abc import Mapping, Sequence

from smartcrawler.forms.model import Form
from smartcrawler.forms.safety import is_a_page
from smartcrawler.harvest.platforms.html.record_pages import RecordPages
from smartcrawler.harvest.platforms.html.result_lists import ListRequest, ResultLists
from smartcrawler.harvest.platforms.html.scripted_lists import ScriptedLists
from smartcrawler.harvest.queries.progress import QueryProgress
from smartcrawler.harvest.records.record import Result
from smartcrawler.harvest.source import (
    URGENT,
    Checkpoint,
    NoReply,
    Progress,
    Record,
    SavedSource,
    SearchExtent,
    Source,
    SourceOptions,
    SourceRequest,
)
from smartcrawler.harvest.stopping import ACCESS_BARRIERS
from smartcrawler.pages.page import Page
from smartcrawler.pages.reply import Reply
from smartcrawler.pages.urls import locate_with_route, without_keys

_LIST_RESERVE = 500  # requests that are kept for the lists that no total foretells; guessed


class FormSource(Source):
    """Reads the form's result lists, and then the pages of the records that they link to."""

    def __init__(self, form: Form, options: SourceOptions) -> None:
        self._options = options
        self._lists = ResultLists(form, options)
        self._ledger = self._lists.ledger
        self._scripted = ScriptedLists(self._lists, options)
        self._record_pages = RecordPages(options, self._lists.frame, self._lists.pauses)
        self._sent: ListRequest | None = None
        """The request that is being answered. None stands for a record's page."""
        self._answered: ListRequest | None = None
        """The one before."""
        self._search: QueryProgress | None = None
        self._checkpoints: dict[str, Checkpoint] = {}

    @property
    def query_url(self) -> str:
        return self._lists.session.submit("query", {}).url

    def next_request(self) -> SourceRequest | None:
        lists = self._lists
        priority, self._sent = self._next_list_request() or (0.0, None)
        if lists.ending and lists.ending.reason in (*ACCESS_BARRIERS, "throttled"):
            return None
        follows_on = self._sent is not None and self._follows_on(self._sent)
        may_go_first = self._answered is not None and not follows_on and self._has_requests_to_spare()
        if request := self._record_pages.next_request(has_lists=self._sent is not None, may_go_first=may_go_first):
            self._sent = None
        elif self._sent:
            request = SourceRequest(self._sent.submission, priority, self._headers(self._sent), follows_on=follows_on)
        return request and request._replace(pause=lists.pauses.seconds)

    async def read(self, reply: Reply) -> list[Record]:
        request = self._answered = self._sent
        self._lists.pauses.seconds = 0.0
        if request is None:
            return await self._record_pages.read(reply, may_render=self._lists.is_rendered)
        if not self._lists.accept(request, reply):
            return []
        seen = reply._replace(page=await self._scripted.as_seen(request, reply))
        # An API that has just shown itself gives these records better. If it fails, they are asked for again.
        results = [] if self._lists.ending or self._lists.found_forms else await self._lists.take(request, seen)
        if request.progress and request.progress.pages:
            self._checkpoints[request.progress.key] = request.progress.to_dict()
        records = (self._record(key, result, request, reply.url) for key, result in results)
        wanted = [record for record in records if self._is_wanted(record, request)]
        self._record_pages.queue(wanted)
        return wanted

    def fail(self, problem: NoReply) -> None:
        self._lists.pauses.seconds = 0.0
        if self._sent:
            self._lists.take_no_reply(self._sent, problem)
        else:
            self._record_pages.fail(problem)

    def see_page(self, page: Page) -> None:
        """The form's tokens are fresh, so its page needs no second request."""
        if not self._lists.session.is_fresh:
            self._lists.see_form_page(page)

    def search(self, query: str) -> None:
        lists, earlier = self._lists, self._ledger.earlier
        if self._search is None:
            lists.session.is_fresh = not lists.session.has_tokens
            lists.is_rendered |= bool(earlier and earlier.state["rendered"])
        self._search = QueryProgress(query, "given", dict(self._ledger.planner.selects.needed))
        self._options.index.forget()
        self._checkpoints.clear()

    def search_extent(self) -> SearchExtent:
        return SearchExtent.of(self._search, is_clear=self._lists.was_clear)

    def progress(self) -> Progress:
        lists, earlier = self._lists, self._ledger.earlier
        progress = self._ledger.progress(lists.ending, given_fields=self._record_pages.given_fields)
        progress.unread, progress.unread_detail = self._record_pages.failures()
        progress.protocol = "json" if lists.pages.has_read_json else earlier.protocol if earlier else None
        was_rendered = bool(earlier and earlier.state["rendered"]) and not self._ledger.has_listed
        progress.state |= {"rendered": lists.is_rendered or was_rendered, "headers": lists.pages.pager.headers}
        return progress

    def take_checkpoints(self) -> Mapping[str, Checkpoint]:
        changed, self._checkpoints = self._checkpoints, {}
        return changed

    def take_forms(self) -> Sequence[Form]:
        found, self._lists.found_forms = self._lists.found_forms, []
        return found

    def restore(self, saved: SavedSource) -> None:
        lists, ledger, state = self._lists, self._ledger, saved.progress.state
        ledger.earlier = saved.progress
        ledger.endings.signs.had_records = bool(saved.progress.listed or saved.progress.estimated_total)
        for record in saved.records:
            ledger.remember(record)
            lists.pages.reader.links.first_seen(locate_with_route(record.url), record.title)
            if not record.is_whole:
                self._record_pages.unread.append(record)
        if saved.resumes:
            lists.is_rendered, lists.pages.pager.headers = state["rendered"], state.get("headers", {})
            ledger.resume(saved.progress, map(QueryProgress.from_dict, saved.checkpoints))

    def _follows_on(self, request: ListRequest) -> bool:
        listing, is_after_form = request.progress, self._answered is not None and self._answered.kind == "form"
        return is_after_form or request.detours > 0 or bool(listing and listing.pages and listing.needs_session)

    def _has_requests_to_spare(self) -> bool:
        """Whether the budget will last for the lists even if every other request goes to a record's page."""
        planner = self._ledger.planner
        unlisted = max((listing.total or 0 for listing in planner.asked.values()), default=0) - planner.held()
        return self._options.fair_share() > 2 * (_LIST_RESERVE + max(unlisted, 0) // planner.page_size)

    def _next_list_request(self) -> tuple[float, ListRequest] | None:
        if self._search is None:
            return self._lists.next_request()
        is_over = self._lists.ending or self._search.pages
        return None if is_over else (URGENT, self._lists.request_for(self._search))

    def _headers(self, request: ListRequest) -> dict[str, str]:
        if request.kind == "form" and request.submission.method == "GET":
            return {}
        is_later_page = request.progress and request.progress.pages
        of_pager = self._lists.pages.pager.headers if is_later_page else {}
        return self._lists.session.headers_for(request.submission) | of_pager

    def _record(self, key: str, result: Result, request: ListRequest, listed_at: str) -> Record:
        address = result.address
        is_whole = address is None or not is_a_page(address)
        url = address.url if address else without_keys(listed_at)
        return Record(key, url, result.title, result.text, result.data, request.query, is_whole)

    def _is_wanted(self, record: Record, request: ListRequest) -> bool:
        is_asked_for = bool(request.progress and request.progress.is_on_topic)
        return self._options.seeds.wants(record.title, record.text, request.query, is_asked_for=is_asked_for)
