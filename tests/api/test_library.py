"""Reading a database of the first release from Python."""

import io
import json
import lzma
import subprocess
import sys
from datetime import date, timedelta

import pandas as pd
import pytest
from sqlalchemy import event

from smartcrawler import BadInputError, Library, NotFoundError
from tests.support.project import ROOT

SAMPLE = lzma.decompress((ROOT / "tests/store/released/0001.db.xz").read_bytes())
UNTOUCHED = """
import gc, logging, os, signal, sys, threading
def state():
    return gc.get_threshold(), logging.root.handlers[:], logging.root.level, signal.getsignal(2), dict(os.environ), threading.active_count()
before = state()
from smartcrawler import Library
library = Library("crawl.db")
assert library.topics() and library.databases("bird") and list(library.records("bird")) and library.search("heron")
assert state() == before and not {"scrapy", "twisted"} & sys.modules.keys()
"""


@pytest.fixture
def library(project, open_library):
    (project.folder / "crawl.db").write_bytes(SAMPLE)
    with open_library() as library:
        yield library


def test_it_gives_what_the_commands_give(project, library):
    exported = project.run("export", "bird", "--kinds", "record", "--json").json
    written = io.BytesIO()

    assert list(library.records("bird")) == exported
    assert library.export("bird", written, format="json", kinds="record") == len(exported) > 0
    assert json.loads(written.getvalue()) == exported
    assert library.databases("Bird") == project.run("report", "bird", "-O", "-:json").json
    assert library.search("heron") == project.run("search", "heron", "--json").json


def test_records_are_chosen_by_a_tables_column_and_by_time(library):
    databases = pd.DataFrame(library.databases("bird")).query("records > 0")
    records = pd.DataFrame(library.records("bird", form=databases.form_id))

    assert len(records) == databases.records.sum() > 0
    assert len(list(library.records("bird", site=f"http://{records.site[0]}/x"))) == sum(
        records.site == records.site[0]
    )
    assert len(list(library.records("bird", since=date(2000, 1, 1)))) == len(records)
    assert list(library.records("bird", since=timedelta(0))) == []


@pytest.mark.parametrize("by", [None, "site", "form"])
def test_records_stream_without_being_sorted_first(library, by):
    first, database, plans = next(library.records("bird")), library._store.open(), []

    @event.listens_for(database.engine, "before_cursor_execute")
    def explain(connection, cursor, statement, parameters, *_):
        if "ORDER BY records.number" in statement:
            plans.append(str(cursor.execute(f"EXPLAIN QUERY PLAN {statement}", parameters).fetchall()))

    list(library.records("bird", **{by: first["form_id" if by == "form" else by]} if by else {}))

    assert plans and "TEMP B-TREE" not in "".join(plans)


@pytest.mark.parametrize(
    ("given", "kind", "told"),
    [
        ({"keyword": "newt"}, NotFoundError, "crawled: .*bird"),
        ({"site": "nowhere.test"}, NotFoundError, "nowhere.test"),
        ({"form": "f00"}, NotFoundError, "f00"),
        ({"site": []}, BadInputError, "site: it is empty"),
        ({"form": 7}, BadInputError, "form: it must be text"),
        ({"since": "lately"}, BadInputError, "since: 'lately'"),
    ],
)
def test_a_mistake_is_raised_by_the_call_and_not_by_the_first_row(library, given, kind, told):
    with pytest.raises(kind, match=told):
        library.records(**{"keyword": "bird"} | given)


def test_a_verdict_and_a_note_are_stored_apart(library):
    site = library.databases("bird")[0]["site"]

    library.vet("bird", accept=site)
    [stored] = library.vet("bird", annotate=[site], note="ask for a dump")

    assert (stored["verdict"], stored["note"]) == ("accepted", "ask for a dump")
    library.vet("bird", reject=site)
    assert library.report("bird")["totals"]["records"] == len(list(library.records("bird")))


def test_reading_changes_nothing_in_the_process(project, library):
    library.topics()

    subprocess.run([sys.executable, "-c", UNTOUCHED], env=project.environment, check=True)


def test_reading_creates_no_file_and_follows_its_own(project, open_library, monkeypatch):
    library, path = Library("odd? 100%.db"), project.folder / "odd? 100%.db"
    monkeypatch.chdir("/")

    assert (library.topics(), library.search("heron")["records"], list(project.folder.iterdir())) == ([], [], [])
    path.write_bytes(SAMPLE)
    assert library.databases("bird")
    for file in project.folder.iterdir():
        file.unlink()
    with pytest.raises(NotFoundError, match="there is no database"):
        library.databases("bird")
