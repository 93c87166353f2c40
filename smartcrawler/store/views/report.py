"""What is known of a keyword, as plain data."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from sqlalchemy import Connection, Select, func, select

from smartcrawler.items import timestamp
from smartcrawler.pages.urls import without_keys
from smartcrawler.store.db.database import Database
from smartcrawler.store.db.derived import best_role, is_general, is_on_topic, is_relevant, is_searchable
from smartcrawler.store.db.progress import StoredHarvest, StoredProgress
from smartcrawler.store.db.schema import documents, forms, holdings, is_not_rejected, pages, sites
from smartcrawler.store.state.runs import live_runs, runs_of
from smartcrawler.store.state.topics import Topic, all_topics, description_of, keyword_of
from smartcrawler.store.views.outcomes import explain_harvest, is_being_harvested
from smartcrawler.store.views.rows import form_values, page_count, record_count, retired_count, table_of
from smartcrawler.store.views.top_ten import Order, top_ten
from smartcrawler.topic.keyword import Keyword

Data = dict[str, Any]

_SITE = [
    *(sites.c[name] for name in ("site", "url", "title", "score", "found_by", "via", "status", "stop_rule")),
    *(sites.c[name] for name in ("verdict", "note", "reasons")),
    is_on_topic.label("relevant"),
    is_general.label("general"),
    best_role.label("role"),
]
_SOURCE_PROGRESS = ("queries", "requests", "structured", "detail", "only_topic", "unread", "unread_detail")


def report(database: Database, topic: Topic, by: Order = "score") -> Data:
    """Return all that the report command prints for a topic."""
    with database.reading() as connection:
        searchable = list(searchable_forms(connection, topic, live_runs(database, topic.id)))
        found = _searchable_sites(connection, topic, searchable)
        listed = select(documents.c.url, documents.c.file_type, documents.c.title, documents.c.via)
        listed = listed.where(documents.c.topic == topic.id, is_not_rejected(documents))
        vetted = select(sites.c.site, sites.c.verdict, sites.c.note).where(sites.c.topic == topic.id)
        return {
            "keyword": topic.keyword,
            "description": asdict(description_of(database, topic.id)),
            "terms": other_terms(keyword_of(database, topic)),
            "totals": _totals(connection, topic),
            "deep_sites": [site for site in found if site["relevant"]],
            "general_catalogues": [site for site in found if not site["relevant"] and _has_matches(site)],
            "other_searchable_sites": [site for site in found if not site["relevant"] and not _has_matches(site)],
            "sources": [form for form in searchable if form["stop_reason"]],
            "top_pages": top_ten(database, topic.id, by),
            "documents": _rows(connection, listed.order_by(documents.c.url)),
            "centre_pages": centre_pages(connection, topic),
            "unread_seeds": _unread_seeds(connection, topic),
            "barriers": _barriers(connection, topic),
            "verdicts": _rows(connection, vetted.where(sites.c.verdict.is_not(None)).order_by(sites.c.site)),
            "runs": run_rows(database, topic),
        }


def other_terms(keyword: Keyword) -> dict[str, list[str]]:
    """Return the terms that were found for a topic, which the user may strike."""
    found = keyword.found
    synonyms = [term.text for term in keyword.terms if term.text in (found.english, *found.synonyms)]
    synonyms = [term for term in synonyms if term != keyword.text]
    return {"synonyms": synonyms, "narrower": list(found.narrower), "learned": list(found.learned)}


def _has_matches(site: Data) -> bool:
    return bool(site["general"]) and any(
        form["role"] == "database" and form["query_field"] and form["matches"] != 0 for form in site["forms"]
    )


def topic_rows(database: Database) -> list[Data]:
    return [{"keyword": topic.keyword, **topic_totals(database, topic)} for topic in all_topics(database)]


def topic_totals(database: Database, topic: Topic) -> dict[str, int]:
    with database.reading() as connection:
        return _totals(connection, topic)


def _searchable_sites(connection: Connection, topic: Topic, searchable: list[Data]) -> list[Data]:
    """Return the sites that have searchable forms, each with those forms. Sites with a database come first."""
    forms_of = defaultdict(list)
    for form in searchable:
        forms_of[form["site"]].append(form)
    found = _rows(connection, select(*_SITE, page_count.label("pages")).where(sites.c.topic == topic.id, is_searchable))
    found = [site | {"url": without_keys(site["url"])} for site in found]
    with_forms = [site | {"forms": forms_of[site["site"]]} for site in found if site["site"] in forms_of]
    return sorted(with_forms, key=lambda site: (site["forms"][0]["role"] != "database", -site["score"], site["site"]))


def centre_pages(connection: Connection, topic: Topic) -> list[Data]:
    repeated = (pages.c.links_total - pages.c.links_distinct).label("links_repeated")
    found = select(pages.c.url, pages.c.title, pages.c.links_total, pages.c.links_distinct, repeated)
    found = found.where(pages.c.topic == topic.id, pages.c.centre, pages.c.state != "dead", is_not_rejected(pages))
    return _rows(connection, found.order_by(pages.c.links_distinct.desc(), pages.c.url))


def run_rows(database: Database, topic: Topic) -> list[Data]:
    return [
        {"spider": run.spider, "job": run.job, "started_at": timestamp(run.started_at), "requests": run.requests}
        | {"outcome": run.status, "detail": run.detail}
        for run in runs_of(database, topic.id)
    ]


def _unread_seeds(connection: Connection, topic: Topic) -> list[Data]:
    unread = (sites.c.topic == topic.id, sites.c.found_by == "seed", sites.c.detail != "", sites.c.status != "queued")
    return _rows(connection, select(sites.c.url, sites.c.status, sites.c.detail).where(*unread).order_by(sites.c.url))


def searchable_forms(
    connection: Connection, topic: Topic, running: set[int], site: str | None = None
) -> Iterator[Data]:
    """Yield the live searchable forms with their progress, databases first."""
    found = select(forms, record_count.label("records"), retired_count.label("retired"))
    found = found.where(forms.c.topic == topic.id, forms.c.searchable, forms.c.live)
    found = found.where(forms.c.site == site if site else is_not_rejected(forms))
    for row in connection.execute(found.order_by(forms.c.role, forms.c.key)).mappings():
        stored = StoredProgress.from_json(row["progress"])
        shown, is_running = stored.shown, is_being_harvested(stored, running)
        progress = {name: shown and getattr(shown, name) for name in _SOURCE_PROGRESS}
        progress |= {"exports": shown and shown.state.memory.exports, "run": shown and stored.run}
        progress |= {"dropped": shown and stored.dropped, "question": stored.question and _question(stored.question)}
        progress |= {
            "retired": row["retired"],
            "stop_detail": explain_harvest(shown, row["retired"], is_running=is_running),
        }
        yield (
            form_values(row)
            | {name: row[name] for name in ("standing", "size", "matches")}
            | {"table": table_of(row)}
            | progress
        )


def _question(asked: StoredHarvest) -> Data:
    told = {name: getattr(asked.progress, name) for name in (*_SOURCE_PROGRESS, "stop_reason", "same_as")}
    return told | {
        "run": asked.run,
        "records": asked.records,
        "asked": asked.asked.in_words(),
        "stop_detail": explain_harvest(asked.progress),
    }


def _barriers(connection: Connection, topic: Topic) -> list[Data]:
    """Return the sites that asked for a step which only a person may take."""
    found = select(sites.c.site, sites.c.url, sites.c.barrier)
    found = found.where(sites.c.topic == topic.id, sites.c.barrier.is_not(None), is_not_rejected(sites))
    return _rows(connection, found.order_by(sites.c.score.desc(), sites.c.site))


def _totals(connection: Connection, topic: Topic) -> Data:
    conditions = {
        "sites": (sites.c.topic == topic.id, sites.c.visits > 0),
        "relevant_sites": (sites.c.topic == topic.id, is_relevant),
        "queued_sites": (sites.c.topic == topic.id, sites.c.status == "queued"),
        "pages": (pages.c.topic == topic.id, pages.c.state != "dead"),
    }
    counts = {name: connection.scalar(select(func.count()).where(*where)) for name, where in conditions.items()}
    live = select(holdings.c.live).where(holdings.c.topic == topic.id, is_not_rejected(holdings))
    return counts | {"records": sum(connection.scalars(live))}


def _rows(connection: Connection, found: Select[*tuple[Any, ...]]) -> list[Data]:
    return [dict(row) for row in connection.execute(found).mappings()]
