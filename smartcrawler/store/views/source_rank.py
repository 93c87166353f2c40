"""Each source's SourceRank, which is stored as its standing."""

from collections import defaultdict
from zlib import crc32

from sqlalchemy import select, update

from smartcrawler.ranking.source_rank import rank_sources, title_key
from smartcrawler.store.db.database import Database
from smartcrawler.store.db.schema import forms, holdings, records

_MAX_TITLES = 100_000  # that are compared. Of more, a sample is taken that picks the same titles in every source


def save_source_ranks(database: Database, topic: int) -> None:
    """Rank the topic's sources by how far their answers agree."""
    answers: defaultdict[str, set[str]] = defaultdict(set)
    held = select(holdings.c.records).where(holdings.c.topic == topic, holdings.c.records > 0)
    with database.reading() as connection:
        sizes = connection.scalars(held).all()
        every = sum(sizes) // _MAX_TITLES + 1
        found = select(records.c.form, records.c.title).where(records.c.topic == topic)
        found = found if len(sizes) > 1 else found.limit(1)  # a single source has nothing to agree with
        for form, title in connection.execute(found, execution_options={"yield_per": 5000}):
            if crc32((key := title_key(title)).encode()) % every == 0 or form not in answers:
                answers[form].add(key)
    standings = rank_sources(answers)
    with database.writing(topic) as connection:
        for form, standing in standings.items():
            connection.execute(
                update(forms).where(forms.c.topic == topic, forms.c.key == form).values(standing=standing)
            )
