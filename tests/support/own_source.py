"""A second kind of source, which pages a JSON list by a cursor, and a pipeline that stands in for its detector."""

import json

from smartcrawler.forms.model import Submission
from smartcrawler.surfacing.registry import SOURCES
from smartcrawler.surfacing.source import Progress, Record, SourceRequest


class CursorSource:
    def __init__(self, form, options):
        self.query_url, self._known = form.action, options.known
        self._cursor, self._progress = "0", Progress()

    def next_request(self):
        return self._cursor and SourceRequest(Submission("GET", f"{self.query_url}?cursor={self._cursor}"), 1.0)

    async def read(self, reply):
        answer = json.loads(reply.body)
        self._cursor = answer["next"]
        self._progress.stop_reason = "unfinished" if self._cursor else "complete"
        self._known.update(answer["names"])
        return [Record(name, reply.url, name, name, {}, "") for name in answer["names"]]

    def see_page(self, page):
        pass

    def progress(self):
        return self._progress

    def take_checkpoints(self):
        return {"list": {"cursor": self._cursor}}

    def restore(self, saved):
        self._cursor, self._progress = saved.checkpoints[0]["cursor"], saved.progress


class Detector:
    def open_spider(self):
        SOURCES["cursor"] = CursorSource

    def process_item(self, item):
        for form in item.reading.forms if getattr(item, "reading", None) else ():
            form.protocol = "cursor"
        return item
