"""The stored sites that a crawl starts from or trusts. Recorder.site() writes them."""

import time
from collections.abc import Collection
from typing import Any

from sqlalchemy import ColumnElement, select

from smartcrawler.pages.urls import Address
from smartcrawler.store.db.database import Database
from smartcrawler.store.db.derived import best_role, is_general, is_on_topic, is_relevant, is_searchable
from smartcrawler.store.db.schema import sites, trusted_sites

Start = tuple[str, str, str | None]
"""A site's entry URL, how the site was found, and the page that linked to it."""


def deep_sites(database: Database, topic: int) -> list[Start]:
    return _starts(database, topic, is_relevant & is_searchable)


def accepted_sites(database: Database, topic: int) -> list[Start]:
    return _starts(database, topic, sites.c.verdict == "accepted")


def unread_seed(address: Address, journal: int) -> dict[str, Any]:
    """Return the row for a site that the user has named, and of which no page has been read."""
    named = {"site": address.site, "url": address.url, "found_by": "seed", "first_seen": time.time()}
    unread = {"status": "queued", "title": "", "detail": "", "score": 0.0, "relevant": False, "visits": 0}
    return named | unread | {"journal": journal}


def database_sites(database: Database, topic: int) -> set[str]:
    """Return the sites on the topic that have a database."""
    found = select(sites.c.site).where(sites.c.topic == topic, is_on_topic, best_role == "database")
    with database.reading() as connection:
        return set(connection.scalars(found))


def seed_sites(database: Database, topic: int) -> list[str]:
    with database.reading() as connection:
        return list(connection.scalars(select(sites.c.site).where(sites.c.topic == topic, sites.c.found_by == "seed")))


def sites_trusted(database: Database, topic: int) -> set[str]:
    with database.reading() as connection:
        return set(connection.scalars(select(trusted_sites.c.site).where(trusted_sites.c.topic == topic)))


def trust_sites(database: Database, topic: int, names: Collection[str]) -> None:
    """Let this and later runs reach these sites even at private addresses."""
    if names:
        with database.writing(topic) as connection:
            connection.execute(database.insert_new(trusted_sites), [{"topic": topic, "site": name} for name in names])


def _starts(database: Database, topic: int, condition: ColumnElement[bool]) -> list[Start]:
    found = select(sites.c.url, sites.c.found_by, sites.c.via).where(sites.c.topic == topic, condition)
    with database.reading() as connection:
        return [tuple(row) for row in connection.execute(found.order_by(sites.c.score.desc(), sites.c.site))]


def general_sites(database: Database, topic: int) -> set[str]:
    with database.reading() as connection:
        return set(connection.scalars(select(sites.c.site).where(sites.c.topic == topic, is_general)))
