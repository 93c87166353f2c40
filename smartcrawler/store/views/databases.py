"""One row for each database of a topic."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from sqlalchemy import select

from smartcrawler.harvest.progress import outlook_of
from smartcrawler.harvest.stopping import SOURCE_FAILURES
from smartcrawler.items import exact_timestamp, timestamp
from smartcrawler.store.db.database import Database
from smartcrawler.store.db.derived import has_matches, is_general, is_on_topic, site_of_form
from smartcrawler.store.db.progress import StoredProgress
from smartcrawler.store.db.schema import forms, holdings, sites
from smartcrawler.store.state.runs import live_runs
from smartcrawler.store.state.topics import Topic
from smartcrawler.store.views.news import Change, count_changes, last_updates
from smartcrawler.store.views.outcomes import explain_harvest, is_being_harvested, outlook_state
from smartcrawler.store.views.rows import form_values, leads_of, names_within_sites, shown_progress, table_of

Data = dict[str, Any]

COLUMNS = (
    "title site search_url protocol role relevant score verdict note records estimated_total stop_reason stop_detail"
    " first_seen changed_at harvested_at form_id vetted_at platform general matches"
).split()

_DATES = ("first_seen", "changed_at", "harvested_at")


def database_rows(database: Database, topic: Topic) -> list[Data]:
    """Return the public columns of each database whose site the user has not rejected."""
    rows = database_details(database, topic)
    return [{name: row[name] for name in COLUMNS} for row in rows if row["verdict"] != "rejected"]


def database_details(database: Database, topic: Topic, site: str | None = None) -> list[Data]:
    """Return a row for each database: those on the topic first, then databases before site searches, then by size."""
    of_site: list[Any] = [sites.c[name] for name in ("title", "score", "verdict", "note", "reasons", "vetted_at")]
    wanted = [forms.c.topic == topic.id, forms.c.searchable, forms.c.live, *([forms.c.site == site] if site else [])]
    of_site += [is_general.label("general"), has_matches.label("has_matches")]
    found = select(forms, *of_site, is_on_topic.label("relevant")).outerjoin(sites, site_of_form).where(*wanted)
    held = select(holdings.c.form, holdings.c.live.label("records"), *holdings.c["retired", "revision", *_DATES])
    held = held.where(holdings.c.topic == topic.id, holdings.c.records > 0)
    with database.reading() as connection:
        stored = {row["key"]: row for row in connection.execute(found.order_by(forms.c.site, forms.c.key)).mappings()}
        counts = {row["form"]: dict(row) for row in connection.execute(held).mappings()}
    empty, running = dict.fromkeys(_DATES) | {"records": 0, "retired": 0, "revision": 0}, live_runs(database, topic.id)
    routes = [_row({**row, **counts.get(key, empty)}, running) for key, row in stored.items()]
    leads, by_lead = leads_of(routes), defaultdict[str, list[Data]](list)
    for route in routes:
        by_lead[leads[route["id"]]].append(route)
    names = names_within_sites(shown := [route for route in routes if leads[route["id"]] == route["id"]])
    rows = [row | _of_all_routes(by_lead[row["id"]]) | {"name": names[row["id"]]} for row in shown]
    return sorted(
        rows,
        key=lambda row: (not row["relevant"], not row["is_wanted"], row["role"] != "database", -(row["records"] or 0)),
    )


def with_news(database: Database, topic: Topic, rows: list[Data]) -> list[Data]:
    """Add to each row the `news` of its last update, which is None if it has had none or is being read."""
    updates = last_updates(database, topic.id)

    def news(row: Data) -> Mapping[Change, int] | None:
        if row["id"] not in updates or row["is_being_harvested"]:
            return None
        return count_changes(database, topic.id, row["id"], updates[row["id"]], row["revision"])

    return [row | {"news": news(row)} for row in rows]


def database_of(database: Database, topic: Topic, form: str) -> Data | None:
    """Return the id, site and title of the database that a form belongs to."""
    found = select(forms.c.site, forms.c.progress, sites.c.title).outerjoin(sites, site_of_form)
    with database.reading() as connection:
        row = connection.execute(found.where(forms.c.topic == topic.id, forms.c.key == form)).first()
    if row is None:
        return None
    lead = _lead_of(row.progress) or form
    return {"form_id": lead, "site": row.site, "title": row.title or row.site}


def _lead_of(stored: Any) -> str | None:
    return progress.same_as if (progress := shown_progress(stored)) else None


def _of_all_routes(routes: list[Data]) -> Data:
    forecasts = ((route["site"], route["forecast"]) for route in routes if route["forecast"])
    outlook = outlook_of(("", site, forecast) for site, forecast in forecasts)
    return outlook_state(outlook) | {
        "is_size_unknown": bool(outlook and outlook.is_lower_bound),
        "is_being_harvested": bool(outlook) or any(route["is_being_harvested"] for route in routes),
        "harvested_at": max(filter(None, (route["harvested_at"] for route in routes)), default=None),
    }


def _row(stored: Data, running: set[int]) -> Data:
    form, harvests = form_values(stored), StoredProgress.from_json(stored["progress"])
    progress, is_running = harvests.shown, is_being_harvested(harvests, running)
    is_for_people = form["template"] and form["protocol"] == "html"
    stored["harvested_at"] = max(stored["harvested_at"] or 0, harvests.whole.read_at if harvests.whole else 0)
    return form | {
        "table": table_of(stored),
        "forecast": harvests.forecast if harvests.run in running else None,
        "title": stored["title"] or stored["site"],
        "search_url": form["template"] if is_for_people else form["url"],
        "relevant": bool(stored["relevant"]),
        "general": bool(stored["general"]),
        "is_wanted": bool(stored["relevant"] or stored["has_matches"]),
        "matches": stored["matches"] if stored["general"] else None,
        "reasons": stored["reasons"] or [],
        **{name: stored[name] for name in ("score", "verdict", "note", "size", "retired", "revision")},
        **{name: timestamp(stored[name]) if stored[name] else None for name in _DATES},
        "stop_detail": explain_harvest(progress, stored["retired"], is_running=is_running),
        "detail": progress.detail if progress else "",
        "is_being_harvested": is_running,
        "was_complete": bool(progress and harvests.was_complete and progress.stop_reason in SOURCE_FAILURES),
        "is_only_asked": bool(progress and not harvests.whole),
        "only_topic": bool(progress and progress.only_topic),
        "unread": progress.unread if progress else 0,
        "form_id": form["id"],
        "vetted_at": exact_timestamp(stored["vetted_at"]),
    }
