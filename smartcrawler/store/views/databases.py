"""One row for each database of a topic."""

from typing import Any

from sqlalchemy import func, select

from smartcrawler.items import timestamp
from smartcrawler.store.db.database import Database
from smartcrawler.store.db.schema import forms, is_not_rejected, records, sites
from smartcrawler.store.state.topics import Topic
from smartcrawler.store.views.rows import form_values, is_relevant, record_count, shown_progress, site_of_form
from smartcrawler.surfacing.outcome import SOURCE_STOPS

COLUMNS = (
    "title site search_url protocol role relevant score verdict note records estimated_total stop_reason stop_detail"
    " first_seen changed_at harvested_at form_id"
).split()


def database_rows(database: Database, topic: Topic) -> list[dict[str, Any]]:
    """Those on the topic first, then databases before site searches, then the largest."""
    of_site = (sites.c.title, sites.c.score, is_relevant.label("relevant"), sites.c.verdict, sites.c.note)
    found = select(forms, record_count.label("records"), *of_site).outerjoin(sites, site_of_form)
    found = found.where(forms.c.topic == topic.id, forms.c.searchable, forms.c.live, is_not_rejected(forms))
    times = (func.min(records.c.first_seen), func.max(records.c.changed_at), func.max(records.c.fetched_at))
    dated = select(records.c.form, *times).where(records.c.topic == topic.id).group_by(records.c.form)
    with database.reading() as connection:
        stored = {row["key"]: row for row in connection.execute(found.order_by(forms.c.site, forms.c.key)).mappings()}
        dates = {form: rest for form, *rest in connection.execute(dated)}
    leads = [row for row in stored.values() if shown_progress(row["progress"]).get("same_as") not in stored]
    rows = [_row(lead, dates.get(lead["key"], [None] * len(times))) for lead in leads]
    return sorted(rows, key=lambda row: (not row["relevant"], row["role"] != "database", -(row["records"] or 0)))


def _row(stored: Any, dates: list[Any]) -> dict[str, Any]:
    form, progress = form_values(stored), shown_progress(stored["progress"])
    is_for_people = form["template"] and form["protocol"] == "html"
    said = SOURCE_STOPS[form["stop_reason"]] if form["stop_reason"] else "it has not been surfaced"
    row = form | {
        "title": stored["title"] or stored["site"],
        "search_url": form["template"] if is_for_people else form["url"],
        "relevant": bool(stored["relevant"]),
        **{name: stored[name] for name in ("score", "verdict", "note")},
        "stop_detail": said + (f" ({progress['detail']})" if progress.get("detail") else ""),
        "form_id": form["id"],
    }
    spelled = (timestamp(date) if date else None for date in dates)
    row |= dict(zip(("first_seen", "changed_at", "harvested_at"), spelled, strict=True))
    return {name: row[name] for name in COLUMNS}
