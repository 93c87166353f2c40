"""A crawl's events as they are stored, from which its frontier can be built again.

Each is a JSON object with a type and a version. To change what is stored, raise the version, and convert the stored
events in a migration.
"""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import asdict
from typing import Any, NamedTuple

from sqlalchemy import Connection, Text, cast, or_, select

from smartcrawler.pages.links import Link
from smartcrawler.pages.urls import resolve, with_route
from smartcrawler.providers.base import Answer, Hit, Query
from smartcrawler.ranking.events import Event, FetchResult, ProbeResult, Sighting
from smartcrawler.store.db.database import Database
from smartcrawler.store.db.schema import pages, runs, steps
from smartcrawler.store.state.runs import Run
from smartcrawler.topic.interpreter import OwnWords
from smartcrawler.topic.meaning import Embedding, TopicEmbedding

Stored = dict[str, Any]

_EVENTS_PER_READ = 500
_FETCH_FIELDS = (
    "url final_url kind depth via centre failure detail status title score fingerprint is_new terms"
    " forms phrases excluded embedding is_general"
).split()


class Entry(NamedTuple):
    run: int
    number: int
    event: Event | None
    """The event, or None if it cannot be read."""


def encode_links(links: Iterable[Link]) -> list[tuple[str, str, str, str]]:
    return [(link.address.url, link.anchor, link.context, link.kind) for link in links]


def decode_links(stored: Iterable[Any]) -> list[Link]:
    found = ((resolve(url, "about:blank"), url, rest) for url, *rest in stored)
    return [Link(with_route(address, url), *rest) for address, url, rest in found if address]


def encode_event(event: Event, page_key: str | None = None) -> Stored:
    """Return an event as JSON data. `page_key` stands for the links of a stored page, which are not written twice."""
    if isinstance(event, Answer):
        return {"type": "answer", "version": 2, "query": event.query, "hits": event.hits, "next": event.next_cursor}
    if isinstance(event, ProbeResult):
        return {"type": "probe", "version": 1, "result": asdict(event)}
    if isinstance(event, TopicEmbedding):
        return {"type": "topic", "version": 2, **event._asdict()}
    if isinstance(event, OwnWords):
        return {"type": "words", "version": 1, "affinities": event.affinities}
    links = {"page": page_key} if page_key else {"links": encode_links(event.links)}
    return {
        "type": "fetch",
        "version": 3,
        **{name: getattr(event, name) for name in _FETCH_FIELDS},
        **links,
    }


def decode_event(stored: Stored) -> Event | None:
    """Return the stored event, or None if it is broken or has an unknown type or version."""
    try:
        return _READERS[stored["type"], stored["version"]](stored)
    except (ValueError, LookupError, TypeError, AttributeError):
        return None


def read_entries(database: Database, run: Run, after: Mapping[int, int]) -> Iterator[Entry]:
    """Yield the events of the journal's other runs, in order. `after` has the last number read of each run."""
    others = select(runs.c.id).where(runs.c.journal == run.journal, runs.c.id != run.id)
    with database.reading() as connection:
        unread = [(steps.c.run == n) & (steps.c.number > after.get(n, 0)) for n in connection.scalars(others)]
        if not unread:
            return
        found = select(steps.c.run, steps.c.number, cast(steps.c.step, Text)).where(or_(*unread))
        rows = connection.execute(
            found.order_by(steps.c.at, steps.c.number), execution_options={"yield_per": _EVENTS_PER_READ}
        )
        for batch in rows.partitions():
            events = [_as_object(text) for _, _, text in batch]
            _add_links_of_pages(connection, run.topic, events)
            for (writer, number, _), stored in zip(batch, events, strict=True):
                yield Entry(writer, number, decode_event(stored))


def answers_naming(connection: Connection, topic: int, text: str) -> Iterator[Answer]:
    """Return the providers' answers to a topic's runs in which this text occurs, in order."""
    stored = cast(steps.c.step, Text)
    found = select(stored).where(steps.c.run.in_(select(runs.c.id).where(runs.c.topic == topic)))
    found = found.where(stored.contains('"hits":'), stored.contains(text, autoescape=True))
    events = map(decode_event, map(_as_object, connection.scalars(found.order_by(steps.c.run, steps.c.number)).all()))
    return (event for event in events if isinstance(event, Answer))


def _as_object(text: str) -> Stored:
    try:
        stored = json.loads(text)
    except ValueError:
        return {}
    return stored if isinstance(stored, dict) else {}


def _add_links_of_pages(connection: Connection, topic: int, events: list[Stored]) -> None:
    of_pages = [stored for stored in events if isinstance(stored.get("page"), str)]
    if of_pages:
        is_wanted = pages.c.key.in_([stored["page"] for stored in of_pages])
        rows = connection.execute(select(pages.c.key, pages.c.links).where(pages.c.topic == topic, is_wanted))
        links = {row.key: row.links for row in rows}
        for stored in of_pages:
            stored["links"] = links.get(stored["page"])


def _read_answer(stored: Stored) -> Answer:
    hits = [Hit(url, title, snippet, tuple(endpoints)) for url, title, snippet, endpoints in stored["hits"]]
    return Answer(Query(*stored["query"]), hits, stored["next"])


def _read_fetch(stored: Stored) -> FetchResult:
    given = {name: stored[name] for name in _FETCH_FIELDS}
    given["forms"], given["phrases"] = [Sighting(*form) for form in stored["forms"]], tuple(stored["phrases"])
    given["embedding"] = Embedding(*stored["embedding"]) if stored["embedding"] else None
    return FetchResult(**given, links=decode_links(stored.get("links") or ()))


def _read_topic(stored: Stored) -> TopicEmbedding:
    neighbours = tuple(Embedding(*each) for each in stored["neighbours"])
    return TopicEmbedding(Embedding(*stored["embedding"]), stored["baseline"], neighbours)


_READERS: dict[tuple[str, int], Callable[[Stored], Event]] = {
    ("answer", 2): _read_answer,
    ("fetch", 3): _read_fetch,
    ("probe", 1): lambda stored: ProbeResult(**stored["result"]),
    ("topic", 2): _read_topic,
    ("words", 1): lambda stored: OwnWords(dict(stored["affinities"])),
}
