"""One source's work in a run: its lists first, then its records' own pages."""

from collections import deque
from dataclasses import dataclass, field
from typing import Literal

from smartcrawler.items import RecordItem
from smartcrawler.pages.page import Page
from smartcrawler.surfacing import signs
from smartcrawler.surfacing.details import adds_little, read_details
from smartcrawler.surfacing.planner import URGENT
from smartcrawler.surfacing.rows import Result
from smartcrawler.surfacing.source import Source, Task

AFTER_LISTS = 0.001

_SAMPLED_DETAILS = 3
_WALL_TEXT = 500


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

    @property
    def url(self) -> str:
        return self.task.submission.url if self.task else self.unread[0].url

    def plan(self) -> None:
        self.worth, self.task = self.source.next_task() or (None, None)
        are_listed_in_full = self._redundant == self._read >= _SAMPLED_DETAILS
        if self.unread and self.source.stop_reason not in ("captcha", "login"):
            if self.details == "true":
                self.worth, self.task = 2 * URGENT, None
            elif self.details == "auto" and self.task is None and not are_listed_in_full:
                self.worth = AFTER_LISTS / (1 + self._read)

    def complete(self, item: RecordItem, page: Page) -> None:
        """Fill in what the record's own page adds to its row."""
        if len(page.text) < len(item.text) + _WALL_TEXT and signs.wall(page):
            return
        listed = Result(page.address, item.title, item.text, item.data)
        detailed = read_details(page, listed, self.source.frame_lines)
        is_redundant = adds_little(detailed, listed) and detailed.data.keys() <= listed.data.keys()
        self._read += 1
        self._redundant += is_redundant
        self.source.structured += bool(detailed.data and not item.data)
        item.title, item.text, item.data = detailed.title, detailed.text, detailed.data
