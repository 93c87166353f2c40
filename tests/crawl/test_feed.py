import pytest

from smartcrawler.crawl.feed import Feed
from smartcrawler.items import PageItem
from smartcrawler.store.db import schema
from smartcrawler.store.state.topics import open_topic
from tests.support.stored import Stored


@pytest.fixture
def last_rows(database):
    """Chain 1 has a site and three records. A fourth record is another chain's."""
    stored = Stored(database)
    stored.sites(["a.org"])
    usual = {"withdrawn_at": None, "is_processed": True, "data": {"Ring": ["R1"]}}
    own = {"Owl": {}, "Tern": {"is_processed": False}, "Dodo": {"withdrawn_at": 5.0}, "Wren": {}}
    stored.records("a.org", [usual | {"title": title} | values for title, values in own.items()])
    with database.writing() as connection:
        connection.execute(schema.members.insert().values(chain=1, kind="site", key="a.org"))
        connection.execute(schema.feed_records.insert(), [{"chain": 1, "record": number} for number in (1, 2, 3)])

    def last_rows(feed, with_withdrawn=False):
        for row in feed.last_rows(database, open_topic(database, "bird"), 1, with_withdrawn=with_withdrawn):
            yield row
            feed.count(row)

    return last_rows


def titles(rows):
    return [row.title for row in rows]


def test_the_end_brings_the_chains_rows_that_were_not_sent(last_rows):
    feed = Feed(["site", "record"])
    feed.note_sent("record", "a.org/0")

    assert titles(last_rows(feed)) == ["Birds of a.org", "Tern"]
    assert feed.is_ending


def test_withdrawn_records_come_only_on_request(last_rows):
    assert titles(last_rows(Feed(["record"]), with_withdrawn=True)) == ["Owl", "Tern", "Dodo"]


def test_the_last_rows_only_fill_what_the_limit_leaves(last_rows):
    feed = Feed(["site", "record"], limit=3)
    feed.count({"a user's": "item"})
    feed.count(PageItem(keyword="bird", url="http://a.org/", site="a.org"))  # of a kind that is left out

    assert titles(last_rows(feed)) == ["Birds of a.org", "Owl"]


def test_a_row_that_has_passed_the_pipelines_before_is_kept_as_it_was_stored(last_rows):
    feed = Feed(["record"])
    rows = last_rows(feed)

    next(rows).data["Ring"].append("a pipeline's")
    assert feed.as_stored.data == {"Ring": ["R1"]}
    assert titles(rows) == ["Tern"]
    assert feed.as_stored is None


@pytest.mark.parametrize(("kind", "has_findings"), [("site", False), ("record", True)])
def test_sites_alone_are_no_findings(last_rows, kind, has_findings):
    feed = Feed([kind])

    assert titles(last_rows(feed))
    assert feed.has_findings == has_findings
