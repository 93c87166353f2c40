"""The stored forms."""

from typing import Any, NamedTuple

from sqlalchemy import select

from smartcrawler.forms.model import Form
from smartcrawler.store.db.database import Database
from smartcrawler.store.db.schema import forms, sites
from smartcrawler.store.views.rows import is_on_topic, site_of_form


class StoredForm(NamedTuple):
    key: str
    form: Form
    is_live: bool
    is_on_topic: bool
    progress: dict[str, Any] | None


def stored_forms(database: Database, topic: int, only: list[str] | None = None) -> list[StoredForm]:
    """The topic's forms, optionally only those of some sites. Databases come first."""
    joined = forms.outerjoin(sites, site_of_form)
    found = select(forms.c.key, forms.c.definition, forms.c.live, is_on_topic, forms.c.progress).select_from(joined)
    if only:
        found = found.where(forms.c.site.in_(only))
    with database.reading() as connection:
        rows = connection.execute(found.where(forms.c.topic == topic).order_by(forms.c.role, forms.c.key))
        return [StoredForm(row[0], Form.from_dict(row[1]), row[2], bool(row[3]), row[4]) for row in rows]
