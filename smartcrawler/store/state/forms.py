"""The stored forms, and the stored replies to their trial queries."""

import time
from typing import NamedTuple

from sqlalchemy import delete, select

from smartcrawler.compat import zstd
from smartcrawler.forms.model import Form, Submission
from smartcrawler.store.db.database import Database
from smartcrawler.store.db.derived import form_of, is_wanted, site_of_form
from smartcrawler.store.db.progress import StoredProgress
from smartcrawler.store.db.schema import digest, forms, probes, sites

_MAX_REPLY_AGE_SECONDS = 86_400  # an older reply no longer stands in for its request; guessed


class StoredForm(NamedTuple):
    key: str
    form: Form
    is_live: bool
    is_wanted: bool
    is_proven: bool
    """Whether a probe has settled its role."""
    progress: StoredProgress


def stored_forms(database: Database, topic: int, only: list[str] | None = None) -> list[StoredForm]:
    """Return the topic's forms, optionally only those of some sites. Databases come first."""
    found = select(forms, is_wanted.label("is_wanted")).outerjoin(sites, site_of_form)
    if only:
        found = found.where(forms.c.site.in_(only))
    with database.reading() as connection:
        rows = connection.execute(found.where(forms.c.topic == topic).order_by(forms.c.role, forms.c.key)).mappings()
        return [
            StoredForm(
                row["key"],
                form_of(row),
                row["live"],
                bool(row["is_wanted"]),
                row["is_proven"],
                StoredProgress.from_json(row["progress"]),
            )
            for row in rows
        ]


class StoredReply(NamedTuple):
    query: str
    url: str
    content_type: str
    body: bytes


def key_of(request: Submission) -> str:
    return digest(" ".join(request.to_json()))


def page_of(form: str) -> str:
    """Return the name under which a form's own page is stored, for a probe that a run has not come to."""
    return f"page of {form}"


def fresh_replies(database: Database, topic: int, form: str) -> dict[str, StoredReply]:
    """Return a form's recent replies to trial queries, by the keys of their requests."""
    is_fresh = probes.c.fetched_at > time.time() - _MAX_REPLY_AGE_SECONDS
    found = select(probes).where(probes.c.topic == topic, probes.c.form == form, is_fresh).order_by(probes.c.query)
    with database.reading() as connection:
        rows = connection.execute(found).all()
    return {row.key: StoredReply(row.query, row.url, row.content_type, zstd.decompress(row.body)) for row in rows}


def drop_stale_replies(database: Database, topic: int) -> None:
    is_stale = probes.c.fetched_at <= time.time() - _MAX_REPLY_AGE_SECONDS
    with database.writing(topic) as connection:
        connection.execute(delete(probes).where(probes.c.topic == topic, is_stale))
