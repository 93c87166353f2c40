"""How many records each database of a topic holds, which is known without counting them."""

from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import ColumnElement, select

from smartcrawler.store.db.database import Database
from smartcrawler.store.db.schema import holdings, records
from smartcrawler.store.state.topics import Topic
from smartcrawler.store.views.rows import Selection


class Holding(NamedTuple):
    """It differs from an earlier one if any of its records has changed in between."""

    topic: int
    form: str
    site: str
    records: int
    live: int
    revision: int
    harvested_at: float


def records_in(topic: int, held: Sequence[Holding]) -> list[ColumnElement[bool]]:
    """Return the conditions for these databases' records. Those of one are found in order by an index of their own."""
    forms = [each.form for each in held]
    return [
        records.c.topic == topic,
        records.c.form == forms[0] if len(forms) == 1 else (records.c.form + "").in_(forms),
    ]


def holdings_of(database: Database, topic: Topic, only: Selection) -> list[Holding]:
    """Return those of the selected sites and forms."""
    found = select(*holdings.c[Holding._fields]).where(holdings.c.topic == topic.id, holdings.c.records > 0)
    with database.reading() as connection:
        rows = connection.execute(found.where(*only.conditions(holdings, topic)).order_by(holdings.c.form))
        return list(map(Holding._make, rows))
