"""A keyword's best pages."""

from collections.abc import Collection
from typing import Any, Literal

from sqlalchemy import Connection, delete, insert, select

from smartcrawler.pages.duplicates import are_near, shingles
from smartcrawler.store.db.database import Database
from smartcrawler.store.db.schema import is_not_rejected, pages, top_pages

Order = Literal["score", "count"]

_MAX_PAGES = 10
_MAX_CANDIDATES = 500  # the best pages, among which the distinct ones are sought
_PAGE_COLUMNS = [pages.c[name] for name in ("url", "site", "title", "snippet", "score", "similarity_count")]


def rank_pages(
    connection: Connection, topic: int, by: Order = "score", sites: Collection[str] = ()
) -> list[dict[str, Any]]:
    """Return the best pages that mention the keyword. Of near-duplicates, only the first is kept."""
    order = [pages.c.score.desc(), pages.c.similarity_count.desc()][:: 1 if by == "score" else -1]
    found = select(pages.c.key, *_PAGE_COLUMNS).where(pages.c.topic == topic, pages.c.listed, pages.c.score > 0)
    found = found.where(pages.c.site.in_(sites) if sites else is_not_rejected(pages))
    best: list[dict[str, Any]] = []
    seen: list[frozenset[int]] = []
    for row in connection.execute(found.order_by(*order, pages.c.url).limit(_MAX_CANDIDATES)).mappings().all():
        text = connection.scalar(select(pages.c.text).where(pages.c.topic == topic, pages.c.key == row["key"]))
        mark = shingles(text or "")
        if not any(are_near(mark, other) for other in seen):
            seen.append(mark)
            best.append(dict(row))
            if len(best) == _MAX_PAGES:
                break
    return best


def save_top_ten(database: Database, topic: int) -> None:
    with database.reading() as connection:
        best = rank_pages(connection, topic)
    with database.writing(topic) as connection:
        connection.execute(delete(top_pages).where(top_pages.c.topic == topic))
        for rank, page in enumerate(best, 1):
            connection.execute(insert(top_pages).values(topic=topic, rank=rank, key=page["key"]))


def top_ten(database: Database, topic: int, by: Order = "score", sites: Collection[str] = ()) -> list[dict[str, Any]]:
    """Return the stored top ten, or rank anew for another order, for some sites, or if the stored one will not do."""
    joined = top_pages.join(pages, (pages.c.topic == top_pages.c.topic) & (pages.c.key == top_pages.c.key))
    stored = select(*_PAGE_COLUMNS, is_not_rejected(pages).label("is_kept")).select_from(joined)
    stored = stored.where(top_pages.c.topic == topic, pages.c.listed)
    with database.reading() as connection:
        rows = connection.execute(stored.order_by(top_pages.c.rank)).mappings().all()
        is_current = rows and all(row["is_kept"] for row in rows)
        found = rows if is_current and by == "score" and not sites else rank_pages(connection, topic, by, sites)
    return [{column.name: page[column.name] for column in _PAGE_COLUMNS} for page in found]
