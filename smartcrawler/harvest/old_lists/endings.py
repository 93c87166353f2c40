"""When a form has been asked enough, and what may then be said of its records."""

from dataclasses import dataclass

from smartcrawler.harvest.queries.coverage import Coverage
from smartcrawler.harvest.queries.planner import Planner
from smartcrawler.harvest.queries.progress import QueryProgress
from smartcrawler.harvest.stopping import Ending, estimate_total

GONE_SILENT = "it no longer lists what it listed before"

# All set by hand. They count requests in a row that brought no new record.
_PATIENCE = 20  # after which no more words are tried
_RECORDS_FOR_MORE_PATIENCE = 200  # each so many add a request to that
_SHORT_PATIENCE = 2  # in its place, once the stated total is in or all that is listed is another form's
_LAST_TRIES = 40  # further ones, for words of the form's page and for pairs of words
_LOOSE_ENDS = 200  # further ones at least, for untried combinations and unread pages
_EMPTY_QUERIES = 40  # after which a form that has listed nothing is given up
_SAME_PAGES = 4  # replies equal to the nonsense query's, after which the form is taken to ignore queries


@dataclass
class Signs:
    """What a source's replies have shown besides records."""

    barren: int = 0
    """The requests since the last new record."""
    unchanged: int = 0
    """The replies that equal the nonsense query's."""
    has_answered: bool = False
    """Whether any query has been answered with a status of success."""
    says_nothing_found: bool = False
    lists_for_nonsense: bool = False
    """Whether the nonsense query's page has a list too."""
    wants_more_fields: bool = False
    leads_to_forms: bool = False
    may_need_browser: bool = False
    total_may_be_cap: bool = False
    own_fault: str = ""
    had_records: bool = False
    """Whether an earlier harvest got some."""


class Endings:
    """Only what no reply speaks against is called complete or exhausted."""

    def __init__(self, planner: Planner) -> None:
        self.signs = Signs()
        self.coverage = Coverage(planner)
        self._planner = planner

    @property
    def patience(self) -> int:
        return _PATIENCE + self._planner.lexicon.records // _RECORDS_FOR_MORE_PATIENCE

    def next_query(self, *, has_own_records: bool) -> tuple[float, QueryProgress] | None:
        """The planner's choice while that pays, and then whatever else could still hide records."""
        planner, signs = self._planner, self.signs
        if not planner.held():
            is_deaf = signs.unchanged >= _SAME_PAGES and signs.lists_for_nonsense and not signs.says_nothing_found
            if is_deaf or (signs.barren >= _EMPTY_QUERIES and not planner.has_given_queries):
                untried = planner.untried() if signs.barren < _LOOSE_ENDS and not is_deaf else None
                return (planner.priority, untried) if untried else None
            return planner.best()
        is_complete = self.coverage.is_complete() and not signs.total_may_be_cap
        patience = _SHORT_PATIENCE if is_complete or not has_own_records else self.patience
        has_open_list = planner.has_open_list and not is_complete
        is_dry = signs.barren >= patience and not (planner.has_given_queries or has_open_list)
        if not is_dry and (best := planner.best()):
            return best
        allowance = max(_LOOSE_ENDS, planner.held() // planner.page_size)
        loose_end = self._loose_end() if signs.barren < patience + allowance else None
        if loose_end is None and signs.barren < patience + _LAST_TRIES and not self.coverage.holds_everything():
            loose_end = planner.stranger() or next(filter(None, map(planner.narrower, self.coverage.gaps())), None)
        return (planner.priority, loose_end) if loose_end else None

    def verdict(self, loss: str | None, *, has_own_records: bool) -> Ending:
        """Why the source stops, once there is no next query. `loss` is a failure that cost records."""
        planner, signs = self._planner, self.signs
        if self.coverage.is_complete() and not planner.untried():
            return Ending("complete" if has_own_records else "same_records")
        if signs.own_fault:
            return Ending("unreadable", signs.own_fault)
        if loss:
            return Ending("errors", loss)
        if self._loose_end():
            return Ending("unfinished", "some lists or choices are left, though the last ones brought nothing new")
        if gaps := list(self.coverage.gaps()):
            return self._shortfall(gaps)
        if planner.held():
            if (stated := self.coverage.stated_total()) > planner.held():
                return Ending("capped", f"it counts {stated:,}, but its lists repeat some records in place of others")
            return Ending("exhausted" if has_own_records else "same_records")
        return self._why_nothing()

    def estimated_total(self, ending: Ending) -> int | None:
        """The number of records that are in only if nothing is missing."""
        planner, held = self._planner, self._planner.held()
        everything, stated = planner.everything, self.coverage.stated_total()
        if ending.reason == "complete" and everything:
            return everything.total
        if ending.reason in ("exhausted", "same_records"):
            return held or None
        is_size = everything and everything.exact_total == stated and not planner.selects.divides
        if stated > held and (is_size or planner.cap is None):
            return stated
        return estimate_total(held, stated, self.coverage.sightings.values())

    def lists_all(self, ending: Ending) -> bool:
        """Whether one list has had every record, so that what it lacks is gone."""
        is_over = ending.reason in ("complete", "exhausted") and not self._planner.seeds.only_topic
        is_doubtful = self._planner.selects.divides or any(each.may_lack for each in self._planner.asked.values())
        return is_over and self.coverage.holds_everything() and not is_doubtful

    def has_shown_size(self) -> bool:
        """Whether all has been asked that could show the source to be larger than it seems."""
        planner = self._planner
        is_narrow = planner.seeds.only_topic or planner.seeds.only_given
        return is_narrow or (planner.everything is not None and planner.untried() is None)

    def _loose_end(self) -> QueryProgress | None:
        planner = self._planner
        if untried := planner.untried():
            return untried
        if self.coverage.is_complete():
            return None
        gaps = list(self.coverage.gaps())
        # Once a cap hides records for certain, further pages that promise nothing would not change the verdict.
        is_capped = planner.cap is not None and any(x.following is None and (x.total or x.is_refused) for x in gaps)
        return None if is_capped else planner.to_read_on(gaps)

    def _shortfall(self, gaps: list[QueryProgress]) -> Ending:
        if stuck := next((listing for listing in gaps if listing.obstacle), None):
            why = (
                "its next page could not be worked out"
                if stuck.rows
                else f"no list was found for {stuck.total:,} results"
            )
            return Ending(stuck.obstacle or "unreadable", why)
        if cut := [listing for listing in gaps if listing.rows and listing.following is None]:
            longest = max(cut, key=lambda listing: (listing.rows, listing.total or 0))
            of_total = f" of {longest.total:,}" if (longest.total or 0) > longest.rows else ""
            return Ending("capped", f"a list ends at {longest.rows:,}{of_total} results")
        if any(listing.is_refused for listing in gaps):
            return Ending("capped", "it lists nothing for a query with too many matches")
        return Ending("errors", "a list could not be read to its end")

    def _why_nothing(self) -> Ending:
        signs = self.signs
        if signs.leads_to_forms:
            return Ending("same_records", "it is the first step of a search, and leads to another form")
        if signs.may_need_browser:
            return Ending("needs_browser")
        if signs.barren and not (signs.has_answered or signs.says_nothing_found):
            return Ending("errors", "status 404 for every query")
        if signs.had_records:
            return Ending("errors", GONE_SILENT)
        if signs.wants_more_fields and not signs.says_nothing_found:
            return Ending("unreadable", "it wants fields filled in for which no value is known")
        return Ending("ignores_query" if signs.unchanged and not signs.says_nothing_found else "no_results")
