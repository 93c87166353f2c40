"""What people have searched for."""

import time

from sqlalchemy import select

from smartcrawler.store.db.database import Database
from smartcrawler.store.db.schema import searches
from smartcrawler.store.state.topics import Topic, all_topics
from smartcrawler.topic.similar import closest_keyword

_SEARCHES = 200


def past_searches(database: Database, topic: Topic) -> list[str]:
    """Latest first, without those that name another crawled keyword."""
    keywords = [known.keyword for known in all_topics(database)]
    with database.reading() as connection:
        texts = connection.scalars(select(searches.c.text).order_by(searches.c.at.desc()).limit(_SEARCHES)).all()
    return [text for text in texts if closest_keyword(text, keywords) in (None, topic.keyword)]


def remember_search(database: Database, text: str) -> None:
    insert = database.insert(searches).values(text=text[:200], at=time.time())
    with database.writing() as connection:
        connection.execute(insert.on_conflict_do_update(index_elements=["text"], set_={"at": insert.excluded.at}))
