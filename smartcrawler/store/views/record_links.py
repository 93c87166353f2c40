"""Which records have a page of their own. Any other has the address of the list or the API that gave it."""

from collections.abc import Collection

from sqlalchemy import ColumnElement, Connection, select

from smartcrawler.forms.endpoint import is_api_call
from smartcrawler.store.db.derived import form_of
from smartcrawler.store.db.schema import forms, records
from smartcrawler.store.state.common_fields import source_of_record


def with_own_page(connection: Connection, topics: Collection[int], ids: Collection[str]) -> set[str]:
    """Return the ids of those that have one. A list's address shows in a neighbour that has it too."""
    other = records.alias()
    in_database = select(other.c.url).where(other.c.topic == records.c.topic, other.c.form == records.c.form).limit(1)
    before = in_database.where(other.c.number < records.c.number).order_by(other.c.number.desc()).scalar_subquery()
    after = in_database.where(other.c.number > records.c.number).order_by(other.c.number).scalar_subquery()
    is_alone: ColumnElement[bool] = records.c.url.is_distinct_from(before) & records.c.url.is_distinct_from(after)
    joined = records.outerjoin(forms, (forms.c.topic == records.c.topic) & (forms.c.key == source_of_record))
    found = select(records.c.key.label("id"), records.c.url, forms).select_from(joined)
    rows = connection.execute(found.where(records.c.topic.in_(topics), records.c.key.in_(ids), is_alone)).mappings()
    return {row["id"] for row in rows if not (row["definition"] and is_api_call(form_of(row), row["url"]))}
