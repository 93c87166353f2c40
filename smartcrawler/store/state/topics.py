"""The stored topics, and what their owner has searched for."""

import re
import time
from dataclasses import asdict
from typing import Any, NamedTuple

from sqlalchemy import select, update

from smartcrawler.pages.text import clean
from smartcrawler.pages.words import fold
from smartcrawler.store.db.database import Database
from smartcrawler.store.db.schema import searches, topics
from smartcrawler.topic.keyword import Description, FoundTerms, Keyword
from smartcrawler.topic.similar import closest_keyword

_MAX_PAST_SEARCHES = 200


class Topic(NamedTuple):
    id: int
    keyword: str


def all_topics(database: Database) -> list[Topic]:
    with database.reading() as connection:
        return [
            Topic(*row) for row in connection.execute(select(topics.c.id, topics.c.keyword).order_by(topics.c.name))
        ]


def find_topic(database: Database, keyword: str) -> Topic | None:
    return next((topic for topic in all_topics(database) if _name(topic.keyword) == _name(keyword)), None)


def open_topic(database: Database, keyword: str) -> Topic:
    """Return the keyword's topic, spelt as it was first given, and create it if it is new."""
    with database.writing() as connection:
        connection.execute(database.insert_new(topics).values(name=_name(keyword), keyword=keyword))
        found = select(topics.c.id, topics.c.keyword).where(topics.c.name == _name(keyword))
        return Topic(*connection.execute(found).one())


def description_of(database: Database, topic: int) -> Description:
    with database.reading() as connection:
        stored = connection.scalar(select(topics.c.description).where(topics.c.id == topic)) or {}
    return Description(**_with_tuples(stored))


def found_terms(database: Database, topic: int) -> FoundTerms:
    with database.reading() as connection:
        return FoundTerms(**_with_tuples(connection.scalar(select(topics.c.terms).where(topics.c.id == topic)) or {}))


def keyword_of(database: Database, topic: Topic) -> Keyword:
    """Return the topic's keyword as it was first spelt, with all that is known of it."""
    return Keyword(topic.keyword, description_of(database, topic.id), found_terms(database, topic.id))


def store_terms(database: Database, topic: int, **terms: Any) -> None:
    """Replace some of the topic's found terms."""
    stored = asdict(found_terms(database, topic)) | terms
    with database.writing(topic) as connection:
        connection.execute(update(topics).where(topics.c.id == topic).values(terms=stored))


def store_description(database: Database, topic: int, description: Description) -> None:
    with database.writing(topic) as connection:
        connection.execute(update(topics).where(topics.c.id == topic).values(description=asdict(description)))


def learned_for(database: Database, keyword: str) -> dict[str, Any] | None:
    """Return the models that the last crawl of this keyword, or of a similar one, learned."""
    with database.reading() as connection:
        taught = connection.scalars(select(topics.c.keyword).where(topics.c.learned.is_not(None)))
        closest = closest_keyword(keyword, taught.all())
        learned: dict[str, Any] | None = connection.scalar(select(topics.c.learned).where(topics.c.keyword == closest))
    return learned


def _with_tuples(stored: dict[str, Any]) -> dict[str, Any]:
    return {name: tuple(value) if isinstance(value, list) else value for name, value in stored.items()}


def _name(keyword: str) -> str:
    return re.sub(r"(?<=\w)-(?=\w)", " ", fold(clean(keyword)))


def past_searches(database: Database, topic: Topic) -> list[str]:
    """Return the owner's searches, latest first, without those that name another crawled keyword."""
    keywords = [known.keyword for known in all_topics(database)]
    with database.reading() as connection:
        own = select(searches.c.text).where(searches.c.is_owners)
        texts = connection.scalars(own.order_by(searches.c.at.desc()).limit(_MAX_PAST_SEARCHES)).all()
    return [text for text in texts if closest_keyword(text, keywords) in (None, topic.keyword)]


def remember_search(database: Database, text: str) -> None:
    values = {"at": time.time(), "is_owners": True}
    insert = database.insert(searches).values(text=text[:200], **values)
    with database.writing() as connection:
        connection.execute(insert.on_conflict_do_update(index_elements=["text"], set_=values))
