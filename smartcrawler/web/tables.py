"""Tables that a URL filters, sorts and cuts into pages."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, Self

from starlette.requests import Request

from smartcrawler.pages.words import fold, unaccented
from smartcrawler.web.parameters import number_in, text_in

Row = dict[str, Any]

PAGE_SIZE = 50


class Paging(NamedTuple):
    page: int
    total: int

    @property
    def offset(self) -> int:
        return (self.page - 1) * PAGE_SIZE

    @property
    def end(self) -> int:
        return min(self.page * PAGE_SIZE, self.total)

    @property
    def last_page(self) -> int:
        return max(-(-self.total // PAGE_SIZE), 1)


class Sorting(NamedTuple):
    column: str
    is_descending: bool

    @classmethod
    def of(cls, request: Request) -> Self:
        given = request.query_params.get("sort", "").replace("\0", "")
        return cls(given.removeprefix("-"), given.startswith("-"))


class Table(NamedTuple):
    """How one kind of row is filtered and sorted."""

    views: Mapping[str, tuple[str, Callable[[Row], bool]]]
    """The values of `show`, each with its label and its rows. The first is the default."""
    sort_keys: Mapping[str, Callable[[Row], Any]]

    def shown(self, request: Request, rows: list[Row]) -> dict[str, Any]:
        words, sorting, view = text_in(request, "filter"), Sorting.of(request), text_in(request, "show")
        view = view if view in self.views else next(iter(self.views))
        rows = [row for row in rows if _has_words(row, words)]
        counts = {name: (label, sum(map(keeps, rows))) for name, (label, keeps) in self.views.items()}
        rows = list(filter(self.views[view][1], rows))
        if key := self.sort_keys.get(sorting.column):
            rows.sort(key=key, reverse=sorting.is_descending)
        # The last row of the last page may just have been rejected.
        paging = Paging(min(number_in(request, "page", 1), Paging(1, len(rows)).last_page), len(rows))
        shown = rows[paging.offset : paging.end]
        return {"rows": shown, "paging": paging, "sorting": sorting, "filter": words, "view": view, "views": counts}


def _has_words(row: Row, words: str) -> bool:
    text = unaccented(fold(f"{row['title']} {row['site']} {row['note'] or ''}")) if words else ""
    return all(word in text for word in unaccented(fold(words)).split())
