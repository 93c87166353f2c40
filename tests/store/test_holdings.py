"""What is kept beside the records, so that pages need not read them all, follows every change to them."""

import asyncio
import json
import random
import time
from contextlib import closing

from sqlalchemy import select, text

from smartcrawler import Library
from smartcrawler.crawl import heartbeat
from smartcrawler.store.db import schema
from smartcrawler.store.db.database import Database
from smartcrawler.store.db.record_writes import RecordRow
from smartcrawler.store.db.writer import Writer
from smartcrawler.store.state.runs import find_run
from smartcrawler.store.state.topics import open_topic
from tests.support.catalogues import HERONS, store_catalogues
from tests.support.old_formats import create_format
from tests.support.stored import Stored

BLANK = {name: kind() if isinstance(kind, type) else None for name, kind in RecordRow.__annotations__.items()}


def test_the_counts_are_those_of_the_records_after_any_writes(each_database):
    chance, topic = random.Random(1), open_topic(each_database, "bird").id
    writer = Writer(each_database, topic)
    for _ in range(15):
        for _ in range(12):
            key, form = chance.choice("abcdefgh"), chance.choice("xyz")
            row = RecordRow(**BLANK | {"topic": topic, "key": key, "form": form, "data": "{}", "common": "{}"})
            changes = chance.choice([{"form": form}, {"withdrawn_at": 5.0}, {"withdrawn_at": None}, {"retired": True}])
            match chance.randrange(5):
                case 0:
                    writer.records.remove([key])
                case 1 | 2:
                    writer.records.change([key, "a"], **changes)
                case _:
                    writer.records.put(row)
                    writer.records.set_feed([key], 1, is_in=True)
        asyncio.run(writer.flush())

        with each_database.reading() as connection:
            stored = connection.execute(select(schema.records)).all()
            held = {x.form: (x.records, x.live, x.retired) for x in connection.execute(select(schema.holdings))}
            in_feed = set(connection.scalars(select(schema.feed_records.c.record)))
        for form in "xyz":
            own = [row for row in stored if row.form == form]
            live = [row for row in own if row.withdrawn_at is None]
            assert held.get(form, (0, 0, 0)) == (len(own), len(live), sum(row.retired for row in live))
        assert in_feed == {row.number for row in stored}


def test_columns_and_copies_that_were_read_before_follow_a_change(each_database, each_database_url):
    store_catalogues(each_database)

    def change(condition, **values):
        with each_database.writing() as connection:
            connection.execute(schema.records.update().where(condition).values(values))

    with Library(each_database_url) as library:

        def answers():
            thick = [row["title"] for row in library.records("bird", where="data.Pages>900", sort="data.Pages")]
            return thick, library.count("bird", merge=True)["total"]

        assert answers() == answers() == (["Herons of Kent", HERONS], 7)
        change(schema.records.c.title == "Herons of Kent", data={"Pages": "12"})
        change(schema.records.c.title == HERONS.upper(), title="Storks")
        assert answers() == ([HERONS], 8)


def test_values_that_are_no_standard_json_open_as_text(tmp_path):
    url, data = f"sqlite:///{tmp_path}/old.db", {"depth": float("nan"), "cut": "owl \ud83e", "whole": "🦉 NaN"}
    with closing(Database(url)) as old, old.engine.begin() as connection:
        create_format(connection, "0012")
        connection.execute(text("INSERT INTO topics (id, name, keyword) VALUES (1, 'bird', 'bird')"))
        names = "topic, key, form, site, score, fetched_at, is_whole, url, query, title, text, data"
        insert = (
            f"INSERT INTO records ({names}) VALUES (1, 'a', 'f', 'a.org', 0, 0, 1, 'http://a.org/', '', '', '', :data)"
        )
        connection.execute(text(insert), {"data": json.dumps(data)})

    with Library(url) as library:
        assert [row["data"] for row in library.records("bird")] == [{"depth": "NaN", "cut": "owl �", "whole": "🦉 NaN"}]
        assert library.topics()[0]["records"] == 1


def test_a_run_that_works_without_saving_still_shows_that_it_lives(database, monkeypatch):
    monkeypatch.setattr(heartbeat, "_BEAT_SECONDS", 0.05)
    run, beats = Stored(database).run(), []
    before, deadline = find_run(database, run.id).seen_at, time.monotonic() + 60

    beating = heartbeat.Heartbeat(database, run, beats.append)
    while len(beats) < 2 and time.monotonic() < deadline:
        sum(range(1000))
    beating.stop()

    assert find_run(database, run.id).seen_at > before
