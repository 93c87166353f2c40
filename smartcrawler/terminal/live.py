"""The progress line on a terminal."""

import logging
import sys

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn


class LiveLine:
    def __init__(self, keyword: str, budget: int) -> None:
        stderr = sys.stderr
        self._progress = Progress(
            TextColumn("{task.description}", style="bold", markup=False),
            BarColumn(bar_width=20),
            MofNCompleteColumn(),
            TextColumn("requests, {task.fields[counts]}"),
            TimeElapsedColumn(),
            console=Console(stderr=True),
            auto_refresh=False,
            transient=True,
            redirect_stdout=False,
        )
        self._task = self._progress.add_task(keyword[:24], total=budget, counts="starting")
        self._progress.start()
        # Rich has replaced sys.stderr with a stream that prints above the line.
        streams = (handler for handler in logging.root.handlers if isinstance(handler, logging.StreamHandler))
        self._handlers = [handler for handler in streams if handler.stream is stderr]
        self._redirect_logs()

    def update(self, requests: int, counts: str) -> None:
        self._progress.update(self._task, completed=requests, counts=counts, refresh=True)

    def close(self) -> None:
        self._progress.stop()
        self._redirect_logs()

    def _redirect_logs(self) -> None:
        for handler in self._handlers:
            handler.setStream(sys.stderr)
