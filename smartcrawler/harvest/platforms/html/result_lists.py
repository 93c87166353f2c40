"""A form's result lists: the request for each page, and what its reply does to the harvest."""

import random
from typing import Literal, NamedTuple

from smartcrawler.forms.model import Form, Submission
from smartcrawler.forms.reader import read_forms
from smartcrawler.forms.scripted import awaits_scripts
from smartcrawler.harvest.old_lists.endings import GONE_SILENT
from smartcrawler.harvest.old_lists.ledger import Ledger
from smartcrawler.harvest.old_lists.page import ResultPage
from smartcrawler.harvest.platforms.html import detours, messages
from smartcrawler.harvest.platforms.html.boilerplate import Boilerplate, EmptyResultPage
from smartcrawler.harvest.platforms.html.details import read_details
from smartcrawler.harvest.platforms.html.health import Health
from smartcrawler.harvest.platforms.html.list_finder import share_with
from smartcrawler.harvest.platforms.html.messages import NOTHING_FOUND, refusal_in
from smartcrawler.harvest.platforms.html.pager import Pager
from smartcrawler.harvest.platforms.html.pauses import Pauses
from smartcrawler.harvest.platforms.html.result_page import ResultPages
from smartcrawler.harvest.platforms.html.results import ResultReader
from smartcrawler.harvest.platforms.html.session import FormSession
from smartcrawler.harvest.platforms.protocols.detection import answering
from smartcrawler.harvest.queries.progress import QueryProgress
from smartcrawler.harvest.records.record import Result
from smartcrawler.harvest.source import URGENT, NoReply, SourceOptions
from smartcrawler.harvest.stopping import Ending, StopReason
from smartcrawler.pages.barriers import Barrier
from smartcrawler.pages.notices import NOTICES, notice_on
from smartcrawler.pages.page import Page
from smartcrawler.pages.reply import Reply
from smartcrawler.pages.urls import locate, resolve
from smartcrawler.pages.words import fold

# All set by hand.
_NONSENSE_QUERIES = 2  # whose pages show what the empty result page looks like
_MAX_ERRORS = 3  # in a row, after which the source stops
_DETOURS = 4  # frames and reloads between a query and its list

_ODD_LETTERS = "jkqvwxz"
_STALE_TOKEN_STATUSES = (400, 403, 409, 419, 422, 440, 500)


class ListRequest(NamedTuple):
    kind: Literal["form", "nonsense", "list"]
    """For the form's own page, the empty result page or a page of results."""
    submission: Submission
    query: str = ""
    progress: QueryProgress | None = None
    """None unless it is for a page of results."""
    detours: int = 0
    """How many frames and reloads have led to it."""


class ResultLists:
    """Sends the planner's queries through the form, and tells replies with results from all the others."""

    def __init__(self, form: Form, options: SourceOptions) -> None:
        self.session = FormSession(form, options.fill)
        self.ledger = Ledger(form, options)
        self.pages = ResultPages(form.query_field, Pager(options.browser))
        self.frame = Boilerplate()
        self.pauses = Pauses()
        self.is_rendered = bool(form.interface.get("is_typed"))
        self.ending: Ending | None = None
        self.found_forms: list[Form] = []
        """The forms that this one has led to, and that have not been handed on yet."""
        self.was_clear = True
        """Whether the last list had results, or showed that it has none."""
        self._signs = self.ledger.endings.signs
        self._health = Health()
        self._nonsense = self._make_nonsense()
        self._detour: ListRequest | None = None
        self._frameset: ResultPages | None = None
        """What reads the page around the frame, if the results come in one."""
        self._first_steps = {form.id}
        self._usual_barrier: str | None = None
        self._errors = 0

    # Choosing.

    def next_request(self) -> tuple[float, ListRequest] | None:
        ledger = self.ledger
        while not self.ending:
            if self._detour:
                return URGENT, self._detour
            if control := self._health.control(ledger.planner.asked.values()):
                return URGENT, self.request_for(control)
            best = ledger.endings.next_query(has_own_records=ledger.has_own_records)
            if best is None:
                loss = self._health.loss(ledger.planner.held(), only_topic=ledger.planner.seeds.only_topic)
                self.ending = ledger.endings.verdict(loss, has_own_records=ledger.has_own_records)
                break
            request = self.request_for(best[1])
            if resolve(request.submission.url, "about:blank"):
                return URGENT if request.kind == "nonsense" else best[0], request
            self._fail(request, "its URL is too long")
        return None

    def request_for(self, listing: QueryProgress) -> ListRequest:
        """The query's next request, or the one that has to come before it."""
        session = self.session
        if self._detour:
            return self._detour
        if listing.following and not self._nonsense:
            return ListRequest("list", listing.following, listing.query, listing)
        if not session.is_fresh:
            return ListRequest("form", session.opening_request)
        if self._nonsense:
            nonsense = self._nonsense[0]
            return ListRequest("nonsense", session.submit(nonsense, self.ledger.planner.selects.needed), nonsense)
        return ListRequest("list", session.submit(listing.query, listing.values), listing.query, listing)

    def stop(self, reason: StopReason, detail: str = "") -> None:
        self.ending = Ending(reason, detail)

    def stop_at(self, barrier: Barrier) -> None:
        self.stop("captcha" if barrier == "challenge" else "terms")

    # Reading replies.

    def accept(self, request: ListRequest, reply: Reply) -> bool:
        """Count the reply, and return whether it is to be read. If not, its barrier or status has been acted on."""
        self.ledger.requests += 1
        self._detour = None
        page, status, is_query = reply.page, reply.status, request.kind != "form"
        if barrier := reply.barrier(request.query):
            self.stop_at(barrier)
        # Some sites answer a search that matches nothing with 404.
        elif status < 300 or (status == 404 and page and is_query):
            self._signs.has_answered |= status < 300 and is_query
            return True
        elif status == 401:
            self.stop("login")
        elif page and status in (403, 429, 503) and (demand := messages.access_barrier(page)):
            self.stop(demand)
        elif not is_query and status in (404, 410):
            self.stop("form_gone")
        elif status == 429:  # the downloader waits before the request is made again
            self._errors += 1
            if self._errors >= _MAX_ERRORS:
                self.stop("throttled", "status 429")
        elif not (status < 500 and request.progress and self.ledger.try_another_way(request.progress)):
            self._fail(request, f"status {status}", may_be_stale=status in _STALE_TOKEN_STATUSES)
        return False

    def see_form_page(self, page: Page) -> bool:
        """Learn the site's frame, first words and the form's tokens. Returns whether the form is on the page."""
        has_form = self.session.renew(page)
        if has_form and not self.ledger.planner.asked:
            self.frame.add(page)
            self._usual_barrier = messages.access_barrier(page)
            self._first_steps.update(form.id for form in read_forms(page))
            self.ledger.planner.take_starters(page.text)
        return has_form

    async def take(self, request: ListRequest, reply: Reply) -> list[tuple[str, Result]]:
        """Take in a reply that has been accepted, and give its new records with their ids."""
        page = reply.page
        if request.kind == "form":
            if not ((page and self.see_form_page(page)) or self._is_no_answer(request, page)):
                self.stop((page and messages.access_barrier(page)) or "form_gone")
            return []
        if endpoint := answering(reply, self.session.form):
            self.found_forms.append(endpoint)
            self.stop("same_records", f"it is answered by {endpoint.protocol}")
            return []
        listing = request.progress or QueryProgress(request.query, "nonsense")
        found = await self._read(request, reply, listing)
        if found is None:
            self.take_no_reply(request, NoReply("own_fault", "its reply is neither HTML, JSON nor a protocol's"))
            return []
        if not found.results and self._is_no_list(request, page, found):
            return []
        self._errors = 0
        self.pauses.note_answer()
        if page:
            self.session.follow(page)
        if request.progress is None:
            self._take_nonsense(request, page, found)
        elif listing.origin == "control":
            for ended in self._health.pass_control():
                self.ledger.end(ended)
        else:
            is_clear = bool(found.results or found.refusal) or self._says_nothing(page)
            self._health.note(is_clear=is_clear)
            self.was_clear = is_clear or not (page or found.reports_error)
            is_general = not (self.ledger.exports and (listing.query or listing.values))
            if page and found.results and not listing.pages and is_general:
                self.ledger.exports = messages.exports(page)
            return self.ledger.take(listing, found, self.pages.wordings)
        return []

    def take_no_reply(self, request: ListRequest, problem: NoReply) -> None:
        """After a shortcoming of the crawler's own the source goes on, but will not claim to be exhausted."""
        self._detour = None
        if problem.cause == "robots" and not (request.progress and self.ledger.planner.lexicon.records):
            self.stop("robots")
            return
        self._fail(request, problem.detail)
        if problem.cause == "own_fault":
            self._signs.own_fault = problem.detail
            if self.ending:
                self.stop("unreadable", problem.detail)

    def use_rendering(self, empty_page: Page, nonsense: str) -> None:
        """Read rendered pages from now on, beginning with the nonsense query's."""
        self.is_rendered, self._signs.unchanged = True, 0
        self.pages.reader.empty_page = EmptyResultPage()
        self._learn_empty_page(empty_page, nonsense)

    async def _read(self, request: ListRequest, reply: Reply, listing: QueryProgress) -> ResultPage | None:
        page, form = reply.page, self.session.form
        if page and (request.progress is None or self._is_outage_notice(page)):
            return ResultPage()
        if page and self._is_record_page(request, page, listing):
            is_match = share_with(request.query, [f"{page.title} {page.text}"]) > 0
            return ResultPage([read_details(page, Result(page.address, "", ""), self.frame)] if is_match else [])
        pages = self._frameset if self._frameset and not (request.detours or listing.pages) else self.pages
        found = await pages.read(reply, request.submission, listing, form)
        may_be_first_step = (
            page and found and not (found.total or found.refusal == "too_many" or listing.pages or form.pattern)
        )
        if page and found and may_be_first_step and self._leads_to_form(request, page, found):
            return ResultPage()
        return found

    def _is_record_page(self, request: ListRequest, page: Page, listing: QueryProgress) -> bool:
        """Some sites go straight to the record when only one matches."""
        reader = self.pages.reader
        is_elsewhere = page.address.path not in (*reader.empty_page.paths, locate(request.submission.url).path)
        if not (is_elsewhere and request.query and self.ledger.has_listed) or listing.pages or self._frameset:
            return False
        return not (
            reader.empty_page.is_all_of(page, request.query)
            or reader.has_known_list(page)
            or messages.access_barrier(page)
            or refusal_in(page.lines) == "too_many"
        )

    def _leads_to_form(self, request: ListRequest, page: Page, found: ResultPage) -> bool:
        """Whether the reply is the second step of a search. What looked like rows there are its hints and labels."""
        if any(result.address or result.data for result in found.results) or self._says_nothing(page):
            return False
        if share_with(request.query, [result.text for result in found.results] or [""]) >= 0.5:
            return False
        listing, selects = request.progress, self.ledger.planner.selects
        if listing and listing.values and selects.offer(listing, self.session.choices_on(page)):
            return True
        if self.ledger.has_listed:
            return False
        forms = detours.second_steps(page, request.submission, self._first_steps)
        self.found_forms += forms
        self._signs.leads_to_forms |= bool(forms)
        self._signs.barren = 0 if forms and request.progress and request.progress.values else self._signs.barren
        return bool(forms)

    def _is_no_list(self, request: ListRequest, page: Page | None, found: ResultPage) -> bool:
        """Whether a reply without results is something else than an empty list. If so, it has been acted on."""
        if self._is_no_answer(request, page) or (page and self._takes_detour(request, page, found)):
            return True
        if page and (barrier := messages.access_barrier(page)) and barrier != self._usual_barrier:
            self.stop(barrier)
            return True
        listing = request.progress
        if listing and self.ledger.try_another_way(listing):
            return True
        if listing and (problem := self._problem_with_empty(listing, page, found)):
            self._fail(request, problem, may_be_stale=listing.origin == "control")
            return True
        if page and listing and self.pages.reader.empty_page.is_all_of(page, request.query):
            self._signs.unchanged += 1
        return False

    def _is_no_answer(self, request: ListRequest, page: Page | None) -> bool:
        """Whether the page asks for a pause or tells of an outage. If so, the request is made again."""
        if page is None:
            return False
        is_empty_page = request.kind == "nonsense" and NOTHING_FOUND.search(fold(page.text))
        if not is_empty_page and self.pauses.is_asked_for(page, self.frame.lines):
            if self.pauses.refusal:
                self.stop("throttled", self.pauses.refusal)
            elif target := detours.reload_of(page):
                self._detour = request._replace(submission=target, detours=request.detours + 1)
            else:
                self.session.spend_tokens()
        elif self._is_outage_notice(page):
            self._fail(request, NOTICES["outage"])
        else:
            return False
        return True

    def _takes_detour(self, request: ListRequest, page: Page, found: ResultPage) -> bool:
        """A frame is only tried once a real query has shown no list around it. Its empty page is then learned first."""
        if request.detours >= _DETOURS or found.refusal or NOTHING_FOUND.search(fold(page.text)):
            return False
        target = detours.reload_of(page)
        if target:
            self.pauses.seconds = request.detours + 1.0
        elif found.total and not (self._frameset or detours.frame_in(page, request.query)):
            target = detours.way_to_list(page, found.total.number, self.pages.reader.empty_page.links)
            if target and request.progress:
                request.progress.total, request.progress.precision = found.total
        elif (target := detours.frame_in(page, request.query)) and not self._frameset:
            if request.progress is None or self.ledger.has_listed:
                return False
            self._frameset, self.pages = self.pages, ResultPages(self.session.form.query_field, self.pages.pager)
            self._nonsense = self._make_nonsense()
            self.session.spend_tokens()
            return True
        if target:
            self._detour = request._replace(submission=target, detours=request.detours + 1)
        return target is not None

    def _fail(self, request: ListRequest, detail: str, *, may_be_stale: bool = False) -> None:
        """A refusal may only mean a stale token. A list that fails twice is left for a later run."""
        listing, planner = request.progress, self.ledger.planner
        self._errors += 1
        if self._errors >= _MAX_ERRORS:
            self.stop("errors", detail)
        elif listing and listing.pages and listing.needs_session and planner.start_again(listing):
            self.session.spend_tokens()
        elif may_be_stale and self.session.has_tokens and self._errors == 1 and request.kind != "form":
            self.session.is_fresh = self.session.tokens_last = False
        elif listing and listing.origin != "control" and (self._errors > 1 or not listing.pages):
            planner.set_aside(listing)
            self._health.note_failure(listing, detail)
        elif request.kind == "nonsense":
            del self._nonsense[:1]

    def _is_outage_notice(self, page: Page) -> bool:
        if notice_on(page) != "outage":
            return False
        return not (
            self.pages.reader.has_known_list(page) or NOTHING_FOUND.search(fold(page.text)) or awaits_scripts(page)
        )

    def _says_nothing(self, page: Page | None) -> bool:
        empty_page = self.pages.reader.empty_page
        if page and not empty_page.samples:
            return NOTHING_FOUND.search(fold(page.text)) is not None
        return page is not None and empty_page.says_nothing_found and empty_page.is_within(page)

    def _problem_with_empty(self, listing: QueryProgress, page: Page | None, found: ResultPage) -> str | None:
        """Why a reply without results is a failure, if it is one."""
        planner = self.ledger.planner
        if listing.origin == "control":
            return GONE_SILENT
        if planner.may_have_expired(listing):
            return "its session has expired"
        if (
            not listing.pages
            or found.refusal == "too_many"
            or listing.obstacle
            or (listing.counter and not listing.total)
        ):
            return None
        is_empty_page = self.pages.reader.empty_page.is_within(page) if page else not found.reports_error
        was_a_guess = listing.counter and listing.pages == 1 and page and is_empty_page
        if was_a_guess or not self._health.breaks_off(listing, planner.page_size, is_empty_page=is_empty_page):
            return None
        if self._health.shows_cap(listing, is_empty_page=is_empty_page):
            planner.cap = listing.rows
        is_capped = is_empty_page and listing.rows == planner.cap
        return None if is_capped else f"a list broke off after {listing.rows:,} results"

    def _take_nonsense(self, request: ListRequest, page: Page | None, found: ResultPage) -> None:
        """A second empty page that is unlike the first may only say that the form's token has been used."""
        empty_page = self.pages.reader.empty_page
        is_unlike = page and empty_page.samples and not empty_page.resembles(page)
        if self.session.doubts_tokens(is_unlike=bool(is_unlike)):
            return
        own = [line for line in page.lines if fold(line) not in self.frame.lines] if page and self.frame.lines else []
        self._signs.wants_more_fields = refusal_in(own) == "incomplete"
        if self._signs.wants_more_fields and self.ledger.planner.selects.take_as_needed():
            return
        self._nonsense.pop(0)
        if page:
            self._learn_empty_page(page, request.query)
        elif found.results:
            self.stop("ignores_query")

    def _learn_empty_page(self, page: Page, nonsense: str) -> None:
        self._signs.lists_for_nonsense = bool(ResultReader(None).read(page, "").results)
        self.pages.reader.empty_page.add(page, nonsense)
        self._signs.says_nothing_found = self.pages.reader.empty_page.says_nothing_found
        self.frame.add(page)

    def _make_nonsense(self) -> list[str]:
        count = _NONSENSE_QUERIES if self.session.form.query_field else 0
        return ["".join(random.choices(_ODD_LETTERS, k=9)) for _ in range(count)]
