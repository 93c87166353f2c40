"""A topic's write lock on PostgreSQL, which is taken over from a process that has frozen while holding it."""

import time

from sqlalchemy import Connection, Function, func, select, text
from sqlalchemy.exc import DBAPIError

FROZEN_SECONDS = 10
"""A transaction whose client has been silent for so long is ended."""

_SPACE = 0x5C4A
_LOCK_NOT_AVAILABLE = "55P03"
_WAIT_SECONDS = 2
# The server's own timeout misses a client that froze in the middle of a batch of statements.
_END_FROZEN_HOLDER = text("""
    SELECT pg_terminate_backend(pid) FROM pg_locks JOIN pg_stat_activity USING (pid)
    WHERE locktype = 'advisory' AND granted AND classid = :space AND objid = :topic
      AND datname = current_database() AND usename = current_user AND wait_event_type = 'Client'
      AND greatest(state_change, query_start) < clock_timestamp() - make_interval(secs => :frozen)
""")


def lock_topic(connection: Connection, topic: int, seconds: int) -> None:
    """Begin a transaction that holds the lock. Raises the server's error if that takes over so many seconds."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            _set_timeouts(connection, min(_WAIT_SECONDS, seconds))
            connection.execute(select(func.pg_advisory_xact_lock(_SPACE, topic), _set("lock_timeout", seconds)))
        except DBAPIError as error:
            if getattr(error.orig, "sqlstate", None) != _LOCK_NOT_AVAILABLE or time.monotonic() > deadline:
                raise
            connection.rollback()
            connection.execute(_END_FROZEN_HOLDER, {"space": _SPACE, "topic": topic, "frozen": FROZEN_SECONDS})
        else:
            return


def _set_timeouts(connection: Connection, lock_seconds: int) -> None:
    idle = _set("idle_in_transaction_session_timeout", FROZEN_SECONDS)
    connection.execute(select(_set("lock_timeout", lock_seconds), idle))


def _set(name: str, seconds: int) -> Function[str]:
    return func.set_config(name, f"{seconds}s", True)
