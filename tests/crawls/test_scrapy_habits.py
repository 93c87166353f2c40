"""What a Scrapy developer would try works, or is refused with a reason."""

import json
import signal
import subprocess
import sys

import pytest

from tests.support.project import wait_until
from tests.support.sites import BIRD_TEXT, Reply, page
from tests.support.webs import Catalogue, library

PERSISTENCE = "smartcrawler.pipelines.persistence.PersistencePipeline"


def pipelines(**priorities):
    return {"ITEM_PIPELINES": json.dumps({f"tests.support.components.{n}": at for n, at in priorities.items()})}


def titles(rows):
    return sorted(row["title"] for row in rows)


@pytest.mark.parametrize(("priority", "details", "stored"), [(350, "auto", 28), (50, "false", 28), (500, "auto", 35)])
def test_a_dropped_record_is_in_no_feed_and_is_stored_only_if_dropped_late(project, serve, priority, details, stored):
    catalogue = Catalogue()
    arguments = {"seeds": serve(catalogue.pages).url, "details": details, "settings": pipelines(DropOwls=priority)}

    first, again = project.crawl("surface", **arguments), project.crawl("surface", **arguments)

    wanted = sorted(title for title in map(catalogue.title, range(35)) if "owl" not in title)
    assert titles(first.rows("record")) == titles(again.rows("record")) == wanted
    assert project.report()["totals"]["records"] == stored
    assert ("7 more records were dropped by a pipeline" in first.out) == (stored == 28)


def test_a_pipeline_that_drops_pages_loses_no_form_and_no_link(project, serve):
    crawl = project.crawl("in_site", seeds=serve(library(12)).url, settings=pipelines(DropPages=350))

    assert sorted(row["kind"] for row in crawl.feed) == ["form", "site"]


@pytest.mark.parametrize(("component", "is_stored_changed"), [("Shout", True), ("AsDict", False)])
def test_a_replaced_record_comes_once_and_is_stored(project, serve, component, is_stored_changed):
    site = serve(Catalogue().pages)

    crawl = project.crawl("surface", seeds=site.url, settings=pipelines(**{component: 350}))

    stored = project.sql("SELECT title, is_whole FROM records")
    assert titles(crawl.rows("record")) == sorted(title for title, _ in stored)
    assert [(title.isupper(), is_whole) for title, is_whole in stored] == [(is_stored_changed, True)] * 35


@pytest.mark.parametrize(("details", "budget"), [("false", 999), ("auto", 45)])
def test_a_change_is_in_a_resumed_feed_once(project, serve, details, budget):
    arguments = {"seeds": serve(Catalogue().pages).url, "details": details, "settings": pipelines(Prefix=50)}

    for crawl in (project.crawl("surface", max_requests=requests, **arguments) for requests in (budget, 2)):
        assert [title.count("X:") for title in titles(crawl.rows("page") + crawl.rows("record"))] == [1] * 36


@pytest.mark.parametrize(
    ("added", "priced"), [({"Price": 350}, 35), ({"Price": 500}, 0), ({"Price": 340, "Opaque": 350}, 0)]
)
def test_a_value_that_cannot_be_stored_costs_no_record(project, serve, added, priced):
    site = serve(Catalogue().pages)

    process = project.start_crawl("surface", seeds=site.url, details="false", settings=pipelines(**added))
    out, _ = process.communicate()

    assert (process.returncode, "type object is unsupported" in out) == (0, "Opaque" in added)
    assert project.sql("SELECT count(*), count(json_extract(data, '$.price')) FROM records") == [(35, priced)]


def test_a_pipeline_can_download_for_the_last_rows_too(project, serve):
    crawl = project.crawl("in_site", seeds=serve(Catalogue().pages).url, settings=pipelines(Download=500))

    assert sorted(row["kind"] for row in crawl.feed) == ["form", "page", "site"]


def test_a_users_middleware_may_retry_a_reply_or_pass_it_over(project, serve):
    site = serve(Catalogue(size=8).pages | {"/record/3": Reply("", 404)})
    own = {"SPIDER_MIDDLEWARES": '{"tests.support.components.RetryOnceAndSkipErrors": 500}'}

    crawl = project.crawl("surface", seeds=site.url, settings=own)

    assert sorted(row["data"].get("Ring", "") for row in crawl.rows("record")) == [
        "",
        *(f"R{n}" for n in (0, 1, 2, 4, 5, 6, 7)),
    ]
    assert site.paths.count("/record/3") == 2


def test_a_settings_module_may_change_our_tables_in_place(project, serve):
    (project.folder / "mine.py").write_text(
        'from smartcrawler.settings import *\nITEM_PIPELINES["tests.support.components.DropPages"] = None\n'
    )
    project.environment |= {"SCRAPY_SETTINGS_MODULE": "mine", "PYTHONPATH": str(project.folder)}

    assert len(project.crawl("in_site", seeds=serve({"/": page()}).url).rows("page")) == 1


def test_a_script_hears_of_a_broken_database_before_its_feed_is_overwritten(project):
    for name in ("crawl.db", "feed.json"):
        (project.folder / name).write_text("kept " * 100)
    script = """
from scrapy.crawler import AsyncCrawlerProcess
from scrapy.utils.project import get_project_settings
settings = get_project_settings()
settings["FEEDS"] = {"feed.json": {"format": "json", "overwrite": True}}
crawl = (process := AsyncCrawlerProcess(settings)).crawl("in_site", keyword="bird")
process.start()
print(crawl.exception())
"""
    environment = project.environment | {"SCRAPY_SETTINGS_MODULE": "smartcrawler.settings"}

    ran = subprocess.run([sys.executable, "-c", script], cwd=project.folder, env=environment, capture_output=True)

    assert b"file is not a database" in ran.stdout
    assert (project.folder / "feed.json").read_text() == "kept " * 100


@pytest.mark.parametrize("is_interrupted", [False, True])
def test_every_row_of_the_feed_passes_a_users_open_pipeline(project, serve, is_interrupted):
    site, file = serve(library(400 if is_interrupted else 12)), project.folder / "rows"
    settings = pipelines(WriteRows=900) | {"ROWS_FILE": file, "DOWNLOAD_DELAY": 0.02}
    process = project.start_crawl("in_site", seeds=site.url, max_depth=50, settings=settings)
    if is_interrupted:
        wait_until(lambda: len(site.log) > 40)
        process.send_signal(signal.SIGINT)

    feed = project.finish(process).feed

    assert {"site", "page"} <= {row["kind"] for row in feed}
    assert [json.loads(line) for line in file.open()] == feed


def test_a_users_middleware_is_added_and_may_hide_rows(project, serve):
    site = serve(library(5) | {"/robots.txt": "User-agent: *\nDisallow: /private", "/gone": Reply("", 404)})
    own = {
        "SPIDER_MIDDLEWARES": json.dumps({"tests.support.components.HideShelves": 500}),
        "DOWNLOADER_MIDDLEWARES": json.dumps({"tests.support.faults.DownloaderMiddleware": 500}),
        "EXTENSIONS": "{}",
        "ADDONS": "{}",
    }

    crawl = project.crawl("in_site", seeds=f"{site.url} {site.url}/private {site.url}/gone", settings=own)

    assert crawl.urls("page") == [f"{site.url}/"]
    assert {"/private", "/gone", "/shelf/0"} & set(site.paths) == {"/gone", "/shelf/0"}


def test_a_subclass_takes_the_place_of_our_pipeline(project, serve):
    project.crawl("in_site", seeds=serve({"/": page()}).url, settings=pipelines(OwnPersistence=400))

    assert project.sql("SELECT title FROM pages") == [("stored by a subclass",)]


@pytest.mark.parametrize(
    ("name", "value", "told"),
    [
        ("ITEM_PIPELINES", json.dumps({PERSISTENCE: None}), f"it must keep {PERSISTENCE}"),
        ("ITEM_PIPELINES", '{"mine.Missing": 1}', "cannot import mine.Missing"),
        ("DOWNLOADER_MIDDLEWARES", '{"smartcrawler.middlewares.budget.BudgetMiddleware": null}', "it must keep"),
        ("JOBDIR", "job", "the same command resumes it"),
    ],
)
def test_a_setting_that_would_break_the_crawl_is_refused(project, serve, name, value, told):
    site = serve({"/": page()})

    [line] = project.crawl("in_site", seeds=site.url, settings={name: value}, status=2).err.splitlines()

    assert line.startswith(f"error: bad setting {name}: ")
    assert told in line
    assert site.log == []


def test_an_item_count_gives_a_sample_and_the_crawl_can_go_on(project, serve):
    site = serve(Catalogue(size=120).pages)

    sample = project.crawl("surface", seeds=site.url, settings={"CLOSESPIDER_ITEMCOUNT": 10})

    assert 9 <= len(sample.rows("record")) < len(sample.feed) <= 12
    assert len(site.log) < 25
    assert "CLOSESPIDER_ITEMCOUNT was reached" in sample.out
    assert len(project.crawl("surface", seeds=site.url, details="false").rows("record")) == 120


def test_the_http_cache_works_outside_the_checkout(project, serve):
    site = serve(library(5))
    command = [sys.executable, "-m", "smartcrawler", "crawl", "in_site", "-a", "keyword=bird", "-a", "resume=false"]
    command += ["-a", f"seeds={site.url}", "-s", "HTTPCACHE_ENABLED=1", "-s", "DOWNLOAD_DELAY=0", "-O", "feed.json"]

    for _ in range(2):
        subprocess.run(command, cwd=project.folder, env=project.environment, check=True, capture_output=True)

    assert len(site.paths) == 6
    assert [row["kind"] for row in json.loads((project.folder / "feed.json").read_text())].count("page") == 6


def test_the_shell_fetches_a_typed_url_or_says_why_not(project, serve):
    other = serve({"/": page()})
    pages = {"/": page("Hello"), "/robots.txt": "User-agent: *\nDisallow: /private"}
    site = serve(pages | {"/away": Reply("", 302, {"Location": other.url})})

    def shell(path):
        return project.run("shell", site.url + path, "-c", "response and response.css('title::text').get()")

    assert shell("/").out == "Hello\n"
    assert f"{site.url}/private was not fetched: robots.txt forbids it" in shell("/private").err
    assert f"{site.url}/away was not fetched: it is a private address" in shell("/away").err
    assert other.log == []


@pytest.mark.parametrize(("limit", "arguments", "depth"), [(2, {}, 2), (6, {}, 6), (6, {"max_depth": 1}, 1)])
def test_depth_limit_bounds_the_clicks(project, serve, limit, arguments, depth):
    chain = {f"/{'x' * n}": page(f"Page {'x' * n}", BIRD_TEXT + "x" * n, f"/{'x' * (n + 1)}") for n in range(9)}

    crawl = project.crawl("in_site", seeds=serve(chain).url, settings={"DEPTH_LIMIT": limit}, **arguments)

    assert sorted(row["depth"] for row in crawl.rows("page")) == list(range(depth + 1))


def test_a_url_over_the_length_limit_is_not_fetched(project, serve):
    site = serve({"/": page("Birds", BIRD_TEXT, "/short", f"/{'long' * 9}"), "*": page("Other", "<p>Other</p>")})

    crawl = project.crawl("in_site", seeds=site.url, settings={"URLLENGTH_LIMIT": len(site.url) + 20})

    assert site.paths == ["/", "/short"]
    assert "its URL is longer than URLLENGTH_LIMIT" in crawl.out
