"""Which of a topic's records answer a question, and in what order.

Conditions and orders are worked out here and not in SQL, so that both databases and every field give the same answer.
"""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
from sqlalchemy import ColumnElement, select

from smartcrawler.store.db.database import Database
from smartcrawler.store.db.fulltext import TextSearch
from smartcrawler.store.db.schema import records
from smartcrawler.store.views.cells import Cells, Numbers, cells_of
from smartcrawler.store.views.holdings import Holding
from smartcrawler.table.conditions import DATA, Condition
from smartcrawler.table.question import Order, Question
from smartcrawler.table.values import Column, natural_key, values_of


class Answer:
    """The numbers of the rows. A row is a record, or a thing's records with the number of the first."""

    def __init__(
        self,
        database: Database,
        holdings: Sequence[Holding],
        selected: Sequence[ColumnElement[bool]],
        question: Question,
        things: Sequence[Sequence[int]],
    ) -> None:
        """`things` are the records that are to be merged, as far as they are among the `selected`."""
        self.unknown: dict[str, int] = {}
        """For each field that a condition names, how many records have no value in it."""
        self._database, self._holdings, self._selected, self._question = database, holdings, selected, question
        self.merged: dict[int, list[int]] = {}
        """The records of each row that has several."""
        if things:
            copies = np.fromiter(chain.from_iterable(things), np.int64)
            own = set(copies[np.isin(copies, self._records)].tolist())
            groups = ([number for number in thing if number in own] for thing in things)
            self.merged = {group[0]: group for group in groups if len(group) > 1}

    @cached_property
    def rows(self) -> Numbers:
        rows = None if self._starts_with_words else self._records[self._rows_of(self._records) == self._records]
        for condition in self._question.where:
            matching = self._rows_of(self._matching(condition))
            rows = matching if rows is None else rows[np.isin(rows, matching) != condition.is_negated]
        assert rows is not None
        return self._sorted(rows, self._question.order) if self._question.order.column else rows

    def databases(self) -> Counter[Holding]:
        """Count the records behind the rows for each database."""
        (cells, _), by_form = self.column("form"), {each.form: each for each in self._holdings}
        counts = Counter[Holding]()
        for _, form, count in cells.counted():
            counts[by_form[form]] += count
        return counts

    def column(self, name: str) -> tuple[Cells, Numbers]:
        """Return the cells of the records behind the rows, and the row of each."""
        cells = self._cells(name)
        cells = cells.among(cells.numbers[np.isin(self._rows_of(cells.numbers), self.rows)])
        return cells, self._rows_of(cells.numbers)

    @property
    def _starts_with_words(self) -> bool:
        """Whether the index of words gives the rows to begin with, so that the others need not be read."""
        return not self.merged and any(map(_is_of_words, self._question.where[:1]))

    def _matching(self, condition: Condition) -> Numbers:
        if _is_of_words(condition):
            search = TextSearch(self._database, records, condition.value)
            return self._numbers(search.condition("title" if condition.name == "title" else "anywhere"))
        cells = self._cells(condition.name)
        column = _column(condition.name, cells)
        if condition.value and not condition.is_negated:
            self.unknown[condition.name] = len(self._records) - len(cells.numbers)
        return cells.having(lambda source, cell: condition.matches(cell, column, source))

    def _sorted(self, rows: Numbers, order: Order) -> Numbers:
        """Sort by value. Rows without one come last, in either direction."""
        cells = self._cells(order.column)
        column = _column(order.column, cells)
        ranks = cells.ranks(column.sort_key if column else _sort_key)
        in_order = np.argsort(cells.numbers)
        known, first = np.unique(self._rows_of(cells.numbers[in_order]), return_index=True)
        known = known[np.argsort(ranks[in_order][first] * (-1 if order.is_descending else 1), kind="stable")]
        return np.concatenate([known[np.isin(known, rows)], rows[~np.isin(rows, known)]])

    def _cells(self, name: str) -> Cells:
        return cells_of(self._database, self._holdings, name).among(self._records)

    def _rows_of(self, numbers: Numbers) -> Numbers:
        if not self.merged:
            return numbers
        copies, rows = self._copies_and_rows
        places = np.searchsorted(copies, numbers).clip(max=len(copies) - 1)
        return np.where(copies[places] == numbers, rows[places], numbers)

    @cached_property
    def _copies_and_rows(self) -> Numbers:
        return np.array(sorted((number, row) for row, group in self.merged.items() for number in group)).T

    @cached_property
    def _records(self) -> Numbers:
        return self._numbers()

    def _numbers(self, *conditions: ColumnElement[bool]) -> Numbers:
        with self._database.reading() as connection:
            found = connection.scalars(select(records.c.number).where(*self._selected, *conditions)).all()
        return np.sort(np.array(found, np.int64))


def _is_of_words(condition: Condition) -> bool:
    return condition.sign == "~" and condition.name in ("title", "text")


def _column(name: str, cells: Cells) -> Column | None:
    """Return what reads the values of a column of `data`. The common fields have their types already."""
    if not name.startswith(DATA):
        return None
    column = Column()
    for source, cell, count in cells.counted():
        column.add(source, cell, count)
    return column


def _sort_key(source: str, cell: Any) -> Any:
    first = next(values_of(cell))
    return natural_key(first) if isinstance(first, str) else first
