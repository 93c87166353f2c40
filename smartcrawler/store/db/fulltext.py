"""Full-text search: FTS5 on SQLite, tsvector on PostgreSQL. A query is never read as an expression."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from functools import reduce
from typing import Any, Literal, NamedTuple

from sqlalchemy import ColumnElement, Connection, Select, Table, column, false, func, literal_column, select, table

from smartcrawler.compat import batched
from smartcrawler.errors import BadInputError
from smartcrawler.pages.words import STOP_WORDS, fold, is_unspaced, unaccented
from smartcrawler.store.db.database import Database

BLOCK = 1000
"""How many matches are ranked together, the newest first. Ranking all matches of a common word would be slow."""

_MAX_QUERY_WORDS = 150
_MATCH_COLUMNS = ("number", "topic", "key", "site", "url", "title")

Part = Literal["title", "anywhere"]
_Rows = Select[*tuple[Any, ...]]


class Match(NamedTuple):
    number: int
    topic: int
    key: str
    site: str
    url: str
    title: str


class Matches(NamedTuple):
    best: list[Match]
    ranked: int
    """How many of the matches are in their final order. The others serve only for counting."""
    are_all: bool


class TextSearch:
    """A search for the pages or records that have every word of a query."""

    def __init__(self, database: Database, source: Table, query: str) -> None:
        self._source, self._query = source, query
        self._typed = [word for word in re.split(r"[\s\x00-\x1f\"]+", query) if any(map(str.isalnum, word))]
        if len(self._typed) > _MAX_QUERY_WORDS:
            raise BadInputError(f"a search takes at most {_MAX_QUERY_WORDS} words")
        self._words = [word for word in self._typed if word.lower() not in STOP_WORDS] or self._typed
        kind = _Substrings if is_unspaced(query) else _Tsvector if database.is_shared else _Fts5
        self._index: _Index = kind(source)

    def condition(self, part: Part = "anywhere") -> ColumnElement[bool]:
        if not self._words:
            return false()
        found = self._index.select(part, self._words).with_only_columns(self._index.number)
        return self._source.c.number.in_(found.correlate(None))

    def matches(self, connection: Connection, conditions: Sequence[ColumnElement[bool]], wanted: int) -> Matches:
        """Return exact titles, then other titles, then the rest. For a common word it may stop after `wanted`."""
        found: dict[int, Match] = {}
        ranked = 0
        for part in ("title", "anywhere") if self._words else ():
            is_ranked = len(found) < wanted
            if not is_ranked and self._is_common(connection, conditions):
                return Matches(list(found.values()), ranked, are_all=False)
            for block in self._blocks(connection, part, conditions, is_ranked=is_ranked):
                if part == "title" and not found:
                    exact = (
                        self._exact(connection, conditions) if len(block) == BLOCK else filter(self._is_exact, block)
                    )
                    found |= {match.number: match for match in exact}
                found |= {match.number: match for match in block if match.number not in found}
                ranked = len(found) if is_ranked else ranked
                if len(block) == BLOCK and len(found) >= wanted:
                    return Matches(list(found.values()), ranked, are_all=False)
        return Matches(list(found.values()), ranked, are_all=True)

    def _blocks(
        self, connection: Connection, part: Part, conditions: Sequence[ColumnElement[bool]], *, is_ranked: bool
    ) -> Iterator[list[Match]]:
        index, source = self._index, self._source
        # BM25 reads all matches of a word, so titles go without it.
        by_title = source.c.score - func.length(source.c.title) / 100.0
        rank = index.rank(self._words) if part == "anywhere" and is_ranked else by_title
        found = index.select(part, self._words).add_columns(rank).where(*conditions)
        block = found = found.order_by(index.number.desc()).limit(BLOCK)
        while rows := connection.execute(block).all():
            yield [Match._make(row[:-1]) for row in sorted(rows, key=lambda row: -row[-1])]
            if len(rows) < BLOCK:
                return
            block = found.where(index.number < rows[-1][0])

    def _is_common(self, connection: Connection, conditions: Sequence[ColumnElement[bool]]) -> bool:
        found = self._index.select("anywhere", self._words).with_only_columns(self._index.number).where(*conditions)
        return connection.scalar(found.offset(BLOCK).limit(1)) is not None

    def _exact(self, connection: Connection, conditions: Sequence[ColumnElement[bool]]) -> list[Match]:
        is_as_long = func.length(self._source.c.title) == len(self._query)
        found = (
            self._index.starting_with(self._typed).where(is_as_long, *conditions).order_by(self._index.number.desc())
        )
        return list(filter(self._is_exact, map(Match._make, connection.execute(found))))[:BLOCK]

    def _is_exact(self, match: Match) -> bool:
        return len(match.title) == len(self._query) and unaccented(fold(match.title)) == unaccented(fold(self._query))


class _Index(ABC):
    def __init__(self, source: Table) -> None:
        self._source = source
        self._rows: _Rows = select(*(source.c[name] for name in _MATCH_COLUMNS))
        self.number: ColumnElement[int] = source.c.number

    @abstractmethod
    def select(self, part: Part, words: list[str]) -> _Rows:
        """Select the fields of a Match for each row that has the words in that part."""

    def starting_with(self, words: list[str]) -> _Rows:
        """Select the rows whose titles start with the words. The result may have further rows."""
        return self.select("title", words)

    def rank(self, words: list[str]) -> ColumnElement[float]:
        return self._source.c.score


class _Substrings(_Index):
    """Scans the text, for a script that is written without spaces, which neither database's index can split."""

    def select(self, part: Part, words: list[str]) -> _Rows:
        text = self._source.c.title if part == "title" else self._source.c.title + " " + self._source.c.text
        return self._rows.where(*(text.icontains(word, autoescape=True) for word in words))


class _Fts5(_Index):
    def __init__(self, source: Table) -> None:
        super().__init__(source)
        index = table(f"{source.name}_index", column("rowid"))
        self._itself: ColumnElement[Any] = literal_column(index.name)
        self._rows = self._rows.select_from(index.join(source, source.c.number == index.c.rowid))
        self.number = index.c.rowid

    def select(self, part: Part, words: list[str]) -> _Rows:
        phrases = " ".join(f'"{word}"' for word in words)
        return self._rows.where(self._itself.match(f"title: ({phrases})" if part == "title" else phrases))

    def starting_with(self, words: list[str]) -> _Rows:
        return self._rows.where(self._itself.match(f'title: ^"{" ".join(words)}"'))

    def rank(self, words: list[str]) -> ColumnElement[float]:
        return -func.bm25(self._itself)


class _Tsvector(_Index):
    def select(self, part: Part, words: list[str]) -> _Rows:
        return self._rows.where(literal_column("title_words" if part == "title" else "words").op("@@")(_tsquery(words)))

    def rank(self, words: list[str]) -> ColumnElement[float]:
        return func.ts_rank(literal_column("words"), _tsquery(words), 1)


def _tsquery(words: list[str]) -> ColumnElement[Any]:
    """Build a query for all the words. A typed word such as 'heron/egret' is a phrase."""
    phrases: list[ColumnElement[Any]] = [
        func.phraseto_tsquery(literal_column("'porter'"), func.plain_words(word)) for word in words
    ]
    while len(phrases) > 1:  # in pairs, as a chain of calls would nest as deeply as the query is long
        phrases = [reduce(func.tsquery_and, pair) for pair in batched(phrases, 2)]
    return phrases[0]
