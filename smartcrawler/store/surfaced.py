"""What earlier runs have asked each form, and what it gave."""

import time
from collections import defaultdict

from sqlalchemy import func, select, update

from smartcrawler.items import RecordItem, timestamp
from smartcrawler.ranking.agreement import rank_sources, title_key
from smartcrawler.store.database import Database
from smartcrawler.store.recorder import Recorder
from smartcrawler.store.runs import Run
from smartcrawler.store.schema import forms, queries, records, runs, searches, sites
from smartcrawler.store.topics import Topic
from smartcrawler.surfacing.collection import Collection
from smartcrawler.surfacing.listing import Listing

_SEARCHES = 200


def restore(recorder: Recorder, topic: Topic, collection: Collection) -> None:
    """Give a source back its queries and records, which become part of this run's feed."""
    source = collection.source
    with recorder.writer.database.reading() as connection:
        progress = connection.scalar(
            select(forms.c.progress).where(forms.c.topic == topic.id, forms.c.key == source.id)
        )
        if progress is None:
            return
        found = (
            select(records).where(records.c.topic == topic.id, records.c.form == source.id).order_by(records.c.number)
        )
        for row in connection.execute(found):
            source.remember(row.key, f"{row.title} {row.text}", is_structured=bool(row.data))
            recorder.include("record", row.key)
            if not row.is_whole:
                shown = {
                    name: getattr(row, name) for name in ("url", "site", "score", "title", "text", "data", "query")
                }
                fetched_at = timestamp(row.fetched_at)
                collection.unread.append(
                    RecordItem(keyword=topic.keyword, id=row.key, form_id=source.id, fetched_at=fetched_at, **shown)
                )
        for listing in connection.scalars(
            select(queries.c.listing).where(queries.c.topic == topic.id, queries.c.form == source.id)
        ):
            source.planner.restore(Listing.from_dict(listing))
    source.restore(progress)


def unsettled_sites(database: Database, run: Run) -> dict[str, float]:
    """The sites where this run's team has forms left to query, with the worth of their next request."""
    joined = forms.join(sites, (sites.c.topic == forms.c.topic) & (sites.c.site == forms.c.site))
    found = select(forms.c.site, forms.c.progress).select_from(joined).where(forms.c.topic == run.topic)
    found = found.where(forms.c.searchable, forms.c.live, sites.c.relevant | (sites.c.found_by == "seed"))
    worths: dict[str, float] = {}
    with database.reading() as connection:
        first = connection.scalar(
            select(func.max(runs.c.id)).where(runs.c.journal == run.journal, runs.c.pool.is_not(None))
        )
        for site, progress in connection.execute(found):
            worth = progress["worth"] if progress and progress["run"] >= first else float("inf")
            if worth is not None:
                worths[site] = max(worth, worths.get(site, 0.0))
    return dict(sorted(worths.items(), key=lambda item: -item[1]))


def save_standings(database: Database, topic: int) -> None:
    """Rank the topic's sources by how far their answers agree."""
    answers: defaultdict[str, set[str]] = defaultdict(set)
    with database.reading() as connection:
        found = select(records.c.form, records.c.title).where(records.c.topic == topic)
        for form, title in connection.execute(found, execution_options={"yield_per": 5000}):
            answers[form].add(title_key(title))
    standings = rank_sources(answers)
    with database.writing(topic) as connection:
        for form, standing in standings.items():
            connection.execute(
                update(forms).where(forms.c.topic == topic, forms.c.key == form).values(standing=standing)
            )


def past_searches(database: Database) -> list[str]:
    """What people have searched for, latest first."""
    with database.reading() as connection:
        return list(connection.scalars(select(searches.c.text).order_by(searches.c.at.desc()).limit(_SEARCHES)))


def remember_search(database: Database, text: str) -> None:
    insert = database.insert(searches).values(text=text[:200], at=time.time())
    with database.writing() as connection:
        connection.execute(insert.on_conflict_do_update(index_elements=["text"], set_={"at": insert.excluded.at}))
