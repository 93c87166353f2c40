"""The pages of a crawl and of its sites, and its downloads."""

from collections.abc import Iterator
from tempfile import TemporaryFile
from urllib.parse import quote

from jinja2 import Environment
from scrapy.exporters import JsonItemExporter
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response, StreamingResponse

from smartcrawler.exporters import CsvRowExporter
from smartcrawler.items import ITEM_CLASSES
from smartcrawler.pages.text import clean
from smartcrawler.store.db.database import Database
from smartcrawler.store.state.topics import Topic, all_topics, find_topic
from smartcrawler.store.views import crawl
from smartcrawler.store.views.export import Export
from smartcrawler.store.views.report import Data, report
from smartcrawler.store.views.rows import Selection

_FORMATS = {"csv": (CsvRowExporter, "text/csv"), "json": (JsonItemExporter, "application/json")}


class CrawlViews:
    """These block on the database, so Starlette runs them in threads."""

    def __init__(self, database: Database, pages: Environment) -> None:
        self._database, self._pages = database, pages

    def keywords(self, request: Request) -> Response:
        return JSONResponse([topic.keyword for topic in all_topics(self._database)])

    def crawl(self, request: Request) -> Response:
        database, topic = self._database, self._topic(request)
        more = {"harvest": crawl.harvest_curve(database, topic), "sites": crawl.visited_sites(database, topic)}
        return self._answer(request, "crawl.html", report(database, topic) | more)

    def site(self, request: Request) -> Response:
        found = crawl.site_map(self._database, self._topic(request), clean(request.query_params.get("site", "")))
        if found is None:
            raise HTTPException(404, "This crawl has no such site.")
        return self._answer(request, "site.html", found)

    def download(self, request: Request) -> Response:
        topic, given = self._topic(request), request.query_params
        ending, named = given.get("format", "csv"), set(filter(None, given.get("kinds", "").split(",")))
        if ending not in _FORMATS or not named <= set(ITEM_CLASSES):
            raise HTTPException(400, f"The format must be csv or json, and the kinds among {', '.join(ITEM_CLASSES)}.")
        exporter, media_type = _FORMATS[ending]
        export = Export(
            self._database,
            topic,
            [kind for kind in ITEM_CLASSES if kind in named],
            Selection([site for site in map(clean, given.getlist("site")) if site]),
        )

        def chunks() -> Iterator[bytes]:
            with TemporaryFile() as file:
                export.write(exporter, file)
                file.seek(0)
                yield from iter(lambda: file.read(2**16), b"")

        disposition = f"attachment; filename*=UTF-8''{quote(topic.keyword, safe='')}.{ending}"
        return StreamingResponse(chunks(), media_type=media_type, headers={"Content-Disposition": disposition})

    def _topic(self, request: Request) -> Topic:
        if topic := find_topic(self._database, request.query_params.get("keyword", "")):
            return topic
        raise HTTPException(404, "That keyword has not been crawled.")

    def _answer(self, request: Request, template: str, data: Data) -> Response:
        if request.url.path.startswith("/api/"):
            return JSONResponse(data)
        return HTMLResponse(self._pages.get_template(template).render(data))
