"""Showing that a run lives while one long step keeps it from saving, as taking back a million records does."""

import time
from collections.abc import Callable
from contextlib import suppress
from threading import Event, Thread

from sqlalchemy import Connection, update

from smartcrawler.errors import StoreError
from smartcrawler.store.db.database import Database
from smartcrawler.store.db.schema import runs
from smartcrawler.store.state.runs import Run

_BEAT_SECONDS = 3.0  # well within the silence after which a run or a worker counts as dead


class Heartbeat:
    """Beats from a thread of its own, and only while the process works without saving. One that hangs falls silent."""

    def __init__(self, database: Database, run: Run, on_beat: Callable[[Connection], None]) -> None:
        self.has_saved = False
        """Setting it spares the next beat."""
        self._database, self._run, self._on_beat = database, run, on_beat
        self._stopped = Event()
        Thread(target=self._keep_beating, daemon=True).start()

    def stop(self) -> None:
        self._stopped.set()

    def _keep_beating(self) -> None:
        worked = time.process_time()
        while not self._stopped.wait(_BEAT_SECONDS):
            before, worked = worked, time.process_time()
            has_saved, self.has_saved = self.has_saved, False
            if worked - before > _BEAT_SECONDS / 20 and not has_saved:
                with suppress(StoreError), self._database.writing(self._run.topic) as connection:
                    connection.execute(update(runs).where(runs.c.id == self._run.id).values(seen_at=time.time()))
                    self._on_beat(connection)
