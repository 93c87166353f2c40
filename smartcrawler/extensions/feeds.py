"""Feed storages that tell a failed write once. Scrapy's would log a traceback for every row."""

import io
import logging
import sys
from pathlib import Path
from typing import IO, Any

from scrapy import Spider
from scrapy.extensions.feedexport import FileFeedStorage, StdoutFeedStorage

logger = logging.getLogger(__name__)

FEED_FAILURE = "feedexport/failure"
"""The key in the stats under which the cause stands."""


class _FeedFile(io.FileIO):
    """After a write has failed, it takes the rest of the feed and drops it. The crawl goes on into the database."""

    def __init__(self, file: str | int, mode: str, label: str, spider: Spider) -> None:
        super().__init__(file, mode, closefd=isinstance(file, str))
        self._label, self._stats = label, spider.crawler.stats
        self._has_failed = False

    def write(self, content: Any, /) -> int:
        if not self._has_failed:
            try:
                return super().write(content)
            except OSError as error:
                self._has_failed = True
                self._stats.set_value(FEED_FAILURE, problem := f"cannot write the feed {self._label}: {error.strerror}")
                logger.error("%s", problem)
        return len(content)


class FileStorage(FileFeedStorage):
    def open(self, spider: Spider) -> IO[bytes]:
        Path(self.path).parent.mkdir(parents=True, exist_ok=True)
        return io.BufferedWriter(_FeedFile(self.path, self.write_mode, self.path, spider))


class StdoutStorage(StdoutFeedStorage):
    def open(self, spider: Spider) -> IO[bytes]:
        return io.BufferedWriter(_FeedFile(sys.stdout.fileno(), "wb", "to standard output", spider))

    def store(self, file: IO[bytes]) -> None:
        file.flush()
