"""What a database's jobs share in order to be polite: each domain's pace and robots.txt."""

import time

from sqlalchemy import Connection, delete, func, select

from smartcrawler.store.db.database import Database
from smartcrawler.store.db.schema import paces, robots


class SharedPace:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._is_tidy = False

    def take_turn(self, slot: str, interval: float, longest: float) -> float:
        """The seconds until the domain's next free turn. It is taken, unless that is later than `longest`."""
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
        """The server's clock, if there is one, since its clients' may differ."""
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
    """Each file's origin, text and time of fetching, oldest first, and optionally only for some sites."""
    found = select(robots.c.origin, robots.c.rules, robots.c.fetched_at).where(robots.c.journal == journal)
    if only:
        found = found.where(robots.c.site.in_(only))
    with database.reading() as connection:
        return [tuple(row) for row in connection.execute(found.order_by(robots.c.fetched_at))]
