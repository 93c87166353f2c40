"""What the last update of each database has found to be new, changed or withdrawn."""

from collections.abc import Mapping
from functools import lru_cache
from math import floor
from typing import Literal

from sqlalchemy import ColumnElement, Text, case, cast, func, null, select

from smartcrawler.store.db.database import Database
from smartcrawler.store.db.schema import forms, holdings, records

Change = Literal["new", "changed", "withdrawn"]

CHANGES: tuple[Change, ...] = ("new", "changed", "withdrawn")


def last_updates(database: Database, topic: int) -> dict[str, float]:
    """Return when each database's last harvest began, by the database's id. A first harvest is no update."""
    began_at = forms.c.progress["whole", "began_at"].as_float()
    joined = forms.join(holdings, (holdings.c.topic == forms.c.topic) & (holdings.c.form == forms.c.key))
    found = select(forms.c.key, holdings.c.first_seen, began_at).select_from(joined)
    with database.reading() as connection:
        rows = connection.execute(found.where(forms.c.topic == topic, holdings.c.first_seen < began_at))
        # Records have their times in whole seconds.
        return {key: floor(began) for key, first_seen, began in rows if first_seen < floor(began)}


def change_since(updates: Mapping[str, float]) -> ColumnElement[str]:
    """Return a record's Change in the last update of its database, or null."""
    if not updates:
        return cast(null(), Text)
    began_at = case(dict(updates), value=records.c.form)
    return case(
        (records.c.withdrawn_at >= began_at, "withdrawn"),
        (records.c.withdrawn_at.is_not(None), null()),
        (records.c.first_seen >= began_at, "new"),
        (records.c.changed_at >= began_at, "changed"),
    )


@lru_cache(maxsize=1000)
def count_changes(database: Database, topic: int, form: str, began_at: float, revision: int) -> dict[Change, int]:
    """Count one database's changes. The counts are kept for as long as its holding has that `revision`."""
    changes = select(change_since({form: began_at}).label("change"))
    own = changes.where(records.c.topic == topic, records.c.form == form).subquery()
    with database.reading() as connection:
        counts = dict(connection.execute(select(own.c.change, func.count()).group_by(own.c.change)).all())
    return {change: counts.get(change, 0) for change in CHANGES}
