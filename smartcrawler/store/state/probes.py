"""The stored replies to trial queries, from which a harvest starts."""

import time
from typing import NamedTuple

from sqlalchemy import delete, select

from smartcrawler.compat import zstd
from smartcrawler.forms.model import Submission
from smartcrawler.store.db.database import Database
from smartcrawler.store.db.schema import digest, probes

_FRESH_SECONDS = 86_400  # for which a reply stands in for a request; guessed


class StoredReply(NamedTuple):
    query: str
    url: str
    content_type: str
    body: bytes


def key_of(request: Submission) -> str:
    return digest(" ".join(request.to_json()))


def page_of(form: str) -> str:
    """The name under which a form's own page is kept, for a probe that a run has not come to."""
    return f"page of {form}"


def fresh_replies(database: Database, topic: int, form: str) -> dict[str, StoredReply]:
    """By the keys of their requests."""
    is_fresh = probes.c.fetched_at > time.time() - _FRESH_SECONDS
    found = select(probes).where(probes.c.topic == topic, probes.c.form == form, is_fresh).order_by(probes.c.query)
    with database.reading() as connection:
        rows = connection.execute(found).all()
    return {row.key: StoredReply(row.query, row.url, row.content_type, zstd.decompress(row.body)) for row in rows}


def drop_stale_replies(database: Database, topic: int) -> None:
    is_stale = probes.c.fetched_at <= time.time() - _FRESH_SECONDS
    with database.writing(topic) as connection:
        connection.execute(delete(probes).where(probes.c.topic == topic, is_stale))
