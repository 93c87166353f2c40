"""What earlier runs have asked each source, and what it gave."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, func, select

from smartcrawler.harvest.source import Progress, Record, SavedSource
from smartcrawler.store.db.database import Database
from smartcrawler.store.db.derived import is_on_topic, site_of_form
from smartcrawler.store.db.schema import forms, members, queries, records, runs, sites
from smartcrawler.store.state.runs import Run


class OpenSource(NamedTuple):
    priority: float
    """That of its next request; infinite if no run of this harvest has begun it."""
    site: str
    action: str


class StoredProgress(NamedTuple):
    """A form's column 'progress': that of its whole harvest, and under 'question' that of the last partial one."""

    values: dict[str, Any]

    @property
    def of_whole(self) -> dict[str, Any] | None:
        return (
            {name: v for name, v in self.values.items() if name != "question"} if "stop_reason" in self.values else None
        )

    @property
    def is_open(self) -> bool:
        """Whether the whole harvest has begun to list records, and has yet to end."""
        return bool(self.values.get("is_open", self.values.get("stop_reason") == "unfinished"))

    def of_question(self, chain: int) -> dict[str, Any] | None:
        question = self.values.get("question")
        return question if question and question["chain"] == chain else None

    def with_question(self, own: dict[str, Any], chain: int) -> dict[str, Any]:
        """To have all answers is not to have the database."""
        is_answered = own["stop_reason"] in ("complete", "exhausted")
        verdict = {"stop_reason": "exhausted", "detail": "for what was asked"} if is_answered else {}
        return self.values | {"question": own | verdict | {"estimated_total": None, "chain": chain}}

    def with_whole(self, own: dict[str, Any], *, has_begun: bool) -> dict[str, Any]:
        """Until a new harvest has listed something, the last one's records and checkpoints stay current."""
        if has_begun or not self.of_whole:
            return own | {"is_open": has_begun and own["stop_reason"] in ("unfinished", "throttled", "errors")}
        earlier = {"harvest": self.values.get("harvest", 0), "lists_all": self.values.get("lists_all", False)}
        return own | earlier | {"is_open": self.is_open}


def stored_progress(database: Database, topic: int, form: str) -> StoredProgress:
    with database.reading() as connection:
        found = select(forms.c.progress).where(forms.c.topic == topic, forms.c.key == form)
        return StoredProgress(connection.scalar(found) or {})


def saved_source(database: Database, topic: int, form: str, own: dict[str, Any], *, resumes: bool) -> SavedSource:
    """A harvest's progress and, if it resumes, its checkpoints and records."""
    progress, harvest = Progress.from_dict(own), own.get("harvest", 0)
    if not resumes:
        return SavedSource(progress)
    with database.reading() as connection:
        asked = select(queries.c.listing).where(queries.c.topic == topic, queries.c.form == form)
        checkpoints = connection.scalars(asked.where(queries.c.harvest == harvest)).all()
    wanted = [records.c.topic == topic, records.c.form == form, records.c.withdrawn_at.is_(None)]
    if "chain" in own:
        answers = select(members.c.key).where(members.c.chain == own["chain"], members.c.kind == "record")
        wanted[1:2] = [(records.c.form == form) | (records.c.source == form), records.c.key.in_(answers)]
    elif not progress.lists_all:
        wanted.append(records.c.harvest == harvest)
    return SavedSource(progress, checkpoints, _records(database, wanted), resumes=True)


def databases_with_records(database: Database, topic: int) -> set[str]:
    """The ids of their leads."""
    with database.reading() as connection:
        return set(connection.scalars(select(records.c.form).where(records.c.topic == topic).distinct()))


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


def _records(database: Database, wanted: list[ColumnElement[bool]]) -> Iterator[Record]:
    found = select(*(records.c[name] for name in ("key", "url", "title", "text", "data", "query", "is_whole")))
    found = found.where(*wanted).order_by(records.c.number)
    with database.reading() as connection:
        for row in connection.execute(found):
            yield Record(*row)
