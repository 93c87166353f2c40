"""The stored pages that refresh may revisit."""

from typing import NamedTuple

from sqlalchemy import select

from smartcrawler.ranking.revisits import History
from smartcrawler.store.db.database import Database
from smartcrawler.store.db.schema import members, pages
from smartcrawler.store.state.journal import decode_links


class StoredPage(NamedTuple):
    key: str
    url: str
    state: str
    depth: int
    via: str | None
    centre: bool
    rendered: bool
    score: float
    fingerprint: str
    fetched_at: float
    etag: str | None
    last_modified: str | None
    misses: int
    history: History

    @property
    def conditions(self) -> dict[str, str]:
        """The headers that let a server answer 304. A dead page has lost its text, and needs all of it again."""
        validators = {"If-None-Match": self.etag, "If-Modified-Since": self.last_modified}
        return {name: value for name, value in validators.items() if value and self.state == "live"}


def stored_pages(database: Database, topic: int) -> list[StoredPage]:
    found = (
        select(*(pages.c[name] for name in StoredPage._fields)).where(pages.c.topic == topic).order_by(pages.c.number)
    )
    with database.reading() as connection:
        return [
            StoredPage._make([*row[:-1], History(row.history) if row.history else History()])
            for row in connection.execute(found)
        ]


def pages_of_chain(database: Database, chain: int) -> set[str]:
    with database.reading() as connection:
        return set(connection.scalars(select(members.c.key).where(members.c.chain == chain, members.c.kind == "page")))


def linked_keys(database: Database, topic: int, key: str) -> set[str]:
    with database.reading() as connection:
        links = connection.scalar(select(pages.c.links).where(pages.c.topic == topic, pages.c.key == key))
    return {link.address.key for link in decode_links(links or ())}
