"""What earlier runs have asked each form, and what it gave."""

import time
from collections import defaultdict
from collections.abc import Iterator

from sqlalchemy import select, update

from smartcrawler.items import RecordItem, timestamp
from smartcrawler.ranking.agreement import rank_sources, title_key
from smartcrawler.store.database import Database
from smartcrawler.store.schema import forms, queries, records, searches
from smartcrawler.store.topics import Topic
from smartcrawler.surfacing.listing import Listing

_SEARCHES = 200


def listings_of(database: Database, topic: int, form: str) -> list[Listing]:
    with database.reading() as connection:
        stored = connection.scalars(
            select(queries.c.listing).where(queries.c.topic == topic, queries.c.form == form)
        )
        return [Listing.from_dict(listing) for listing in stored]


def records_of(database: Database, topic: Topic, form: str) -> Iterator[RecordItem]:
    found = (
        select(records).where(records.c.topic == topic.id, records.c.form == form).order_by(records.c.number)
    )
    with database.reading() as connection:
        for row in connection.execute(found):
            shown = {
                name: getattr(row, name)
                for name in ("url", "site", "score", "title", "text", "data", "query")
            }
            item = RecordItem(
                keyword=topic.keyword, id=row.key, form_id=form, fetched_at=timestamp(row.fetched_at), **shown
            )
            item.is_whole = row.is_whole
            yield item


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
        return list(
            connection.scalars(select(searches.c.text).order_by(searches.c.at.desc()).limit(_SEARCHES))
        )


def remember_search(database: Database, text: str) -> None:
    insert = database.insert(searches).values(text=text[:200], at=time.time())
    with database.writing() as connection:
        connection.execute(
            insert.on_conflict_do_update(index_elements=["text"], set_={"at": insert.excluded.at})
        )
