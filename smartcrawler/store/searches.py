"""What people have searched for."""

import time

from sqlalchemy import select

from smartcrawler.store.database import Database
from smartcrawler.store.schema import searches

_SEARCHES = 200


def past_searches(database: Database) -> list[str]:
    """Latest first."""
    with database.reading() as connection:
        return list(connection.scalars(select(searches.c.text).order_by(searches.c.at.desc()).limit(_SEARCHES)))


def remember_search(database: Database, text: str) -> None:
    insert = database.insert(searches).values(text=text[:200], at=time.time())
    with database.writing() as connection:
        connection.execute(insert.on_conflict_do_update(index_elements=["text"], set_={"at": insert.excluded.at}))
