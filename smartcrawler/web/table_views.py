"""The topic's records as one table, with its facets."""

from itertools import chain

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from smartcrawler.api.library import Data
from smartcrawler.api.served import ServedLibrary
from smartcrawler.errors import BadInputError
from smartcrawler.messages import as_sentence
from smartcrawler.store.views.news import CHANGES
from smartcrawler.web.downloads import formats
from smartcrawler.web.parameters import name_in, number_in, switch_in, text_in
from smartcrawler.web.rendering import Pages, here_for
from smartcrawler.web.sheet import Sheet
from smartcrawler.web.tables import PAGE_SIZE, Paging, Sorting
from smartcrawler.web.wording import as_condition

_MAX_RECORDS_COUNTED_AT_ONCE = 5000  # the facets of a larger table come after its page
_FACET_VALUES = 8
_CHART_BARS = 40
_NEW_CONDITION = ("field", "sign", "value")


class TableViews:
    def __init__(self, library: ServedLibrary, pages: Pages) -> None:
        self._library, self._pages = library, pages
        self._last_counted: tuple[object, Data] = (None, {})

    def table(self, request: Request) -> Response:
        """A condition from the page's boxes joins the others in the URL. A wrong one stays there, with the reason."""
        data, problem = self._library.runs(name_in(request, "keyword")), ""
        if "field" in request.query_params:
            where = request.query_params.getlist("where")
            where += [as_condition(*(text_in(request, name) for name in _NEW_CONDITION))]
            try:
                Sheet(request, self._library, where)
            except BadInputError as error:
                problem = as_sentence(str(error))
            else:
                return RedirectResponse(here_for(request, without=_NEW_CONDITION)(where=where), 303)
        sheet = Sheet(request, self._library)
        data |= self._rows(request, sheet) | (about := self._about(sheet))
        is_small = sum(row["records"] or 0 for row in about["holding"]) <= _MAX_RECORDS_COUNTED_AT_ONCE
        data["facets"] = self._facets(sheet, about) if is_small or switch_in(request, "counts") else None
        data |= {"problem": problem, "formats": formats(), "here": here_for(request, without=_NEW_CONDITION)}
        return self._pages.page(request, "records.html", data, 400 if problem else 200)

    def facets(self, request: Request) -> Response:
        about = self._about(sheet := Sheet(request, self._library))
        data = about | {"facets": self._facets(sheet, about), "here": here_for(request, route="/records")}
        return self._pages.page(request, "facets.html", data)

    def _about(self, sheet: Sheet) -> Data:
        """Return the topic's `databases` by their ids, the one that is shown if any, and those `holding` the rows."""
        databases = {row["form_id"]: row for row in self._library.database_details(sheet.keyword)}
        if not sheet.form:
            return {"sheet": sheet, "databases": databases, "database": None, "holding": list(databases.values())}
        known = self._library.database_of(sheet.keyword, sheet.form)  # a form may have gone, and its records stay
        database = databases.get(known["form_id"])
        holding = [database] if database else []
        return {"sheet": sheet, "databases": databases, "database": database or known, "holding": holding}

    def _rows(self, request: Request, sheet: Sheet) -> Data:
        table = sheet.table
        paging = Paging(min(number_in(request, "page", 1), Paging(1, len(table)).last_page), len(table))
        things = list(table.things(paging.offset, PAGE_SIZE))
        shown = list(chain.from_iterable(things))
        about = self._library.about_records(sheet.keyword, [each.row["id"] for each in shown])
        rows = [table.cells(thing) | {"records": [x.row | about[x.row["id"]] for x in thing]} for thing in things]
        columns = {"columns": sheet.columns(shown), "choices": sheet.columns_in_use(shown)}
        return columns | {"rows": rows, "paging": paging, "sorting": Sorting.of(request), "unknown": table.unknown}

    def _facets(self, sheet: Sheet, about: Data) -> Data:
        """The last counts are kept, as they stay the same while a visitor sorts the table and turns its pages."""
        mark, facets = self._last_counted
        if mark != (own := (sheet.table.mark, [row["news"] for row in about["holding"]])):
            self._last_counted = _, facets = own, self._counted(sheet, about)
        return facets

    def _counted(self, sheet: Sheet, about: Data) -> Data:
        years, is_updated = sheet.table.facet("year"), any(row["news"] for row in about["holding"])
        return {
            "databases": sheet.narrowed(merge=False).counts()["databases"],
            "changes": {change: len(sheet.narrowed(change=change)) for change in CHANGES} if is_updated else {},
            "chart": years.spans(_CHART_BARS),
            "years": [span for span in years.spans(_FACET_VALUES + 2) if span.rows],
            **{name: sheet.table.facet(name).commonest(_FACET_VALUES) for name in ("creators", "subjects")},
        }
