"""Old events, runs and leases are converted when a database of format 0008 is opened."""

import json
from contextlib import closing

import pytest
from sqlalchemy import text

from smartcrawler.options.arguments import SurfaceArguments
from smartcrawler.pages.links import Link
from smartcrawler.pages.urls import locate
from smartcrawler.pages.words import terms
from smartcrawler.providers.base import Answer, Hit, Query
from smartcrawler.ranking.events import FetchResult, ProbeResult, Sighting
from smartcrawler.store.db import schema
from smartcrawler.store.db.database import Database
from smartcrawler.store.state import runs
from smartcrawler.store.state.journal import encode_event, read_entries
from smartcrawler.store.state.verdicts import verdicts_of
from tests.support.old_formats import create_format

URL = "http://a.org/"
OLD_ANSWER = {"query": ["engine", "keyword", "bird", ""], "hits": [[URL, "A", "about A"]], "next": "2"}
OLD_FETCH = {
    "url": URL,
    "final_url": URL,
    "kind": "entry",
    "depth": 0,
    "via": None,
    "centre": True,
    "failure": None,
    "detail": "",
    "title": "A\x00",
    "score": 0.5,
    "fingerprint": "f",
    "is_new": True,
    "terms": {"herons": 2},
    "roles": ["database"],
    "links": [["http://b.org/", "B", "", "body"]],
}
ANSWER = Answer(Query("engine", "keyword", "bird"), [Hit(URL, "A", "about A")], "2")
FETCH = FetchResult(URL, URL, "entry", centre=True, title="A\x00", score=0.5, fingerprint="f", terms={"herons": 2})
FETCH.forms, FETCH.links = [Sighting("database", "database")], [Link(locate("http://b.org/"), "B")]
OLD_SIGNATURE = {
    "render": "auto",
    "max_pages": 100,
    "max_depth": 4,
    "seeds": ["a.org/"],
    "file_types": [],
    "queries": [],
    "details": "auto",
    "scope": "all",
}


class OldDatabase:
    """A database of format 0008, which is migrated when it is opened."""

    def __init__(self, url):
        self.url, self.database = url, Database(url)
        with self.database.engine.begin() as connection:
            create_format(connection, "0008")

    def add(self, table, *rows):
        needed = (c for c in table.c if not c.nullable and c.server_default is None and c.name not in ("id", "number"))
        blank = {c.name: {} if isinstance(c.type, schema.JSON) else c.type.python_type() for c in needed}
        with self.database.engine.begin() as connection:
            connection.execute(table.insert(), [blank | row for row in rows])

    def add_run(self, *events, **values):
        usual = {"topic": 1, "chain": 1, "journal": 1, "spider": "surface", "outcome": "shutdown", "max_requests": 50}
        self.add(schema.runs, usual | values)
        if events:
            self.add(schema.steps, *({"run": 1, "number": n, "step": step} for n, step in enumerate(events, 1)))

    def open(self):
        self.database.close()
        self.database = Database.open(self.url)
        return self.database

    def events(self):
        return [entry.event for entry in read_entries(self.open(), runs.Run(1, "", "explore", {}, 1, journal=1), {})]

    def close(self):
        self.database.close()


@pytest.fixture
def old(each_database_url):
    with closing(OldDatabase(each_database_url)) as old:
        yield old


def test_old_events_are_read_as_before_and_current_ones_stay(old):
    probe = ProbeResult("a.org", "id", 2, "database", "why")
    current = [probe, FETCH, Answer(ANSWER.query, [Hit(URL, endpoints=(f"{URL}oai",))])]
    typed = [OLD_ANSWER | {"type": "answer", "version": 1}, OLD_FETCH | {"type": "fetch", "version": 1}]
    old.add_run(OLD_ANSWER, OLD_FETCH, *typed, *map(encode_event, current))

    assert old.events() == [ANSWER, FETCH, ANSWER, FETCH, *current]


def test_a_topics_old_embedding_is_read_without_neighbours(old):
    old.add_run({"type": "topic", "version": 1, "embedding": ["m", "fwA="], "baseline": 0.1}, *[OLD_FETCH] * 1001)

    assert old.events() == [(("m", "fwA="), 0.1, ()), *[FETCH] * 1001]


def test_a_journal_of_several_batches_is_converted_whole(old):
    old.add_run(*[OLD_ANSWER] * 1001)

    assert old.events() == [ANSWER] * 1001


def test_a_broken_event_does_not_keep_the_database_from_opening(old):
    old.add_run([1], {"query": 1}, {"roles": 1}, {"page": "p", "terms": 1}, OLD_ANSWER, OLD_ANSWER)
    if not old.database.is_shared:  # PostgreSQL stores no broken JSON
        with old.database.engine.begin() as connection:
            connection.exec_driver_sql("UPDATE steps SET step = '{broken' WHERE number = 1")

    assert old.events() == [None, None, None, None, ANSWER, ANSWER]


@pytest.mark.parametrize("added", [{}, {"via": "html"}])
def test_an_interrupted_surface_run_is_resumed_by_the_same_arguments(old, added):
    old.add_run(arguments=OLD_SIGNATURE | added)
    signature = SurfaceArguments.read({"keyword": "bird", "seeds": URL} | added).signature

    assert runs.begin(old.open(), runs.Run(1, "surface", "surface", signature, 50), "auto").chain == 1


def test_a_run_without_a_call_gets_one_and_a_clients_call_stays(old):
    clients = {"arguments": {"seeds": [URL]}, "is_users": False}
    old.add_run(arguments=OLD_SIGNATURE | {"also": ["fowl"]})
    old.add_run(arguments=OLD_SIGNATURE, call=clients)

    calls = [run.call for run in runs.runs_of(old.open(), 1)]

    assert calls == [clients, {"arguments": OLD_SIGNATURE | {"max_requests": 50}, "is_users": True}]


def test_a_site_without_a_sample_gets_the_words_of_its_first_page(old):
    words = "herons nesting журавли cafés"
    pages = [("a.org", words), ("a.org", "contact"), ("b.org", words)]
    old.add_run(*(OLD_FETCH | {"page": str(n), "terms": dict.fromkeys(t.split(), 1)} for n, (_, t) in enumerate(pages)))
    old.add(schema.pages, *({"topic": 1, "key": str(n), "site": site} for n, (site, _) in enumerate(pages)))
    samples = {"a.org": None, "b.org": {"weights": {"owl": 2.0}}, "unread.org": None}
    old.add(schema.sites, *({"topic": 1, "site": s, "verdict": "accepted", "sample": v} for s, v in samples.items()))

    weights = {site: verdict.weights for site, verdict in verdicts_of(old.open(), 1).items()}

    assert weights == {"a.org": dict.fromkeys(terms(words), 1.0), "b.org": {"owl": 2.0}, "unread.org": {}}


def test_a_waiting_lease_gets_the_names_of_its_fields(postgres_url):
    from procrastinate.schema import SchemaManager

    from smartcrawler.cluster.lease import Lease

    stored = json.dumps({"site": "a.org", "slot": "a.org", "worth": 0.5, "floor": 0.25})
    insert = text("INSERT INTO procrastinate_jobs (queue_name, task_name, args) VALUES ('explore-1', :task, :stored)")
    with closing(OldDatabase(postgres_url)) as old:
        with old.database.engine.begin() as connection:
            connection.exec_driver_sql(SchemaManager.get_schema().replace("%", "%%"))
            connection.execute(insert, [{"task": task, "stored": stored} for task in ("turn", "another program's")])
        with old.open().reading() as connection:
            found = connection.scalars(text("SELECT args FROM procrastinate_jobs ORDER BY id")).all()

    assert found == [Lease("a.org", "a.org", 0.5, 0.25)._asdict(), json.loads(stored)]
