"""What earlier runs have asked each source, and what it gave."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from sqlalchemy import func, select

from smartcrawler.store.db.database import Database
from smartcrawler.store.db.schema import forms, queries, records, runs, sites
from smartcrawler.store.state.runs import Run
from smartcrawler.store.views.rows import is_on_topic, site_of_form
from smartcrawler.surfacing.source import Progress, Record, SavedSource


class OpenSource(NamedTuple):
    priority: float
    """That of its next request; infinite if no run of this harvest has begun it."""
    site: str
    action: str


def saved_source(database: Database, topic: int, form: str, *, resumes: bool) -> SavedSource | None:
    """The source's progress and, if it resumes, its checkpoints and records. None if it was never harvested."""
    with database.reading() as connection:
        progress = connection.scalar(select(forms.c.progress).where(forms.c.topic == topic, forms.c.key == form))
        if progress is None:
            return None
        if not resumes:
            return SavedSource(Progress.from_dict(progress))
        asked = select(queries.c.listing).where(queries.c.topic == topic, queries.c.form == form)
        checkpoints = connection.scalars(asked).all()
    return SavedSource(Progress.from_dict(progress), checkpoints, _records(database, topic, form), resumes=True)


def unprocessed_records(database: Database, topic: int) -> set[str]:
    """The ids of the records that were stored past the pipelines."""
    with database.reading() as connection:
        return set(connection.scalars(select(records.c.key).where(records.c.topic == topic, ~records.c.is_processed)))


def record_text(database: Database, topic: int, key: str) -> str:
    with database.reading() as connection:
        return connection.scalar(select(records.c.text).where(records.c.topic == topic, records.c.key == key)) or ""


def open_sources(database: Database, run: Run) -> list[OpenSource]:
    """The sources that this run and its peers have yet to finish, best first."""
    joined = forms.join(sites, site_of_form)
    found = select(forms.c.progress, forms.c.site, forms.c.definition["action"].as_string()).select_from(joined)
    found = found.where(forms.c.topic == run.topic, forms.c.searchable, forms.c.live, is_on_topic)
    founders = select(func.max(runs.c.id)).where(runs.c.journal == run.journal, runs.c.pool.is_not(None))
    with database.reading() as connection:
        founder = connection.scalar(founders)
        sources = [
            OpenSource(progress["worth"] if progress and progress["run"] >= founder else math.inf, site, action)
            for progress, site, action in connection.execute(found)
        ]
    return sorted((source for source in sources if source.priority is not None), reverse=True)


def _records(database: Database, topic: int, form: str) -> Iterator[Record]:
    found = select(*(records.c[name] for name in ("key", "url", "title", "text", "data", "query", "is_whole")))
    found = found.where(records.c.topic == topic, records.c.form == form).order_by(records.c.number)
    with database.reading() as connection:
        for row in connection.execute(found):
            yield Record(*row)
