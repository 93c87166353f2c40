"""One source's work in a run: its lists first, then its records' own pages."""

import random
from collections import Counter, deque
from dataclasses import dataclass, field
from typing import Any, Literal

from smartcrawler.items import RecordItem
from smartcrawler.pages.notices import EMPTIED, NOTICES, has_lost_much, is_bare, notice_in, notice_on
from smartcrawler.pages.page import Page
from smartcrawler.surfacing.html import page_hints
from smartcrawler.surfacing.html.details import adds_little, is_same_record, read_details, repeats_row
from smartcrawler.surfacing.html.result_lists import Source, Task
from smartcrawler.surfacing.html.rows import Result
from smartcrawler.surfacing.outcome import ACCESS_BARRIERS, SOURCE_STOPS
from smartcrawler.surfacing.queries.planner import URGENT

AFTER_LISTS = 0.001
BARRIER_STRAIN = 7  # on the patience, so that three challenges in a row are the last

_SAMPLED_DETAILS = 3
_WALL_TEXT = 500
_PATIENCE = 20  # records' pages in a row that may fail
_FAILURES_TO_SHUFFLE = 3


@dataclass(eq=False)
class Collection:
    source: Source
    details: Literal["auto", "true", "false"]
    unread: deque[RecordItem] = field(default_factory=deque)
    """The records whose own pages are still to be read."""
    task: Task | None = None
    """What is to be sent next. None stands for the first unread record's page."""
    worth: float | None = None
    """None if nothing is left to do."""
    _read: int = 0
    _redundant: int = 0
    _patience: int = _PATIENCE
    _problems: Counter[str] = field(default_factory=Counter)

    @property
    def url(self) -> str:
        return self.task.submission.url if self.task else self.unread[0].url

    def plan(self) -> None:
        self.worth, self.task = self.source.next_task() or (None, None)
        are_listed_in_full = self._redundant == self._read >= _SAMPLED_DETAILS
        if self.unread and self.source.stop_reason not in ACCESS_BARRIERS and self._patience > 0:
            if self.details == "true":
                self.worth, self.task = 2 * URGENT, None
            elif self.details == "auto" and self.task is None and not are_listed_in_full:
                self.worth = AFTER_LISTS / (1 + self._read)

    def complete(self, page: Page | None, stored_text: str = "") -> RecordItem | None:
        """Give the first unread record with what its own page adds, or None if the page is not that record's.

        `stored_text` is what the record's page said in an earlier harvest, which a poorer reply must not replace.
        """
        item = self.unread[0]
        if page:
            problem = self._fill_in(item, page, stored_text)
        else:
            problem = EMPTIED if len(item.text) < len(stored_text) else None
        if problem:
            self.pass_over(problem)
            return None
        item.is_whole, self._patience = True, _PATIENCE
        return self.unread.popleft()

    def pass_over(self, problem: str, strain: int = 1) -> None:
        """Leave the first unread record as it is stored, for a later run to read its page."""
        self.unread.popleft()
        self._problems[problem] += 1
        self._patience -= strain
        if self._problems.total() == _FAILURES_TO_SHUFFLE:
            # Neighbours often fail together, so sample the whole list before taking the site for down.
            self.unread = deque(random.sample(list(self.unread), len(self.unread)))

    def progress(self) -> dict[str, Any]:
        unread = self._problems.total() + (0 if self._patience > 0 else len(self.unread))
        detail = self._problems.most_common(1)[0][0] if unread else ""
        return self.source.progress() | {"worth": self.worth, "unread": unread, "unread_detail": detail}

    def _fill_in(self, item: RecordItem, page: Page, stored_text: str) -> str | None:
        """Returns what is wrong with the page, if anything is."""
        if len(page.text) < len(item.text) + _WALL_TEXT and (access_barrier := page_hints.access_barrier(page)):
            return SOURCE_STOPS[access_barrier]
        listed = Result(page.address, item.title, item.text, item.data)
        # A record can be about errors or be unavailable, and then its page still says what its row does.
        if (notice := notice_on(page)) and not (notice_in(item.text) or repeats_row(page, listed)):
            return NOTICES[notice]
        if not is_same_record(page, listed, self.source.frame_lines):
            return "it shows another page in the record's place"
        detailed = read_details(page, listed, self.source.frame_lines)
        if len(detailed.text) < len(stored_text) and is_bare(page) and has_lost_much(stored_text, detailed.text):
            return EMPTIED
        is_redundant = adds_little(detailed, listed) and detailed.data.keys() <= listed.data.keys()
        self._read += 1
        self._redundant += is_redundant
        self.source.structured += bool(detailed.data and not item.data)
        item.title, item.text, item.data = detailed.title, detailed.text, detailed.data
        return None
