import asyncio
import random
import re
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import func, select

from smartcrawler.errors import StoreError
from smartcrawler.store.db import fulltext, schema, versions
from smartcrawler.store.db.database import Database
from smartcrawler.store.db.writer import Writer
from smartcrawler.store.retirement import Retirement
from smartcrawler.store.state.topics import open_topic
from smartcrawler.store.views.top_ten import top_ten
from tests.store import new_sqlite
from tests.support.postgres import free_port
from tests.support.sites import word


@pytest.fixture
def database(each_database):
    return each_database


def store_pages(database, texts, **values):
    topic = open_topic(database, "bird")
    writer = Writer(database, topic.id)
    for number, text in enumerate(texts):
        row = {column.name: column.type.python_type() for column in schema.pages.c[1:] if not column.nullable}
        row |= {"key": str(number), "url": f"http://a.org/{number}", "text": text, "links": [], "listed": True} | values
        writer.put(schema.pages, **row | {"score": 1 / (number + 1), "similarity_count": number})
    asyncio.run(writer.flush())
    return topic


def test_the_migrations_build_the_schema(database):
    def is_ours(name, kind, parents):
        return not re.match(r"(pages|records)(_title)?_index|(title_)?words|smartcrawler_version", name or "")

    with database.reading() as connection:
        assert (
            compare_metadata(MigrationContext.configure(connection, opts={"include_name": is_ours}), schema.metadata)
            == []
        )


def test_a_new_file_gets_what_the_migrations_would_make_of_it():
    assert versions.NEW_SQLITE.read_text() == new_sqlite.statements()


def test_workers_can_migrate_at_once(on_each_database, project):
    processes = [project.start("search", "bird") for _ in range(4)]

    assert all("Nothing stored matches" in project.finish(process).out for process in processes)


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("nested herons", [0]),
        ("NOT heron", [0]),
        ('heron" OR "owl', []),
        ("owl* -(", [1]),
        ("白鹭", [2]),
        ("'", []),
        ("%", []),
    ],
)
def test_full_text_search_stems_and_reads_no_operators(database, query, found):
    store_pages(database, ["A heron nests here", "An owl", "这是一只白鹭鸟"])

    with database.reading() as connection:
        matches = fulltext.TextSearch(database, schema.pages, query).matches(connection, [], 10)

    assert [match.url for match in matches.best] == [f"http://a.org/{n}" for n in found]


def test_the_top_ten_has_near_duplicates_once_and_writes_can_repeat(database):
    article = " ".join(map(word, range(100)))
    texts = [article, f"{article} print", *map(word, range(12))]
    store_pages(database, texts)
    topic = store_pages(database, texts)

    assert [page["similarity_count"] for page in top_ten(database, topic.id)] == [0, *range(2, 11)]
    assert top_ten(database, topic.id, "count")[0]["similarity_count"] == 13


def test_a_locked_database_is_named_as_the_cause(database, each_database_url, monkeypatch):
    monkeypatch.setattr("smartcrawler.store.db.database._LOCK_TIMEOUT_SECONDS", 1)
    other = Database.open(each_database_url)

    with database.writing(), pytest.raises(StoreError, match=r"cannot write the database .*lock"):
        open_topic(other, "bird")
    other.close()


def test_copy_moves_a_crawl_into_postgresql(project, web, postgres_url):
    project.crawl("site_locator", max_requests=20)
    before = project.report()

    assert "s3cret-word" not in project.run("copy", postgres_url).out
    assert "holds crawls already" in project.run("copy", postgres_url, status=1).err

    project.configure(database_url=postgres_url)
    assert project.report() == before
    assert project.crawl("site_locator", resume="true").site(web.archive)["searchable"]


def test_a_database_password_is_never_shown(postgres_server, project):
    project.configure(database_url=f"postgresql://crawler:s3cret-word@127.0.0.1:{free_port()}/none")

    crawl = project.crawl("site_locator", "-L", "DEBUG", status=1)

    assert "cannot read the database" in crawl.err
    assert "s3cret-word" not in crawl.err


def two_megabytes_too_many(database):
    """Fill the database with 600 pages, and return a retirement that has to drop about a quarter of them."""
    chance = random.Random(1)
    store_pages(
        database, [" ".join(word(chance.randrange(5000)) for _ in range(800)) for _ in range(600)], state="live"
    )
    database.compact([schema.pages, schema.records])
    return Retirement(database, max_size=database.size() - 2 * 2**20)


def test_retiring_stops_just_under_the_size_and_as_its_dry_run_said(database):
    retirement = two_megabytes_too_many(database)
    limit = retirement.max_size

    planned = retirement.run(dry_run=True)
    assert database.size() > limit
    done = retirement.run(dry_run=False)

    assert 0.95 * limit <= done["bytes_after"] <= limit
    assert done["bytes_after"] == pytest.approx(planned["bytes_after"], rel=0.05)
    # Either run may end anywhere in the limit's last hundredth, which is a tenth of what is freed.
    assert done["pages"] == pytest.approx(planned["pages"], rel=0.2)


@pytest.mark.e2e
@pytest.mark.parametrize("holder", ["a reader of the database", "a writer in another database"])
def test_a_transaction_that_keeps_the_size_up_costs_no_content(postgres_server, postgres_url, monkeypatch, holder):
    import psycopg

    url, statement = {
        "a reader of the database": (postgres_url, "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; SELECT 1"),
        "a writer in another database": (postgres_server + "postgres", "SELECT pg_current_xact_id()"),
    }[holder]
    with closing(Database.open(postgres_url)) as database:
        retirement = two_megabytes_too_many(database)
        with psycopg.connect(url) as other, monkeypatch.context() as patch:
            patch.setattr("smartcrawler.store.retirement._PATIENCE_SECONDS", 0)
            other.execute(statement)
            with pytest.raises(StoreError, match="an older transaction is open"):
                retirement.run(dry_run=False)
        done = retirement.run(dry_run=False)
        with database.reading() as connection:
            kept = connection.scalar(select(func.count()).where(schema.pages.c.state == "live"))

    assert 0.95 * retirement.max_size <= done["bytes_after"] <= retirement.max_size
    assert kept > 400
