"""Where an export goes, and in which format."""

import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from io import TextIOBase
from pathlib import Path
from typing import IO, Any
from uuid import uuid4

from scrapy.settings import Settings
from scrapy.utils.misc import load_object

from smartcrawler.errors import BadInputError, SmartCrawlerError

Write = Callable[[Any, IO[bytes]], int]
"""A function that writes rows to a file with an exporter of the given class, and returns their number."""


class Output:
    def __init__(self, target: str | os.PathLike[str] | IO[bytes], named: str | None, settings: Settings) -> None:
        """`named` is the format. Without it, the file's ending gives the format."""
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
        """Write the export and count its rows.

        An earlier file is replaced only by a complete one. Its mode stays, and so does a symlink to it.
        """
        if not isinstance(self._target, Path):
            return write(self._exporter_class, self._target)
        try:
            if self._target.exists() and not self._target.is_file():  # a pipe or a device
                with self._target.open("wb") as file:
                    return write(self._exporter_class, file)
            with _replacing(Path(os.path.realpath(self._target))) as file:
                return write(self._exporter_class, file)
        except OSError as error:
            raise SmartCrawlerError(f"cannot write {self._target}: {error.strerror}") from None


@contextmanager
def _replacing(path: Path) -> Iterator[IO[bytes]]:
    """Open a temporary file beside the path, and move it to the path once it is complete."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid4().hex}.part")
    try:
        draft.touch(0o600 if path.exists() else 0o666, exist_ok=False)
        with draft.open("wb") as file:
            yield file
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
