"""The stored pages, as a later crawl needs them."""

from collections import Counter
from typing import NamedTuple

from sqlalchemy import select

from smartcrawler.pages.links import Link
from smartcrawler.pages.urls import Address
from smartcrawler.pages.words import content_words
from smartcrawler.ranking.events import Candidate, FetchResult, Sighting
from smartcrawler.ranking.revisits import History
from smartcrawler.store.db.database import Database
from smartcrawler.store.db.schema import digest, forms, members, pages
from smartcrawler.store.state.journal import decode_links

_MAX_PAGES_READ_FOR_LINKS = 100


def live_page_keys(database: Database, topic: int) -> set[str]:
    with database.reading() as connection:
        return set(connection.scalars(select(pages.c.key).where(pages.c.topic == topic, pages.c.state == "live")))


class StoredVersion(NamedTuple):
    text: str
    rendered: bool
    misses: int
    fetched_at: float
    other_url: str | None
    """The URL of another stored page of the site, whose text differs."""


def stored_version(database: Database, topic: int, address: Address) -> StoredVersion | None:
    live = (pages.c.topic == topic, pages.c.state == "live")
    found = select(pages.c.text, pages.c.rendered, pages.c.misses, pages.c.fetched_at, pages.c.fingerprint)
    with database.reading() as connection:
        if (page := connection.execute(found.where(*live, pages.c.key == digest(address.key))).first()) is None:
            return None
        others = select(pages.c.url).where(*live, pages.c.site == address.site, pages.c.fingerprint != page.fingerprint)
        return StoredVersion._make([*page[:-1], connection.scalar(others.limit(1))])


class RetiredPages:
    """Stands in for the pages whose content was dropped, so that they are not fetched again."""

    def __init__(self, database: Database, topic: int) -> None:
        self._database, self._topic = database, topic
        with database.reading() as connection:
            self._keys = set(
                connection.scalars(select(pages.c.key).where(pages.c.topic == topic, pages.c.state == "retired"))
            )

    def result_for(self, candidate: Candidate) -> FetchResult | None:
        """Rebuild the result of a retired page from what is stored. Return None if the page is not retired."""
        if not self._keys or (key := digest(candidate.address.key)) not in self._keys:
            return None
        roles = select(forms.c.key, forms.c.role).where(
            forms.c.topic == self._topic, forms.c.page == key, forms.c.searchable, forms.c.live
        )
        with self._database.reading() as connection:
            page = connection.execute(select(pages).where(pages.c.topic == self._topic, pages.c.key == key)).one()
            result = FetchResult.of(candidate)
            result.forms = [Sighting(*row) for row in connection.execute(roles)]
        result.title, result.score, result.fingerprint = page.title, page.score, page.fingerprint
        result.terms = dict(Counter(content_words(f"{page.title} {page.snippet}")))
        result.links = decode_links(page.links)
        return result


def links_on_site(database: Database, topic: int, site: str) -> list[tuple[str, list[Link]]]:
    """Return the URL and the links of each of the site's first stored pages."""
    found = select(pages.c.url, pages.c.links).where(
        pages.c.topic == topic, pages.c.site == site, pages.c.state != "dead"
    )
    with database.reading() as connection:
        return [
            (url, decode_links(links))
            for url, links in connection.execute(found.order_by(pages.c.number).limit(_MAX_PAGES_READ_FOR_LINKS))
        ]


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
