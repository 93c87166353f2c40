"""How many rows of a table have each value of a common field. A count is what a condition on that value gives."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from smartcrawler.store.views.cells import Cells, Numbers
from smartcrawler.table.conditions import Condition
from smartcrawler.table.titles import bare_words
from smartcrawler.table.values import values_of

_SPAN_LENGTHS = (1, 2, 5, 10, 20, 50, 100, 200, 500, 1000)


class Span(NamedTuple):
    first: int
    last: int
    rows: int


class Facet:
    def __init__(self, name: str, cells: Cells, rows: Numbers) -> None:
        """`rows` has the row of each cell, which a merged row's cells share."""
        self._name, self._codes, self._rows = name, cells.codes, rows
        self._records = Counter[Any]()
        self._codes_by_value = defaultdict[Any, list[int]](list)
        for code, (_, cell, count) in enumerate(cells.counted()):
            for value in values_of(cell):
                self._records[value] += count
                self._codes_by_value[value].append(code)

    def commonest(self, limit: int) -> list[tuple[str, int]]:
        """Return the commonest texts with their rows. Each stands for the other spellings that a condition takes."""
        by_word = defaultdict[str, list[str]](list)
        for text in self._records:
            for word in bare_words(text):
                by_word[word].append(text)
        counts, taken = Counter[str](), set[str]()
        for text, _ in self._records.most_common(3 * limit):
            if text not in taken:
                alike = {other for word in bare_words(text) if word[1:] for other in by_word[word]}
                spellings = {text, *filter(Condition(self._name, "=", text).matches, alike)}
                counts[text] = self._count(spellings)
                taken |= spellings
        return counts.most_common(limit)

    def spans(self, limit: int) -> list[Span]:
        """Divide whole numbers, such as years, into at most so many round spans of one length. Some may be empty."""
        if not self._records:
            return []
        low, high = min(self._records), max(self._records)
        length = next((n for n in _SPAN_LENGTHS if high // n - low // n < limit), _SPAN_LENGTHS[-1])
        return [
            Span(first, first + length - 1, self._count(range(first, first + length)))
            for first in range(low // length * length, high + 1, length)
        ]

    def _count(self, values: Iterable[Any]) -> int:
        codes = [code for value in values for code in self._codes_by_value.get(value, ())]
        return len(np.unique(self._rows[np.isin(self._codes, codes)]))
