"""A failure looks like one: in the exit status, in the summary and in what is left for the next run."""

import itertools
import json

import pytest

from tests.support.repository import Repository
from tests.support.sites import BIRD_TEXT, RESET, SEARCH_FORM, Reply, as_json, as_proxy, page, redirect, reply_of, word
from tests.support.webs import Catalogue, library

FAST = {"RETRY_ENABLED": 0}
LOGIN = page("Sign in", "<form method=post><input name=user><input type=password name=word></form>")


@pytest.mark.parametrize("silence", [RESET, Reply("", 502)], ids=["reset", "gateway"])
def test_a_crawl_stops_when_the_network_goes_and_a_resume_loses_no_site(project, serve, silence):
    hosts = {f"site{n}.test": library(2, n) for n in range(60)}
    web, answers = as_proxy(hosts), iter(range(50))

    def network(visit):
        is_dead = "site7." in visit.target or next(answers, None) is None
        return silence if is_dead else reply_of(web, visit)

    proxy = serve(dict.fromkeys(web, network))
    project.environment["http_proxy"] = proxy.url
    crawl = {"seeds": ",".join(f"http://{host}" for host in hosts), "settings": FAST}

    first = project.crawl("in_site", "--json", status=1, **crawl)
    again = project.crawl("in_site", status=1, **crawl)
    assert (first.json["state"], first.json["outcome"], first.json["requests"] < 100) == ("failed", "offline", True)
    assert "nothing answers any more" in again.err

    answers = iter(range(10_000))
    last = project.crawl("in_site", **crawl)
    assert "Resuming in_site" in last.err
    assert {row["site"] for row in last.rows("site") if row["pages"] != 3} == {"site7.test"}


def test_a_short_outage_of_the_only_site_loses_no_page(project, serve):
    pages, visits = library(8), itertools.count()

    def flaky(visit):
        return RESET if 5 <= next(visits) <= 10 else reply_of(pages, visit)

    crawl = project.crawl("in_site", seeds=serve(dict.fromkeys([*pages, "/robots.txt"], flaky)).url)

    assert len(crawl.rows("page")) == 9


def test_a_refresh_that_can_read_nothing_exits_1_and_keeps_all(project, serve):
    site = serve(healthy := library(2))
    project.crawl("in_site", seeds=site.url)
    before = project.sql("SELECT title, text, state FROM pages")

    for pages in ({"*": Reply("", 500)}, {"*": Reply("", 401)}, {"*": redirect("/login"), "/login": LOGIN}):
        site.pages = pages
        assert "error: no" in project.crawl("refresh", status=1, settings=FAST).err

    assert project.sql("SELECT title, text, state FROM pages") == before
    site.pages = healthy
    assert "3 unchanged" in project.crawl("refresh").out


def test_a_strict_refresh_tells_of_a_failed_source_a_mass_withdrawal_and_a_renamed_column(project, serve):
    books = [{"id": n, "title": f"{word(n)} heron", "shelf": f"S{n}", "served": 0} for n in range(20)]
    sites = failing, shrinking, renaming = [serve({"/api": as_json({"total": 20, "results": books})}) for _ in range(3)]
    first = project.crawl("surface", "--strict", seeds=" ".join(f"{site.url}/api" for site in sites))
    assert "3 databases among 3 sites" in first.out

    failing.pages["/api"] = Reply("", 500)
    shrinking.pages["/api"] = as_json({"total": 5, "results": books[:5]})
    renamed = json.loads(json.dumps(books).replace("shelf", "place"))
    renaming.pages["/api"] = as_json({"total": 20, "results": renamed})
    strict = project.crawl("refresh", "--strict", "--json", status=3, settings=FAST)

    assert strict.json["records"] == {"new": 0, "changed": 0, "withdrawn": 15}
    assert set(strict.json["problems"]) == {
        f"The database at {failing.url}/api has failed: it answers with errors (status 500).",
        f"The database at {shrinking.url}/api no longer lists 15 of its 20 records.",
        f"The database at {renaming.url}/api has renamed or dropped shelf.",
    }
    assert [row["site"] for row in strict.rows("record")] == [shrinking.name] * 15
    assert project.sql("""SELECT count(*) FROM records WHERE data LIKE '%"place"%'""") == [(20,)]

    shrinking.pages["/api"] = renaming.pages["/api"] = Reply("", 401)
    assert "no database could be read" in project.crawl("refresh", status=1, settings=FAST).err


def test_a_seed_that_fails_beside_one_that_works_is_a_problem(project, serve):
    site = serve({"/api": as_json({"total": 3, "results": [{"id": n, "title": word(n)} for n in range(3)]})})
    locked = serve({"/api": Reply("", 401)})

    crawl = project.crawl("surface", "--strict", "--json", seeds=f"{site.url}/api {locked.url}/api", status=3)

    assert crawl.json["problems"] == [f"The seed {locked.url}/api was not read: status 401."]


def test_a_long_notice_replaces_no_page(project, serve):
    site = serve(Catalogue().pages)
    project.crawl("in_site", seeds=site.url)
    stored = "SELECT title, state, (SELECT count(*) FROM forms WHERE live) FROM pages"
    before = project.sql(stored)

    site.pages = {"*": page("Huoltokatko", "<p>Palvelu on tilapäisesti poissa käytöstä huollon vuoksi.</p>" * 40)}
    project.crawl("refresh", status=1, settings=FAST)

    assert project.sql(stored) == before


def test_what_a_question_could_not_ask_is_named(project, serve):
    asked, mute = serve(Catalogue().pages), serve(Repository().pages())
    seeds = f"{asked.url}/search?q={{query}} {mute.url}/oai?verb=Identify"

    crawl = project.crawl("surface", seeds=seeds, queries="heron", scope="queries", details="false")

    told = f"The database at {mute.url}/oai was not asked, as it takes no queries."
    assert (len(crawl.rows("record")), told in crawl.out) == (7, True)
    assert project.library().jobs("bird")[0].status()["detail"] == told


def test_a_crawl_that_fails_with_nothing_leaves_an_earlier_feed(project):
    feeds = [project.folder / f"old.{ending}" for ending in ("csv", "json", "xlsx")]
    for feed in feeds:
        feed.write_text("earlier rows")

    project.run("crawl", "surface", "-a", "keyword=brid", *(part for feed in feeds for part in ("-O", feed)), status=1)

    assert [feed.read_text() for feed in feeds] == ["earlier rows"] * 3


def test_a_seed_is_a_database_of_the_topic_whatever_its_front_page_says(project, serve):
    about = "<p>Opening hours, tickets, parking, the shop, the cafe and directions to our old county building.</p>" * 3
    site = serve(Catalogue().pages | {"/": page("County hall", about, "/drawers")})
    site.pages["/drawers"] = page("Drawers", f"<main>{SEARCH_FORM}</main>")
    (feed := project.folder / "feed.jsonl").write_text("an earlier feed\n" * 10_000)

    located = project.run("crawl", "site_locator", "-a", "keyword=bird", "-a", f"seeds={site.url}", "-O", feed, "-s", "DOWNLOAD_DELAY=0")  # fmt: skip

    assert "1 database among 1 site" in located.out
    assert [row["relevant"] for row in project.library().databases("bird")] == [True]
    assert {row["kind"] for row in located.feed} == {"site", "page", "form"}


def test_a_second_run_leaves_the_way_that_first_led_to_a_page(project, serve):
    site = serve({"/": page("Home", BIRD_TEXT, "/a"), "/a": page("A", f"<p>{word(1)} bird</p>", "/")})
    project.crawl("in_site", seeds=site.url)

    project.crawl("in_site", seeds=f"{site.url}/a")

    assert project.sql("SELECT title, via FROM pages ORDER BY number") == [("Home", None), ("A", f"{site.url}/")]
