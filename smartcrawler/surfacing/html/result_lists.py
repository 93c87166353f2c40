"""A form's result lists, from the first nonsense query to the reason for which they end."""

import random
from collections import Counter
from typing import Literal, NamedTuple

from smartcrawler.forms.model import Form, Submission
from smartcrawler.forms.scripted import awaits_scripts
from smartcrawler.pages.barriers import Barrier
from smartcrawler.pages.notices import NOTICES, notice_on
from smartcrawler.pages.page import Page
from smartcrawler.pages.reply import Reply
from smartcrawler.pages.urls import locate, resolve
from smartcrawler.pages.words import content_words
from smartcrawler.surfacing.html import page_hints
from smartcrawler.surfacing.html.details import read_details
from smartcrawler.surfacing.html.empty_page import EmptyResultPage, plain_lines, says_nothing_found
from smartcrawler.surfacing.html.health import Health
from smartcrawler.surfacing.html.paging import next_page
from smartcrawler.surfacing.html.result_page import ResultPage, advance, read_data, record_id
from smartcrawler.surfacing.html.results import ResultReader, share_with
from smartcrawler.surfacing.html.rows import Result
from smartcrawler.surfacing.html.session import FormSession
from smartcrawler.surfacing.json_results import reports_error
from smartcrawler.surfacing.outcome import StopReason, estimate_total
from smartcrawler.surfacing.queries.planner import Planner
from smartcrawler.surfacing.queries.progress import QueryProgress
from smartcrawler.surfacing.queries.seeds import QuerySeeds
from smartcrawler.surfacing.source import URGENT, NoReply, Progress

# All set by hand.
_NONSENSE_QUERIES = 2  # whose pages show what the empty result page looks like
_MAX_ERRORS = 3  # in a row, after which the source stops
_SAME_PAGES = 4  # replies equal to the nonsense query's, after which the form is taken to ignore queries
_EMPTY_QUERIES = 16  # after which a form that has listed nothing is given up
_PATIENCE = 20  # requests in a row without a new record, after which a source is exhausted
_RECORDS_FOR_MORE_PATIENCE = 200  # each so many add a request to that
_PATIENCE_WHEN_COMPLETE = 2  # in its place, once the stated total is in

_ODD_LETTERS = "jkqvwxz"
_FALLBACK_STARTERS = ("the", "a", "de", "new", "*", "e")
_STALE_TOKEN_STATUSES = (400, 403, 409, 419, 422, 440, 500)
_FAILURES = ("errors", "unreadable", "ignores_query")
_GONE_SILENT = "it no longer lists what it listed before"


class ListRequest(NamedTuple):
    kind: Literal["form", "nonsense", "list"]
    """For the form's own page, the empty result page or a page of results."""
    submission: Submission
    query: str = ""
    progress: QueryProgress | None = None
    """None unless it is for a page of results."""


class ResultLists:
    """Sends the planner's queries through the form, reads the replies, and decides when and why to stop."""

    def __init__(self, form: Form, seeds: QuerySeeds, known: set[str]) -> None:
        """`known` holds the ids of the records seen so far. The sources of a crawl share it."""
        self._site = locate(form.url).site
        self.session = FormSession(form)
        self.planner = Planner(form, seeds)
        self.planner.starters = list(_FALLBACK_STARTERS)
        self.reader = ResultReader(form.query_field)
        self.frame_lines: set[str] = set()
        self.is_rendered = self.may_need_browser = False
        self._has_answered = False
        """Whether any query has been answered with a status of success."""
        self.stop_reason: StopReason | None = None
        self._detail = ""
        self._requests = self._structured = 0
        self._exports: list[str] = []
        self.earlier: Progress | None = None
        """The progress that an earlier run has stored."""
        self._known = known
        self._health = Health()
        self._own_fault = ""
        self._sightings: Counter[str] = Counter()
        self._nonsense = [
            "".join(random.choices(_ODD_LETTERS, k=9)) for _ in range(_NONSENSE_QUERIES) if form.query_field
        ]
        self._usual_barrier: str | None = None
        self._errors = self._barren = self._unchanged = 0

    @property
    def has_listed(self) -> bool:
        """Whether the source has listed a record in this run, be it one that is known already."""
        return bool(self._sightings)

    # Choosing.

    def next_request(self) -> tuple[float, ListRequest] | None:
        while not self.stop_reason:
            if control := self._health.control(self.planner.asked.values()):
                return URGENT, self.request_for(control)
            best = self.planner.best()
            self.stop_reason = self._reason_to_stop() if best else self._final_reason()
            if best and not self.stop_reason:
                request = self.request_for(best[1])
                if resolve(request.submission.url, "about:blank"):
                    return URGENT if request.kind == "nonsense" else best[0], request
                self._fail(request, "its URL is too long")
        return None

    def request_for(self, listing: QueryProgress) -> ListRequest:
        """The query's next request, or the one that has to come before it."""
        if listing.following and not self._nonsense:
            return ListRequest("list", listing.following, listing.query, listing)
        if not self.session.is_fresh:
            return ListRequest("form", Submission("GET", self.session.form.url))
        if self._nonsense:
            return ListRequest("nonsense", self.session.submit(self._nonsense[0], {}), self._nonsense[0])
        return ListRequest("list", self.session.submit(listing.query, listing.values), listing.query, listing)

    def _reason_to_stop(self) -> StopReason | None:
        records = self.planner.lexicon.records
        if not (records or self.has_listed):
            is_deaf = self._unchanged >= _SAME_PAGES and not self.reader.empty_page.says_nothing_found
            has_tried_all = self._barren >= _EMPTY_QUERIES and not self.planner.has_given_queries
            return self._final_reason() if is_deaf or has_tried_all else None
        patience = _PATIENCE + records // _RECORDS_FOR_MORE_PATIENCE
        if self._is_complete() or not records:
            patience = _PATIENCE_WHEN_COMPLETE
        is_dry = self._barren >= patience and not (self.planner.has_given_queries or self.planner.has_open_list)
        return self._final_reason() if is_dry else None

    def _final_reason(self) -> StopReason:
        records = self.planner.lexicon.records
        if self._is_complete():
            return "complete"
        if self._own_fault:
            self._detail = self._own_fault
            return "unreadable"
        if problem := self._health.loss(records, only_topic=self.planner.seeds.only_topic):
            self._detail = problem
            return "errors"
        if records or self.has_listed:
            return "exhausted" if records else "same_records"
        if self.may_need_browser:
            return "needs_browser"
        is_missing = self._barren and not (self._has_answered or self.reader.empty_page.says_nothing_found)
        if is_missing or (self.earlier and self.earlier.estimated_total):
            self._detail = "status 404 for every query" if is_missing else _GONE_SILENT
            return "errors"
        return "ignores_query" if self._unchanged and not self.reader.empty_page.says_nothing_found else "no_results"

    def _is_complete(self) -> bool:
        """Whether the empty query stated a total, and that many records are in."""
        everything = self.planner.asked.get(QueryProgress("", "").key)
        return bool(everything and everything.total and self.planner.lexicon.records == everything.total)

    # Reading replies.

    def accept(self, request: ListRequest, reply: Reply) -> bool:
        """Count the reply, and return whether it is to be read. If not, its barrier or status has been acted on."""
        self._requests += 1
        page, status, is_query = reply.page, reply.status, request.kind != "form"
        if barrier := reply.barrier(request.query):
            self.stop_at(barrier)
        # Some sites answer a search that matches nothing with 404.
        elif status < 300 or (status == 404 and page and is_query):
            self._has_answered |= status < 300 and is_query
            return True
        elif status == 401:
            self.stop("login")
        elif page and status in (403, 429, 503) and (demand := page_hints.access_barrier(page)):
            self.stop(demand)
        elif not is_query and status in (404, 410):
            self.stop("form_gone")
        else:
            self._fail(request, f"status {status}", may_be_stale=status in _STALE_TOKEN_STATUSES)
        return False

    def see_form_page(self, page: Page) -> bool:
        """Learn the site's frame, first words and the form's tokens. Returns whether the form is on the page."""
        self.frame_lines |= plain_lines(page, "")
        self._usual_barrier = page_hints.access_barrier(page)
        common = Counter(content_words(page.text[:20_000])).most_common(8)
        self.planner.starters = [
            text for pair in zip((word for word, _ in common), _FALLBACK_STARTERS, strict=False) for text in pair
        ]
        self.planner.starters += _FALLBACK_STARTERS
        return self.session.renew(page)

    def take(self, request: ListRequest, page: Page | None, content: bytes = b"") -> list[tuple[str, Result]]:
        """Take in a reply, which is a page or else perhaps JSON, and give its new records with their ids."""
        if page and self._is_outage_notice(page):
            self._fail(request, NOTICES["outage"])
            return []
        if request.kind == "form":
            if not (page and self.see_form_page(page)):
                self.stop((page and page_hints.access_barrier(page)) or "form_gone")
            return []
        result_page = self._read_page(request, page) if page else read_data(content, request.submission.url)
        if result_page is None:
            self._fail(request, "its reply is neither HTML nor JSON")
            return []
        if (
            page
            and not result_page.results
            and (barrier := page_hints.access_barrier(page))
            and barrier != self._usual_barrier
        ):
            self.stop(barrier)
            return []
        if not result_page.results and (problem := self._problem_with_empty(request, page, content)):
            self._fail(request, problem)
            return []
        self._errors = 0
        if page:
            self.session.follow(page)
        if request.progress is None:
            self._take_nonsense(request, page, result_page)
            return []
        if request.progress.origin == "control":
            self._health.pass_control()
            return []
        empty_page = self.reader.empty_page
        is_clear = result_page.results or (
            page and empty_page.says_nothing_found and empty_page.is_within(page, request.query)
        )
        self._health.note(is_clear=bool(is_clear))
        return self._take_result_page(request.progress, result_page)

    def take_no_reply(self, request: ListRequest, problem: NoReply) -> None:
        """After a bug of the crawler's own the source goes on, but will not claim to be exhausted."""
        if problem.cause == "robots" and not (request.progress and self.planner.lexicon.records):
            self.stop("robots")
            return
        self._fail(request, problem.detail)
        if problem.cause == "own_fault":
            self._own_fault = problem.detail
            if self.stop_reason:
                self.stop("unreadable", problem.detail)

    def _fail(self, request: ListRequest, detail: str, *, may_be_stale: bool = False) -> None:
        """A refusal may only mean a stale token. A list that fails twice is left for a later run."""
        self._errors += 1
        if self._errors >= _MAX_ERRORS:
            self.stop("errors", detail)
        elif may_be_stale and self.session.has_tokens and self._errors == 1 and request.kind != "form":
            self.session.is_fresh = self.session.tokens_last = False
        elif (
            request.progress
            and request.progress.origin != "control"
            and (self._errors > 1 or not request.progress.pages)
        ):
            self.planner.set_aside(request.progress)
            self._health.note_failure(request.progress, detail)
        elif request.kind == "nonsense":
            del self._nonsense[:1]

    def stop(self, reason: StopReason, detail: str = "") -> None:
        self.stop_reason, self._detail = reason, detail

    def stop_at(self, barrier: Barrier) -> None:
        self.stop("captcha" if barrier == "challenge" else "terms")

    def use_rendering(self, empty_page: Page, nonsense: str) -> None:
        """Read rendered pages from now on, beginning with the nonsense query's."""
        self.is_rendered, self._unchanged = True, 0
        self.reader.empty_page = EmptyResultPage()
        self.reader.empty_page.add(empty_page, nonsense)

    def _is_outage_notice(self, page: Page) -> bool:
        if notice_on(page) != "outage":
            return False
        return not (self.reader.has_known_list(page) or says_nothing_found(page) or awaits_scripts(page))

    def _problem_with_empty(self, request: ListRequest, page: Page | None, content: bytes) -> str | None:
        """Why a reply without results is a failure, if it is one."""
        listing, planner = request.progress, self.planner
        if listing is None:
            return None
        if listing.origin == "control":
            return _GONE_SILENT
        is_empty_page = self.reader.empty_page.is_within(page, request.query) if page else not reports_error(content)
        if not (listing.pages and self._health.breaks_off(listing, planner.page_size, is_empty_page=is_empty_page)):
            return None
        if self._health.shows_cap(listing, is_empty_page=is_empty_page):
            planner.cap = listing.rows
        is_capped = is_empty_page and listing.rows == planner.cap
        return None if is_capped else f"a list broke off after {listing.rows:,} results"

    def _read_page(self, request: ListRequest, page: Page) -> ResultPage:
        listing, reader = request.progress, self.reader
        if listing is None:
            return ResultPage([])
        is_elsewhere = page.address.path not in (*reader.empty_page.paths, locate(request.submission.url).path)
        # Some sites go straight to the record when only one matches.
        if (
            is_elsewhere
            and not listing.pages
            and self.has_listed
            and not reader.has_known_list(page)
            and not page_hints.access_barrier(page)
        ):
            is_match = share_with(request.query, [f"{page.title} {page.text}"]) > 0
            return ResultPage([read_details(page, Result(page.address, "", ""), self.frame_lines)] if is_match else [])
        results = reader.read(page, request.query)
        if not results:
            if reader.empty_page.is_all_of(page, request.query):
                self._unchanged += 1
            return ResultPage([])
        if not listing.pages and not (self._exports and (request.query or listing.values)):
            self._exports = page_hints.exports(page)
        shown = " ".join(result.text for result in results)
        total = page_hints.stated_total(line for line in page.lines if line not in shown)
        return ResultPage(results, total, next_page(page, listing.pages + 1, self.session.form))

    def _take_nonsense(self, request: ListRequest, page: Page | None, result_page: ResultPage) -> None:
        empty_page = self.reader.empty_page
        if page and empty_page.samples and self.session.has_tokens and self.session.tokens_last:
            shared = len(empty_page.lines & plain_lines(page, request.query))
            if 2 * shared < len(empty_page.lines):
                self.session.is_fresh = self.session.tokens_last = False
                return
        self._nonsense.pop(0)
        if page:
            empty_page.add(page, request.query)
            self.frame_lines |= empty_page.lines if not self._nonsense else set()
        elif result_page.results:
            self.stop("ignores_query")

    def _take_result_page(self, listing: QueryProgress, result_page: ResultPage) -> list[tuple[str, Result]]:
        listed = {record_id(self._site, result): result for result in result_page.results}
        advance(listing, result_page, list(listed), self.session.form)
        self._sightings.update(listed.keys())
        for key in listed:
            self.planner.lexicon.see_again(key)
        new = [(key, result) for key, result in listed.items() if key not in self._known]
        for key, result in new:
            self.remember(key, f"{result.title} {result.text}", is_structured=bool(result.data))
        self._barren = 0 if new else self._barren + 1
        self.planner.note(listing, len(listed), len(new))
        return new

    # Records and progress.

    def remember(self, key: str, text: str, *, is_structured: bool) -> None:
        self._known.add(key)
        self.planner.lexicon.add(key, text)
        self.planner.searches.see(text)
        if is_structured:
            self._structured += 1

    def resume(self, earlier: Progress, queries: list[QueryProgress]) -> None:
        """Go on from an earlier run, whose records have been given back already."""
        self._requests, self._exports = earlier.requests, earlier.exports
        self.is_rendered = earlier.state["rendered"]
        # A run that kept to the topic dropped records from its lists, so a run for all has to read them again.
        if self.planner.seeds.only_topic or not earlier.state["only_topic"]:
            # What a failing source left empty is asked again, and so is a list whose session is over.
            had_failed = earlier.stop_reason in _FAILURES
            self._barren = earlier.state["barren"] if self.planner.lexicon.records and not had_failed else 0
            for query in queries:
                if not had_failed or (query.rows and not (query.following and query.needs_session)):
                    self.planner.restore(query)

    def progress(self, given_fields: int) -> Progress:
        """`given_fields` counts the records that got their first fields from their own pages."""
        records = self.planner.lexicon.records
        progress = Progress(
            stop_reason=self.stop_reason or "unfinished",
            detail=self._detail,
            estimated_total=self._estimated_total() if records else None,
            queries=len(self.planner.asked),
            requests=self._requests,
            structured=2 * (self._structured + given_fields) > records,
            exports=self._exports,
            state={"rendered": self.is_rendered, "barren": self._barren, "only_topic": self.planner.seeds.only_topic},
        )
        if (earlier := self.earlier) and not records:
            progress.estimated_total, progress.structured = earlier.estimated_total, earlier.structured
            progress.exports, progress.state["rendered"] = earlier.exports, earlier.state["rendered"]
        return progress

    def _estimated_total(self) -> int | None:
        records, asked = self.planner.lexicon.records, self.planner.asked.values()
        stated = max((listing.total or 0 for listing in asked), default=0)
        if self._is_complete() or self.stop_reason == "exhausted" or (stated >= records and self.planner.cap is None):
            return max(stated, records)
        return estimate_total(records, stated, self._sightings.values())
