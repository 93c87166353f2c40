"""The table of records that a URL asks for. The page, its facets, its downloads and its files all read this."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

from starlette.exceptions import HTTPException
from starlette.requests import Request

from smartcrawler.api import parameters
from smartcrawler.api.library import Data
from smartcrawler.api.served import ServedLibrary
from smartcrawler.store.views.news import CHANGES, Change
from smartcrawler.store.views.records import RecordTable, Stored
from smartcrawler.table.columns import prefixed
from smartcrawler.table.conditions import DATA, Condition
from smartcrawler.table.metadata import CITATION, METADATA
from smartcrawler.table.values import values_of
from smartcrawler.web.parameters import name_in, sites_in, switch_in, text_in
from smartcrawler.web.rendering import without_links

COMMON = ("creators", "year", *(name for name in (*METADATA, *CITATION) if name not in ("creators", "year")), "files")
"""The columns that mean the same in every database."""


class Sheet:
    """Raises BadInputError for a condition, a column or an order that cannot be."""

    def __init__(self, request: Request, library: ServedLibrary, where: Sequence[str] | None = None) -> None:
        """`where` stands in for the URL's conditions."""
        given, self._library = request.query_params, library
        self.keyword, self.form = name_in(request, "keyword"), text_in(request, "form")
        if (change := text_in(request, "change") or None) not in (None, *CHANGES):
            raise HTTPException(400, "The change must be new, changed or withdrawn.")
        only = parameters.selection(sites_in(request) or None, self.form or None, None)
        self.only = only._replace(change=change)
        self.merging = library.merging(self.keyword) if switch_in(request, "merge", default=not self.form) else None
        """Whether its copies can be merged yet. None if that is not wanted."""
        texts = given.getlist("where") if where is None else where
        asked = parameters.question(texts, given.getlist("columns") or None, given.get("sort"))
        self.conditions, self.chosen = list(asked.where), list(asked.columns)
        words = [Condition("text", "~", text)] if (text := text_in(request, "filter")) else []
        self.question = asked._replace(where=(*words, *asked.where), columns=(), merge=self.merging == "ready")
        self.table = self.narrowed()

    def narrowed(self, *, merge: bool = True, change: Change | None = None) -> RecordTable:
        """Return its table with copies left apart, or with only the records of one change."""
        question = self.question._replace(merge=merge and self.question.merge)
        return self._library.selected(self.keyword, self.only._replace(change=change or self.only.change), question)

    def columns_in_use(self, shown: Iterable[Stored] = ()) -> list[str]:
        """Return the columns that have a value in the first records of a database, or in those that are shown."""
        used = {name: None for row in (*self._sample, *map(_cells, shown)) for name in row if _has_value(row[name])}
        own = [name for name in without_links(used) if name.startswith(DATA) and not self._repeats(name, "title")]
        return list(dict.fromkeys([*(name for name in (*COMMON, "text") if name in used), *own, *self.chosen]))

    def columns(self, shown: Iterable[Stored]) -> list[str]:
        """Return the columns beside the title. Unless the user has chosen, none is shown that only repeats another."""
        if self.chosen:
            return [name for name in self.chosen if name != "title"]
        in_use = self.columns_in_use(shown)
        own = [name for name in in_use if name.startswith(DATA)]
        common = [name for name in in_use if name in COMMON and not (name == "date" and self._repeats(name, "year"))]
        return (own if self._shows_own_fields else common) or ["text"]

    def columns_to_download(self) -> list[str]:
        """Unless the user has chosen, a file also has the columns in which only a few records have a value."""
        origin = ["sites", "sources"] if self.question.merge else ["site", "url"]
        origin += ["withdrawn_at"] * (self.only.change == "withdrawn")
        if self.chosen:
            columns = self.chosen
        elif self._shows_own_fields:
            columns = [*self.table.data_columns(), "text", *(name for name in self.columns_in_use() if name in COMMON)]
        else:
            columns = list(COMMON)
        return list(dict.fromkeys(["title", *columns, *origin]))

    @cached_property
    def _sample(self) -> list[Data]:
        return list(map(_cells, self.table.sample()))

    @property
    def _shows_own_fields(self) -> bool:
        """One database is shown with its own fields, and several are shown with their common ones if they have any."""
        has_common = any(_has_value(row[name]) for row in self._sample for name in COMMON)
        return len({row["form_id"] for row in self._sample}) == 1 or not has_common

    def _repeats(self, name: str, other: str) -> bool:
        pairs = [(row[name], row[other]) for row in self._sample if _has_value(row.get(name))]
        return bool(pairs) and all(list(map(str, values_of(own))) == [str(first)] for own, first in pairs)


def _cells(record: Stored) -> Data:
    return record.flat() | prefixed(record.row["data"])


def _has_value(cell: Any) -> bool:
    return next(values_of(cell), None) is not None
