"""A second kind of source, which pages a JSON list by a cursor, and a pipeline that stands in for its detector."""

import json

from smartcrawler.forms.model import Submission
from smartcrawler.harvest.platforms.registry import SOURCES
from smartcrawler.harvest.source import Progress, Record, Source, SourceRequest


class CursorSource(Source):
    def __init__(self, form, options):
        self._url, self._cursor, self._progress = form.action, "0", Progress()

    @property
    def query_url(self):
        return f"{self._url}?cursor={self._cursor}"

    def next_request(self):
        is_going_on = self._progress.stop_reason == "unfinished"
        return SourceRequest(Submission("GET", self.query_url), priority=1.0) if is_going_on else None

    async def read(self, reply):
        if problem := reply.problem():
            self._progress = Progress("errors", problem.detail)
            return []
        answer = json.loads(reply.body)
        self._cursor, self._progress = answer["next"], Progress("unfinished" if answer["next"] else "complete")
        return [Record(f"{self._url} {name}", reply.url, name, name, data={}, query="") for name in answer["names"]]

    def fail(self, problem):
        self._progress = Progress("robots" if problem.cause == "robots" else "errors", problem.detail)

    def progress(self):
        return self._progress

    def take_checkpoints(self):
        return {"list": {"cursor": self._cursor}}

    def restore(self, saved):
        for checkpoint in saved.checkpoints:
            self._cursor = checkpoint["cursor"]
            self._progress = Progress("unfinished" if self._cursor else "complete")


class Detector:
    def open_spider(self):
        SOURCES["cursor"] = CursorSource

    def process_item(self, item):
        for form in item.reading.forms if getattr(item, "reading", None) else ():
            form.protocol = "cursor"
        return item
