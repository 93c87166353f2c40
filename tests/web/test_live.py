"""The live search and the providers, when sources are slow, many or broken."""

import re
import sqlite3
import subprocess
import sys
from contextlib import closing
from threading import Event

import pytest
from playwright.sync_api import expect

from tests.support.project import wait_until
from tests.support.sites import Reply, as_json, page
from tests.support.webs import Catalogue


class Specimens(Catalogue):
    def title(self, number):
        return "Grey heron"

    def summary(self, number):
        return f"A bird skin, number {number}, from the marsh."


def test_results_are_shown_as_they_arrive_and_namesakes_stay_apart(project, serve, stored, start_server, tab):
    release, catalogue = Event(), Specimens(size=2, first=4)
    quick = serve(Specimens(size=5).pages)
    slow = serve(catalogue.pages | {"/search": lambda visit: release.wait(60) and catalogue.results(visit)})
    stored.databases([quick.name, slow.name])
    project.configure(allow_private=1)
    tab.goto(f"{start_server().base_url}?q=heron")

    tab.get_by_role("button", name="Ask the databases now").click(no_wait_after=True)
    shown = tab.locator(".states > :visible")

    expect(shown.locator("li")).to_have_count(5)
    expect(shown.get_by_role("row")).to_contain_text(["5 records", "waiting"])
    assert tab.evaluate("document.readyState") == "loading"
    link = shown.get_by_role("link").nth(1)
    link.focus()
    address = link.get_attribute("href")
    release.set()
    expect(shown.locator("li")).to_have_count(6)
    expect(shown.locator(":focus")).to_have_attribute("href", address)
    expect(shown.get_by_text("also at")).to_have_count(1)


def test_each_source_is_named_with_its_reason_and_cut_lists_say_so(project, serve, stored, start_server):
    usual = Catalogue(size=100).pages
    sites = {
        "forbids": serve(usual | {"/robots.txt": "User-agent: *\nDisallow: /search"}),
        "errors (status 500)": serve(usual | {"/search": Reply("Oops", 500)}),
        "does not say that nothing matches": serve(usual | {"/search": page("Oops", "<p>Fehler 4711 im Modul.</p>")}),
        "answered": serve(usual),
    }
    stored.databases([site.name for site in sites.values()], score=1.0)
    stored.databases(["closed.test"], progress={"stop_reason": "robots"}, score=0.95)
    stored.databases([serve(Catalogue(size=0).pages).name for _ in range(17)])
    project.configure(allow_private=1)

    found = start_server().post("/api/live", params={"q": "heron", "limit": 3}).json()

    sources = {source["site"]: source for source in found["sources"]}
    assert [told for told, site in sites.items() if told not in sources[site.name]["status"]] == []
    assert sources["closed.test"]["status"] == "not asked: robots.txt forbids its queries"
    assert [source["status"].partition(";")[0] for source in found["sources"][-2:]] == [
        "answered",
        "not asked: only 20 databases are",
    ]
    assert [sources[sites["answered"].name][name] for name in ("records", "total", "has_more")] == [10, 20, True]
    assert (len(sources), len(found["results"]), found["total"]) == (22, 3, 10)


def test_a_provider_that_has_failed_is_tried_again_soon(project, serve, start_server):
    engine = serve({"/search": Reply("down", 500)})
    project.configure(providers="searxng", searxng_url=engine.url)
    server = start_server()

    def status(query):
        return server.get("/api/web", params={"q": query}).json()["providers"]["searxng"]

    assert [status(query) for query in ("owl", "tern", "wren")] == ["status 500"] * 3
    engine.pages["/search"] = as_json({"results": []})

    wait_until(lambda: status("wren") == "answered", 60)


@pytest.fixture
def datasette(tmp_path):
    """Real Datasette, with two tables that take words. Each has the hidden tables of its index."""
    with closing(sqlite3.connect(tmp_path / "birds.db")) as connection, connection:
        for table, size in (("specimens", 120), ("recordings", 15)):
            connection.execute(f"CREATE TABLE {table} (id INTEGER PRIMARY KEY, title TEXT, notes TEXT)")
            connection.execute(f'CREATE VIRTUAL TABLE {table}_fts USING fts5(title, notes, content="{table}")')
            rows = [(Catalogue().title(size + n), Catalogue().summary(size + n)) for n in range(size)]
            connection.executemany(f"INSERT INTO {table} (title, notes) VALUES (?, ?)", rows)
            connection.execute(f"INSERT INTO {table}_fts ({table}_fts) VALUES ('rebuild')")
    command = [sys.executable, "-m", "datasette", tmp_path / "birds.db", "--port", "0"]
    log = tmp_path / "datasette.log"
    with log.open("w") as output, subprocess.Popen(command, stdout=output, stderr=output) as server:
        try:
            yield wait_until(lambda: re.search(r"http://127\S+", log.read_text()))[0]
        finally:
            server.terminate()


def test_each_table_of_real_datasette_is_offered_and_asked(project, datasette, start_server, tab):
    project.crawl("surface", seeds=datasette)
    tab.goto(f"{start_server().base_url}?q=heron")

    cards = tab.locator("#databases li")
    expect(cards).to_contain_text(
        [re.compile("specimens.*120 records", re.S), re.compile("recordings.*15 records", re.S)]
    )
    expect(cards).to_have_count(2)
    assert cards.first.get_by_role("link").get_attribute("href").startswith(f"{datasette}/birds/specimens")
    tab.get_by_role("button", name="Ask the databases now").click()
    rows = tab.locator(".states > :visible").get_by_role("row")
    expect(rows).to_have_text([re.compile("specimens.*24 records", re.S), re.compile("recordings.*3 records", re.S)])


def test_another_topics_databases_are_listed_and_one_that_has_hung_is_asked_again(project, serve, stored, start_server):
    catalogue, release = Catalogue(size=5), Event()
    site = serve(catalogue.pages | {"/search": lambda visit: release.wait(60) and catalogue.results(visit)})
    stored.databases([site.name])
    stored.databases(["cakes.test"], keyword="cake")
    project.configure(allow_private=1)
    server = start_server("-s", "DOWNLOAD_TIMEOUT=1")

    def statuses():
        return [source["status"] for source in server.post("/api/live?q=bird").json()["sources"]]

    assert statuses()[0] != "answered"
    release.set()
    assert statuses() == ["answered", "not asked: it belongs to another topic; choose its site to ask it"]
