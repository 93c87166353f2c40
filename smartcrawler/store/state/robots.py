"""The robots.txt files that a crawl has read."""

from sqlalchemy import select

from smartcrawler.store.db.database import Database
from smartcrawler.store.db.schema import robots


def robots_files(database: Database, journal: int, only: list[str] | None = None) -> list[tuple[str, str, float]]:
    """Each file's origin, text and time of fetching, oldest first, and optionally only for some sites."""
    found = select(robots.c.origin, robots.c.rules, robots.c.fetched_at).where(robots.c.journal == journal)
    if only:
        found = found.where(robots.c.site.in_(only))
    with database.reading() as connection:
        return [tuple(row) for row in connection.execute(found.order_by(robots.c.fetched_at))]
