"""The sites on which a verdict is worth most."""

from typing import Any

from sqlalchemy import case, select

from smartcrawler.store.db.database import Database
from smartcrawler.store.db.schema import sites
from smartcrawler.store.views.rows import best_role, page_count

_CHANCE_OF_A_DATABASE = 0.15  # on a site that has shown none; guessed


def doubtful_sites(database: Database, topic: int, limit: int) -> list[dict[str, Any]]:
    """Those whose scores are nearest to a half, and sooner if they have a database."""
    worth = sites.c.score * (1 - sites.c.score) * case((best_role == "database", 1.0), else_=_CHANCE_OF_A_DATABASE)
    shown = (sites.c[name] for name in ("site", "url", "title", "score", "relevant", "reasons", "note"))
    found = select(*shown, best_role.label("role")).where(sites.c.topic == topic, sites.c.verdict.is_(None))
    with database.reading() as connection:
        rows = connection.execute(found.where(page_count > 0).order_by(worth.desc(), sites.c.site).limit(limit))
        return [dict(row) | {"reasons": row["reasons"] or []} for row in rows.mappings()]
