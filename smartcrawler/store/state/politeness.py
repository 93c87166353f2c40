"""What a database's jobs share in order to be polite: each domain's pace and robots.txt."""

import time

from sqlalchemy import Connection, delete, func, select

from smartcrawler.store.db.database import Database
from smartcrawler.store.db.schema import paces, robots


class SharedPace:
    """Spaces the requests to each domain across all jobs of a database."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._is_tidy = False

    def take_turn(self, slot: str, interval: float, longest: float) -> float:
        """Return the seconds until the domain's next free turn, and take that turn unless they exceed `longest`."""
        with self._database.writing() as connection:
            now = self._now(connection)
            if not self._is_tidy:
                self._is_tidy = True
                connection.execute(delete(paces).where(paces.c.next_at < now))
            if (wait := self._wait(connection, slot, now)) <= longest:
                self._put(connection, slot, now + wait + interval)
            return wait

    def pause(self, slot: str, seconds: float) -> None:
        """Keep all jobs from a domain that has asked for a pause."""
        with self._database.writing() as connection:
            now = self._now(connection)
            self._put(connection, slot, now + max(seconds, self._wait(connection, slot, now)))

    def _now(self, connection: Connection) -> float:
        """Return the time by the database server's clock if there is one, since its clients' clocks may differ."""
        if self._database.is_shared:
            return float(connection.execute(select(func.extract("epoch", func.clock_timestamp()))).scalar_one())
        return time.time()

    def _wait(self, connection: Connection, slot: str, now: float) -> float:
        next_at: float = connection.scalar(select(paces.c.next_at).where(paces.c.slot == slot)) or now
        return max(next_at - now, 0.0)

    def _put(self, connection: Connection, slot: str, next_at: float) -> None:
        insert = self._database.insert(paces).values(slot=slot, next_at=next_at)
        connection.execute(insert.on_conflict_do_update(index_elements=["slot"], set_={"next_at": next_at}))


def robots_files(database: Database, journal: int, only: list[str] | None = None) -> list[tuple[str, str, float]]:
    """Return each robots.txt's origin, text and time of fetching, oldest first, optionally for some sites only."""
    found = select(robots.c.origin, robots.c.rules, robots.c.fetched_at).where(robots.c.journal == journal)
    if only:
        found = found.where(robots.c.site.in_(only))
    with database.reading() as connection:
        return [tuple(row) for row in connection.execute(found.order_by(robots.c.fetched_at))]
