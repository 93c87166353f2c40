"""Which list a source reads next, and when it has been asked enough."""

from collections.abc import Callable, Sized
from datetime import datetime

from smartcrawler.harvest.coverage import Coverage
from smartcrawler.harvest.listing import CHANGES, EVERYTHING, URGENT, ResultList
from smartcrawler.harvest.lists import ListsView
from smartcrawler.harvest.queries.planner import Planner

# All set by hand. They count requests in a row that brought no new record.
_PATIENCE = 20  # after which no more words are tried
_RECORDS_FOR_MORE_PATIENCE = 200  # each so many add a request to that
_SHORT_PATIENCE = 2  # in its place, once the stated total is in or all that is listed is another form's
_LAST_TRIES = 40  # further ones, for words of the form's page and for pairs of words
_LOOSE_ENDS = 200  # further ones at least, for untried combinations and unread pages
_EMPTY_QUERIES = 40  # after which a form that has listed nothing is given up

_MAX_READINGS = 2  # after the first, of a list that was disturbed
_USUAL_CAPS = (100, 500, 1000, 5000, 10_000)  # which search engines also state as the total


class Schedule:
    """Asks an API for its changes, for everything, and for its parts. Then the planner's queries go on while they pay.

    Whatever speaks against having every record is followed up before the source stops.
    """

    def __init__(
        self, lists: ListsView, planner: Planner, coverage: Coverage, missing: Callable[[], Sized], *, is_api: bool
    ) -> None:
        """`missing` gives the records that were stored or listed before, and that no list has now."""
        self.since: datetime | None = None
        """The time from which only changes are wanted."""
        self.requests_without_new = 0
        self._lists, self._planner, self._coverage, self._missing = lists, planner, coverage, missing
        self._is_api = is_api
        self._confirmed: ResultList | None = None

    @property
    def patience(self) -> int:
        return _PATIENCE + self._planner.lexicon.records // _RECORDS_FOR_MORE_PATIENCE

    @property
    def last_requests(self) -> int:
        """The requests that are expected once the list of everything is read, to see that words find no more."""
        everything = self._lists.everything
        is_vouched = everything is not None and everything.is_vouched
        return _SHORT_PATIENCE if self._planner.has_box and not is_vouched else 0

    def for_changes(self, *, tells_deletions: bool) -> ResultList | None:
        """Return the list of changes. Where deletions are not told, the total of everything has to follow."""
        lists = self._lists
        if changes := lists.due(CHANGES):
            return changes
        return EVERYTHING if self.has_all_changes() and not (tells_deletions or lists.everything) else None

    def has_all_changes(self) -> bool:
        changes = self._lists.asked[CHANGES.key]
        return changes.pages > 0 and self._lists.is_whole(changes)

    def next_list(self, *, has_own_records: bool, ignores_queries: bool) -> tuple[float, ResultList] | None:
        """Return the list to read a page of, with its priority. None if the source has been asked enough."""
        planner, coverage = self._planner, self._coverage
        if listing := self._reading_again() or (self._in_bulk() if self._is_api else None):
            return URGENT if listing.origin == "given" else planner.priority, listing
        total = coverage.everything and coverage.everything.total
        may_be_cap = self._is_api and total in _USUAL_CAPS and planner.has_box
        if self._is_api and ((coverage.is_vouched_for() and not may_be_cap) or coverage.has_all_parts()):
            return None
        if part := None if planner.has_given_queries else self._next_part(only_sure=True):
            return planner.priority, part
        if not self._lists.held():
            may_ask = not ignores_queries and (self.requests_without_new < _EMPTY_QUERIES or planner.has_given_queries)
            if best := planner.best() if may_ask else None:
                return best
            untried = planner.untried() if self.requests_without_new < _LOOSE_ENDS and not ignores_queries else None
            return (planner.priority, untried) if untried else None
        is_complete = coverage.has_its_total() and not may_be_cap
        patience = _SHORT_PATIENCE if is_complete or not has_own_records else self.patience
        has_open_list = planner.has_open_list and not is_complete
        is_dry = self.requests_without_new >= patience and not (planner.has_given_queries or has_open_list)
        if not is_dry and (best := planner.best()):
            return best
        allowance = max(_LOOSE_ENDS, self._lists.held() // self._lists.page_size)
        listing = self._loose_end() if self.requests_without_new < patience + allowance else None
        if listing is None and self.requests_without_new < patience + _LAST_TRIES and not coverage.holds_everything():
            listing = planner.unseen_form_word() or next(filter(None, map(planner.narrower, coverage.gaps())), None)
        return (planner.priority, listing) if listing else None

    def _next_part(self, *, only_sure: bool) -> ResultList | None:
        """Return a part of a form's list that is cut."""
        if self._is_api or self._coverage.holds_everything():
            return None
        return self._planner.division.next_part(self._coverage.is_gap, only_sure=only_sure)

    def _in_bulk(self) -> ResultList | None:
        """Return an API's list of everything, and if that is cut, each part that its facets name."""
        lists, everything = self._lists, self._lists.everything
        if not self._planner.wants_everything:
            return None
        if everything is None or (lists.is_open(everything) and not everything.readings):
            return everything or EVERYTHING
        if lists.held() and lists.to_try_again() is everything:
            return everything
        is_cut = everything.rows in _USUAL_CAPS or not lists.is_whole(everything)
        parts = (lists.due(ResultList("", "part", part.values)) for part in everything.parts) if is_cut else ()
        return next(filter(None, parts), None)

    def _reading_again(self) -> ResultList | None:
        """Ask kept queries or read the list of everything again, if it is disturbed or lacks known records."""
        lists, coverage, everything = self._lists, self._coverage, self._coverage.everything
        if again := next(
            (x for x in lists.open if x.readings and (x.is_recount or not coverage.has_its_total())), None
        ):
            return again
        if not everything or everything.following or everything is self._confirmed:
            return None
        if (kept := next(filter(None, map(lists.due, self._planner.kept)), None)) and self._missing():
            return kept
        if lists.may_read_again(everything, _MAX_READINGS):
            if everything.disturbance and not coverage.has_its_total():
                return everything.anew()
            is_unproved = everything.exact_total is None and not everything.agreements and lists.is_whole(everything)
            if is_unproved and everything.rows and self._missing():
                return everything.anew(is_recount=True)
        self._confirmed = everything
        return None

    def _loose_end(self) -> ResultList | None:
        """Return a choice, a link, a query or a page that could still hide records."""
        lists, planner, coverage = self._lists, self._planner, self._coverage
        if (untried := planner.untried()) or coverage.holds_everything():
            return untried
        if unasked := planner.other_way() or lists.to_try_again() or self._next_part(only_sure=False):
            return unasked
        gaps = list(coverage.gaps())
        # Once a cap hides records for certain, further pages that promise nothing would not change the ending.
        if lists.cap is not None and any(x.following is None and (x.total or x.is_refused) for x in gaps):
            return None
        if readable := planner.most_promising([x for x in gaps if lists.is_open(x)]):
            return readable
        # A list whose session has passed to another query has to begin again too.
        again = (x for x in gaps if (x.needs_session if x.following else x.disturbance))
        best = planner.most_promising(
            [x for x in again if lists.may_read_again(x, 1 if x.following else _MAX_READINGS)]
        )
        return best and best.anew()
