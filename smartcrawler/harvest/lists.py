"""A source's result lists. No other code changes one: paging, retries, restarts and caps are all here."""

import math
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace

from smartcrawler.forms.model import Submission
from smartcrawler.forms.parameters import parameters_of
from smartcrawler.harvest.listing import EVERYTHING, Cut, Failure, ListPage, ResultList, Retry, is_usual_limit
from smartcrawler.harvest.paginators import Place
from smartcrawler.harvest.records.id_sets import IdSet, Numbering
from smartcrawler.harvest.records.record import digest

GONE_SILENT = Failure("broken", "it no longer lists what it listed before", code="silent")

# All set by hand.
MAX_ERRORS = 3  # in a row, after which the source stops
_MAX_FAILED_FOLDERS = 10  # the same for a tree, in which some may always fail
_MAX_IDLE_PAGES = 3  # in a row, after which a list is taken to go round in a loop
_MAX_EMPTY_PAGES = 200  # the same, where they have no record at all and each names another next page
_FIRST_CONTROL_AFTER = 4  # replies in a row that neither list anything nor say that nothing matches
_ROUGH_TOTAL = 0.9  # the share of a stated total at which a list may well end
_RECENCY = 0.4  # the weight of a list's latest page in its share of new records

_HALTING = ("captcha", "terms", "form_gone", "needs_browser", "not_rendered", "ignores_query", "handed_over", "recipe")
_PASSING = ("broken", "too_large")


@dataclass
class _Notes:
    """What this run has seen of one list."""

    members: IdSet
    """The ids in the current reading."""
    earlier: IdSet
    has_all_members: bool = False
    """Whether the current reading began in this run."""
    is_read: bool = False
    readings: int = 0
    gain: int = 0
    """The new records of the current reading."""
    reached: int = -1
    """The rows that it had when it last expired."""
    guesses: list[Submission] | None = None
    """While its second page is being guessed at, the requests that are left to try."""
    says_more: bool = False
    may_have_ended: bool = False
    times_set_aside: int = 0
    ended_at: int = 0
    """The pages that it had when its next one first seemed to be past the end."""
    withdrawn: list[str] = field(default_factory=list)


class ListsView:
    """What may be read of a source's lists."""

    def __init__(self, held: Callable[[], int], numbering: Numbering) -> None:
        self.numbering = numbering
        self.held = held
        """Counts the records that are in, with those that other forms of the database have given."""
        self.cap: int | None = None
        """The most results that the source lists for a query, once that shows."""
        self.page_size = 1
        self.can_halve = False
        """Whether its form takes a range, by which a round length is easily checked."""
        self.has_shifted = False
        """Whether the source may have lost records that are in, so that their number proves nothing."""
        self._sighted = [IdSet(numbering) for _ in range(3)]
        """The records that at least one, two and three lists have had in this run."""
        self._asked: dict[str, ResultList] = {}
        self.asked: Mapping[str, ResultList] = self._asked
        self._open: dict[str, None] = {}
        self._failed: dict[str, Failure] = {}
        self._notes: dict[str, _Notes] = {}
        self._parts: defaultdict[str, dict[str, None]] = defaultdict(dict)
        self._longest = 0

    @property
    def open(self) -> list[ResultList]:
        """The lists whose next page may be read."""
        return [self._asked[key] for key in self._open]

    @property
    def failed(self) -> list[tuple[ResultList, Failure]]:
        """The lists that could not be asked or read to their end in this run."""
        return [(self._asked[key], failure) for key, failure in self._failed.items()]

    @property
    def everything(self) -> ResultList | None:
        """The empty query's list, if it has been asked."""
        return self._asked.get(EVERYTHING.key)

    @property
    def has_rows(self) -> bool:
        """Whether it has listed anything. The records that are in may all be another route's."""
        return self._longest > 0

    @property
    def sightings(self) -> tuple[int, int]:
        """How many records just one list has had in this run, and how many just two."""
        once, twice, more = map(len, self._sighted)
        return once - twice, twice - more

    def is_open(self, listing: ResultList) -> bool:
        return listing.key in self._open

    def due(self, listing: ResultList) -> ResultList | None:
        """Return the list as it stands now, if it is unasked or open."""
        known = self._asked.get(listing.key)
        return listing if known is None else known if self.is_open(known) else None

    def members(self, *lists: ResultList) -> IdSet:
        """Return the ids that any of the lists has shown in this run."""
        return IdSet(self.numbering, *(self._notes[x.key].members for x in lists if x.key in self._notes))

    def wholes_of(self, listing: ResultList) -> Iterator[ResultList]:
        """Yield the list that it is a part of, and so on upwards."""
        while listing.parent in self._asked:
            yield (listing := self._asked[listing.parent])

    def parts_of(self, listing: ResultList) -> Iterator[ResultList]:
        """Yield the lists into which it has been divided, and theirs."""
        for part in (self._asked[key] for key in self._parts.get(listing.key, ())):
            yield part
            yield from self.parts_of(part)

    def vanished(self, listing: ResultList) -> IdSet:
        """Return the ids that an earlier reading of the list had, and that its last one lacks."""
        notes = self._notes.get(listing.key)
        return notes.earlier - notes.members if notes and notes.has_all_members else IdSet(self.numbering)

    def may_read_again(self, listing: ResultList, most: int) -> bool:
        """Whether the list may begin again. One whose last reading brought new records may do so twice as often."""
        notes = self._notes_of(listing)
        return listing.key not in self._failed and notes.readings < (2 * most if notes.gain and most > 1 else most)

    def to_try_again(self) -> ResultList | None:
        """Return a list that has failed once, in a way that may have passed."""
        once = (x for x, why in self.failed if why.kind in _PASSING and self._notes[x.key].times_set_aside == 1)
        listing = next((x for x in once if not (x.needs_session or x.target)), None)
        return listing.anew() if listing and listing.pages and not listing.following else listing

    def is_whole(self, listing: ResultList) -> bool:
        """Whether the list has been read to its end, with no sign that it was cut or that records were skipped."""
        rows, total = listing.rows, listing.total
        if listing.following or listing.cut or listing.disturbance or (listing.tree and listing.tree.has_unread):
            return False
        if total is None:
            may_be_limit = is_usual_limit(rows) or (self.can_halve and _is_round(rows))
            is_suspect = rows >= self._longest and may_be_limit and not listing.tree
            return listing.is_vouched or not (rows == self.cap or is_suspect)
        if listing.precision == "about":
            return rows >= total or (2 * rows > total and not (_is_round(rows) and rows % self.page_size == 0))
        return listing.precision == "exact" and rows >= total

    def _notes_of(self, listing: ResultList) -> _Notes:
        if listing.key not in self._notes:
            self._notes[listing.key] = _Notes(IdSet(self.numbering), IdSet(self.numbering))
        return self._notes[listing.key]


class Lists(ListsView):
    """Takes in each page and each failure, and keeps the list that has to be asked for again."""

    def __init__(self, held: Callable[[], int], numbering: Numbering, *, is_api: bool) -> None:
        """An API's begun list is tried until the source stops. Any other is left aside, as other queries may work."""
        super().__init__(held, numbering)
        self.retry: ResultList | None = None
        self.halted_by: Failure | None = None
        """The failure after which the source is asked nothing more."""
        self.own_fault = ""
        self._is_api = is_api
        self._changed: dict[str, ResultList] = {}
        self._ended_at: defaultdict[int, set[str]] = defaultdict(set)
        """For each length, the lists that have ended at it without stating it as their total."""
        self._resumed_at: dict[str, int] = {}
        """For each list that an earlier run left open, its pages then."""
        self._working_guess: set[str] | None = None
        """The parameters of the guess at a second page that has worked. It is empty if none has."""
        self._are_repeats_usual = False
        self._errors = self._failures = self._idle_pages = self._silent_replies = 0
        self._control_after = _FIRST_CONTROL_AFTER

    def restore(self, lists: Iterable[ResultList], of_empty_query: IdSet) -> None:
        """Take back the lists of an earlier run, with the ids of the records that the empty query gave first."""
        for listing in lists:
            self._put(listing)
        if sum(not listing.query for listing in self._asked.values()) == 1:
            self._notes[EVERYTHING.key] = _Notes(IdSet(self.numbering), of_empty_query)
        self._resumed_at = {listing.key: listing.pages for listing in self.open}
        self._changed.clear()

    def take_changed(self) -> list[ResultList]:
        """A list whose cursor's name is still a guess is held back, as a later run would not know the other guesses."""
        changed = self._changed
        self._changed = {key: x for key, x in changed.items() if x.is_cursor and self._notes_of(x).guesses is not None}
        return [listing for key, listing in changed.items() if key not in self._changed]

    def as_asked(self, listing: ResultList) -> ResultList:
        """Return an earlier run's list one page back, since that page shows whether the order still holds."""
        if not self._needs_check(listing):
            return listing
        pages, rows = listing.pages - 1, listing.rows - listing.last_rows
        return replace(listing, pages=pages, rows=rows, following=listing.last_request)

    def control(self) -> ResultList | None:
        """If the source may have stopped working, return a query that has had results and so must have them again."""
        has_broken_off = any(self._notes_of(listing).may_have_ended for listing, _ in self.failed)
        is_in_doubt = self._silent_replies >= self._control_after or has_broken_off
        known = next((x for x in self._asked.values() if x.rows and not x.target), None) if is_in_doubt else None
        return known and ResultList(known.query, "control", known.values)

    # Pages.

    def asks_again(self, listing: ResultList) -> bool:
        """Have a page that seems to be past the end asked once more, where nothing else would show a loss."""
        notes = self._notes_of(listing)
        is_checked = listing.query or listing.total or listing.tree or listing.moves_on or notes.guesses is not None
        if is_checked or notes.ended_at == listing.pages or not listing.pages:
            return False
        notes.ended_at, self.retry = listing.pages, listing
        return True

    def objection(self, listing: ResultList, page: ListPage) -> Failure | None:
        """Return the failure for which a page stands, if it lacks results and cannot be the end of its list."""
        if listing.tree and not page.next.tree:
            return Failure("refused", "a folder is no list")
        if page.results or page.emptiness == "stated":
            return None
        notes, is_usual = self._notes_of(listing), page.emptiness != "odd"
        if listing.origin == "control":
            return GONE_SILENT
        if listing.needs_session and listing.pages and not notes.is_read:
            return Failure("expired", "its session has expired")
        was_guessed = notes.guesses is not None or (
            listing.counter and (not listing.total or (listing.pages == 1 and is_usual))
        )
        if not listing.pages or page.refusal == "too_many" or listing.is_stuck or was_guessed:
            return None
        notes.may_have_ended = not listing.total
        if listing.total and listing.rows >= (_ROUGH_TOTAL if is_usual else 1) * listing.total:
            return None
        if not listing.total and (is_usual or listing.rows < listing.pages * self.page_size):
            return None
        # Two lists that break off at one length show a cap.
        for other, _ in self.failed:
            if other.rows == listing.rows:
                self.cap = listing.rows
                self._failed.pop(other.key if is_usual else "", None)
        is_capped = is_usual and listing.rows == self.cap
        return None if is_capped else Failure("broken", f"a list broke off after {listing.rows:,} results")

    def take(
        self, listing: ResultList, request: Submission, page: ListPage, ids: Collection[str], new: int, retried: bool
    ) -> ResultList | None:
        """Take in a page with these records, of which so many are new. Returns its list, unless it does not count."""
        self.retry, self._errors, self._failures = None, 0, 0
        if listing.origin == "control":
            self._pass_control()
            return None
        notes, mark, listed = self._notes_of(listing), digest(*ids), IdSet(self.numbering, ids)
        self._failed.pop(listing.key, None)
        is_clear = ids or page.refusal or page.emptiness in ("stated", "worded")
        self._silent_replies = 0 if is_clear else self._silent_replies + 1
        if not (listing.pages or listing.following):
            self._begin_reading(listing, notes)
        elif self._needs_check(stored := self._asked[listing.key]):
            notes.is_read, has_shrunk = True, page.total and page.total.number < (stored.exact_total or 0)
            if mark == stored.last_page and not has_shrunk:
                notes.members.update(listed)
                if stored.pages == 1 and len(page.next.requests) > 1:  # its second page is still a guess
                    notes.guesses = [way for way in page.next.requests if way != stored.following]
                return None
            listing = replace(listing, last_page="", disturbance="shifted")
        is_repeat = listing.pages > 0 and (mark in (listing.first_page, listing.last_page) or listed <= notes.members)
        if is_repeat and self._guess_again(listing):
            return None
        if notes.guesses is not None:
            notes.guesses, self._working_guess = None, set(parameters_of(request))
        listing = self._after_lost_reply(listing) if retried else listing
        counted = self._counted(listing, page, ids, mark, new, is_repeat=is_repeat)
        counted = self._disturbed(listing, replace(counted, last_request=request))
        notes.is_read, notes.gain = True, notes.gain + new
        notes.members.update(listed)
        self._note_sighted(listed - self._sighted[0] if listing.readings else listed)
        self._put(self._turned(counted, page, is_repeat=is_repeat), is_new=not listing.pages)
        self._check_for_loop(self._asked[listing.key], page, is_repeat=is_repeat)
        return self._asked[listing.key]

    def _note_sighted(self, listed: IdSet) -> None:
        once, twice, more = self._sighted
        more.update(twice & listed)
        twice.update(once & listed)
        once.update(listed)

    def _begin_reading(self, listing: ResultList, notes: _Notes) -> None:
        notes.earlier, notes.members = notes.earlier | notes.members, IdSet(self.numbering)
        notes.has_all_members, notes.gain, notes.guesses = True, 0, None
        notes.readings += listing.readings > 0

    def _counted(
        self, listing: ResultList, page: ListPage, ids: Collection[str], mark: str, new: int, *, is_repeat: bool
    ) -> ResultList:
        """Return the list with the page's rows and total. A page that starts with all earlier rows has grown."""
        notes, listed = self._notes_of(listing), IdSet(self.numbering, ids)
        has_grown = len(ids) > len(notes.members) > 0 and notes.members <= listed
        added = len(ids) - listing.rows if has_grown else 0 if is_repeat else len(ids)
        again = listed & notes.members if listing.readings else (listed & notes.members) | (listed & notes.earlier)
        repeats = 0 if has_grown or is_repeat or page.next.tree else len(again)
        rows, withdrawn = listing.rows + added, listing.withdrawn + len(page.withdrawn)
        total, precision = listing.total, listing.precision
        if page.total and (total is None or page.total.number - withdrawn >= rows - listing.repeats - repeats):
            total, precision = max(page.total.number - withdrawn, 0), page.total.precision
        elif total is not None:
            total -= len(page.withdrawn)
        if total is not None and total < rows - listing.repeats - repeats:
            total, precision = None, "exact"
        self.page_size = max(self.page_size, len(ids))
        weight = _RECENCY if listing.pages else 1
        return replace(
            listing,
            pages=listing.pages + 1,
            rows=rows,
            last_rows=added,
            repeats=listing.repeats + repeats,
            known=listing.known + (0 if listing.readings else max(added - repeats - new, 0)),
            withdrawn=withdrawn,
            total=total,
            precision=precision,
            recent=listing.recent + weight * (new / max(len(ids), 1) - listing.recent),
            first_page=listing.first_page or mark,
            last_page=mark,
            all_pages=digest(listing.all_pages, *sorted(ids)),
            stated=page.total.number if page.total and page.total.precision == "exact" else listing.stated,
        )

    def _disturbed(self, before: ResultList, after: ResultList) -> ResultList:
        """Return the list with what a page shows of a change under way. One between two readings spoils neither."""
        growth = after.stated - before.stated if after.stated is not None and before.stated else 0
        has_repeats = after.repeats > before.repeats and not self._are_repeats_usual
        if growth < 0:
            return replace(after, disturbance="shifted") if before.pages else replace(after, is_recount=True)
        is_uneven = before.pages and (growth or has_repeats)
        return replace(after, disturbance=before.disturbance or ("uneven" if is_uneven else None))

    def _after_lost_reply(self, listing: ResultList) -> ResultList:
        """Return the list as one that may have skipped a page. Readings that may have skipped the same never agree."""
        if not listing.moves_on:
            return listing
        lost_at = {listing.pages: listing.readings} | listing.lost_at
        is_again = lost_at[listing.pages] != listing.readings
        all_pages = digest(listing.all_pages, str(listing.readings)) if is_again else listing.all_pages
        return replace(listing, lost_at=lost_at, all_pages=all_pages, disturbance=listing.disturbance or "uneven")

    def _turned(self, listing: ResultList, page: ListPage, *, is_repeat: bool) -> ResultList:
        """Return the list with the request for its next page, or with what its end shows."""
        notes, onward = self._notes_of(listing), page.next
        offered = [] if is_repeat and not onward.is_stated else onward.requests
        ways = sorted(offered, key=lambda way: set(parameters_of(way)) != self._working_guess)
        notes.says_more = page.cut == "said_so"
        if len(ways) > 1 and listing.pages == 1 and not self._working_guess:
            is_hopeless = self._working_guess is not None and not (listing.total or notes.says_more)
            ways, notes.guesses = ([], None) if is_hopeless else (ways, ways[1:])
        cut: Cut | None = "too_many" if page.refusal == "too_many" else page.cut
        if cut == "said_so" and (ways or listing.exact_total):
            cut = None
        if listing.total and not (listing.rows or cut or page.refusal or onward.is_stated):
            cut = "unreadable"
        return replace(
            listing,
            following=next(iter(ways), None),
            counter=onward.counter,
            tree=onward.tree,
            is_cursor=onward.is_cursor,
            needs_session=page.needs_session if ways else listing.needs_session,
            is_vouched=page.is_vouched,
            parts=listing.parts or tuple(page.parts),
            cut=listing.cut or cut,
        )

    def _check_for_loop(self, listing: ResultList, page: ListPage, *, is_repeat: bool) -> None:
        """End a list that goes round in a loop. Some repeat their last token, and have given everything."""
        notes = self._notes_of(listing)
        has_news, notes.withdrawn = bool(page.withdrawn) and page.withdrawn != notes.withdrawn, page.withdrawn
        self._idle_pages = self._idle_pages + 1 if is_repeat and not (has_news or listing.tree or page.overlaps) else 0
        if not (self._idle_pages and listing.following):
            return
        is_moving = not (page.results or page.withdrawn) and listing.following != listing.last_request
        if listing.exact_total == listing.rows:
            self._put(replace(listing, following=None))
        elif self._idle_pages >= (_MAX_EMPTY_PAGES if is_moving else _MAX_IDLE_PAGES):
            self._set_aside(listing, Failure("refused", "its list goes round in a loop"))

    def _pass_control(self) -> None:
        """The source works, so its silence was its way of saying that there is no more."""
        for listing, _ in self.failed:
            if self._notes_of(listing).may_have_ended:
                del self._failed[listing.key]
                self._put(replace(listing, following=None))
        self._silent_replies, self._control_after = 0, 2 * self._control_after

    # Failures.

    def fail(self, listing: ResultList, failure: Failure, adapt: Callable[[bool], Retry]) -> None:
        """Decide what follows from a failure. `adapt` lets the platform ask in another way.

        It is told whether this is the first failure in a row.
        """
        listing = self._asked[listing.key] if listing.following else listing
        if listing.moves_on and failure.kind in _PASSING and failure.status != 503:
            self._put(listing := self._after_lost_reply(listing))
        kind, self.retry = failure.kind, listing
        self._failures += kind != "throttled"
        self.own_fault = failure.detail if kind == "own_fault" else self.own_fault
        is_only_way = not failure.is_on_the_way if self._is_api else failure.is_on_the_way or not self.held()
        if kind in _HALTING or (kind == "robots" and is_only_way and not listing.tree):
            self.halted_by = failure
        elif kind == "throttled":
            self._count(failure, at_once=failure.status is None)
        elif not failure.is_on_the_way and (self._ends_at(listing, failure) or self._passes_over(listing, failure)):
            self._failures = 0
        elif retry := adapt(self._failures == 1):
            self.retry = self._restarted(listing) if retry == "from_start" else listing
        elif kind == "login" or failure.is_on_the_way or listing.origin == "control":
            self._count(failure, at_once=kind == "login")
        else:
            self._recover(listing, failure)

    def _ends_at(self, listing: ResultList, failure: Failure) -> bool:
        """End a list that has its total, or whose page number was only counted past its end."""
        is_past_the_end = failure.status == 404 and listing.counter and not listing.total and listing.pages > 1
        has_ended = listing.pages > 0 and (listing.exact_total == listing.rows or bool(is_past_the_end))
        if not has_ended or self._needs_check(listing):
            return False
        if not self.asks_again(listing):
            self.retry = None
            self._put(replace(listing, following=None))
        return True

    def _passes_over(self, listing: ResultList, failure: Failure) -> bool:
        """Go on past a wrong guess at the second page, a folder that is refused, or a page that fails in every run.

        A folder that wants a login, such as a reader's own shelf, is no part of the public records.
        """
        is_refusal = failure.kind in ("refused", "login", "robots") or 400 <= (failure.status or 0) < 500
        is_first_of_run = self._resumed_at.get(listing.key) == listing.pages and not self._needs_check(listing)
        is_hopeless = self._is_api and failure.status == 500 and self._errors > 0 and is_first_of_run
        if listing.tree and is_refusal and not listing.is_vouched:
            onward = replace(listing.tree, has_unread=listing.tree.has_unread or failure.kind != "login").next_folder()
            listing = replace(listing, following=next(iter(onward.requests), None), tree=onward.tree)
        elif is_hopeless and listing.counter and listing.following:
            [following] = listing.counter.after(Place(listing.following, self.page_size)).requests
            listing = replace(listing, following=following, cut="left_out")
        else:
            is_needed = listing.total or self._notes_of(listing).says_more
            return (is_refusal or not is_needed) and self._guess_again(listing)
        self._resumed_at.pop(listing.key, None)
        self.retry = None
        self._put(listing)
        return True

    def _guess_again(self, listing: ResultList) -> bool:
        """Take the next guess at the list's second page, or end the list after the last. False if none was made."""
        notes = self._notes_of(listing)
        if notes.guesses is None:
            return False
        if notes.guesses:
            self._put(replace(listing, following=notes.guesses.pop(0)))
        else:
            cut: Cut | None = "unreadable" if listing.total else "said_so" if notes.says_more else None
            notes.guesses, self._working_guess = None, self._working_guess or set()
            self._put(replace(listing, following=None, cut=cut))
        self.retry = self.due(listing)
        return True

    def _recover(self, listing: ResultList, failure: Failure) -> None:
        """Put a folder off, begin the list again, end it at a cap, leave it aside, or let it be tried once more."""
        notes, is_refusal = self._notes_of(listing), failure.kind == "refused"
        is_old = listing.pages > 0 and not notes.is_read and (is_refusal or (listing.is_cursor and self._errors > 0))
        has_expired = failure.kind == "expired" or is_old or (listing.pages > 0 and listing.needs_session)
        if listing.key in self._failed:
            self._set_aside(listing, failure)
        elif listing.tree and listing.tree.current and not listing.is_vouched:
            onward, self.retry = listing.tree.without_current().next_folder(), None
            self._put(replace(listing, following=next(iter(onward.requests), None), tree=onward.tree))
            if not listing.tree.current.has_failed:
                self._count(failure, most=_MAX_FAILED_FOLDERS)
        elif has_expired and (not notes.is_read or listing.rows > notes.reached):
            notes.reached, self.retry = listing.rows if notes.is_read else -1, self._restarted(listing)
            self._errors = 0 if listing.pages else self._errors
            self._count(failure)
        elif is_refusal and listing.pages and not (listing.is_cursor and listing.is_vouched):
            if not self.asks_again(listing):
                self.retry, is_limit = None, listing.total is None and failure.status != 404
                self._put(replace(listing, following=None, cut="too_many" if is_limit else listing.cut))
        else:
            retries = MAX_ERRORS if self._is_api and listing.pages else 1 if self._is_api or listing.pages else 0
            if is_refusal or failure.kind == "expired" or self._errors >= retries:
                self._set_aside(listing, failure)
            if listing.query or not is_refusal:  # many a source refuses the empty query
                self._count(failure)

    def _restarted(self, listing: ResultList) -> ResultList:
        self._open.pop(listing.key, None)
        return listing.anew() if listing.pages else listing

    def _set_aside(self, listing: ResultList, failure: Failure) -> None:
        """Neither send nor page this query any more in this run."""
        self._asked.setdefault(listing.key, listing)
        self._open.pop(listing.key, None)
        self._failed[listing.key] = failure
        self._notes_of(listing).times_set_aside += 1
        self.retry, self._idle_pages, self._failures = None, 0, 0

    def _count(self, failure: Failure, *, at_once: bool = False, most: int = MAX_ERRORS) -> None:
        self._errors += 1
        if at_once or self._errors >= most:
            self.halted_by = failure

    # Keeping the lists.

    def _needs_check(self, listing: ResultList) -> bool:
        is_repeatable = listing.last_request and not (listing.is_cursor or listing.needs_session or listing.tree)
        return bool(listing.following and is_repeatable) and not self._notes_of(listing).is_read

    def _put(self, listing: ResultList, *, is_new: bool = False) -> None:
        """Store a list's state. A new query ends the lists that rest on the site's memory of an earlier one."""
        if is_new:
            self._open = {key: None for key in self._open if not self._asked[key].needs_session}
        listing = listing if listing.following else self._settled(listing)
        self._asked[listing.key] = self._changed[listing.key] = listing
        self._longest = max(self._longest, listing.rows)
        if listing.parent:
            self._parts[listing.parent][listing.key] = None
        self.has_shifted |= listing.disturbance == "shifted" or (listing.is_recount and listing.total is not None)
        if listing.following:
            self._open[listing.key] = None
            self.page_size = max(self.page_size, listing.rows // listing.pages)
        else:
            self._open.pop(listing.key, None)
        self._look_for_cap(listing)

    def _settled(self, listing: ResultList) -> ResultList:
        """Return a list that has ended, without its disturbance if its total or another reading rules out a loss."""
        if not (notes := self._notes_of(listing)).is_read:
            return listing
        agreements = listing.agreements + 1 if listing.all_pages == listing.earlier_pages else 0
        # Some lists always repeat a row. Without a total, it takes a third reading to tell them from shuffled ones.
        is_stable = agreements > (listing.repeats > 0 and listing.total is None)
        self._are_repeats_usual |= is_stable and listing.repeats > 0
        size = listing.exact_total or (listing.rows if listing.repeats else math.inf)
        seen = max(listing.rows - listing.repeats, 0 if self.has_shifted else len(notes.members | notes.earlier))
        is_settled = is_stable or (listing.disturbance == "uneven" and seen >= size)
        return replace(listing, agreements=agreements, disturbance=None if is_settled else listing.disturbance)

    def _look_for_cap(self, listing: ResultList) -> None:
        """A cap shows in the longest list: it falls short of its total, or its round length is no chance."""
        rows, total = listing.rows, listing.total
        if self.cap and rows > self.cap:
            self.cap = None
        if rows and not (listing.following or listing.is_stuck or listing.disturbance):
            self._ended_at[rows].update([listing.key] if listing.exact_total != rows else [])
            is_cut = total is not None and (rows < _ROUGH_TOTAL * total or listing.precision == "at_least")
            by_chance = 1 if _is_round(rows) else 3 if rows % 4 == 0 and rows > 10 else math.inf
            is_common = len(self._ended_at[rows]) > by_chance
            if (is_cut or is_common) and rows >= self._longest:
                self.cap = rows
        whole = self.everything
        if whole and not (whole.following or whole.readings) and self._longest <= whole.rows < self.held():
            is_divided = any(
                (other.values or other.origin == "section") and not other.query for other in self._asked.values()
            )
            is_round = whole.total is None and _is_round(whole.rows) and not is_divided
            if is_round or (whole.total == whole.rows and is_usual_limit(whole.rows) and self._is_api):
                self.cap = whole.rows
        # Search engines state their cap as the total.
        for other in (listing, self.everything) if self.cap and self._is_api else ():
            if other and other.exact_total == self.cap:
                self._asked[other.key] = self._changed[other.key] = replace(other, precision="at_least")


def _is_round(rows: int) -> bool:
    return rows >= 10 and (rows % 5 == 0 if rows < 50 else rows % 10 == 0 or rows % 25 == 0)
