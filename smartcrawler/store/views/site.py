"""All that is known of one site: its forms, documents and pages, and the way that led to it."""

from typing import Any

from sqlalchemy import Connection, case, select

from smartcrawler.items import exact_timestamp, timestamp
from smartcrawler.pages.urls import locate
from smartcrawler.store.db.database import Database
from smartcrawler.store.db.derived import best_role
from smartcrawler.store.db.schema import digest, documents, pages, sites
from smartcrawler.store.state.journal import answers_naming
from smartcrawler.store.state.runs import live_runs
from smartcrawler.store.state.topics import Topic
from smartcrawler.store.views.crawl import SITE_COLUMNS
from smartcrawler.store.views.report import Data, searchable_forms
from smartcrawler.store.views.rows import last_seen, page_count

_MAX_PAGES_SHOWN = 1000
_MAX_LINKS_TRACED = 20
_PAGE_COLUMNS = [pages.c[name] for name in ("url", "title", "score", "via", "links_total", "links_distinct")]

_CHANCE_OF_A_DATABASE = 0.15  # on a site that has shown none; guessed


def site_details(database: Database, topic: Topic, name: str) -> Data | None:
    more = (sites.c.via, sites.c.reasons, sites.c.barrier, page_count.label("page_count"), last_seen.label("last_seen"))
    found = select(*SITE_COLUMNS, *more).where(sites.c.topic == topic.id, sites.c.site == name)
    mapped = select(*_PAGE_COLUMNS).where(pages.c.topic == topic.id, pages.c.site == name, pages.c.state != "dead")
    listed = select(documents.c.url, documents.c.file_type, documents.c.title)
    listed = listed.where(documents.c.topic == topic.id, documents.c.site == name).order_by(documents.c.url)
    running = live_runs(database, topic.id)
    with database.reading() as connection:
        if (site := connection.execute(found).mappings().first()) is None:
            return None
        forms = list(searchable_forms(connection, topic, running, name))
        chain = _chain(connection, topic, forms[0]["url"] if forms else site["url"], site["via"])
        return {
            **site,
            "keyword": topic.keyword,
            "reasons": site["reasons"] or [],
            "last_seen": site["last_seen"] and timestamp(site["last_seen"]),
            "vetted_at": exact_timestamp(site["vetted_at"]),
            "forms": forms,
            "chain": chain,
            "found_with": None if site["found_by"] == "seed" else _query_for(connection, topic, chain[0]["url"]),
            "documents": list(map(dict, connection.execute(listed).mappings())),
            "pages": list(
                map(dict, connection.execute(mapped.order_by(pages.c.number).limit(_MAX_PAGES_SHOWN)).mappings())
            ),
        }


def _chain(connection: Connection, topic: Topic, url: str | None, fallback: str | None) -> list[Data]:
    """Return the pages that led to this URL, from the first one on."""
    chain: dict[str, str] = {}
    while url and url not in chain and len(chain) < _MAX_LINKS_TRACED:
        found = select(pages.c.title, pages.c.via)
        page = connection.execute(
            found.where(pages.c.topic == topic.id, pages.c.key == digest(locate(url).key))
        ).first()
        chain[url] = page.title if page else ""
        url = page.via if page else fallback
    return [{"url": url, "title": title} for url, title in reversed(chain.items())]


def _query_for(connection: Connection, topic: Topic, url: str) -> Data | None:
    """Return the first query for which a provider named this page, or else its site, since a hit may redirect."""
    address, for_site = locate(url), None
    for answer in answers_naming(connection, topic.id, address.site):
        hits = [locate(hit.url) for hit in answer.hits]
        query = {name: getattr(answer.query, name) for name in ("provider", "kind", "text")}
        if any(hit.key == address.key for hit in hits):
            return query
        if any(hit.site == address.site for hit in hits):
            for_site = for_site or query
    return for_site


def doubtful_sites(database: Database, topic: int, limit: int) -> list[dict[str, Any]]:
    """Return the unvetted sites whose scores are nearest to a half, preferring those that have a database."""
    worth = sites.c.score * (1 - sites.c.score) * case((best_role == "database", 1.0), else_=_CHANCE_OF_A_DATABASE)
    shown = (sites.c[name] for name in ("site", "url", "title", "score", "relevant", "reasons", "note"))
    found = select(*shown, best_role.label("role")).where(sites.c.topic == topic, sites.c.verdict.is_(None))
    with database.reading() as connection:
        rows = connection.execute(found.where(page_count > 0).order_by(worth.desc(), sites.c.site).limit(limit))
        return [dict(row) | {"reasons": row["reasons"] or []} for row in rows.mappings()]
