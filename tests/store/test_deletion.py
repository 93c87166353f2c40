"""Deleting a topic or a site."""

import pytest
from sqlalchemy import func, literal, select

from smartcrawler import Library
from smartcrawler.errors import BusyError, NotFoundError
from smartcrawler.store.db import schema
from tests.support.catalogues import store_catalogues
from tests.support.stored import Stored


def sizes(database):
    with database.reading() as connection:
        counts = {
            name: connection.scalar(select(func.count()).select_from(x)) for name, x in schema.metadata.tables.items()
        }
    return {name: count for name, count in counts.items() if count}


def test_a_site_and_then_its_topic_go_and_other_topics_stay(each_database, each_database_url):
    store_catalogues(each_database, "owl")
    before, stored = sizes(each_database), Stored(each_database)
    store_catalogues(each_database)
    stored.databases(["library.test", "museum.test"])
    stored.records("museum.test", [{"key": "x", "title": "Quagga zzyzx", "data": {"note": "zzyzx"}}])
    run = stored.run(outcome="finished")
    with each_database.writing() as connection:
        own = (schema.records.c.topic == run.topic) & schema.records.c.key.in_(["x", "library.test/0"])
        numbers = select(schema.records.c.number, literal(run.id)).where(own)
        connection.execute(schema.feed_records.insert().from_select(["record", "chain"], numbers))
    stored.add(schema.steps, [{"run": run.id, "number": 1, "step": {"url": "http://museum.test/", "title": "zzyzx"}}])

    with Library(each_database_url) as library:
        assert library.delete("bird", site="museum.test")["records"] == 3
        assert [row["site"] for row in library.databases("bird")] == ["library.test"]
        assert (
            library.count("bird")["total"],
            sizes(each_database)["feed_records"],
            library.search("zzyzx")["records"],
        ) == (6, 1, [])
        if each_database.path:
            assert not any(b"zzyzx" in file.read_bytes() for file in each_database.path.parent.iterdir())
        with pytest.raises(NotFoundError):
            library.delete("bird", site="museum.test")

        library.delete("bird")
        assert (sizes(each_database), library.count("owl")["total"]) == (before, 8)


def test_nothing_is_deleted_while_a_job_runs(database):
    store_catalogues(database)
    Stored(database).run()

    with Library(database.path) as library, pytest.raises(BusyError, match="job 1 is running"):
        library.delete("bird")
