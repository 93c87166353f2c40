"""Each source's SourceRank, which is stored as its standing."""

from collections import defaultdict

from sqlalchemy import select, update

from smartcrawler.ranking.source_rank import rank_sources, title_key
from smartcrawler.store.db.database import Database
from smartcrawler.store.db.schema import forms, records
from smartcrawler.store.state.sources import databases_with_records


def save_source_ranks(database: Database, topic: int) -> None:
    """Rank the topic's sources by how far their answers agree."""
    answers: defaultdict[str, set[str]] = defaultdict(set)
    with database.reading() as connection:
        found = select(records.c.form, records.c.title).where(records.c.topic == topic)
        if len(databases_with_records(database, topic)) < 2:
            found = found.limit(1)  # a single source has nothing to agree with
        for form, title in connection.execute(found, execution_options={"yield_per": 5000}):
            answers[form].add(title_key(title))
    standings = rank_sources(answers)
    with database.writing(topic) as connection:
        for form, standing in standings.items():
            connection.execute(
                update(forms).where(forms.c.topic == topic, forms.c.key == form).values(standing=standing)
            )
