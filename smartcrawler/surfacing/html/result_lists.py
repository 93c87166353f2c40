"""One form's surfacing, from its first nonsense query to the reason it stops."""

import hashlib
import random
from collections import Counter
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple
from urllib.parse import unquote_plus

from smartcrawler.forms.model import Form, Submission
from smartcrawler.forms.scripted import awaits_scripts, has_scripts
from smartcrawler.pages.notices import NOTICES, notice_on
from smartcrawler.pages.page import Page
from smartcrawler.pages.urls import locate, resolve
from smartcrawler.pages.words import content_words, fold
from smartcrawler.surfacing.html import page_hints
from smartcrawler.surfacing.html.details import read_details
from smartcrawler.surfacing.html.empty_page import EmptyResultPage, plain_lines, says_nothing_found
from smartcrawler.surfacing.html.health import Health
from smartcrawler.surfacing.html.paging import next_page
from smartcrawler.surfacing.html.results import ResultReader, share_with
from smartcrawler.surfacing.html.rows import Result
from smartcrawler.surfacing.html.session import FormSession
from smartcrawler.surfacing.json_results import read_json, reports_error
from smartcrawler.surfacing.outcome import estimate_total
from smartcrawler.surfacing.queries.planner import URGENT, Planner, QuerySeeds
from smartcrawler.surfacing.queries.progress import QueryProgress

_NONSENSE_QUERIES, _ODD_LETTERS = 2, "jkqvwxz"
_FALLBACK_STARTERS = ("the", "a", "de", "new", "*", "e")
_ERRORS, _RENDER_TRIALS = 3, 3
_SAME_PAGES, _EMPTY_QUERIES = 4, 16
_PATIENCE, _PATIENCE_WHEN_COMPLETE = 20, 2
_FAILURES = ("errors", "unreadable", "ignores_query")
_GONE_SILENT = "it no longer lists what it listed before"


@dataclass(eq=False)
class Task:
    source: "Source"
    kind: Literal["form", "nonsense", "list"]
    submission: Submission
    query: str = ""
    listing: QueryProgress | None = None


class ResultPage(NamedTuple):
    """What one reply lists."""

    results: list[Result]
    total: int | None = None
    following: Submission | None = None


class Source:
    def __init__(self, key: str, form: Form, seeds: QuerySeeds, known: set[str]) -> None:
        """`known` holds the ids of the records seen so far. The sources of a crawl share it."""
        self.id, self.site = key, locate(form.url).site
        self.session = FormSession(form)
        self.planner = Planner(form, seeds)
        self.planner.starters = list(_FALLBACK_STARTERS)
        self.reader = ResultReader(form.query_field)
        self.frame_lines: set[str] = set()
        self.is_rendered = self.may_need_browser = False
        self.has_answered = False
        """Whether any query has been answered with a status of success."""
        self.stop_reason: str | None = None
        self.detail = ""
        self.requests = self.structured = 0
        self.exports: list[str] = []
        self.earlier: dict[str, Any] = {}
        """The progress that an earlier run has stored."""
        self._known = known
        self._health = Health()
        self._own_fault = ""
        self._sightings: Counter[str] = Counter()
        self._nonsense = [
            "".join(random.choices(_ODD_LETTERS, k=9)) for _ in range(_NONSENSE_QUERIES) if form.query_field
        ]
        self._usual_wall: str | None = None
        self._errors = self._barren = self._unchanged = self._render_trials = 0

    # Choosing.

    def next_task(self) -> tuple[float, Task] | None:
        while not self.stop_reason:
            if control := self._health.control(self.planner.listings.values()):
                return URGENT, self.task_for(control)
            best = self.planner.best()
            self.stop_reason = self._reason_to_stop() if best else self._verdict()
            if best and not self.stop_reason:
                task = self.task_for(best[1])
                if resolve(task.submission.url, "about:blank"):
                    return URGENT if task.kind == "nonsense" else best[0], task
                self.fail(task, "its URL is too long")
        return None

    def task_for(self, listing: QueryProgress) -> Task:
        """The listing's next request, or the one that has to come before it."""
        if listing.following and not self._nonsense:
            return Task(self, "list", listing.following, listing.query, listing)
        if not self.session.is_fresh:
            return Task(self, "form", Submission("GET", self.session.form.url))
        if self._nonsense:
            return Task(self, "nonsense", self.session.submit(self._nonsense[0], {}), self._nonsense[0])
        return Task(self, "list", self.session.submit(listing.query, listing.values), listing.query, listing)

    def _reason_to_stop(self) -> str | None:
        records = self.planner.lexicon.records
        if not (records or self._sightings):
            is_deaf = self._unchanged >= _SAME_PAGES and not self.reader.empty_page.says_nothing_found
            has_tried_all = self._barren >= _EMPTY_QUERIES and not self.planner.has_given_queries
            return self._verdict() if is_deaf or has_tried_all else None
        patience = _PATIENCE_WHEN_COMPLETE if self._is_complete() or not records else _PATIENCE + records // 200
        is_dry = self._barren >= patience and not (self.planner.has_given_queries or self.planner.has_open_list)
        return self._verdict() if is_dry else None

    def _verdict(self) -> str:
        records = self.planner.lexicon.records
        if self._is_complete():
            return "complete"
        if self._own_fault:
            self.detail = self._own_fault
            return "unreadable"
        if problem := self._health.loss(records, only_topic=self.planner.seeds.only_topic):
            self.detail = problem
            return "errors"
        if records or self._sightings:
            return "exhausted" if records else "same_records"
        if self.may_need_browser:
            return "needs_browser"
        is_missing = self._barren and not (self.has_answered or self.reader.empty_page.says_nothing_found)
        if is_missing or self.earlier.get("estimated_total"):
            self.detail = "status 404 for every query" if is_missing else _GONE_SILENT
            return "errors"
        return "ignores_query" if self._unchanged and not self.reader.empty_page.says_nothing_found else "no_results"

    def _is_complete(self) -> bool:
        """Whether the empty query stated a total, and that many records are in."""
        everything = self.planner.listings.get(QueryProgress("", "").key)
        return bool(everything and everything.total and self.planner.lexicon.records == everything.total)

    # Reading replies.

    def see_form_page(self, page: Page) -> bool:
        self.frame_lines |= plain_lines(page, "")
        self._usual_wall = page_hints.access_barrier(page)
        common = Counter(content_words(page.text[:20_000])).most_common(8)
        self.planner.starters = [
            text for pair in zip((word for word, _ in common), _FALLBACK_STARTERS, strict=False) for text in pair
        ]
        self.planner.starters += _FALLBACK_STARTERS
        return self.session.renew(page)

    def take(self, task: Task, page: Page | None, content: bytes = b"") -> list[tuple[str, Result]]:
        """Take in a reply, which is a page or else perhaps JSON, and give its new records with their ids."""
        if page and self._is_outage_notice(page):
            self.fail(task, NOTICES["outage"])
            return []
        if task.kind == "form":
            if not (page and self.see_form_page(page)):
                self.stop((page and page_hints.access_barrier(page)) or "form_gone")
            return []
        result_page = self._read_page(task, page) if page else _read_data(content, task.submission.url)
        if result_page is None:
            self.fail(task, "its reply is neither HTML nor JSON")
            return []
        if (
            page
            and not result_page.results
            and (access_barrier := page_hints.access_barrier(page))
            and access_barrier != self._usual_wall
        ):
            self.stop(access_barrier)
            return []
        if not result_page.results and (problem := self._problem_with_empty(task, page, content)):
            self.fail(task, problem)
            return []
        self._errors = 0
        if page:
            self.session.follow(page)
        if task.listing is None:
            self._take_nonsense(task, page, result_page)
            return []
        if task.listing.origin == "control":
            self._health.pass_control()
            return []
        empty_page = self.reader.empty_page
        is_clear = result_page.results or (
            page and empty_page.says_nothing_found and empty_page.is_within(page, task.query)
        )
        self._health.note(is_clear=bool(is_clear))
        return self._take_result_page(task.listing, result_page)

    def fail(self, task: Task, detail: str, *, may_be_stale: bool = False) -> None:
        """A refusal may only mean a stale token. A list that fails twice is left for a later run."""
        self._errors += 1
        if self._errors >= _ERRORS:
            self.stop("errors", detail)
        elif may_be_stale and self.session.has_tokens and self._errors == 1 and task.kind != "form":
            self.session.is_fresh = self.session.tokens_last = False
        elif task.listing and task.listing.origin != "control" and (self._errors > 1 or not task.listing.pages):
            self.planner.set_aside(task.listing)
            self._health.note_failure(task.listing, detail)
        elif task.kind == "nonsense":
            del self._nonsense[:1]

    def fail_by_own_fault(self, task: Task, detail: str) -> None:
        """The reply was not read because of a bug here. The source goes on, but will not claim to be exhausted."""
        self._own_fault = detail
        self.fail(task, detail)
        if self.stop_reason:
            self.stop("unreadable", detail)

    def stop(self, reason: str, detail: str = "") -> None:
        self.stop_reason, self.detail = reason, detail

    def wants_render_trial(self, task: Task, page: Page) -> bool:
        """Whether a real query got the nonsense query's HTML, so that a script may be what lists the results."""
        empty_page = self.reader.empty_page
        is_open = (
            not (self.is_rendered or self._sightings or empty_page.says_nothing_found)
            and self._render_trials < _RENDER_TRIALS
        )
        wanted = (
            is_open
            and bool(task.listing and task.query)
            and has_scripts(page)
            and empty_page.is_all_of(page, task.query)
        )
        self._render_trials += wanted
        return wanted

    def use_rendering(self, empty_page: Page, nonsense: str) -> None:
        self.is_rendered, self._unchanged = True, 0
        self.reader.empty_page = EmptyResultPage()
        self.reader.empty_page.add(empty_page, nonsense)

    def _is_outage_notice(self, page: Page) -> bool:
        if notice_on(page) != "outage":
            return False
        return not (self.reader.has_known_list(page) or says_nothing_found(page) or awaits_scripts(page))

    def _problem_with_empty(self, task: Task, page: Page | None, content: bytes) -> str | None:
        """Why a reply without results is a failure, if it is one."""
        listing, planner = task.listing, self.planner
        if listing is None:
            return None
        if listing.origin == "control":
            return _GONE_SILENT
        is_empty_page = self.reader.empty_page.is_within(page, task.query) if page else not reports_error(content)
        if not (listing.pages and self._health.breaks_off(listing, planner.page_size, is_empty_page=is_empty_page)):
            return None
        if self._health.shows_cap(listing, is_empty_page=is_empty_page):
            planner.cap = listing.rows
        is_capped = is_empty_page and listing.rows == planner.cap
        return None if is_capped else f"a list broke off after {listing.rows:,} results"

    def _read_page(self, task: Task, page: Page) -> ResultPage:
        listing, reader = task.listing, self.reader
        if listing is None:
            return ResultPage([])
        is_elsewhere = page.address.path not in (*reader.empty_page.paths, locate(task.submission.url).path)
        # Some sites go straight to the record when only one matches.
        if (
            is_elsewhere
            and not listing.pages
            and self._sightings
            and not reader.has_known_list(page)
            and not page_hints.access_barrier(page)
        ):
            is_match = share_with(task.query, [f"{page.title} {page.text}"]) > 0
            return ResultPage([read_details(page, Result(page.address, "", ""), self.frame_lines)] if is_match else [])
        results = reader.read(page, task.query)
        if not results:
            self._unchanged += reader.empty_page.is_all_of(page, task.query)
            return ResultPage([])
        if not listing.pages and not (self.exports and (task.query or listing.values)):
            self.exports = page_hints.exports(page)
        shown = " ".join(result.text for result in results)
        total = page_hints.stated_total(line for line in page.lines if line not in shown)
        return ResultPage(results, total, next_page(page, listing.pages + 1, self.session.form))

    def _take_nonsense(self, task: Task, page: Page | None, result_page: ResultPage) -> None:
        empty_page = self.reader.empty_page
        if page and empty_page.samples and self.session.has_tokens and self.session.tokens_last:
            shared = len(empty_page.lines & plain_lines(page, task.query))
            if 2 * shared < len(empty_page.lines):
                self.session.is_fresh = self.session.tokens_last = False
                return
        self._nonsense.pop(0)
        if page:
            empty_page.add(page, task.query)
            self.frame_lines |= empty_page.lines if not self._nonsense else set()
        elif result_page.results:
            self.stop("ignores_query")

    def _take_result_page(self, listing: QueryProgress, result_page: ResultPage) -> list[tuple[str, Result]]:
        listed = {self.id_of(result): result for result in result_page.results}
        mark = _digest(*listed)
        is_repeat = listing.pages > 0 and mark in (listing.first_page, listing.last_page)
        listing.pages += 1
        listing.first_page, listing.last_page = listing.first_page or mark, mark
        listing.rows += 0 if is_repeat else len(listed)
        listing.total = result_page.total if result_page.total and result_page.total >= listing.rows else listing.total
        listing.following = following = None if is_repeat else result_page.following
        if following:
            asked = fold(unquote_plus(f"{following.url} {following.body.decode('latin-1')}"))
            listing.needs_session = following.method == "POST" or (
                fold(listing.query) not in asked and self.session.form.method == "POST"
            )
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

    def id_of(self, result: Result) -> str:
        return _digest(self.site, result.address.key if result.address else fold(result.text))

    def remember(self, key: str, text: str, *, is_structured: bool) -> None:
        self._known.add(key)
        self.planner.lexicon.add(key, text)
        self.planner.searches.see(text)
        self.structured += is_structured

    def restore(self, progress: dict[str, Any], listings: list[QueryProgress]) -> None:
        """Go on from an earlier run, whose records have been given back already."""
        self.requests, self.exports = progress["requests"], progress["exports"]
        self.is_rendered = progress["rendered"]
        # A run that kept to the topic dropped records from its lists, so a run for all has to read them again.
        if self.planner.seeds.only_topic or not progress["only_topic"]:
            # What a failing source left empty is asked again, and so is a list whose session is over.
            had_failed = progress["stop_reason"] in _FAILURES
            self._barren = progress["barren"] if self.planner.lexicon.records and not had_failed else 0
            for listing in listings:
                if not had_failed or (listing.rows and not (listing.following and listing.needs_session)):
                    self.planner.restore(listing)

    def progress(self) -> dict[str, Any]:
        records = self.planner.lexicon.records
        progress = {
            "stop_reason": self.stop_reason or "unfinished",
            "detail": self.detail,
            "estimated_total": self._estimated_total() if records else None,
            "queries": len(self.planner.listings),
            "requests": self.requests,
            "structured": 2 * self.structured > records,
            "exports": self.exports,
            "rendered": self.is_rendered,
            "barren": self._barren,
            "only_topic": self.planner.seeds.only_topic,
        }
        kept = () if records or not self.earlier else ("estimated_total", "structured", "exports", "rendered")
        return progress | {name: self.earlier[name] for name in kept}

    def _estimated_total(self) -> int | None:
        records, listings = self.planner.lexicon.records, self.planner.listings.values()
        stated = max((listing.total or 0 for listing in listings), default=0)
        if self._is_complete() or self.stop_reason == "exhausted" or (stated >= records and self.planner.cap is None):
            return max(stated, records)
        return estimate_total(records, stated, self._sightings.values())


def _read_data(content: bytes, url: str) -> ResultPage | None:
    found = read_json(content, url)
    return found and ResultPage(found[0], found[1], found[2] and Submission("GET", found[2].url))


def _digest(*parts: str) -> str:
    return hashlib.blake2b("\n".join(parts).encode(), digest_size=10).hexdigest()
