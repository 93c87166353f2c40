"""What the database has for a search term."""

from collections.abc import Collection
from typing import Any, NamedTuple

from sqlalchemy import exists, func, select

from smartcrawler.forms.model import Form
from smartcrawler.pages.urls import locate
from smartcrawler.pages.words import terms
from smartcrawler.ranking.source_rank import title_key
from smartcrawler.store.db import fulltext
from smartcrawler.store.db.database import Database
from smartcrawler.store.db.schema import forms, pages, records, sites, trusted_sites
from smartcrawler.store.state.topics import all_topics, similar_topic
from smartcrawler.store.views.rows import form_of, is_on_topic, shown_progress, site_of_form
from smartcrawler.store.views.top_ten import top_ten
from smartcrawler.topic.keyword import Keyword

Data = dict[str, Any]

_SHARED_TERMS = 0.5
_FAILURES = ("errors", "robots", "login", "unreadable")  # of an endpoint, for which its site's form is taken


class StoredSource(NamedTuple):
    key: str
    site: str
    title: str
    form: Form
    standing: float | None
    progress: Data | None
    is_seed: bool
    is_trusted: bool


def stored_results(database: Database, query: str, only: Collection[str] = (), limit: int = 10) -> Data:
    topic, matcher = similar_topic(database, query), Keyword(query)
    top = top_ten(database, topic.id, sites=only)[:limit] if topic else []
    shown = {locate(page["url"]).key for page in top}
    matching = {
        locate(page["url"]).key: page for page in fulltext.matches(database, pages, query, only, 2 * limit + len(top))
    }
    found = fulltext.matches(database, records, query, only, 4 * limit)
    return {
        "query": query,
        "keyword": topic.keyword if topic else None,
        "crawled": [known.keyword for known in all_topics(database)],
        "top_pages": top,
        "databases": [_offer(source, query) for source in sources_for(database, query, only)],
        "pages": [_with_snippet(page, matcher) for key, page in matching.items() if key not in shown][:limit],
        "records": [_with_snippet(record, matcher) for record in fold_copies(found)[:limit]],
    }


def no_results(query: str) -> Data:
    lists = ("crawled", "top_pages", "databases", "pages", "records")
    return {"query": query, "keyword": None, **{name: [] for name in lists}}


def sources_for(
    database: Database, query: str, only: Collection[str] = (), *, or_all: bool = False
) -> list[StoredSource]:
    """Each site's best form, the most trusted first.

    They are those of the crawl that the term names, or else of the crawls whose pages or records match it,
    or else, if asked, those of all crawls.
    """
    topic = similar_topic(database, query)
    topics = {topic.id} if topic else _topics_with(database, query)
    if or_all and not topics:
        topics = {known.id for known in all_topics(database)}
    joined = forms.join(sites, site_of_form)
    is_html = func.coalesce(forms.c.definition["protocol"].as_string(), "html") == "html"
    is_seed = sites.c.found_by == "seed"
    is_trusted = exists().where(trusted_sites.c.topic == forms.c.topic, trusted_sites.c.site == forms.c.site)
    found = select(forms, sites.c.title, is_seed.label("is_seed"), is_trusted.label("is_trusted"))
    found = found.select_from(joined).where(forms.c.searchable, forms.c.live, is_on_topic, forms.c.topic.in_(topics))
    if only:
        found = found.where(forms.c.site.in_(only))
    with database.reading() as connection:
        rows = connection.execute(
            found.order_by(forms.c.standing.desc().nulls_last(), forms.c.role, is_html, sites.c.score.desc())
        ).all()
    best: dict[str, StoredSource] = {}
    for row in rows:
        if row.site not in best and row.definition["query_field"]:
            form, progress = form_of(row._asdict()), shown_progress(row.progress)
            if not (form.is_endpoint and progress.get("state", {}).get("own_reason") in _FAILURES):
                best[row.site] = StoredSource(
                    row.key, row.site, row.title, form, row.standing, progress or None, row.is_seed, row.is_trusted
                )
    return list(best.values())


def fold_copies(found: list[Data]) -> list[Data]:
    """A record that several sources hold is kept once, and names the others in 'also_at'."""
    kept: list[Data] = []
    for record in found:
        first = next((other for other in kept if _is_copy(record, other)), None)
        if first is None:
            kept.append({**record, "also_at": []})
        elif record["site"] not in (first["site"], *(copy["site"] for copy in first["also_at"])):
            first["also_at"].append({"site": record["site"], "url": record["url"]})
    return kept


def _is_copy(record: Data, other: Data) -> bool:
    if not record["title"] or title_key(record["title"]) != title_key(other["title"]):
        return False
    if record["site"] == other["site"]:
        return (record["url"], record["text"]) == (other["url"], other["text"])
    first, second = (set(terms(each["text"][:2000])) for each in (record, other))
    return len(first & second) >= _SHARED_TERMS * min(len(first), len(second))


def _topics_with(database: Database, query: str) -> set[int]:
    return {row["topic"] for source in (pages, records) for row in fulltext.matches(database, source, query, (), 10)}


def _offer(source: StoredSource, query: str) -> Data:
    form = source.form
    return {
        "site": source.site,
        "title": source.title,
        "role": form.role,
        "method": form.method,
        "url": form.submit(query).url if form.method == "GET" and not form.is_endpoint else form.url,
        "standing": source.standing,
        "estimated_total": (source.progress or {}).get("estimated_total"),
    }


def _with_snippet(row: Data, matcher: Keyword) -> Data:
    return {name: value for name, value in row.items() if name not in ("number", "topic", "text")} | {
        "snippet": matcher.snippet(row["text"])
    }
