"""The steps of a crawl, from which its frontier can be built again."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import fields
from typing import Any

from sqlalchemy import Connection, Text, cast, or_, select

from smartcrawler.pages.links import Link
from smartcrawler.pages.urls import resolve, with_route
from smartcrawler.providers.base import Answer, Hit, Query
from smartcrawler.ranking.events import Event, FetchResult
from smartcrawler.store.db.database import Database
from smartcrawler.store.db.schema import pages, runs, steps
from smartcrawler.store.state.runs import Run

_VISIT_FIELDS = [field.name for field in fields(FetchResult) if field.name != "links"]


def encode_links(links: Iterable[Link]) -> list[tuple[str, str, str, str]]:
    return [(link.address.url, link.anchor, link.context, link.kind) for link in links]


def decode_links(stored: Iterable[Any]) -> list[Link]:
    found = ((resolve(url, "about:blank"), url, rest) for url, *rest in stored)
    return [Link(with_route(address, url), *rest) for address, url, rest in found if address]


def encode_step(step: Event, page_key: str | None = None) -> dict[str, Any]:
    """A step as JSON. The links of a stored page are not written twice."""
    if isinstance(step, Answer):
        return {"query": step.query, "hits": step.hits, "next": step.next_cursor}
    links = {"page": page_key} if page_key else {"links": encode_links(step.links)}
    return {name: getattr(step, name) for name in _VISIT_FIELDS} | links


class JournalReader:
    """Follows what the other runs of a journal have written. A step that cannot be read comes as None."""

    def __init__(self, database: Database, run: Run) -> None:
        self._database, self._run = database, run
        self._read: dict[int, int] = {}

    def new_steps(self) -> Iterator[Event | None]:
        others = select(runs.c.id).where(runs.c.journal == self._run.journal, runs.c.id != self._run.id)
        with self._database.reading() as connection:
            unread = [(steps.c.run == n) & (steps.c.number > self._read.get(n, 0)) for n in connection.scalars(others)]
            if not unread:
                return
            found = select(steps.c.run, steps.c.number, cast(steps.c.step, Text)).where(or_(*unread))
            in_order = found.order_by(steps.c.at, steps.c.number)
            for run, number, stored in connection.execute(in_order, execution_options={"yield_per": 500}):
                try:
                    step = self._decode(connection, json.loads(stored))
                except (ValueError, LookupError, TypeError, AttributeError):
                    step = None
                self._read[run] = max(number, self._read.get(run, 0))
                yield step

    def _decode(self, connection: Connection, stored: dict[str, Any]) -> Event:
        if "query" in stored:
            return Answer(Query(*stored["query"]), [Hit(*hit) for hit in stored["hits"]], stored["next"])
        links = stored.pop("links", None)
        if key := stored.pop("page", None):
            links = connection.scalar(select(pages.c.links).where(pages.c.topic == self._run.topic, pages.c.key == key))
        return FetchResult(**stored, links=decode_links(links or ()))
