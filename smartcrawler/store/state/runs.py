"""Runs: how each began and ended, and which earlier one it continues."""

import math
import os
import socket
import time
from dataclasses import dataclass, field, fields
from typing import Any, Literal

from sqlalchemy import ColumnElement, Connection, insert, select, update

from smartcrawler.store.db.database import Database
from smartcrawler.store.db.schema import runs

Role = Literal["locate", "explore", "surface", "refresh", "download"]
Resume = Literal["auto", "true", "false"]

_LOADED_AT = time.time()
_MAX_SILENCE_SECONDS = 20  # without a save, after which a run counts as dead
_FUTILE_OUTCOMES = ("unreachable", "nothing_read", "nothing_to_do", "bad_input")
_FINAL_OUTCOMES = ("finished", "max_requests", "handed_over", *_FUTILE_OUTCOMES)


@dataclass
class Run:
    """One process's part in a crawl."""

    topic: int
    spider: str
    role: Role
    arguments: dict[str, Any]
    max_requests: int
    job: str | None = None
    id: int = 0
    chain: int = 0
    """The id of the first run that this one resumes, or its own. A chain's runs share a feed."""
    journal: int = 0
    """The id of the first run with which this one shares a frontier, or its own."""
    budget: int = 0
    """The requests that the run may make: max_requests, or what an interrupted run left of that."""
    requests: int = 0
    pool: int | None = None
    """The requests that are left of a budget which the run shares with workers."""
    outcome: str | None = None
    detail: str = ""
    started_at: float = 0.0
    seen_at: float = 0.0
    host: str = ""
    pid: int = 0
    is_stopping: bool = False
    """Whether the run has been asked to stop."""
    call: dict[str, Any] = field(default_factory=dict)
    """The arguments that start the run again, whether they are the user's, and its release and settings."""

    @property
    def is_resumed(self) -> bool:
        return self.chain != self.id

    @property
    def is_alive(self) -> bool:
        return time.time() - self.seen_at <= _MAX_SILENCE_SECONDS and self.may_go_on

    @property
    def may_go_on(self) -> bool:
        """Whether nothing shows that its process has ended. A paused one is silent, and may speak again."""
        if self.outcome:
            return False
        if self.host != socket.gethostname():
            return True
        # A restarted container has the same name and the same process id.
        return self.started_at >= _LOADED_AT if self.pid == os.getpid() else _process_exists(self.pid)

    @property
    def status(self) -> str:
        return self.outcome or ("running" if self.is_alive else "died")


def runs_of(database: Database, topic: int) -> list[Run]:
    """Return the topic's runs, newest first."""
    with database.reading() as connection:
        return _runs(connection, runs.c.topic == topic)


def live_runs(database: Database, topic: int) -> set[int]:
    with database.reading() as connection:
        return {run.id for run in _runs(connection, runs.c.topic == topic, runs.c.outcome.is_(None)) if run.is_alive}


def find_run(database: Database, number: int) -> Run | None:
    with database.reading() as connection:
        return next(iter(_runs(connection, runs.c.id == number)), None)


def ask_to_stop(database: Database, run: Run) -> None:
    """Mark a run as stopping. Its process sees that within a second."""
    with database.writing(run.topic) as connection:
        connection.execute(update(runs).where(runs.c.id == run.id, runs.c.outcome.is_(None)).values(is_stopping=True))


def is_one_stopping(database: Database, run: Run) -> bool:
    """Whether an earlier run of the same spider and topic is about to end."""
    with database.reading() as connection:
        asked = _runs(connection, runs.c.topic == run.topic, runs.c.spider == run.spider, runs.c.is_stopping)
    return any(other.is_alive for other in asked)


def latest_journal(database: Database, topic: int) -> int | None:
    """Return the journal of the last crawl that located sites, or else of the last that explored seeds."""
    begun = [run for run in runs_of(database, topic) if run.outcome not in _FUTILE_OUTCOMES]
    located = [run for run in begun if run.role == "locate"]
    seeded = [run for run in begun if run.role == "explore" and run.arguments["seeds"]]
    return next((run.journal for run in (*located, *seeded)), None)


def begin(
    database: Database, run: Run, resume: Resume, *, journal: int | None = None, shares_budget: bool = False
) -> Run:
    """Record the run. It continues the last one with its arguments if `resume` says so, and may join a journal."""
    run.started_at = run.seen_at = time.time()
    run.host, run.pid, run.budget = socket.gethostname(), os.getpid(), run.max_requests
    with database.writing(run.topic) as connection:
        earlier = _runs(connection, runs.c.topic == run.topic)
        last = last_alike(earlier, run)
        if last and _resumes(last, resume) and journal in (None, last.journal):
            _continue(run, last)
        if shares_budget:
            _open_or_join_pool(run, earlier)
        values = {each.name: getattr(run, each.name) for each in fields(run) if each.name != "id"}
        run.id = connection.execute(insert(runs).values(values)).inserted_primary_key[0]  # type: ignore[index]
        run.chain, run.journal = run.chain or run.id, journal or run.journal or run.id
        connection.execute(update(runs).where(runs.c.id == run.id).values(chain=run.chain, journal=run.journal))
    return run


def last_alike(earlier: list[Run], run: Run) -> Run | None:
    return next((other for other in earlier if (other.spider, other.arguments) == (run.spider, run.arguments)), None)


def _resumes(last: Run, resume: Resume) -> bool:
    if last.is_alive or resume == "false":
        return False
    return last.outcome not in (_FUTILE_OUTCOMES if resume == "true" else _FINAL_OUTCOMES)


def _continue(run: Run, last: Run) -> None:
    """Join the last run's chain. After an interruption, only the rest of an unchanged budget is left."""
    run.chain, run.journal = last.chain, last.journal
    if last.outcome not in _FINAL_OUTCOMES and last.max_requests == run.max_requests:
        run.budget = max(last.budget - last.requests, 0) if last.pool is None else last.pool


def _open_or_join_pool(run: Run, earlier: list[Run]) -> None:
    """Make the run's budget a pool for workers, unless it surfaces beside a run that has done so."""
    running = (other for other in earlier if other.is_alive and other.role == run.role == "surface")
    if first := next((other for other in running if not other.arguments["seeds"]), None):
        run.journal = first.journal
    else:
        run.pool = run.budget


def shared_budget(database: Database, topic: int, journal: int | None) -> int | None:
    """Return the size of the journal's latest pool, if it has one."""
    return next(
        (run.budget for run in runs_of(database, topic) if run.journal == journal and run.pool is not None), None
    )


def peers(database: Database, run: Run) -> list[Run]:
    """Return the journal's other runs that have not ended, though they may have died."""
    with database.reading() as connection:
        return _runs(connection, runs.c.journal == run.journal, runs.c.id != run.id, runs.c.outcome.is_(None))


def draw_from_pool(database: Database, run: Run, wanted: int) -> tuple[int, int | None]:
    """Take requests from the shared budget, or give some back. Return how many, and what is left of the pool."""
    newest = select(runs.c.id, runs.c.pool).where(runs.c.journal == run.journal, runs.c.pool.is_not(None))
    with database.writing(run.topic) if wanted else database.reading() as connection:
        owner = connection.execute(newest.order_by(runs.c.id.desc()).limit(1)).first()
        if owner is None:
            return 0, None
        # Near the end the portions shrink, so that little is left with an idle worker.
        if granted := min(wanted, math.ceil(owner.pool / 8)):
            connection.execute(update(runs).where(runs.c.id == owner.id).values(pool=owner.pool - granted))
        return granted, owner.pool - granted


def _runs(connection: Connection, *conditions: ColumnElement[bool]) -> list[Run]:
    rows = connection.execute(select(runs).where(*conditions).order_by(runs.c.id.desc()))
    return [Run(**row) for row in rows.mappings()]


def _process_exists(pid: int) -> bool:
    if os.name != "posix":
        return True
    try:
        os.kill(pid, 0)
    except OSError as error:
        return isinstance(error, PermissionError)
    return True
