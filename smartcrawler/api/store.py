"""The database of a library, which is opened when it is first needed."""

import os
from pathlib import Path
from threading import Lock

from sqlalchemy import URL, make_url

from smartcrawler.errors import NotCrawledError
from smartcrawler.store.db.database import Database
from smartcrawler.store.state.topics import Topic, all_topics, find_topic

_MAX_TOPICS_IN_ERROR = 20


def database_url(given: str | os.PathLike[str]) -> str:
    """Turn the path of an SQLite file into a database URL. A URL is returned as it is.

    >>> database_url("birds.db"), database_url("postgresql://host/birds")
    ('sqlite:///birds.db', 'postgresql://host/birds')
    """
    if isinstance(given, str) and ":" in given:
        return given
    return URL.create("sqlite", database=str(given)).render_as_string()


class Store:
    """Opens a database on demand. Reading creates no file, and a file that has been replaced is opened anew."""

    def __init__(self, url: str) -> None:
        parsed = make_url(url)
        is_file = parsed.get_backend_name() == "sqlite"
        self.path = Path(parsed.database or "").expanduser().absolute() if is_file else None
        self.url = parsed.set(database=str(self.path)).render_as_string() if is_file else url
        """The URL with an absolute path, so that it names the same database after a change of working directory."""
        self._database: Database | None = None
        self._lock = Lock()

    @property
    def exists(self) -> bool:
        return self.path is None or self.path.exists()

    def open(self) -> Database:
        """The database, which is created if need be."""
        with self._lock:
            if self._database and self._database.is_replaced:
                self.close()
            self._database = self._database or Database.open(self.url)
            return self._database

    def existing(self, keyword: str = "bird") -> Database:
        if not self.exists:
            raise NotCrawledError(f"there is no database at {self.path} (see SMARTCRAWLER_DATABASE_URL)", keyword)
        return self.open()

    def topic(self, keyword: str) -> tuple[Database, Topic]:
        database = self.existing(keyword)
        if topic := find_topic(database, keyword):
            return database, topic
        stored = ", ".join(topic.keyword for topic in all_topics(database)[:_MAX_TOPICS_IN_ERROR]) or "none"
        raise NotCrawledError(f"{keyword!r} has not been crawled (crawled: {stored})", keyword)

    def close(self) -> None:
        if self._database:
            self._database.close()
        self._database = None
