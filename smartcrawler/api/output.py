"""Where an export goes, and in which format."""

import os
from collections.abc import Callable
from io import TextIOBase
from pathlib import Path
from typing import IO, Any

from scrapy.settings import Settings
from scrapy.utils.misc import load_object

from smartcrawler.errors import BadInputError, SmartCrawlerError

Write = Callable[[Any, IO[bytes]], int]
"""Writes rows to a file with an exporter of the given class, and counts them."""


class Output:
    def __init__(self, target: str | os.PathLike[str] | IO[bytes], named: str | None, settings: Settings) -> None:
        """Unless a format is named, the file's ending gives it."""
        if isinstance(target, TextIOBase):
            raise BadInputError("bad argument file: it must be a path, or a file that is open for bytes")
        self.encoding: str = settings["FEED_EXPORT_ENCODING"]
        self._target = Path(target).expanduser() if isinstance(target, (str, os.PathLike)) else target
        formats = settings.getwithbase("FEED_EXPORTERS")
        named = (named or (self._target.suffix[1:] if isinstance(self._target, Path) else "")).lower()
        if named not in formats:
            raise BadInputError(f"give a file with one of the endings {', '.join(sorted(formats))}, or such a format")
        self._exporter_class = load_object(formats[named])

    def fill(self, write: Write) -> int:
        """An earlier file is replaced only by a complete one."""
        if not isinstance(path := self._target, Path):
            return write(self._exporter_class, path)
        draft = path.with_name(f".{path.name}.part") if path.is_file() or not path.exists() else path
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with draft.open("wb") as file:
                rows = write(self._exporter_class, file)
            if draft != path:
                draft.replace(path)
        except OSError as error:
            raise SmartCrawlerError(f"cannot write {path}: {error.strerror}") from None
        finally:
            if draft != path and draft.exists():
                draft.unlink()
        return rows
