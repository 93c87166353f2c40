"""How many rows of a table have each value of a common field. A count is what a condition on that value gives."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from smartcrawler.store.views.cells import Cells, Numbers
from smartcrawler.table.conditions import Condition
from smartcrawler.table.people import person
from smartcrawler.table.titles import bare_words

_SPAN_LENGTHS = (1, 2, 5, 10, 20, 50, 100, 200, 500, 1000)


class Span(NamedTuple):
    first: int
    last: int
    rows: int


class Facet:
    def __init__(self, name: str, cells: Cells, rows: Numbers) -> None:
        """`rows` has the row of each cell, which a merged row's cells share."""
        self._name, self._codes, self._rows = name, cells.codes, rows
        self._codes_by_value = defaultdict[Any, list[int]](list)
        for code, (_, cell) in enumerate(cells.distinct):
            for value in cell if type(cell) is list else (cell,):
                self._codes_by_value[value].append(code)

    def commonest(self, limit: int) -> list[tuple[str, int]]:
        """Return the commonest texts with their rows. Each stands for the other spellings that a condition takes."""
        sizes = np.bincount(self._codes).tolist()
        records = Counter({text: sum(map(sizes.__getitem__, codes)) for text, codes in self._codes_by_value.items()})
        bare = {text: " ".join(bare_words(text)) for text in records}
        counts, taken = Counter[str](), set[str]()
        for text, _ in records.most_common(3 * limit):
            if text not in taken and len(counts) < limit:
                shared = person(text).family.partition(" ")[0]  # a word that every other spelling has
                alike = (other for other, words in bare.items() if shared in words)
                spellings = {text, *filter(Condition(self._name, "=", text).matches, alike)}
                counts[text] = self._count(spellings)
                taken |= spellings
        return counts.most_common()

    def spans(self, limit: int) -> list[Span]:
        """Divide whole numbers, such as years, into at most so many round spans of one length. Some may be empty."""
        if not self._codes_by_value:
            return []
        low, high = min(self._codes_by_value), max(self._codes_by_value)
        length = next((n for n in _SPAN_LENGTHS if high // n - low // n < limit), _SPAN_LENGTHS[-1])
        return [
            Span(first, first + length - 1, self._count(range(first, first + length)))
            for first in range(low // length * length, high + 1, length)
        ]

    def _count(self, values: Iterable[Any]) -> int:
        codes = [code for value in values for code in self._codes_by_value.get(value, ())]
        return len(np.unique(self._rows[np.isin(self._codes, codes)]))
