"""What earlier runs have asked each form, and what it gave."""

import math

from sqlalchemy import func, select

from smartcrawler.items import RecordItem, timestamp
from smartcrawler.pages.urls import locate_with_route
from smartcrawler.store.db.database import Database
from smartcrawler.store.db.schema import forms, queries, records, runs, sites
from smartcrawler.store.state.recorder import Recorder
from smartcrawler.store.state.runs import Run
from smartcrawler.store.state.topics import Topic
from smartcrawler.store.views.rows import is_on_topic, site_of_form
from smartcrawler.surfacing.html.record_pages import Collection
from smartcrawler.surfacing.queries.progress import QueryProgress


def restore(recorder: Recorder, topic: Topic, collection: Collection, *, resumes: bool) -> None:
    """Give a source back what is known of it and, if it resumes, its queries and its records for this run's feed."""
    source = collection.source
    with recorder.writer.database.reading() as connection:
        progress = connection.scalar(
            select(forms.c.progress).where(forms.c.topic == topic.id, forms.c.key == source.id)
        )
        source.earlier = progress or {}
        if progress is None or not resumes:
            return
        found = (
            select(records).where(records.c.topic == topic.id, records.c.form == source.id).order_by(records.c.number)
        )
        for row in connection.execute(found):
            source.remember(row.key, f"{row.title} {row.text}", is_structured=bool(row.data))
            source.reader.links.first_seen(locate_with_route(row.url), row.title)
            recorder.include("record", row.key)
            if not row.is_whole:
                shown = {
                    name: getattr(row, name) for name in ("url", "site", "score", "title", "text", "data", "query")
                }
                fetched_at = timestamp(row.fetched_at)
                collection.unread.append(
                    RecordItem(keyword=topic.keyword, id=row.key, form_id=source.id, fetched_at=fetched_at, **shown)
                )
        asked = select(queries.c.listing).where(queries.c.topic == topic.id, queries.c.form == source.id)
        source.restore(progress, [QueryProgress.from_dict(listing) for listing in connection.scalars(asked)])


def record_text(database: Database, topic: Topic, key: str) -> str:
    with database.reading() as connection:
        return connection.scalar(select(records.c.text).where(records.c.topic == topic.id, records.c.key == key)) or ""


def unsettled_forms(database: Database, run: Run) -> list[tuple[float, str, str]]:
    """The forms that this run's team has yet to finish, best first: the worth of a request, the site and the action."""
    joined = forms.join(sites, site_of_form)
    found = select(forms.c.progress, forms.c.site, forms.c.definition["action"].as_string()).select_from(joined)
    found = found.where(forms.c.topic == run.topic, forms.c.searchable, forms.c.live, is_on_topic)
    founders = select(func.max(runs.c.id)).where(runs.c.journal == run.journal, runs.c.pool.is_not(None))
    with database.reading() as connection:
        founder = connection.scalar(founders)
        worths = [
            (progress["worth"] if progress and progress["run"] >= founder else math.inf, site, action)
            for progress, site, action in connection.execute(found)
        ]
    return sorted((entry for entry in worths if entry[0] is not None), reverse=True)
