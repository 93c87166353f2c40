"""The order of requests stays as recorded, unless a change means to alter it. See record.py."""

import json
import lzma

import pytest

from smartcrawler.providers.base import Answer
from smartcrawler.store.state.journal import decode_event
from tests.pinned.record import JOURNAL, QUERIES, SOURCES, surfaced
from tests.support import model_web


def recorded_events():
    lines = lzma.decompress(JOURNAL.read_bytes()).splitlines()
    return [decode_event(json.loads(line)) for line in lines]


def requests_of(events):
    return [event.query if isinstance(event, Answer) else event.url for event in events]


def test_a_crawl_makes_the_requests_of_the_recorded_journal():
    events = model_web.crawl(model_web.new_frontier(), 500)

    assert len(events) == 500
    assert requests_of(events) == requests_of(recorded_events())


@pytest.mark.parametrize("cut", [1, 40, 333])
def test_a_replayed_journal_goes_on_as_the_live_crawl_did(cut):
    events, frontier = recorded_events(), model_web.new_frontier()
    for event in events[:cut]:
        frontier.apply(event)

    assert requests_of(model_web.crawl(frontier, 500 - cut)) == requests_of(events[cut:])


@pytest.mark.parametrize("name", SOURCES)
def test_scripted_replies_bring_the_recorded_queries(name):
    assert surfaced(name) == json.loads(QUERIES.read_text())[name]
