"""Telling a source that has stopped working from one that has nothing more to list, in any language."""

from collections.abc import Iterable

from smartcrawler.surfacing.listing import Listing

_FIRST_DOUBT = 4  # replies in a row that neither list anything nor say that nothing matches
_ROUGH_TOTAL = 0.9  # the share of a stated total at which a list may well end


class Health:
    def __init__(self) -> None:
        self.broken: list[Listing] = []
        """The lists that could not be read to their end in this run."""
        self._silent_replies = 0
        self._doubt_at = _FIRST_DOUBT

    def note(self, *, is_clear: bool) -> None:
        """Take in a reply, which is clear if it lists results or says that there are none."""
        self._silent_replies = 0 if is_clear else self._silent_replies + 1

    def control(self, listings: Iterable[Listing]) -> Listing | None:
        """When replies have gone silent, a query that has listed results before and so must do it again."""
        known = next((x for x in listings if x.rows), None) if self._silent_replies >= self._doubt_at else None
        return known and Listing(known.query, "control", known.values)

    def pass_control(self) -> None:
        self._silent_replies = 0
        self._doubt_at *= 2

    def breaks_off(self, listing: Listing, page_size: int, *, is_empty_page: bool) -> bool:
        """Whether a list whose next page has no results should have gone on. Two that end alike show a cap."""
        twins = [other for other in self.broken if other.rows == listing.rows]
        if twins and (is_empty_page or listing.pages > 1):
            self.broken = [other for other in self.broken if other not in twins]
            return False
        if listing.total:
            return listing.rows < (_ROUGH_TOTAL if is_empty_page else 1) * listing.total
        return not is_empty_page and listing.rows >= listing.pages * page_size

    def unfinished_list(self, records: int) -> Listing | None:
        """A broken list that other queries have not made up for."""
        return next((listing for listing in self.broken if listing.total is None or records < listing.total), None)
