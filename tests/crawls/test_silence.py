"""A run that finds nothing says why, and the crawler's own faults are told as such."""

import json
import re
from pathlib import Path

import pytest

from smartcrawler import settings
from tests.support.sites import BIRD_TEXT, SEARCH_FORM, Reply, page
from tests.support.webs import CAKE_TEXT, Catalogue, library, searxng


def with_bug(kind):
    name, component = {
        "pipeline": ("ITEM_PIPELINES", "Pipeline"),
        "downloader": ("DOWNLOADER_MIDDLEWARES", "DownloaderMiddleware"),
        "callback": ("SPIDER_MIDDLEWARES", "SpiderMiddleware"),
    }[kind]
    return {name: json.dumps(getattr(settings, name) | {f"tests.support.faults.{component}": 250})}


def test_a_crawl_without_deep_sites_says_why(project, serve):
    bakery, formless = (
        serve({"/": page("Cakes", CAKE_TEXT + SEARCH_FORM)}),
        serve({"/": page("Birds", BIRD_TEXT, "/a")}),
    )
    formless.pages["/a"] = Reply("", 403)
    project.configure(providers="searxng", searxng_url=serve(searxng([])).url)

    crawl = project.crawl("site_locator", seeds=f"{bakery.url} {formless.url}")

    reasons = [
        "The provider searxng had no hits. Try another keyword, or give seeds.",
        f"Seeds judged not to be about 'bird': {bakery.name}.",
        f"No search form was found on: {formless.name}.",
        "The spider in_site explores its seeds whatever they are about.",
        f"A page was not read: status 403 ({formless.url}/a).",
    ]
    assert "\n  ".join(["Why this run found no database", *reasons]) in crawl.out
    assert project.report()["runs"][0]["detail"] == " ".join(reasons)


def test_a_dropped_script_request_is_told(chromium, project, serve):
    site = serve({"/": "<div id=app></div><script>fetch('/api/list', {method: 'POST'})</script>"})

    crawl = project.crawl("surface", seeds=site.url)

    assert f"A script's request was dropped: it is a POST, and not clearly a search ({site.url}/api/list)" in crawl.out


def test_a_long_pause_is_told(project, serve):
    site = serve({"/": Reply("", 503, {"Retry-After": "3600"})})

    assert re.search(r"asked for a pause \([\d.:]+, (59|60) more minutes", project.crawl("in_site", seeds=site.url).out)


@pytest.mark.parametrize(
    ("status", "reason", "told"), [(401, "login", "asks for a login"), (404, "errors", "status 404")]
)
def test_a_template_run_shows_its_source(project, serve, status, reason, told):
    site = serve({"/api": Reply("Sorry", status)})

    crawl = project.crawl("surface", seeds=f"{site.url}/api?q={{query}}", status=1)

    assert re.search(rf"Collected\n  {site.url}/api\n    0 records \(\d+ queries\)\n    .*{told}", crawl.out)
    assert [source["stop_reason"] for source in project.report()["sources"]] == [reason]


@pytest.mark.parametrize("ending", ["csv", "json"])
def test_a_feed_on_a_full_disk_is_one_line(project, serve, ending):
    if not Path("/dev/full").exists():
        pytest.skip("this system has no /dev/full")

    crawl = project.crawl("in_site", "-O", f"/dev/full:{ending}", seeds=serve(library(60)).url, status=1)

    [line] = [line for line in crawl.err.splitlines() if "Starting" not in line and "requests," not in line]
    assert line.startswith("error: cannot write the feed /dev/full: No space left on device")
    assert project.report()["totals"]["pages"] == len(crawl.rows("page")) > 30


@pytest.mark.parametrize("kind", ["pipeline", "downloader", "callback"])
def test_our_own_exception_is_no_visit_and_no_fault_of_the_site(project, serve, kind):
    healthy, unlucky = serve({"/": page()}), serve({"/bug": page()})
    seeds = f"{healthy.url} {unlucky.url}/bug"

    process = project.start_crawl("in_site", seeds=seeds, settings=with_bug(kind))
    out, err = process.communicate()

    assert (process.returncode, "Traceback" in err) == (0, True)
    assert f"SmartCrawler itself failed with KeyError: '{kind}' ({unlucky.url}/bug)" in out
    assert project.sql(f"SELECT status, visits FROM sites WHERE site = '{unlucky.name}'") == [("queued", 0)]
    assert project.crawl("in_site", seeds=seeds, resume="true").site(unlucky)["pages"] == 1


def test_a_crawl_that_only_meets_our_own_exceptions_fails(project, serve):
    process = project.start_crawl("in_site", seeds=f"{serve({'*': page()}).url}/bug", settings=with_bug("pipeline"))

    assert "error: nothing was read. SmartCrawler itself failed" in process.communicate()[1]
    assert process.returncode == 1


def test_our_own_exception_is_no_error_of_a_source(project, serve):
    site = serve({"/bug": Catalogue().results})

    project.start_crawl("surface", seeds=f"{site.url}/bug?q={{query}}", settings=with_bug("callback")).communicate()

    [source] = project.report()["sources"]
    assert (source["stop_reason"], source["detail"]) == (
        "unreadable",
        "SmartCrawler itself failed with KeyError: 'callback'",
    )
