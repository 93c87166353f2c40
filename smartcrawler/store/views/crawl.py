"""How a crawl went: its harvest curve, each site's map, and the links that led there."""

from typing import Any

from sqlalchemy import Connection, select

from smartcrawler.pages.urls import locate
from smartcrawler.store.db.database import Database
from smartcrawler.store.db.schema import digest, harvests, pages, sites
from smartcrawler.store.state.runs import latest_journal, runs_of
from smartcrawler.store.state.topics import Topic
from smartcrawler.store.views.report import Data, searchable_sites
from smartcrawler.store.views.rows import best_sites_first, is_relevant, is_searchable, page_count

_SITES = 500  # the most that are listed
_MAPPED_PAGES = 1000  # the most of one site
_CHAIN = 20  # the most links that are traced back
_SITE = [
    *(sites.c[name] for name in ("site", "url", "title", "score", "found_by", "status", "stop_rule", "detail")),
    is_relevant.label("relevant"),
]
_PAGE = [pages.c[name] for name in ("url", "title", "score", "via", "links_total", "links_distinct")]


def harvest_curve(database: Database, topic: Topic) -> list[tuple[int, int]]:
    """Requests spent against deep sites found, for the latest crawl."""
    journal = latest_journal(database, topic.id)
    in_journal = [run for run in reversed(runs_of(database, topic.id)) if run.journal == journal]
    deep = select(sites.c.site).where(sites.c.topic == topic.id, is_relevant, is_searchable)
    found_at: dict[str, int] = {}
    spent = 0
    with database.reading() as connection:
        for run in in_journal:
            noted = select(harvests.c.site, harvests.c.requests).where(
                harvests.c.run == run.id, harvests.c.site.in_(deep)
            )
            for site, requests in connection.execute(noted):
                found_at.setdefault(site, spent + requests)
            spent += run.requests
    points = [(requests, count) for count, requests in enumerate(sorted(found_at.values()), 1)]
    return [(0, 0), *points, (max(spent, *found_at.values(), 1), len(points))]


def visited_sites(database: Database, topic: Topic) -> list[Data]:
    found = select(*_SITE, is_searchable.label("searchable"), page_count.label("pages"))
    found = found.where(sites.c.topic == topic.id, sites.c.status != "queued")
    with database.reading() as connection:
        return [dict(row) for row in connection.execute(found.order_by(*best_sites_first).limit(_SITES)).mappings()]


def site_map(database: Database, topic: Topic, name: str) -> Data | None:
    with database.reading() as connection:
        site = (
            connection.execute(select(*_SITE, sites.c.via).where(sites.c.topic == topic.id, sites.c.site == name))
            .mappings()
            .first()
        )
        if site is None:
            return None
        mapped = select(*_PAGE).where(pages.c.topic == topic.id, pages.c.site == name, pages.c.state != "dead")
        forms: list[Data] = next(
            (found["forms"] for found in searchable_sites(connection, topic) if found["site"] == name), []
        )
        return {
            **site,
            "keyword": topic.keyword,
            "forms": forms,
            "chain": _chain(connection, topic, forms[0]["url"] if forms else site["url"], site["via"]),
            "pages": [
                dict(row) for row in connection.execute(mapped.order_by(pages.c.number).limit(_MAPPED_PAGES)).mappings()
            ],
        }


def _chain(connection: Connection, topic: Topic, url: str | None, fallback: str | None) -> list[Data]:
    """The pages that led to this one, from the first."""
    chain: dict[str, Any] = {}
    while url and url not in chain and len(chain) < _CHAIN:
        found = select(pages.c.title, pages.c.via).where(
            pages.c.topic == topic.id, pages.c.key == digest(locate(url).key)
        )
        page = connection.execute(found).first()
        chain[url] = page.title if page else ""
        url = page.via if page else fallback
    return [{"url": url, "title": title} for url, title in reversed(chain.items())]
