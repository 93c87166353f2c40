"""What the database has for a search term."""

from collections import Counter
from collections.abc import Collection
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, Table, func, select

from smartcrawler.forms.endpoint import Endpoint
from smartcrawler.forms.model import Form
from smartcrawler.pages.urls import locate
from smartcrawler.search.merging import fold_copies
from smartcrawler.search.sources import StoredSource, sources_of
from smartcrawler.store.db.database import Database
from smartcrawler.store.db.fulltext import Match, TextSearch
from smartcrawler.store.db.schema import digest, is_not_rejected, pages, records
from smartcrawler.store.state.common_fields import update_common_fields
from smartcrawler.store.state.topics import all_topics
from smartcrawler.store.views.copies import copies_in
from smartcrawler.store.views.record_links import with_own_page
from smartcrawler.store.views.top_ten import top_ten
from smartcrawler.topic.keyword import Keyword
from smartcrawler.topic.similar import closest_keyword, respelled

Data = dict[str, Any]

_MAX_TEXT_LENGTH = 50_000  # in which a snippet is sought
_MAX_TOPIC_MATCHES = 10  # the best records and the best pages, whose topics are taken as the term's
_MAX_SITE_FILTERS = 50


class _Found(NamedTuple):
    """Each entry with its copies on other sites."""

    entries: list[list[Match]]
    are_all: bool


def stored_results(database: Database, query: str, only: Collection[str] = (), limit: int = 10, page: int = 1) -> Data:
    """One page of the matching records and pages, with all that stands beside them."""
    topics = {topic.keyword: topic.id for topic in all_topics(database)}
    update_common_fields(database, list(topics.values()))
    keyword, end = closest_keyword(query, topics), page * limit
    top = top_ten(database, topics[keyword], sites=only)[:limit] if keyword else []
    with database.reading() as connection:
        found = {records: _find(database, connection, records, query, only, end)}
        shown = {copy.url for entry in found[records].entries for copy in entry}
        shown |= {digest(locate(each["url"]).key) for each in top}
        found[pages] = _find(database, connection, pages, query, only, end, without=shown)
        lists = {
            source.name: _described(connection, source, each.entries[end - limit : end], query, topics)
            for source, each in found.items()
        }
    entries = [entry for each in found.values() for entry in each.entries]
    own_topics = {topics[keyword]} if keyword else _topics_in(found.values())
    return {
        "query": query,
        "keyword": keyword,
        "crawled": list(topics),
        "suggestion": None if entries else respelled(query, topics),
        "top_pages": top,
        "databases": [_offer(source, query) for source in sources_of(database, own_topics, only) if source.takes_words],
        **lists,
        "counts": {source.name: len(each.entries) for source, each in found.items()},
        "at_least": [source.name for source, each in found.items() if not each.are_all],
        "sites": [
            site for site, _ in Counter(copy.site for entry in entries for copy in entry).most_common(_MAX_SITE_FILTERS)
        ],
        "page": page,
        "next_page": page + 1 if any(len(each.entries) > end for each in found.values()) else None,
    }


def no_results(query: str) -> Data:
    lists: Data = {name: [] for name in ("crawled", "top_pages", "databases", "pages", "records", "at_least", "sites")}
    counts = {"counts": {"records": 0, "pages": 0}, "page": 1, "next_page": None}
    return {"query": query, "keyword": None, "suggestion": None, **lists, **counts}


def sources_for(database: Database, query: str, only: Collection[str] = ()) -> list[StoredSource]:
    """Return all databases. Those of the topic that the query names, or whose text it matches, come first."""
    topics = {topic.keyword: topic.id for topic in all_topics(database)}
    with database.reading() as connection:
        found = [] if only else [_find(database, connection, source, query, (), 1) for source in (records, pages)]
    named = {topics[keyword]} if not only and (keyword := closest_keyword(query, topics)) else set()
    own = named | _topics_in(found) or set(topics.values())
    first = sources_of(database, own, only)
    others = sources_of(database, set(topics.values()) - own, only)
    known = {route.id for source in first for route in source.routes}
    return [*first, *(source._replace(is_on_topic=False) for source in others if source.form.id not in known)]


def _find(
    database: Database,
    connection: Connection,
    source: Table,
    query: str,
    only: Collection[str],
    wanted: int,
    without: Collection[str] = (),
) -> _Found:
    """Find more than `wanted` entries, or all there are. `without` has the keys or URLs of pages shown elsewhere."""
    conditions: list[ColumnElement[bool]] = [pages.c.listed if source is pages else records.c.withdrawn_at.is_(None)]
    conditions += [source.c.site.in_(only) if only else is_not_rejected(source)]
    search, asked = TextSearch(database, source, query), 2 * wanted + 10
    while True:
        best, ranked, are_all = search.matches(connection, conditions, asked)
        distinct = _distinct(best, without)
        entries = _with_copies(connection, distinct) if source is records else [[match] for match in distinct]
        # Copies and what is left out take up ranks, so an entry that is wanted may lie beyond the ranked ones.
        is_enough = len(entries) > wanted and best.index(entries[wanted][0]) < ranked
        if is_enough or (are_all and ranked == len(best)):
            return _Found(entries, are_all)
        asked = 2 * max(asked, ranked)


def _distinct(matches: list[Match], without: Collection[str]) -> list[Match]:
    """Drop the matches in `without`, and repeats: a page or a record has a row for each topic that met it."""
    distinct: dict[str, Match] = {}
    for match in matches:
        distinct.setdefault(match.key, match)
    return [match for key, match in distinct.items() if key not in without and match.url not in without]


def _topics_in(found: Collection[_Found]) -> set[int]:
    return {copy.topic for each in found for entry in each.entries[:_MAX_TOPIC_MATCHES] for copy in entry}


def _with_copies(connection: Connection, matches: list[Match]) -> list[list[Match]]:
    places = {match.number: place for place, match in enumerate(matches)}
    return fold_copies(matches, ([places[x] for x in group] for group in copies_in(connection, list(places))))


def _described(
    connection: Connection, source: Table, entries: list[list[Match]], query: str, topics: dict[str, int]
) -> list[Data]:
    if not entries:
        return []
    found = select(source.c.number, func.substr(source.c.text, 1, _MAX_TEXT_LENGTH).label("text"))
    found = found.add_columns(records.c.data) if source is records else found
    numbers = [entry[0].number for entry in entries]
    rows = {row.number: row for row in connection.execute(found.where(source.c.number.in_(numbers)))}
    matcher, keywords = Keyword(query), {id: keyword for keyword, id in topics.items()}
    matches = [match for entry in entries for match in entry] if source is records else []
    linked = with_own_page(connection, {match.topic for match in matches}, {match.key for match in matches})
    described: list[Data] = []
    for first, *copies in (entry for entry in entries if entry[0].number in rows):
        row = rows[first.number]
        described.append(
            {"url": first.url, "site": first.site, "title": first.title, "snippet": matcher.snippet(row.text)}
        )
        if source is records:
            also_at = [{"site": copy.site, "url": copy.url, "has_page": copy.key in linked} for copy in copies]
            described[-1] |= {
                "id": first.key,
                "keyword": keywords.get(first.topic),
                "data": row.data,
                "has_page": first.key in linked,
                "also_at": also_at,
            }
    return described


def _offer(source: StoredSource, query: str) -> Data:
    """A person is led to a form's results where that takes only a link, and else to a page of the database."""
    linkable = (x for x in source.routes if x.method == "GET" and x.query_field and not isinstance(x, Endpoint))
    form = next(linkable, None)
    return {
        "site": source.site,
        "title": source.title,
        "form_id": source.form_id,
        "role": source.form.role,
        "method": (form or source.form).method,
        "url": form.submit(query).url if form else _page_of(source.form),
        "standing": source.standing,
        "estimated_total": source.estimated_total,
    }


def _page_of(form: Form) -> str:
    return form.variables.get("page", form.url) if isinstance(form, Endpoint) else form.url
