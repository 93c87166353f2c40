"""An endpoint as a Source."""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

from smartcrawler.forms.model import Form, Submission
from smartcrawler.forms.safety import is_a_page
from smartcrawler.harvest.old_lists.ledger import Ledger
from smartcrawler.harvest.old_lists.page import ResultPage
from smartcrawler.harvest.platforms.html.boilerplate import Boilerplate
from smartcrawler.harvest.platforms.html.pauses import Pauses
from smartcrawler.harvest.platforms.html.record_pages import RecordPages
from smartcrawler.harvest.platforms.protocols.dialect import Dialect, ReplyError
from smartcrawler.harvest.platforms.protocols.recovery import Recovery
from smartcrawler.harvest.platforms.protocols.walk import Walk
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
from smartcrawler.harvest.stopping import ACCESS_BARRIERS, Ending
from smartcrawler.pages.reply import Reply
from smartcrawler.pages.urls import locate, without_keys

# All guessed.
_USUAL_PAGE = 100  # records, which an untried endpoint is expected to give at once
_FEW_PAGES = 20  # with no more left, no other route is worth trying
_FEW_FIELDS = 3  # with no more, a record's own page is worth reading


class EndpointSource(Source):
    """Walks through the protocol's own lists. Where those do not have everything, the planner's words go on."""

    def __init__(self, dialect_class: type[Dialect], form: Form, options: SourceOptions) -> None:
        self._dialect = dialect = dialect_class(form)
        self._options = options
        self._ledger = Ledger(form, options)
        self._walk = Walk(dialect, self._ledger, options.index)
        self._recovery = Recovery(dialect, self._ledger, can_renew=options.browser is not None)
        self._record_pages = RecordPages(options, Boilerplate(), Pauses())
        self._sent: tuple[QueryProgress, Submission] | None = None
        """The request that is being answered, with its list. None stands for a record's page."""
        self._search: QueryProgress | None = None
        self._ending: Ending | None = None
        self._began_at = self._current_at = ""
        """By the server's clock: when this harvest began, and when the last complete one did."""
        self._checkpoints: dict[str, Checkpoint] = {}
        self._withdrawn: list[str] = []

    @property
    def query_url(self) -> str:
        return self._dialect.request("", {}, None).url

    def next_request(self) -> SourceRequest | None:
        listing, form = self._next_list(), self._dialect.form
        if self._recovery.ending and self._recovery.ending.reason in (*ACCESS_BARRIERS, "throttled"):
            return None
        if request := self._record_pages.next_request(has_lists=listing is not None, may_go_first=False):
            self._sent = None
            return request
        if listing is None:
            return None
        submission = Submission("GET", form.url) if self._recovery.is_renewing else self._request_for(listing)
        self._sent = listing, submission
        headers = {} if self._recovery.is_renewing else dict(self._dialect.headers)
        if submission.method == "POST":
            headers |= {"Content-Type": submission.content_type, "Origin": locate(form.url).origin}
        priority = URGENT if listing.origin == "given" else self._ledger.planner.priority
        return SourceRequest(submission, priority, headers, page_size=self._page_size(listing))

    async def read(self, reply: Reply) -> list[Record]:
        if self._sent is None:
            return await self._record_pages.read(reply, may_render=True)
        (listing, request), recovery = self._sent, self._recovery
        self._ledger.requests += 1
        if recovery.stops_at(reply):
            return []
        if recovery.is_renewing and self._options.browser:
            recovery.note_renewal(listing, await self._dialect.renew(reply, self._options.browser))
            return []
        try:
            listing.notes["values"] = self._values_of(listing)
            found = self._dialect.read(reply, request, listing)
        except ReplyError as error:
            recovery.note_error(listing, error)
            return []
        if not listing.pages and not self._began_at:
            self._began_at = _time_of(reply, self._dialect.time_of(reply))
        return self._take(listing, request, found, reply.url) if recovery.accepts(listing, found) else []

    def fail(self, problem: NoReply) -> None:
        if self._sent:
            self._recovery.note_no_reply(self._sent[0], problem)
        else:
            self._record_pages.fail(problem)

    def search(self, query: str) -> None:
        self._search = QueryProgress(query, "given")
        self._dialect.ask_for_few()
        self._options.index.forget()

    def search_extent(self) -> SearchExtent:
        return SearchExtent.of(self._search, is_clear=bool(self._search and self._search.pages))

    def progress(self) -> Progress:
        ending, verdict = self._recovery.ending or self._ending, self._walk.verdict
        progress = self._ledger.progress(ending, given_fields=0)
        progress.unread, progress.unread_detail = self._record_pages.failures()
        progress.structured |= bool(self._ledger.earlier and self._ledger.earlier.structured)
        if ending and ending is verdict:
            size = self._options.index.size
            progress.estimated_total, progress.listed = size, max(progress.listed, size)
            progress.lists_all = not self._options.seeds.only_topic and progress.stated <= size
        elif ending and ending.reason == "complete" and self._dialect.may_miss_records:
            progress.stop_reason = "exhausted"
        current_at = self._began_at if progress.lists_all and self._began_at else self._current_at
        since = self._walk.since and self._walk.since.isoformat()
        progress.state |= {"began_at": self._began_at, "current_at": current_at, "since": since}
        return progress

    def take_checkpoints(self) -> Mapping[str, Checkpoint]:
        changed, self._checkpoints = self._checkpoints, {}
        return changed

    def take_withdrawn(self) -> Sequence[str]:
        gone, self._withdrawn = self._withdrawn, []
        return gone

    def restore(self, saved: SavedSource) -> None:
        ledger, state, stored_ids = self._ledger, saved.progress.state, self._options.stored_ids
        ledger.earlier, self._current_at = saved.progress, state["current_at"]
        ledger.endings.signs.had_records = saved.progress.listed > 0
        for record in saved.records:
            ledger.remember(record)
            if not record.is_whole:
                self._record_pages.unread.append(record)
        since = state["since"] if saved.resumes else self._dialect.lists_changes and self._current_at
        if since and stored_ids:
            self._walk.keep_to_changes(datetime.fromisoformat(since), stored_ids)
        if saved.resumes:
            self._began_at = state["began_at"]
            ledger.resume(saved.progress, map(QueryProgress.from_dict, saved.checkpoints))
            if saved.progress.lists_all and state["own_reason"] in ("complete", "exhausted"):
                self._walk.verdict = Ending(state["own_reason"], saved.progress.detail)

    def _next_list(self) -> QueryProgress | None:
        ledger, recovery = self._ledger, self._recovery
        if recovery.ending or self._ending:
            return None
        if self._search:
            return None if self._search.pages or recovery.loss else self._search
        if listing := recovery.retry or self._walk.next_list():
            return listing
        has_own_records = ledger.has_own_records
        best = None if self._walk.verdict else ledger.endings.next_query(has_own_records=has_own_records)
        if best is None:
            self._ending = self._walk.verdict or ledger.endings.verdict(recovery.loss, has_own_records=has_own_records)
        return best and best[1]

    def _request_for(self, listing: QueryProgress) -> Submission:
        since = self._walk.since if listing.origin == "changes" else None
        return listing.following or self._dialect.request(listing.query, self._values_of(listing), since)

    def _values_of(self, listing: QueryProgress) -> dict[str, str]:
        return {**(listing.values if listing.origin == "part" else {}), **self._options.fill}

    def _page_size(self, listing: QueryProgress) -> float:
        if listing.origin not in ("empty", "changes", "part", "given"):
            return 1.0
        size = listing.rows / listing.pages if listing.rows else _USUAL_PAGE
        is_nearly_read = listing.total is not None and listing.total - listing.rows <= _FEW_PAGES * size
        return max(size, _USUAL_PAGE) if is_nearly_read else size

    def _take(self, listing: QueryProgress, request: Submission, found: ResultPage, url: str) -> list[Record]:
        uses = Counter(result.identifier for result in found.results)
        for result in found.results:
            is_shared = uses[result.identifier] > 1 and result.data.get("oai_identifier") is None
            result.identifier = "" if is_shared else result.identifier
        gone = list(filter(None, map(self._ledger.id_of, found.withdrawn)))
        self._withdrawn += gone
        self._walk.note_withdrawn(gone)
        new = self._ledger.take(listing, found, set())
        self._recovery.note_page(listing, request, found)
        self._checkpoints[listing.key] = listing.to_dict()
        records = (self._record(key, result, listing, url) for key, result in new)
        wanted = [record for record in records if self._is_wanted(record, listing)]
        self._record_pages.queue(wanted)
        return wanted

    def _record(self, key: str, result: Result, listing: QueryProgress, listed_at: str) -> Record:
        form, address = self._dialect.form, result.address
        wants_page = self._options.details == "true" or _count_fields(result) <= _FEW_FIELDS
        is_whole = not (wants_page and address and address.site == locate(form.url).site and is_a_page(address))
        url = address.url if address else form.url if form.method == "POST" else without_keys(listed_at)
        return Record(key, url, result.title, result.text, result.data, listing.query, is_whole)

    def _is_wanted(self, record: Record, listing: QueryProgress) -> bool:
        return self._options.seeds.wants(record.title, record.text, listing.query, is_asked_for=listing.is_on_topic)


def _count_fields(result: Result) -> int:
    """Empty ones, attributes and keywords say nothing of the record."""
    return sum(value not in ("", None, [], {}) and "@" not in name for name, value in result.data.items())


def _time_of(reply: Reply, own_word: str) -> str:
    with suppress(ValueError):
        return datetime.fromisoformat(own_word).astimezone(UTC).isoformat()
    with suppress(ValueError):
        return parsedate_to_datetime(reply.headers.get("date", "")).astimezone(UTC).isoformat()
    return datetime.now(UTC).isoformat()
