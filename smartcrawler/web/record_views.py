"""A database's records as a table, one record, and downloads."""

import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import ExitStack
from tempfile import TemporaryFile
from urllib.parse import quote

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response, StreamingResponse

from smartcrawler.api import parameters
from smartcrawler.api.served import ServedLibrary
from smartcrawler.store.views.records import RecordPage, RecordTable
from smartcrawler.table.columns import spread
from smartcrawler.table.conditions import Condition
from smartcrawler.table.question import Question
from smartcrawler.web.parameters import name_in, number_in, sites_in, text_in
from smartcrawler.web.rendering import Pages
from smartcrawler.web.tables import PAGE_SIZE, Paging, Sorting

_MEDIA_TYPES = {
    "csv": "text/csv",
    "json": "application/json",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}
_MAX_FILE_NAME_LENGTH = 80


class RecordViews:
    def __init__(self, library: ServedLibrary, pages: Pages) -> None:
        self._library, self._pages = library, pages

    def table(self, request: Request) -> Response:
        keyword = name_in(request, "keyword")
        data, database = self._library.runs(keyword), self._library.database_of(keyword, name_in(request, "form"))
        # A form may have gone, and its records stay.
        listed = {row["form_id"]: row for row in self._library.database_details(keyword, database["site"])}
        data["database"] = listed.get(database["form_id"], database)
        paging, (_, rows, _, columns) = _page(request, self._table(request, database["form_id"], Question()))
        rows = [row | {"data": spread(row["data"])} for row in rows]
        data |= {"rows": rows, "fields": _without_links(columns), "paging": paging, "sorting": Sorting.of(request)}
        return self._pages.page(request, "records.html", data | {"filter": text_in(request, "filter")})

    def table_as_json(self, request: Request) -> Response:
        given = request.query_params
        columns = given.getlist("columns")
        chosen = (given.getlist("where"), columns[0] if len(columns) == 1 else columns or None)
        question = parameters.question(*chosen, merge=text_in(request, "merge").lower() not in ("", "0", "false"))
        table = self._table(request, text_in(request, "form") or None, question)
        paging, (_, rows, fields, _) = _page(request, table)
        next_page = paging.page + 1 if paging.page < paging.last_page else None
        return JSONResponse(table.counts() | {"fields": fields, "records": rows, "next_page": next_page})

    def record(self, request: Request) -> Response:
        record = self._library.record(name_in(request, "keyword"), name_in(request, "id"))
        database = self._library.database_of(record["keyword"], record["form_id"])
        record["data"] = spread(record["data"])
        data = {"keyword": record["keyword"], "record": record, "database": database}
        return self._pages.page(request, "record.html", data | {"fields": _without_links(list(record["data"]))})

    def record_as_json(self, request: Request) -> Response:
        return JSONResponse(self._library.record(name_in(request, "keyword"), name_in(request, "id")))

    def download(self, request: Request) -> Response:
        keyword, ending = name_in(request, "keyword"), text_in(request, "format") or "csv"
        if ending not in _MEDIA_TYPES:
            raise HTTPException(400, "The format must be csv, xlsx or json.")
        sites, form, kinds = sites_in(request), text_in(request, "form"), text_in(request, "kinds")
        name = self._library.database_of(keyword, form)["title"] if form else " ".join([keyword, *sites])
        # The file is written first, so that a failure is an error page and not half a download.
        with ExitStack() as stack:
            file = stack.enter_context(TemporaryFile())
            if ending == "csv" and text_in(request, "bom"):
                file.write(BOM_UTF8)  # without which Excel garbles accents
            self._library.export(keyword, file, format=ending, kinds=kinds, site=sites or None, form=form or None)
            stack.pop_all()

        def chunks() -> Iterator[bytes]:
            with file:
                file.seek(0)
                yield from iter(lambda: file.read(2**16), b"")

        headers = {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(_file_name(name))}.{ending}"}
        return StreamingResponse(chunks(), media_type=_MEDIA_TYPES[ending], headers=headers)

    def _table(self, request: Request, form: str | None, question: Question) -> RecordTable:
        """Add the request's words, order and sites to a question."""
        words = [Condition("text", "~", text)] if (text := text_in(request, "filter")) else []
        order = parameters.question(sort=request.query_params.get("sort")).order
        question = question._replace(where=(*question.where, *words), order=order)
        return self._library.table(name_in(request, "keyword"), question, site=sites_in(request) or None, form=form)


def _page(request: Request, table: RecordTable) -> tuple[Paging, RecordPage]:
    paging = Paging(number_in(request, "page", 1), len(table))
    return paging, table.page(paging.offset, PAGE_SIZE)


def _without_links(fields: list[str]) -> list[str]:
    """Drop each field "X URL" that stands beside a field "X", as the page shows the two as one link."""
    return [name for name in fields if not (name.endswith(" URL") and name.removesuffix(" URL") in fields)]


def _file_name(title: str) -> str:
    """Turn a title into a safe name for a download.

    >>> _file_name("../Birds: skins | eggs")
    'Birds skins eggs'
    """
    return " ".join(re.split(r'[\s\\/:*?"<>|]+', title)).strip(" .")[:_MAX_FILE_NAME_LENGTH].strip() or "records"
