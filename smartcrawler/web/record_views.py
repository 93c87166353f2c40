"""One record's page, and records as JSON."""

from itertools import chain

from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from smartcrawler.api import parameters
from smartcrawler.api.served import ServedLibrary
from smartcrawler.table.columns import spread
from smartcrawler.table.conditions import Condition
from smartcrawler.web.parameters import name_in, number_in, sites_in, switch_in, text_in
from smartcrawler.web.rendering import Pages, without_links
from smartcrawler.web.tables import PAGE_SIZE, Paging


class RecordViews:
    def __init__(self, library: ServedLibrary, pages: Pages) -> None:
        self._library, self._pages = library, pages

    def record(self, request: Request) -> Response:
        record = self._library.record(name_in(request, "keyword"), name_in(request, "id"))
        keyword, data = record["keyword"], spread(record["data"])
        record |= {"data": data} | self._library.about_records(keyword, [record["id"]])[record["id"]]
        shown = {"record": record, "database": self._library.database_of(keyword, record["form_id"])}
        return self._pages.page(request, "record.html", shown | {"keyword": keyword, "fields": without_links(data)})

    def record_as_json(self, request: Request) -> Response:
        return JSONResponse(self._library.record(name_in(request, "keyword"), name_in(request, "id")))

    def table_as_json(self, request: Request) -> Response:
        given, columns = request.query_params, request.query_params.getlist("columns")
        chosen = columns[0] if len(columns) == 1 else columns or None
        question = parameters.question(given.getlist("where"), chosen, given.get("sort"), switch_in(request, "merge"))
        words = [Condition("text", "~", text)] if (text := text_in(request, "filter")) else []
        table = self._library.table(
            name_in(request, "keyword"),
            question._replace(where=(*question.where, *words)),
            site=sites_in(request) or None,
            form=text_in(request, "form") or None,
        )
        paging = Paging(number_in(request, "page", 1), len(table))
        rows = list(table.rows(paging.offset, PAGE_SIZE))
        described = chain((each.row for each in table.sample()), rows)
        fields = list(dict.fromkeys(name for row in described for name in row.get("data", ())))
        next_page = paging.page + 1 if paging.page < paging.last_page else None
        return JSONResponse(table.counts() | {"fields": fields, "records": rows, "next_page": next_page})
