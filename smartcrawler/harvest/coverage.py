"""Gathers the evidence on whether a source has given everything: what proves it, and what speaks against it."""

from collections.abc import Iterator

from smartcrawler.harvest.listing import ResultList
from smartcrawler.harvest.lists import ListsView
from smartcrawler.harvest.queries.division import HALF
from smartcrawler.harvest.queries.planner import Planner
from smartcrawler.harvest.records.id_sets import IdSet
from smartcrawler.harvest.stopping import Doubt, Proof

# All guessed.
_COVERED_SHARE = 0.98  # of a cut list's records, which whole lists must have too
_SAMPLED_SHARE = 0.5  # the same, for a list that may not be cut at all; and of the records, which must come twice
_MIN_LISTED_TWICE = 5  # records, below which the estimate of the unseen ones is too rough


class Coverage:
    """A list that was cut or left unread hides records, unless other lists have made up for it.

    Its visible records are a sample of it. So if whole lists have all of those, they will have the rest too.
    """

    def __init__(self, lists: ListsView, planner: Planner) -> None:
        self.made_up_for: set[str] = set()
        """The keys of such lists, which a later run could not judge again."""
        self._lists, self._planner = lists, planner
        self._whole: tuple[object, IdSet] = None, lists.members()
        """The records of the whole lists, and the state for which that holds."""

    @property
    def everything(self) -> ResultList | None:
        """The list that should have every record: the empty query's, or a longer one that the site links to."""
        browsed = (self._lists.asked.get(listing.key) for listing in self._planner.to_browse)
        return max(filter(None, (self._lists.everything, *browsed)), key=lambda x: x.total or x.rows, default=None)

    def has_its_total(self) -> bool:
        """Whether the list of everything stated an exact total, and that many records are in."""
        everything, lists = self.everything, self._lists
        if everything and lists.has_shifted:
            return lists.is_whole(everything) and everything.exact_total == everything.rows - everything.repeats > 0
        return everything is not None and everything.exact_total == lists.held() > 0

    def is_vouched_for(self) -> bool:
        """Whether a protocol says that the list of everything has ended, and no total is left unmet."""
        everything = self._lists.everything
        is_whole = everything is not None and everything.is_vouched and self._lists.is_whole(everything)
        return is_whole and self._lists.held() >= max(self.stated_total(), 1)

    def holds_everything(self) -> bool:
        """Whether the list of everything has its total, or is whole and no other list has more."""
        everything, lists = self.everything, self._lists
        is_whole = everything is not None and lists.is_whole(everything) and everything.rows >= lists.held() > 0
        return is_whole or self.has_its_total()

    def has_all_parts(self) -> bool:
        """Whether the facets of a cut list count every record that is in, and their lists are whole."""
        everything = self._lists.everything
        counted = sum(part.records for part in everything.parts) if everything else 0
        return everything is not None and counted >= self._lists.held() > everything.rows and not any(self.gaps())

    def stated_total(self) -> int:
        """Return the largest total that a list has stated, but for rough ones whose lists proved to be shorter."""
        asked = self._lists.asked.values()
        return max((x.total or 0 for x in asked if x.exact_total or not self._lists.is_whole(x)), default=0)

    def unseen(self) -> int:
        """Estimate the records that no list has had, from those listed once and twice (Chao, 1984)."""
        once, twice = self._lists.sightings
        return _chao(once, twice) if twice >= _MIN_LISTED_TWICE else 0

    def gaps(self) -> Iterator[ResultList]:
        """Yield the lists that were cut, refused or not read to their end, and that nothing has made up for."""
        return filter(self.is_gap, () if self.holds_everything() else list(self._lists.asked.values()))

    def is_gap(self, listing: ResultList) -> bool:
        if not listing.pages or self._lists.is_whole(listing) or listing.key in self.made_up_for:
            return False
        if self._is_made_up_for(listing):
            self.made_up_for.add(listing.key)
        return listing.key not in self.made_up_for

    def proof(self) -> Proof | None:
        """Return the strongest sign that every record is in."""
        lists, seeds, held = self._lists, self._planner.seeds, self._lists.held()
        if self.has_its_total() or self.is_vouched_for():
            return "total" if self.has_its_total() else "protocol"
        if self.holds_everything():
            return "whole_list"
        if seeds.only_topic or seeds.only_given:
            return "answers"
        wordless = [listing for listing in lists.asked.values() if listing.rows and not listing.query]
        if not self.made_up_for.isdisjoint(x.key for x in wordless):
            return "found_again"
        if sum(x.rows for x in wordless) >= held:
            return "parts"
        # A word that lists only the record that it came from says nothing of others.
        twice = sum(listing.known for listing in lists.asked.values() if listing.rows > 1)
        return "overlap" if twice >= _SAMPLED_SHARE * held else None

    def doubts(self) -> Iterator[Doubt]:
        """Yield whatever the lists show against having every record."""
        lists, held = self._lists, self._lists.held()
        for listing, failure in lists.failed:
            if self._is_missed(listing, failure.status):
                yield Doubt("failed_list", failure.detail)
        if self._planner.untried():
            yield Doubt("untried_choice")
        if name := self._planner.selects.overlong:
            yield Doubt("dropped_option", f"its field {name!r} has more options than are read")
        for gap in sorted(self.gaps(), key=lambda listing: (-listing.rows, -(listing.total or 0))):
            yield _doubt_about(gap, is_readable=lists.is_open(gap) and lists.cap is None)
        if (stated := self.stated_total()) > held and not (lists.has_shifted and self.has_its_total()):
            yield Doubt("larger_total", f"it counts {stated:,}, but its lists repeat some records in place of others")

    def _is_missed(self, failed: ResultList, status: int | None) -> bool:
        """Whether a failed list may have records that no other list has brought."""
        lists, planner = self._lists, self._planner
        if failed.pages:
            return failed.total is None or lists.held() < failed.total or bool(failed.values)
        is_gone = failed.origin == "section" and status == 404  # as a letter without entries may be
        is_needed = failed.origin in ("given", "combination", "part", "section", "period") and not is_gone
        is_refused_often = not failed.query and planner.has_box  # as many a form refuses the empty query
        is_only_chance = planner.seeds.only_topic or not lists.has_rows
        return is_needed or (is_only_chance and not (is_refused_often or failed.target))

    def _is_made_up_for(self, listing: ResultList) -> bool:
        lists, held = self._lists, self._lists.held()
        if any(whole.key in self.made_up_for for whole in lists.wholes_of(listing)):
            return True
        if (listing.total or 0) + (listing.precision == "at_least") > held or lists.has_shifted:
            return False
        parts = list(lists.parts_of(listing)) if listing.exact_total else []
        if parts and len(lists.members(listing, *parts)) >= (listing.total or 0):
            return True
        # Its first part may hold all that it shows.
        if self._planner.division.is_dividing(listing) or any(map(self.is_gap, lists.parts_of(listing))):
            return False
        halves = sum(part.origin == HALF and part.parent == listing.key for part in lists.parts_of(listing))
        if halves > 1 and not (listing.exact_total or lists.members(listing)):  # an earlier run has seen its sample
            return True
        matching = self._planner.lexicon.count(listing.query) if listing.query else held
        if listing.exact_total and matching >= listing.exact_total and not listing.values:
            return True
        is_readable, members = listing.following is not None and lists.cap is None, lists.members(listing)
        # If no other list has gone beyond it, its round length is likelier to be the source's size.
        if listing.total is None and listing.rows - listing.repeats >= held and not listing.cut:
            return not is_readable and len(self._in_whole_lists()) >= _SAMPLED_SHARE * held
        if members:
            found_again = self._in_whole_lists() & members
            return not is_readable and len(found_again) >= _COVERED_SHARE * len(members)
        # A refused list shows no sample. It is longer than any that was given, and so many must be in.
        longest = max(other.rows for other in lists.asked.values())
        is_narrowest = bool(listing.query and listing.values)
        if not listing.is_refused or is_narrowest or matching < max(longest + 1, listing.total or 0):
            return False
        return _chao(*lists.sightings) <= (1 - _COVERED_SHARE) * held

    def _in_whole_lists(self) -> IdSet:
        lists = self._lists
        # A page may link to only some values of a facet, and those are the ones that its own rows have.
        unbiased = (x for x in lists.asked.values() if not (x.parent and x.target))
        whole = [x for x in unbiased if x.rows > 1 and lists.is_whole(x)]
        if self._whole[0] != (state := (len(whole), lists.cap)):
            self._whole = state, lists.members(*whole)
        return self._whole[1]


def _doubt_about(gap: ResultList, *, is_readable: bool) -> Doubt:
    of_total = f" of {gap.total:,}" if (gap.total or 0) > gap.rows else ""
    if gap.is_stuck:
        why = "its next page could not be worked out" if gap.rows else f"no list was found for {gap.total:,} results"
        return Doubt("needs_browser" if gap.cut == "needs_browser" else "unreadable_pager", why)
    if gap.following:
        return Doubt("unread_page" if is_readable else "broken_list")
    if gap.disturbance == "shifted":
        return Doubt("shifted_list")
    if gap.tree and gap.tree.has_unread:
        return Doubt("unread_folder")
    if not gap.rows:
        return Doubt("refused_list")
    if gap.disturbance and not of_total:
        return Doubt("uneven_list")
    ending = f"a list ends at {gap.rows:,}{of_total} results"
    return Doubt("cut_list", ending if of_total or gap.cut else f"{ending}, which looks like a limit")


def _chao(once: int, twice: int) -> int:
    return once * (once - 1) // (2 * twice + 2)
