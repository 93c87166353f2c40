"""Telling a source that has stopped working from one that has nothing more to list, in any language."""

from collections.abc import Iterable

from smartcrawler.harvest.queries.progress import QueryProgress

_FIRST_DOUBT = 4  # replies in a row that neither list anything nor say that nothing matches
_ROUGH_TOTAL = 0.9  # the share of a stated total at which a list may well end


class Health:
    def __init__(self) -> None:
        self._failed: dict[QueryProgress, str] = {}
        """The queries that could not be asked or read to their end in this run, each with its problem."""
        self._may_have_ended: set[QueryProgress] = set()
        self._silent_replies = 0
        self._doubt_at = _FIRST_DOUBT

    def note(self, *, is_clear: bool) -> None:
        """Take in a reply, which is clear if it lists results or says that there are none."""
        self._silent_replies = 0 if is_clear else self._silent_replies + 1

    def note_failure(self, listing: QueryProgress, problem: str) -> None:
        self._failed[listing] = problem

    def control(self, asked: Iterable[QueryProgress]) -> QueryProgress | None:
        """When the source is in doubt, a query that has listed results before and so must do it again."""
        is_in_doubt = self._silent_replies >= self._doubt_at or not self._may_have_ended.isdisjoint(self._failed)
        known = next((listing for listing in asked if listing.rows), None) if is_in_doubt else None
        return known and QueryProgress(known.query, "control", known.values)

    def pass_control(self) -> list[QueryProgress]:
        """The source works, so its silence was its way of saying that there is no more. Gives the lists so ended."""
        ended = [listing for listing in self._failed if listing in self._may_have_ended]
        self._failed = {listing: why for listing, why in self._failed.items() if listing not in self._may_have_ended}
        self._silent_replies = 0
        self._doubt_at *= 2
        return ended

    def breaks_off(self, listing: QueryProgress, page_size: int, *, is_empty_page: bool) -> bool:
        """Whether a list whose next page has no results should have gone on."""
        if listing.total:
            return listing.rows < (_ROUGH_TOTAL if is_empty_page else 1) * listing.total
        self._may_have_ended.add(listing)
        return not is_empty_page and listing.rows >= listing.pages * page_size

    def shows_cap(self, listing: QueryProgress, *, is_empty_page: bool) -> bool:
        """Whether another list broke off at this one's length. If this one ends in the empty page, both are whole."""
        twins = [other for other in self._failed if other.rows == listing.rows]
        for twin in twins if is_empty_page else ():
            del self._failed[twin]
        return bool(twins)

    def loss(self, records: int, *, only_topic: bool) -> str | None:
        """The problem of a failed query that other queries have not made up for."""
        for listing, problem in self._failed.items():
            if listing.pages:
                is_missed = listing.total is None or records < listing.total
            else:  # many a form refuses the empty query
                is_missed = bool(listing.query) and (only_topic or not records or listing.origin == "given")
            if is_missed:
                return problem
        return None
