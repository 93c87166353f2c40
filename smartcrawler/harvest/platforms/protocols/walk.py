"""The lists that an endpoint is asked for before any words are tried, and what their ends prove."""

from collections import deque
from collections.abc import Callable
from datetime import datetime

from smartcrawler.harvest.old_lists.ledger import Ledger
from smartcrawler.harvest.platforms.protocols.dialect import Dialect
from smartcrawler.harvest.queries.progress import QueryProgress
from smartcrawler.harvest.records.index import RecordIndex
from smartcrawler.harvest.stopping import Ending

_ROUGH_TOTAL = 0.9  # the share of a stated total at which a list may well end, since that may be an estimate
_USUAL_CAPS = (100, 500, 1000, 5000, 10_000)  # which search engines also state as the total


class Walk:
    """In a refresh the changes come first. Then comes everything, and if that list is cut, each part of the source."""

    def __init__(self, dialect: Dialect, ledger: Ledger, index: RecordIndex) -> None:
        self.since: datetime | None = None
        """The time from which only changes are wanted."""
        self.verdict: Ending | None = None
        """Set once the lists have shown that every record is in."""
        self._dialect, self._ledger, self._planner, self._index = dialect, ledger, ledger.planner, index
        self._stored_ids: Callable[[], set[str]] = set
        self._withdrawn: set[str] = set()
        self._parts: deque[QueryProgress] | None = None
        self._in_parts = 0
        self._changes, self._everything = QueryProgress("", "changes", {"": "changes"}), QueryProgress("", "empty")

    def keep_to_changes(self, since: datetime, stored_ids: Callable[[], set[str]]) -> None:
        self.since, self._stored_ids = since, stored_ids

    def note_withdrawn(self, record_ids: list[str]) -> None:
        self._withdrawn.update(record_ids)

    def next_list(self) -> QueryProgress | None:
        """The list to read a page of. None leaves the choice to the planner, unless there is a verdict."""
        if self.since and (listing := self._next_for_changes()):
            return listing
        if self.verdict or not self._planner.wants_everything:
            return None
        everything = self._known(self._everything)
        if self._is_open(everything):
            return everything
        if everything.pages and self._is_all(everything):
            total = everything.total or 0
            detail = f"its list has ended, though it counted {total:,}" if total > self._planner.held() else ""
            self.verdict = Ending("complete", detail)
            return None
        self._note_cap(everything)
        return self._next_part(everything)

    def _next_for_changes(self) -> QueryProgress | None:
        """Where deletions are not told, the total shows whether there were any. If so, everything is read."""
        changes, everything = self._known(self._changes), self._known(self._everything)
        if self._is_open(changes):
            return changes
        is_whole = changes.pages > 0 and _has_ended_at(changes, changes.rows)
        if is_whole and not self._dialect.tells_deletions and self._is_open(everything) and not everything.pages:
            return everything
        kept = self._stored_ids() - self._withdrawn
        expected = self._index.size + sum(key not in self._index for key in kept)
        if is_whole and (self._dialect.tells_deletions or everything.exact_total == expected):
            for key in kept:
                self._index.add(key)
            self.verdict = Ending("complete")
        self.since = None
        return None

    def _next_part(self, everything: QueryProgress) -> QueryProgress | None:
        if self._parts is None:
            is_cut = everything.rows in _USUAL_CAPS or not self._planner.is_whole(everything)
            parts = self._dialect.parts() if is_cut else []
            self._parts = deque(QueryProgress("", "part", values) for values, _ in parts)
            self._in_parts = sum(count for _, count in parts)
        while self._parts:
            if self._is_open(part := self._known(self._parts[0])):
                return part
            self._parts.popleft()
        if self._in_parts >= self._planner.held() > everything.rows and not any(self._ledger.endings.coverage.gaps()):
            self.verdict = Ending("exhausted", "every part that its facets name has been read")
        return None

    def _is_all(self, everything: QueryProgress) -> bool:
        held = self._planner.held()
        return self._dialect.is_whole(everything) and held > 0 and _has_ended_at(everything, held)

    def _note_cap(self, everything: QueryProgress) -> None:
        """A total that other lists go beyond was only the cap."""
        planner = self._planner
        self._ledger.endings.signs.total_may_be_cap = everything.total in _USUAL_CAPS
        if everything.rows == everything.total and planner.held() > everything.rows:
            planner.cap = everything.rows
        for listing in planner.asked.values() if planner.cap else ():
            if listing.total == planner.cap:
                listing.precision = "at_least"

    def _known(self, listing: QueryProgress) -> QueryProgress:
        return self._planner.asked.get(listing.key, listing)

    def _is_open(self, listing: QueryProgress) -> bool:
        return listing.key not in self._planner.asked or self._planner.is_open(listing)


def _has_ended_at(listing: QueryProgress, records: int) -> bool:
    return not (listing.following or listing.may_lack) and records >= _ROUGH_TOTAL * (listing.total or 0)
