"""What the owner has searched for."""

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
        own = select(searches.c.text).where(searches.c.is_owners)
        texts = connection.scalars(own.order_by(searches.c.at.desc()).limit(_SEARCHES)).all()
    return [text for text in texts if closest_keyword(text, keywords) in (None, topic.keyword)]


def remember_search(database: Database, text: str) -> None:
    values = {"at": time.time(), "is_owners": True}
    insert = database.insert(searches).values(text=text[:200], **values)
    with database.writing() as connection:
        connection.execute(insert.on_conflict_do_update(index_elements=["text"], set_=values))
