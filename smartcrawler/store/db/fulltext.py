"""Full-text search: FTS5 on SQLite, tsvector on PostgreSQL."""

import re
from collections.abc import Collection
from typing import Any

from sqlalchemy import ColumnElement, Connection, Select, Table, column, func, literal_column, select, table

from smartcrawler.pages.words import STOP_WORDS, is_unspaced
from smartcrawler.store.db.database import Database
from smartcrawler.store.db.schema import is_not_rejected, pages

# Ranking every match of a common word would be slow, so only so many compete: on SQLite, the newest.
_CANDIDATES = 1000
_WORDS = 12

_Ranked = Select[int, float]


def matches(database: Database, source: Table, query: str, sites: Collection[str], limit: int) -> list[dict[str, Any]]:
    """The best pages or records that have every word of the query, which is never read as an expression."""
    typed = [word for word in re.split(r"[\s\x00-\x1f\"]+", query) if any(map(str.isalnum, word))]
    words = ([word for word in typed if word.lower() not in STOP_WORDS] or typed)[:_WORDS]
    wanted: list[ColumnElement[bool]] = [pages.c.listed] if source is pages else [source.c.withdrawn_at.is_(None)]
    wanted += [source.c.site.in_(sites) if sites else is_not_rejected(source)]
    search = _by_substring if is_unspaced(query) else _on_postgresql if database.is_shared else _on_sqlite
    with database.reading() as connection:
        best: dict[int, None] = {}
        for tier in search(source, words) if words else ():
            if len(best) < limit:
                best |= dict.fromkeys(
                    row[0] for row in sorted(connection.execute(tier.where(*wanted)), key=lambda row: -row[1])
                )
        return _rows(connection, source, list(best)[:limit])


def _rows(connection: Connection, source: Table, numbers: list[int]) -> list[dict[str, Any]]:
    shown = [source.c[name] for name in ("number", "topic", "url", "site", "title", "data") if name in source.c]
    found = select(*shown, func.substr(source.c.text, 1, 50_000).label("text")).where(source.c.number.in_(numbers))
    return sorted(map(dict, connection.execute(found).mappings()), key=lambda row: numbers.index(row["number"]))


def _on_sqlite(source: Table, words: list[str]) -> list[_Ranked]:
    index = table(f"{source.name}_index", column("rowid"))
    itself: ColumnElement[Any] = literal_column(index.name)
    phrases = " ".join(f'"{word}"' for word in words)
    joined = index.join(source, source.c.number == index.c.rowid)
    # BM25 reads all matches of a word, so a word that fills the list by titles alone goes without it.
    tiers = (
        (f"title: ({phrases})", source.c.score - func.length(source.c.title) / 100.0),
        (phrases, -func.bm25(itself)),
    )
    return [
        select(index.c.rowid, rank)
        .select_from(joined)
        .where(itself.match(expression))
        .order_by(index.c.rowid.desc())
        .limit(_CANDIDATES)
        for expression, rank in tiers
    ]


def _on_postgresql(source: Table, words: list[str]) -> list[_Ranked]:
    vector: ColumnElement[Any] = literal_column("words")
    wanted = func.plainto_tsquery(literal_column("'english'"), " ".join(words))
    return [select(source.c.number, func.ts_rank(vector, wanted, 1)).where(vector.op("@@")(wanted)).limit(_CANDIDATES)]


def _by_substring(source: Table, words: list[str]) -> list[_Ranked]:
    """Neither index can split a script that is written without spaces."""
    holds = ((source.c.title + " " + source.c.text).icontains(word, autoescape=True) for word in words)
    return [select(source.c.number, source.c.score).where(*holds).limit(_CANDIDATES // 5)]
