"""The stored forms."""

from typing import Any, NamedTuple

from sqlalchemy import select

from smartcrawler.forms.model import Form
from smartcrawler.store.db.database import Database
from smartcrawler.store.db.schema import forms, sites
from smartcrawler.store.views.rows import form_of, is_on_topic, site_of_form


class StoredForm(NamedTuple):
    key: str
    form: Form
    is_live: bool
    is_on_topic: bool
    is_proven: bool
    """Whether a probe has settled its role."""
    progress: dict[str, Any] | None


def stored_forms(database: Database, topic: int, only: list[str] | None = None) -> list[StoredForm]:
    """The topic's forms, optionally only those of some sites. Databases come first."""
    found = select(forms, is_on_topic.label("is_on_topic")).outerjoin(sites, site_of_form)
    if only:
        found = found.where(forms.c.site.in_(only))
    with database.reading() as connection:
        rows = connection.execute(found.where(forms.c.topic == topic).order_by(forms.c.role, forms.c.key)).mappings()
        return [
            StoredForm(
                row["key"], form_of(row), row["live"], bool(row["is_on_topic"]), row["is_proven"], row["progress"]
            )
            for row in rows
        ]
