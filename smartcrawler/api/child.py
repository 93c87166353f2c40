"""Starting a child process for whatever needs Scrapy's engine, which can run only once in a process."""

import json
import logging
import os
import pickle
import subprocess
import sys
from contextlib import suppress
from io import BytesIO
from queue import SimpleQueue
from threading import Event, Thread
from typing import IO, Any, cast

from smartcrawler.errors import BadInputError, SmartCrawlerError

logger = logging.getLogger("smartcrawler")


class Child:
    """A process that runs a function of child_main.py. Its log is forwarded to this process's.

    The child reads its call from a pipe that then stays open. It shuts down when the pipe closes, as when we exit.
    """

    def __init__(self, function: str, settings: dict[str, Any], *arguments: Any) -> None:
        order = _CallPickler.pickled((function, settings, arguments))
        self.ended = Event()
        self.error: SmartCrawlerError | None = None
        self._replies: SimpleQueue[Any] = SimpleQueue()
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "smartcrawler.api.child_main"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(str(folder) or os.curdir for folder in sys.path)},
            start_new_session=True,  # Ctrl-C in a terminal or a notebook is for the caller to pass on
        )
        self._stdin = cast(IO[bytes], self._process.stdin)
        Thread(target=self._listen, daemon=True).start()
        with suppress(BrokenPipeError):
            self._stdin.write(order)
            self._stdin.flush()

    def reply(self) -> Any:
        """Wait for the function's reply, or raise its error."""
        try:
            reply = self._replies.get()
        except KeyboardInterrupt:
            self.dismiss()
            raise
        if isinstance(reply, SmartCrawlerError):
            raise reply
        return reply

    def dismiss(self) -> None:
        with suppress(BrokenPipeError):
            self._stdin.close()

    def _listen(self) -> None:
        with cast(IO[bytes], self._process.stdout) as lines:
            for line in lines:
                with suppress(json.JSONDecodeError, UnicodeDecodeError):  # a start-up hook may have printed
                    self._handle_message(json.loads(line))
        status = self._process.wait()
        self.dismiss()
        self._replies.put(self.error or SmartCrawlerError(f"the child process ended with status {status}"))
        self.ended.set()

    def _handle_message(self, message: Any) -> None:
        match message:
            case ["log", level, text]:
                logger.log(level, "%s", text)
            case ["reply", reply]:
                self._replies.put(reply)
            case ["error", is_bad_input, text]:
                self.error = BadInputError(text) if is_bad_input else SmartCrawlerError(text)


class _CallPickler(pickle.Pickler):
    """Pickles the child's call. JSON would not do, as a setting may hold a class and an argument a path."""

    @classmethod
    def pickled(cls, order: object) -> bytes:
        try:
            cls(content := BytesIO()).dump(order)
        except (pickle.PicklingError, TypeError, AttributeError) as error:
            raise BadInputError(f"an argument or a setting cannot be sent to the crawl's process: {error}") from None
        return content.getvalue()

    def persistent_id(self, value: Any) -> None:
        """Refuse a class or a class path from `__main__`. Pickle calls this hook for every value."""
        name = f"{value.__module__}.{value.__name__}" if isinstance(value, type) else value
        if isinstance(name, str) and name.startswith("__main__."):
            why = "as a crawl is another process, which cannot import a script or a notebook"
            raise BadInputError(f"{name.removeprefix('__main__.')} must be in a module of its own, {why}")
