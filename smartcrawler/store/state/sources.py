"""What earlier runs have asked each source, and what it gave."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, func, select

from smartcrawler.harvest.progress import Outlook, SavedSource, outlook_of
from smartcrawler.harvest.records.record import Record
from smartcrawler.store.db.database import Database
from smartcrawler.store.db.derived import is_in_feed, is_wanted, site_of_form
from smartcrawler.store.db.progress import StoredHarvest, StoredProgress, list_from_json
from smartcrawler.store.db.schema import forms, holdings, queries, records, runs, sites
from smartcrawler.store.state.runs import Run


class OpenSource(NamedTuple):
    priority: float
    """That of its next request; infinite if no run of this harvest has begun it."""
    site: str
    action: str


def stored_progress(database: Database, topic: int, form: str) -> StoredProgress:
    with database.reading() as connection:
        found = select(forms.c.progress).where(forms.c.topic == topic, forms.c.key == form)
        return StoredProgress.from_json(connection.scalar(found))


def saved_source(database: Database, topic: int, form: str, own: StoredHarvest, *, resumes: bool) -> SavedSource:
    """Return a harvest's progress and, if it resumes, its lists and records."""
    if not resumes:
        return SavedSource(own.progress)
    with database.reading() as connection:
        asked = select(queries.c.listing).where(queries.c.topic == topic, queries.c.form == form)
        lists = list(map(list_from_json, connection.scalars(asked.where(queries.c.harvest == own.number))))
    wanted = [records.c.topic == topic, records.c.form == form, records.c.withdrawn_at.is_(None)]
    if own.chain is not None:
        wanted[1:2] = [(records.c.form == form) | (records.c.source == form), is_in_feed(own.chain)]
    elif not own.progress.lists_all:
        wanted.append(records.c.harvest == own.number)
    return SavedSource(own.progress, lists, _records(database, wanted), resumes=True)


def databases_with_records(database: Database, topic: int) -> set[str]:
    """Return the ids of their leads."""
    with database.reading() as connection:
        return set(connection.scalars(select(holdings.c.form).where(holdings.c.topic == topic, holdings.c.records > 0)))


def unprocessed_records(database: Database, topic: int) -> Iterator[str]:
    """Yield the ids of the records that were stored past the pipelines."""
    found = select(records.c.key).where(records.c.topic == topic, ~records.c.is_processed)
    with database.reading() as connection:
        yield from connection.scalars(found, execution_options={"yield_per": 5000})


def record_text(database: Database, topic: int, key: str) -> str:
    with database.reading() as connection:
        return connection.scalar(select(records.c.text).where(records.c.topic == topic, records.c.key == key)) or ""


def record_data(database: Database, topic: int, key: str) -> dict[str, Any]:
    """Return the values of a record that is live and whole. Any other has none."""
    is_kept = (records.c.is_whole, ~records.c.retired, records.c.withdrawn_at.is_(None))
    with database.reading() as connection:
        found = select(records.c.data).where(records.c.topic == topic, records.c.key == key, *is_kept)
        return connection.scalar(found) or {}


def first_records(database: Database, topic: int, form: str, limit: int) -> list[Record]:
    """Return a database's first records, those whose own pages have been read before the others."""
    found = _records(database, [records.c.topic == topic, records.c.form == form], limit)
    return sorted(found, key=lambda record: not record.is_whole)


def site_title(database: Database, topic: int, site: str) -> str:
    with database.reading() as connection:
        return connection.scalar(select(sites.c.title).where(sites.c.topic == topic, sites.c.site == site)) or ""


def open_sources(database: Database, run: Run) -> list[OpenSource]:
    """Return the sources that this run and its peers have yet to finish, best first."""
    joined = forms.join(sites, site_of_form)
    found = select(forms.c.progress, forms.c.site, forms.c.definition["action"].as_string()).select_from(joined)
    found = found.where(forms.c.topic == run.topic, forms.c.searchable, forms.c.live, is_wanted)
    founders = select(func.max(runs.c.id)).where(runs.c.journal == run.journal, runs.c.pool.is_not(None))
    with database.reading() as connection:
        founder = connection.scalar(founders)
        sources = [
            OpenSource(progress["worth"] if progress and progress["run"] >= founder else math.inf, site, action)
            for progress, site, action in connection.execute(found)
        ]
    return sorted((source for source in sources if source.priority is not None), reverse=True)


def run_outlook(database: Database, run: Run) -> Outlook | None:
    """Return how far a run's harvests have come."""
    found = select(forms.c.key, forms.c.site, forms.c.progress).where(forms.c.topic == run.topic)
    with database.reading() as connection:
        rows = connection.execute(found.where(forms.c.progress["run"].as_integer() == run.id)).all()
    routes = ((key, site, StoredProgress.from_json(progress)) for key, site, progress in rows)
    return outlook_of(
        ((stored.shown and stored.shown.same_as) or key, site, stored.forecast)
        for key, site, stored in routes
        if stored.forecast
    )


def _records(database: Database, wanted: list[ColumnElement[bool]], limit: int | None = None) -> Iterator[Record]:
    found = select(*(records.c[name] for name in ("key", "url", "title", "text", "data", "query", "is_whole")))
    found = found.where(*wanted).order_by(records.c.number).limit(limit)
    with database.reading() as connection:
        for row in connection.execute(found, execution_options={"yield_per": 500}):
            yield Record(*row)
