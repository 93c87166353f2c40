"""Feed storages that report a failed write once, and keep an earlier file if a crawl fails with no findings."""

import io
import logging
import os
import sys
from pathlib import Path
from typing import IO, Any

from scrapy import Spider
from scrapy.extensions.feedexport import FileFeedStorage, StdoutFeedStorage

from smartcrawler.crawl.context import context_of

logger = logging.getLogger(__name__)

_BUFFER_BYTES = 2**16
FEED_FAILURE = "feedexport/failure"
"""The stats key that holds the cause of a failed write."""


class _FeedFile(io.FileIO):
    """A feed file that drops the rest of the feed after a failed write, so the crawl goes on into the database."""

    def __init__(self, file: str | int, mode: str, label: str, spider: Spider) -> None:
        super().__init__(file, mode, closefd=isinstance(file, str), opener=_open_without_emptying)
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


class _ReplacedFeedFile(_FeedFile):
    """An existing feed file, emptied only when the new feed begins, and kept if the crawl fails with no findings."""

    def __init__(self, path: str, spider: Spider) -> None:
        super().__init__(path, "wb", path, spider)
        self._context, self._has_begun = context_of(spider.crawler), False

    def write(self, content: Any, /) -> int:
        return super().write(content) if self._begin() else len(content)

    def close(self) -> None:
        if not self.closed:
            self._begin()
        super().close()

    def _begin(self) -> bool:
        is_futile = self._context and self._context.errors.failure and not self._context.feed.has_findings
        if not (self._has_begun or is_futile):
            self._has_begun = True
            self.truncate(0)
        return self._has_begun


def _open_without_emptying(path: str, flags: int) -> int:
    return os.open(path, flags & ~os.O_TRUNC, 0o666)


class FileStorage(FileFeedStorage):
    def open(self, spider: Spider) -> IO[bytes]:
        path = Path(self.path)
        path.parent.mkdir(parents=True, exist_ok=True)
        if self.write_mode == "wb" and path.is_file() and path.stat().st_size:
            return io.BufferedWriter(_ReplacedFeedFile(self.path, spider), _BUFFER_BYTES)
        return io.BufferedWriter(_FeedFile(self.path, self.write_mode, self.path, spider), _BUFFER_BYTES)


class StdoutStorage(StdoutFeedStorage):
    def open(self, spider: Spider) -> IO[bytes]:
        return io.BufferedWriter(_FeedFile(sys.stdout.fileno(), "wb", "to standard output", spider))

    def store(self, file: IO[bytes]) -> None:
        file.flush()
