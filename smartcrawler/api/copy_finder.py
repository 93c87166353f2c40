"""Looking for a large topic's copies in the background, so that no page has to wait for that."""

from threading import Lock
from typing import Any, Literal

from smartcrawler.api.child import Child
from smartcrawler.store.db.database import Database
from smartcrawler.store.state.runs import live_runs
from smartcrawler.store.state.topics import Topic
from smartcrawler.store.views.copies import compared_holdings, stored_things
from smartcrawler.store.views.holdings import Holding

Readiness = Literal["ready", "under_way", "after_crawl"]

_MAX_RECORDS_AT_ONCE = 5000  # whose copies are found in about a second


class CopyFinder:
    def __init__(self, settings: dict[str, Any]) -> None:
        self._settings, self._lock = settings, Lock()
        self._started: dict[int, tuple[list[Holding], Child]] = {}

    def readiness(self, database: Database, topic: Topic) -> Readiness:
        """Tell whether a merged table can be shown at once. If not, start on it, unless a crawl would outdate that."""
        held = compared_holdings(database, topic)
        if sum(each.live for each in held) <= _MAX_RECORDS_AT_ONCE:
            return "ready"
        if stored_things(database, topic.id, held) is not None:
            return "ready"
        with self._lock:
            compared, child = self._started.get(topic.id, (None, None))
            if child and not child.ended.is_set():
                return "under_way"
            if live_runs(database, topic.id):
                return "after_crawl"
            if compared == held:
                return "ready"  # nothing could be stored, so the request has to do the work
            self._started[topic.id] = held, Child("copies", self._settings, topic.keyword)
            return "under_way"
