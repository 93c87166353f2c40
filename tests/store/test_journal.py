import asyncio
import json
from dataclasses import fields

import pytest

from smartcrawler.items import PageItem, Reading, timestamp
from smartcrawler.pages.links import Link
from smartcrawler.pages.urls import locate, locate_with_route
from smartcrawler.providers.base import Answer, Hit, Query
from smartcrawler.ranking.events import FetchResult, ProbeResult, Sighting
from smartcrawler.store.state import runs
from smartcrawler.store.state.journal import decode_event, encode_event, read_entries
from smartcrawler.store.state.recorder import Recorder
from smartcrawler.topic.interpreter import OwnWords
from smartcrawler.topic.meaning import Embedding, TopicEmbedding
from tests.support.reading import read

URL = "http://a.org/"
LINKS = [Link(locate("http://b.org/x"), "B", "see B", "menu"), Link(locate_with_route("http://a.org/#/birds"))]
EMBEDDING = Embedding.of("model", [0.5, -1.0])
FETCH = FetchResult(
    *(URL, URL, "entry", 1, "http://c.org/", True, None, "", 200, "A", 0.5, "f", False, {"a": 2}),
    links=LINKS,
    phrases=("a b",),
    excluded="c",
    embedding=EMBEDDING,
    forms=[Sighting("id", None, 1.5, "/s", True, True)],
)
ANSWER = Answer(Query("engine", "backlink", "a.org", "2"), [Hit("http://b.org/", "B", "about B")], "3")


def stored(event):
    return json.loads(json.dumps(encode_event(event)))


@pytest.mark.parametrize(
    "event",
    [
        FETCH,
        ANSWER,
        ProbeResult("a.org", "id", 2, "database", "why"),
        TopicEmbedding(EMBEDDING, 0.1, (EMBEDDING,)),
        OwnWords({"owl": 0.1}),
    ],
)
def test_an_event_comes_back_whole(event):
    assert decode_event(stored(event)) == event


def test_every_field_of_a_fetch_result_is_stored():
    assert {field.name for field in fields(FetchResult)} <= stored(FETCH).keys()


@pytest.mark.parametrize(
    "change", [{"version": 1}, {"version": 4}, {"type": "verdict"}, {"type": ["fetch"]}, {"links": [1]}]
)
def test_an_unknown_or_broken_event_is_none(change):
    assert decode_event(stored(FETCH) | change) is None


def test_a_run_reads_what_the_others_of_its_journal_have_added(each_database):
    database = each_database

    def recorder(journal=None):
        return Recorder(database, runs.begin(database, runs.Run(1, "s", "explore", {}, 9), "false", journal=journal))

    writer, reader, stranger = recorder(), recorder(journal=1), recorder()
    item = PageItem(keyword="bird", url=URL, site="a.org", fetched_at=timestamp(0))
    writer.event(ANSWER)
    writer.event(FETCH, writer.page(item, Reading(read("<p>A</p>", URL), links=LINKS)))
    for each in (reader, stranger):
        each.event(ANSWER)
    for each in (writer, reader, stranger):
        asyncio.run(each.flush(lambda: None))

    assert list(read_entries(database, reader.run, {})) == [(1, 1, ANSWER), (1, 2, FETCH)]
    assert list(read_entries(database, reader.run, {1: 1})) == [(1, 2, FETCH)]
    with database.reading() as connection:
        assert not any("b.org/x" in str(step) for step in connection.exec_driver_sql("SELECT step FROM steps"))
