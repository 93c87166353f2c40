"""What a crawl reads back from earlier ones."""

from collections import Counter
from typing import Any, NamedTuple

from sqlalchemy import select

from smartcrawler.forms.model import Form
from smartcrawler.pages.urls import Address
from smartcrawler.pages.words import content_words
from smartcrawler.ranking.steps import Lead, Visit
from smartcrawler.store.database import Database
from smartcrawler.store.journal import decode_links
from smartcrawler.store.rows import is_on_topic, is_searchable, site_of_form
from smartcrawler.store.schema import digest, forms, pages, robots, sites


def deep_sites(database: Database, topic: int) -> list[tuple[str, str, str | None]]:
    """The entry URL of each, how it was found and through which page."""
    found = select(sites.c.url, sites.c.found_by, sites.c.via).where(
        sites.c.topic == topic, sites.c.relevant, is_searchable
    )
    with database.reading() as connection:
        return [tuple(row) for row in connection.execute(found.order_by(sites.c.score.desc(), sites.c.site))]


def seed_sites(database: Database, topic: int) -> list[str]:
    with database.reading() as connection:
        return list(connection.scalars(select(sites.c.site).where(sites.c.topic == topic, sites.c.found_by == "seed")))


def live_page_keys(database: Database, topic: int) -> set[str]:
    with database.reading() as connection:
        return set(connection.scalars(select(pages.c.key).where(pages.c.topic == topic, pages.c.state == "live")))


class StoredVersion(NamedTuple):
    text: str
    rendered: bool
    other_url: str | None
    """Another stored page of its site, which says something else."""


def stored_version(database: Database, topic: int, address: Address) -> StoredVersion | None:
    live = (pages.c.topic == topic, pages.c.state == "live")
    found = select(pages.c.text, pages.c.rendered, pages.c.fingerprint).where(*live, pages.c.key == digest(address.key))
    with database.reading() as connection:
        if (page := connection.execute(found).first()) is None:
            return None
        others = select(pages.c.url).where(*live, pages.c.site == address.site, pages.c.fingerprint != page.fingerprint)
        return StoredVersion(page.text, page.rendered, connection.scalar(others.limit(1)))


class StoredForm(NamedTuple):
    key: str
    form: Form
    is_live: bool
    is_on_topic: bool
    progress: dict[str, Any] | None


def stored_forms(database: Database, topic: int, site: str | None = None) -> list[StoredForm]:
    joined = forms.outerjoin(sites, site_of_form)
    found = select(forms.c.key, forms.c.definition, forms.c.live, is_on_topic, forms.c.progress).select_from(joined)
    if site:
        found = found.where(forms.c.site == site)
    with database.reading() as connection:
        rows = connection.execute(found.where(forms.c.topic == topic).order_by(forms.c.role, forms.c.key))
        return [StoredForm(row[0], Form.from_dict(row[1]), row[2], bool(row[3]), row[4]) for row in rows]


def robots_files(database: Database, journal: int, only: list[str] | None = None) -> list[tuple[str, str, float]]:
    """The origin, text and time of each that the crawl has read, optionally only for some sites."""
    found = select(robots.c.origin, robots.c.rules, robots.c.fetched_at).where(robots.c.journal == journal)
    if only:
        found = found.where(robots.c.site.in_(only))
    with database.reading() as connection:
        return [tuple(row) for row in connection.execute(found)]


class RetiredPages:
    """Stands in for the pages whose content was dropped, so that they are not fetched again."""

    def __init__(self, database: Database, topic: int) -> None:
        self._database, self._topic = database, topic
        with database.reading() as connection:
            self._keys = set(
                connection.scalars(select(pages.c.key).where(pages.c.topic == topic, pages.c.state == "retired"))
            )

    def visit(self, lead: Lead) -> Visit | None:
        if not self._keys or (key := digest(lead.address.key)) not in self._keys:
            return None
        roles = select(forms.c.role).where(
            forms.c.topic == self._topic, forms.c.page == key, forms.c.searchable, forms.c.live
        )
        with self._database.reading() as connection:
            page = connection.execute(select(pages).where(pages.c.topic == self._topic, pages.c.key == key)).one()
            visit = Visit.of(lead)
            visit.roles = list(connection.scalars(roles))
        visit.title, visit.score, visit.fingerprint = page.title, page.score, page.fingerprint
        visit.terms = dict(Counter(content_words(f"{page.title} {page.snippet}")))
        visit.links = decode_links(page.links)
        return visit
