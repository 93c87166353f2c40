"""The pauses that a site asks for in words, with a status of success."""

from collections.abc import Container

from smartcrawler import limits
from smartcrawler.harvest.platforms.html.messages import pause_in
from smartcrawler.pages.notices import is_brief
from smartcrawler.pages.page import Page
from smartcrawler.pages.words import fold

# Both guessed.
_IN_A_ROW = 4  # pauses after which the site is left alone for this run
_MARGIN = 0.5  # seconds on top of what it asks for


class Pauses:
    """Each pause in a row is twice as long as the last."""

    def __init__(self) -> None:
        self.seconds = 0.0
        """What is to pass before the next request."""
        self.refusal = ""
        """Why waiting is no use, once that shows."""
        self._in_a_row = 0

    def is_asked_for(self, page: Page, frame_lines: Container[str]) -> bool:
        """Whether this page, which has no results, asks for a pause. If so, the next request waits."""
        anchors = {link.anchor for link in page.links}
        own = (line for line in page.lines if fold(line) not in frame_lines and line not in anchors)
        asked = pause_in(own) if is_brief(page) else None
        if asked is None:
            return False
        self._in_a_row += 1
        if asked > limits.WAIT_SECONDS:
            self.refusal = f"for {asked / 60:,.0f} minutes"
        elif self._in_a_row > _IN_A_ROW:
            self.refusal = f"again after {_IN_A_ROW} pauses"
        self.seconds = min(asked * 2 ** (self._in_a_row - 1) + _MARGIN, limits.WAIT_SECONDS - 1)
        return True

    def note_answer(self) -> None:
        self._in_a_row = 0
