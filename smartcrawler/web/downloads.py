"""What a visitor takes away: a feed, the table on the screen, its records' files, and the search log."""

import json
import re
from codecs import BOM_UTF8
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from importlib.util import find_spec
from tempfile import TemporaryFile
from typing import IO, NamedTuple
from urllib.parse import quote
from zipfile import ZipFile

from starlette.datastructures import FormData
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse

from smartcrawler.api.served import ServedLibrary
from smartcrawler.terminal.search_log import as_markdown
from smartcrawler.web.control_views import back
from smartcrawler.web.parameters import name_in, require_owner, sites_in, text_in, typed_in
from smartcrawler.web.rendering import Pages
from smartcrawler.web.sheet import Sheet


class _Format(NamedTuple):
    label: str
    media_type: str


_FORMATS = {
    "xlsx": _Format("Excel", "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"),
    "csv": _Format("CSV", "text/csv"),
    "json": _Format("JSON", "application/json"),
    "jsonl": _Format("JSON Lines", "application/jsonl"),
    "ris": _Format("RIS", "application/x-research-info-systems"),
    "geojson": _Format("GeoJSON", "application/geo+json"),
    "parquet": _Format("Parquet", "application/vnd.apache.parquet"),
}
_MAX_FILE_NAME_LENGTH = 80


def formats() -> dict[str, str]:
    """Return the label of each format that can be written here, by its ending."""
    return {ending: each.label for ending, each in _FORMATS.items() if ending != "parquet" or find_spec("pyarrow")}


class Downloads:
    def __init__(self, library: ServedLibrary, pages: Pages) -> None:
        self._library, self._pages = library, pages

    def feed(self, request: Request) -> Response:
        keyword, ending = name_in(request, "keyword"), _ending_in(request)
        sites, form, kinds = sites_in(request), text_in(request, "form"), text_in(request, "kinds")
        name = self._name(keyword, form, sites) + ("" if form else f" {kinds or 'everything'}")

        def write(file: IO[bytes]) -> None:
            file.write(BOM_UTF8 * (ending == "csv" and bool(text_in(request, "bom"))))
            self._library.export(keyword, file, format=ending, kinds=kinds, site=sites or None, form=form or None)

        return _attachment(write, name, ending, _FORMATS[ending].media_type)

    def table(self, request: Request) -> Response:
        sheet, ending = Sheet(request, self._library), _ending_in(request)
        question = sheet.question._replace(columns=() if ending == "ris" else sheet.columns_to_download())

        def write(file: IO[bytes]) -> None:
            file.write(BOM_UTF8 * (ending == "csv"))  # without which Excel garbles accents
            self._library.export_table(sheet.keyword, file, ending, sheet.only, question)

        return _attachment(write, self._name_of(sheet), ending, _FORMATS[ending].media_type)

    def log(self, request: Request) -> Response:
        log, is_json = self._library.report(name_in(request, "keyword"), log=True), text_in(request, "format") == "json"
        text = json.dumps(log, indent=2, ensure_ascii=False) if is_json else as_markdown(log)
        kind = ("json", "application/json") if is_json else ("md", "text/markdown")
        return _attachment(
            lambda file: file.write(f"{text}\n".encode()), f"{log['terms']['keyword']} search log", *kind
        )

    def files_page(self, request: Request) -> Response:
        data, sheet = self._library.runs(name_in(request, "keyword")), Sheet(request, self._library)
        files = sheet.table.files()
        missing = [file for file in files if not file["path"]]
        data |= {"sheet": sheet, "files": files, "missing": missing, "rows": len(sheet.table)}
        folder = self._library.files_folder() if request.state.may_control else None
        return self._pages.page(request, "files.html", data | {"folder": folder})

    def fetch(self, request: Request, form: FormData) -> Response:
        """Start to save the files of the table that the URL names."""
        sheet = Sheet(request, self._library)
        only, where = sheet.only, list(map(str, sheet.question.where))
        chosen = {"sites": only.sites, "forms": only.forms, "change": only.change, "where": where}
        chosen |= {name: typed_in(form, name) for name in ("max_bytes", "file_types")}
        given = {name: value for name, value in chosen.items() if value}
        self._library.start("download", sheet.keyword, merge=sheet.question.merge, **given)
        return back(form)

    def saved_files(self, request: Request) -> Response:
        require_owner(request)
        sheet, folder = Sheet(request, self._library), self._library.files_folder()
        paths = sorted({path for file in sheet.table.files() if (path := file["path"])})
        if gone := [path for path in paths if not (folder / path).is_file()]:
            raise HTTPException(404, f"{gone[0]} is no longer in {folder}. Fetch the files again.")

        def write(file: IO[bytes]) -> None:
            with ZipFile(file, "w", strict_timestamps=False) as archive:
                for path in paths:
                    archive.write(folder / path, path)

        return _attachment(write, f"{self._name_of(sheet)} files", "zip", "application/zip")

    def _name(self, keyword: str, form: str, sites: list[str]) -> str:
        return str(self._library.database_of(keyword, form)["title"]) if form else " ".join([keyword, *sites])

    def _name_of(self, sheet: Sheet) -> str:
        part = " (filtered)" if sheet.question.where else ""
        return f"{self._name(sheet.keyword, sheet.form, list(sheet.only.sites))} {sheet.only.change or ''}{part}"


def _ending_in(request: Request) -> str:
    if (ending := text_in(request, "format") or "csv") not in _FORMATS:
        raise HTTPException(400, f"The format must be one of {', '.join(_FORMATS)}.")
    return ending


def _attachment(write: Callable[[IO[bytes]], object], name: str, ending: str, media_type: str) -> Response:
    """The file is written first, so that a failure is an error page and not half a download."""
    with ExitStack() as stack:
        write(file := stack.enter_context(TemporaryFile()))
        stack.pop_all()

    def chunks() -> Iterator[bytes]:
        with file:
            file.seek(0)
            yield from iter(lambda: file.read(2**16), b"")

    headers = {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(_file_name(name))}.{ending}"}
    return StreamingResponse(chunks(), media_type=media_type, headers=headers)


def _file_name(title: str) -> str:
    """Turn a title into a safe name for a download.

    >>> _file_name("../Birds: skins | eggs")
    'Birds skins eggs'
    """
    return " ".join(re.split(r'[\s\\/:*?"<>|]+', title)).strip(" .")[:_MAX_FILE_NAME_LENGTH].strip() or "records"
