"""Removing a topic or some of its sites, so that nothing of them is left in the database's file."""

from collections.abc import Collection, Iterator
from typing import Any

from sqlalchemy import ColumnElement, Connection, Table, Text, cast, func, select, tuple_

from smartcrawler.errors import BusyError
from smartcrawler.pages.urls import site_of
from smartcrawler.store.db import schema
from smartcrawler.store.db.database import Database
from smartcrawler.store.state.runs import live_runs
from smartcrawler.store.state.topics import Topic
from smartcrawler.store.views.top_ten import save_top_ten

_COUNTED = (schema.sites, schema.pages, schema.records, schema.downloads)
_MEMBERS = {"page": schema.pages, "form": schema.forms, "document": schema.documents}
_AT_ONCE = 500

Rows = Iterator[tuple[Table, ColumnElement[bool]]]


def delete(database: Database, topic: Topic, sites: Collection[str], *, dry_run: bool) -> dict[str, Any]:
    """Delete the whole topic unless sites are named, and count what goes. Downloaded files stay in their folder."""
    if running := live_runs(database, topic.id):
        raise BusyError(f"job {min(running)} is running for {topic.keyword!r}; stop it, or wait for it to end")
    with database.writing(topic.id) as connection:
        rows = list(_of_sites(connection, topic.id, sites) if sites else _of_topic(topic.id))
        counts = {x.name: connection.scalar(select(func.count()).where(where)) for x, where in rows if x in _COUNTED}
        for table, where in () if dry_run else rows:
            connection.execute(table.delete().where(where))
        if sites and not dry_run:
            _take_out_of_runs(connection, topic.id, sites)
    if not dry_run:
        if sites:
            save_top_ten(database, topic.id)
        database.compact({schema.runs, *(table for table, _ in rows)})
    return {
        "keyword": topic.keyword,
        **{table.name: counts[table.name] for table in _COUNTED},
        "is_deleted": not dry_run,
    }


def _of_topic(topic: int) -> Rows:
    """Yield the rows to delete, each before those by which it is found."""
    runs = select(schema.runs.c.id).where(schema.runs.c.topic == topic)
    for column in (schema.steps.c.run, schema.harvests.c.run, schema.members.c.chain, schema.robots.c.journal):
        yield column.table, column.in_(runs)
    yield from ((table, table.c.topic == topic) for table in schema.metadata.tables.values() if "topic" in table.c)
    yield schema.topics, schema.topics.c.id == topic


def _of_sites(connection: Connection, topic: int, sites: Collection[str]) -> Rows:
    runs, members = select(schema.runs.c.id).where(schema.runs.c.topic == topic), schema.members

    def keys_in(table: Table) -> Any:
        return select(table.c.key).where(table.c.topic == topic, table.c.site.in_(sites))

    for kind, keys in ({kind: keys_in(table) for kind, table in _MEMBERS.items()} | {"site": sites}).items():
        yield members, members.c.chain.in_(runs) & (members.c.kind == kind) & members.c.key.in_(keys)
    for table in (schema.queries, schema.probes):
        yield table, (table.c.topic == topic) & table.c.form.in_(keys_in(schema.forms))
    for column in (schema.harvests.c.run, schema.robots.c.journal):
        yield column.table, column.in_(runs) & column.table.c.site.in_(sites)
    events = list(_events_on(connection, runs, sites))
    for start in range(0, len(events), _AT_ONCE):
        yield schema.steps, tuple_(schema.steps.c.run, schema.steps.c.number).in_(events[start : start + _AT_ONCE])
    for table in (schema.snapshots, schema.copies):
        yield table, table.c.topic == topic
    for table in schema.metadata.tables.values():
        if "topic" in table.c and "site" in table.c:
            yield table, (table.c.topic == topic) & table.c.site.in_(sites)


def _events_on(connection: Connection, runs: Any, sites: Collection[str]) -> Iterator[tuple[int, int]]:
    """Yield the journals' events that tell what these sites have answered."""
    steps = schema.steps
    for site in sites:
        names_it = cast(steps.c.step, Text).contains(site, autoescape=True)
        for run, number, step in connection.execute(
            select(steps.c.run, steps.c.number, steps.c.step).where(steps.c.run.in_(runs), names_it)
        ):
            fetched = (site_of(step.get(name, "")) for name in ("url", "final_url"))
            if site in (step.get("result", {}).get("site"), *fetched):
                yield run, number


def _take_out_of_runs(connection: Connection, topic: int, sites: Collection[str]) -> None:
    """Take the sites out of the runs' arguments, so that resuming or repeating one does not bring them back."""

    def without(given: dict[str, Any]) -> dict[str, Any]:
        named = (name for name in ("seeds", "sites") if name in given)
        return given | {name: [x for x in given[name] if site_of(x) not in sites] for name in named}

    for run in connection.execute(select(schema.runs).where(schema.runs.c.topic == topic)).all():
        arguments, call = without(run.arguments), run.call and run.call | {"arguments": without(run.call["arguments"])}
        values = {
            "arguments": arguments,
            "call": call,
            "detail": "" if any(x in run.detail for x in sites) else run.detail,
        }
        is_void = arguments != run.arguments and not (arguments.get("seeds") or arguments.get("sites"))
        values |= {"outcome": "nothing_to_do"} if is_void and run.role != "locate" else {}
        connection.execute(schema.runs.update().where(schema.runs.c.id == run.id).values(values))
