"""The stored sites that a crawl starts from or trusts. Recorder.site() writes them."""

from sqlalchemy import select

from smartcrawler.store.db.database import Database
from smartcrawler.store.db.schema import sites
from smartcrawler.store.views.rows import is_searchable


def deep_sites(database: Database, topic: int) -> list[tuple[str, str, str | None]]:
    """Each deep site's entry URL, how the site was found, and the page that linked to it."""
    found = select(sites.c.url, sites.c.found_by, sites.c.via).where(
        sites.c.topic == topic, sites.c.relevant, is_searchable
    )
    with database.reading() as connection:
        return [tuple(row) for row in connection.execute(found.order_by(sites.c.score.desc(), sites.c.site))]


def seed_sites(database: Database, topic: int) -> list[str]:
    with database.reading() as connection:
        return list(connection.scalars(select(sites.c.site).where(sites.c.topic == topic, sites.c.found_by == "seed")))
