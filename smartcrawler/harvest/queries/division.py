"""Divides a list that is cut: by facet links, ranges, ticked boxes, sort orders and the form's other boxes."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

from smartcrawler.forms.classifier import breadth
from smartcrawler.forms.model import Field, Form
from smartcrawler.forms.ranges import Range, ranges_in
from smartcrawler.forms.safety import could_write
from smartcrawler.harvest.listing import ResultList
from smartcrawler.harvest.lists import ListsView
from smartcrawler.harvest.records.record import Result
from smartcrawler.pages.words import content_words, words

HALF = "half"
"""The origin of a list for one half of a range."""

# All guessed.
_TRIALS = 3  # parts that all list nothing, or all that the whole does, after which a way is given up
_PATIENCE = 60  # requests in a row without a new record, after which nothing more is divided
_MAX_BOX_VALUES = 200  # that are known for a box
_MAX_ROW_WORDS = 40  # of a list's titles, which are tried in a box that no field is named for
_MAX_STUDIED_ROWS = 2000  # of a list, from which those values and words are taken
_MAX_DEPTH = 40  # of parts within parts


class _Way(NamedTuple):
    """One way to divide a list."""

    name: str
    parts: Callable[[], list[ResultList]]
    is_sure: bool
    """Whether its parts together should have every record, so that it is better than words."""


@dataclass
class _Work:
    """How far the division of one list has come."""

    way: int = 0
    is_begun: bool = False


class Division:
    """A list is divided in one way. Its parts that are cut are divided in turn, before another way is tried."""

    def __init__(self, form: Form, lists: ListsView) -> None:
        self._lists, self._ranges = lists, ranges_in(form)
        in_ranges = {box.name for each in self._ranges for box in (each.low, each.high)}
        self._ticked = [f for f in form.fields if f.type == "checkbox" and f.name and f.sent and not could_write(f)]
        boxes = (field for field in form.fields if field.is_text_box and not (field.value or form.wraps_page))
        self._boxes = [box for box in boxes if box.name not in (form.query_field, *in_ranges) and breadth(box) >= 0]
        self._box_values: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self._title_words: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self._work: defaultdict[str, _Work] = defaultdict(_Work)
        self._useful: set[str] = set()
        self._useless: set[str] = set()
        self._fruitless = 0
        self._has_links = False

    @property
    def has_ranges(self) -> bool:
        return bool(self._ranges)

    def note(self, listing: ResultList, results: Sequence[Result], new: int) -> None:
        """Learn from a page what its records may be asked by."""
        self._fruitless = 0 if new else self._fruitless + bool(listing.parent)
        self._has_links |= bool(listing.parts)
        for result in results if self._boxes and listing.rows <= _MAX_STUDIED_ROWS else ():
            self._title_words[listing.key].update(content_words(result.title)[:8])
            for box in self._boxes:
                named = (
                    value for name, value in result.data.items() if words(name) in map(words, (box.label, box.name))
                )
                self._box_values[box.name].update(value for value in named if isinstance(value, str) and value)

    def is_dividing(self, listing: ResultList) -> bool:
        """Whether parts of the list are still to be asked."""
        return listing.key in self._work and self._work[listing.key].is_begun and self._fruitless < _PATIENCE

    def next_part(self, is_gap: Callable[[ResultList], bool], *, only_sure: bool) -> ResultList | None:
        """Return a part to read. `is_gap` tells the lists that nothing has made up for."""
        asked = self._lists.asked.values()
        has_links = self._has_links or (not only_sure and any(x.parts for x in asked))
        if self._fruitless >= _PATIENCE or not (has_links or self._ranges or len(self._ticked) > 1 or self._boxes):
            return None
        # Other words are the cheaper way to make up for a word's list.
        gaps = [x for x in asked if (x.parent or not (only_sure and x.query)) and is_gap(x)]
        if begun := next((x for x in gaps if x.parent and not self._is_cut(x)), None):
            return begun
        cut = list(filter(self._is_cut, gaps))
        while cut:
            whole = min(cut, key=lambda x: (not self._work[x.key].is_begun, self._work[x.key].way, bool(x.query)))
            work, ways = self._work[whole.key], self._ways(whole)
            if work.way >= len(ways) or (only_sure and not ways[work.way].is_sure):
                cut.remove(whole)
            elif part := self._unasked(whole, ways[work.way]):
                work.is_begun = True
                return part
            else:
                work.way, work.is_begun = work.way + 1, False
        return None

    def _is_cut(self, gap: ResultList) -> bool:
        """Whether a list cannot be read further, or would be cut if it were."""
        cap = self._lists.cap
        return not self._lists.is_open(gap) or (cap is not None and (gap.total or 0) > cap)

    def _unasked(self, whole: ResultList, way: _Way) -> ResultList | None:
        """Return the next part, unless the first ones have shown that this way changes nothing or finds nothing."""
        parts, asked = [] if way.name in self._useless else way.parts(), self._lists.asked
        tried = [asked[part.key] for part in parts[:_TRIALS] if part.key in asked]
        if len(tried) == min(len(parts), _TRIALS) > 1:
            are_same = all((x.first_page, x.total) == (whole.first_page, whole.total) for x in tried)
            is_idle = are_same or not any(x.rows or x.is_refused for x in tried)
            (self._useless if is_idle and way.name not in self._useful else self._useful).add(way.name)
            if are_same or way.name in self._useless:
                return None
        return next((part for part in parts if part.key not in asked), None)

    def _ways(self, whole: ResultList) -> list[_Way]:
        """Return the ways to divide a list, the best first."""
        if len(list(self._lists.wholes_of(whole))) > _MAX_DEPTH:
            return []
        ways = list(self._by_links(whole))
        if not whole.target:
            ways += (_Way(f"{x.low.name} {x.format}", partial(_halves, whole, x), True) for x in self._ranges)
            ways += [_Way("ticked", partial(self._each_ticked, whole), True)]
            ways += (_Way(box.name, partial(self._by_box, whole, box), False) for box in self._boxes)
        return sorted(ways, key=lambda way: not way.is_sure)

    def _by_links(self, whole: ResultList) -> Iterator[_Way]:
        """Yield a way for each group of links. The best has counts that add up, and the smallest largest part."""
        groups = defaultdict(list)
        for part in whole.parts:
            groups[part.group].append(part)
        counts = {name: [part.records for part in parts] for name, parts in groups.items()}
        size = whole.total or whole.rows
        for name in sorted(groups, key=lambda name: (-min(sum(counts[name]), size), max(counts[name]))):
            parts = [_part(whole, part.values, part.url) for part in groups[name]]
            yield _Way(f"links {name}", parts.copy, all(counts[name]))

    def _each_ticked(self, whole: ResultList) -> list[ResultList]:
        unticked = {box.name: "" for box in self._ticked}
        is_open = len(self._ticked) > 1 and unticked.keys().isdisjoint(whole.values)
        return [_part(whole, unticked | {box.name: box.value}) for box in self._ticked] if is_open else []

    def _by_box(self, whole: ResultList, box: Field) -> list[ResultList]:
        """Try the values that records have under the box's name, or else the words of the list's titles."""
        if box.name in whole.values:
            return []
        own = (word for word in self._title_words[whole.key] if word not in words(whole.query))
        values = list(self._box_values[box.name])[:_MAX_BOX_VALUES] or list(own)[:_MAX_ROW_WORDS]
        return [_part(whole, {box.name: value}) for value in values]


def _part(whole: ResultList, values: dict[str, str], url: str = "") -> ResultList:
    return ResultList(whole.query, "division", whole.values | values, url, parent=whole.key)


def _halves(whole: ResultList, of: Range) -> list[ResultList]:
    """Return the two halves of a list's span. They share their middle, as a site may count either end as outside."""
    given = [of.read(whole.values.get(box.name, "")) for box in (of.low, of.high)]
    first, last = (bound if end is None else end for end, bound in zip(given, of.bounds, strict=True))
    if last - first < 2:
        return [_half(whole, of.values(point, point)) for point in (first, last)] if first < last else []
    # Small numbers and recent dates are the commonest, so a wide span is cut nearer to those.
    origin = 0 if of.unit == "number" else of.now
    near, far = sorted(abs(end - origin) + 1 for end in (first, last))
    step = round(math.sqrt(near * far)) - near if 16 * near < far else (last - first) // 2
    middle = origin if first < origin < last else first + step if first >= origin else last - step
    return [_half(whole, of.values(*span)) for span in ((first, middle), (middle, last))]


def _half(whole: ResultList, values: dict[str, str]) -> ResultList:
    return replace(_part(whole, values), origin=HALF)
