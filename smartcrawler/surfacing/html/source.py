"""An HTML form as a Source."""

from collections.abc import Mapping

from smartcrawler.forms.model import Form
from smartcrawler.pages.links import Link
from smartcrawler.pages.page import Page
from smartcrawler.pages.reply import Reply
from smartcrawler.pages.traps import reason_to_skip
from smartcrawler.pages.urls import locate, locate_with_route
from smartcrawler.surfacing.html.record_pages import RecordPages
from smartcrawler.surfacing.html.result_lists import ListRequest, ResultLists
from smartcrawler.surfacing.html.rows import Result
from smartcrawler.surfacing.html.scripted_lists import ScriptedLists
from smartcrawler.surfacing.outcome import ACCESS_BARRIERS
from smartcrawler.surfacing.queries.progress import QueryProgress
from smartcrawler.surfacing.source import (
    URGENT,
    Checkpoint,
    NoReply,
    Progress,
    Record,
    SavedSource,
    SourceOptions,
    SourceRequest,
)
from smartcrawler.topic.keyword import Keyword

_ON_THE_TOPIC = ("keyword", "given", "entity")  # the origins of queries whose results all count as on the topic


class FormSource:
    """Reads the form's result lists, and then the pages of the records that they link to."""

    def __init__(self, form: Form, options: SourceOptions) -> None:
        self._options = options
        self._keyword = Keyword(options.seeds.keyword)
        self._lists = ResultLists(form, options.seeds, options.known)
        self._scripted = ScriptedLists(self._lists, options)
        self._record_pages = RecordPages(options, self._lists.frame_lines)
        self._sent: ListRequest | None = None
        """The request that is being answered. None stands for a record's page."""
        self._search: QueryProgress | None = None
        self._checkpoints: dict[str, Checkpoint] = {}

    @property
    def query_url(self) -> str:
        return self._lists.session.submit("query", {}).url

    def next_request(self) -> SourceRequest | None:
        priority, self._sent = self._next_list_request() or (0.0, None)
        if self._lists.stop_reason not in ACCESS_BARRIERS and (
            record_page := self._record_pages.next_request(has_lists=self._sent is not None)
        ):
            self._sent = None
            return record_page
        if self._sent is None:
            return None
        return SourceRequest(self._sent.submission, priority, self._headers(self._sent))

    async def read(self, reply: Reply) -> list[Record]:
        request = self._sent
        if request is None:
            record = await self._record_pages.read(reply, may_render=self._lists.is_rendered)
            return [record] if record else []
        if not self._lists.accept(request, reply):
            return []
        page = await self._scripted.as_seen(request, reply)
        results = [] if self._lists.stop_reason else self._lists.take(request, page, reply.body)
        if request.progress and request.progress.pages:
            self._checkpoints[request.progress.key] = request.progress.to_dict()
        records = (self._record(key, result, request, reply.url) for key, result in results)
        wanted = [record for record in records if self._is_wanted(record, request)]
        self._record_pages.unread.extend(record for record in wanted if not record.is_final)
        return wanted

    def fail(self, problem: NoReply) -> None:
        if self._sent:
            self._lists.take_no_reply(self._sent, problem)
        else:
            self._record_pages.fail(problem)

    def see_page(self, page: Page) -> None:
        """The form's tokens are fresh, so its page needs no second request."""
        if not self._lists.session.is_fresh:
            self._lists.see_form_page(page)

    def search(self, query: str) -> None:
        lists = self._lists
        if self._search is None:
            lists.session.is_fresh = not lists.session.has_tokens
            lists.is_rendered = bool(lists.earlier and lists.earlier.state["rendered"])
        self._search = QueryProgress(query, "given")
        self._checkpoints.clear()

    def progress(self) -> Progress:
        progress = self._lists.progress(given_fields=self._record_pages.given_fields)
        progress.unread, progress.unread_detail = self._record_pages.failures()
        return progress

    def take_checkpoints(self) -> Mapping[str, Checkpoint]:
        changed, self._checkpoints = self._checkpoints, {}
        return changed

    def restore(self, saved: SavedSource) -> None:
        lists = self._lists
        lists.earlier = saved.progress
        for record in saved.records:
            lists.remember(record.id, f"{record.title} {record.text}", is_structured=bool(record.data))
            lists.reader.links.first_seen(locate_with_route(record.url), record.title)
            if not record.is_whole:
                self._record_pages.unread.append(record)
        if saved.resumes:
            lists.resume(saved.progress, [QueryProgress.from_dict(stored) for stored in saved.checkpoints])

    def _next_list_request(self) -> tuple[float, ListRequest] | None:
        if self._search is None:
            return self._lists.next_request()
        is_over = self._lists.stop_reason or self._search.pages
        return None if is_over else (URGENT, self._lists.request_for(self._search))

    def _headers(self, request: ListRequest) -> dict[str, str]:
        """What a browser would send from the form's page, which CSRF checks look for."""
        page, submission = locate(self._lists.session.form.url), request.submission
        headers = {} if request.kind == "form" else {"Referer": page.url}
        if submission.method == "POST":
            headers |= {"Content-Type": submission.content_type, "Origin": page.origin}
        return headers

    def _record(self, key: str, result: Result, request: ListRequest, listed_at: str) -> Record:
        address = result.address
        is_whole = address is None or reason_to_skip(Link(address)) not in (None, "setting")
        is_final = is_whole or self._options.details == "false"
        url = address.url if address else listed_at
        return Record(key, url, result.title, result.text, result.data, request.query, is_whole, is_final)

    def _is_wanted(self, record: Record, request: ListRequest) -> bool:
        if not self._options.seeds.only_topic or (request.progress and request.progress.origin in _ON_THE_TOPIC):
            return True
        return bool(self._keyword.score(record.title, record.text) or self._keyword.count(request.query))
