"""Whether a source's lists show that it has more than they gave."""

import sys
from collections import Counter
from collections.abc import Collection, Iterator

from smartcrawler.harvest.queries.planner import Planner
from smartcrawler.harvest.queries.progress import QueryProgress
from smartcrawler.harvest.stopping import unseen_records

_COVERED = 0.98  # the share of a cut list's records that whole lists must have too; guessed
_SAMPLED = 0.5  # the same, for a list that may not be cut at all; guessed


class Coverage:
    """A list that was cut or left unread hides records, unless other lists have made up for it.

    Its visible records are a sample of it. So if whole lists have all of those, they will have the rest too.
    """

    def __init__(self, planner: Planner) -> None:
        self._planner = planner
        self.sightings: Counter[str] = Counter()
        """How often each record has been listed in this run."""
        self._members: dict[QueryProgress, Collection[str]] = {}
        self._whole: tuple[object, set[str]] = None, set()
        """The records of the whole lists, and the state of the planner for which that holds."""
        self.made_up_for: set[str] = set()
        """The keys of such lists, which a later run could not judge again."""

    def members(self, listing: QueryProgress) -> Collection[str]:
        """The ids that the list has shown in this run."""
        return self._members.get(listing, ()) if listing.pages else ()

    def note(self, listing: QueryProgress, ids: Collection[str]) -> None:
        members = self._members.get(listing) if listing.pages > 1 else None
        members = members if isinstance(members, set) else set(members or ())
        shared = list(map(sys.intern, ids))
        members.update(shared)
        self.sightings.update(shared)
        self._members[listing] = members if listing.following else tuple(members)

    def is_complete(self) -> bool:
        """Whether the empty query stated an exact total, and that many records are in."""
        everything = self._planner.everything
        return everything is not None and everything.exact_total == self._planner.held() > 0

    def holds_everything(self) -> bool:
        """Whether the empty query's total is reached, or its list is whole and no other has more."""
        planner, everything = self._planner, self._planner.everything
        is_whole = everything is not None and planner.is_whole(everything) and everything.rows >= planner.held() > 0
        return is_whole or self.is_complete()

    def stated_total(self) -> int:
        """The largest total that any list has stated, but for rough ones whose lists proved to be shorter."""
        asked = self._planner.asked.values()
        return max((x.total or 0 for x in asked if x.exact_total or not self._planner.is_whole(x)), default=0)

    def gaps(self) -> Iterator[QueryProgress]:
        """The lists that were cut, refused or not read to their end, and that nothing has made up for."""
        planner = self._planner
        for listing in () if self.holds_everything() else list(planner.asked.values()):
            if listing.pages and not (planner.is_whole(listing) or listing.key in self.made_up_for):
                if self._is_made_up_for(listing):
                    self.made_up_for.add(listing.key)
                else:
                    yield listing

    def _is_made_up_for(self, listing: QueryProgress) -> bool:
        planner = self._planner
        if (listing.total or 0) + (listing.precision == "at_least") > planner.held():
            return False
        matching = planner.lexicon.count(listing.query) if listing.query else planner.held()
        if listing.exact_total and matching >= listing.exact_total and not listing.values:
            return True
        in_whole = self._in_whole_lists()
        if members := self.members(listing):
            is_readable = listing.following is not None and planner.cap is None
            # If no other list has gone beyond it, its round length is likelier to be the source's size.
            enough = _SAMPLED if listing.total is None and len(members) >= planner.held() else _COVERED
            return not is_readable and sum(key in in_whole for key in members) >= enough * len(members)
        # A refused list shows no sample. It is longer than any that was given, and so many must be in.
        longest = max(other.rows for other in planner.asked.values())
        is_narrowest = bool(listing.query and listing.values)
        if not listing.is_refused or is_narrowest or matching < max(longest + 1, listing.total or 0):
            return False
        times = Counter(self.sightings.values())
        return unseen_records(times[1], times[2]) <= (1 - _COVERED) * planner.held()

    def _in_whole_lists(self) -> set[str]:
        """A word that lists only the record that it came from says nothing of others, so such lists do not count."""
        planner = self._planner
        whole = [x for x in self._members if x.rows > 1 and planner.is_whole(x)]
        if self._whole[0] != (state := (len(whole), planner.cap)):
            self._whole = state, {key for listing in whole for key in self._members[listing]}
        return self._whole[1]
