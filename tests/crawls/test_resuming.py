import random
import resource
import signal
import sqlite3
from pathlib import Path

import pytest

from tests.support.project import Project, wait_until
from tests.support.webs import library

WHOLE = {"max_pages": 1000, "max_depth": 50}


def requests(sites):
    return sum(len(site.log) for site in sites)


def test_a_crawl_killed_twenty_times_ends_like_an_unbroken_one(project, serve, tmp_path_factory):
    sites = [serve(library(200, number)) for number in range(4)]
    seeds, chance = " ".join(site.url for site in sites), random.Random(7)
    unbroken = Project(tmp_path_factory.mktemp("unbroken")).crawl("in_site", seeds=seeds, **WHOLE)
    for site in sites:
        site.log.clear()

    def repeats():
        return requests(sites) - len({(site.name, visit.path) for site in sites for visit in site.log})

    for _ in range(20):
        before, target = repeats(), requests(sites) + chance.randint(1, 45)
        process = project.start_crawl("in_site", seeds=seeds, **WHOLE)
        wait_until(lambda target=target: requests(sites) >= target)
        process.kill()
        process.wait()
        assert repeats() - before <= 40
    before = repeats()
    resumed = project.crawl("in_site", seeds=seeds, **WHOLE)

    assert repeats() - before <= 40
    assert len(unbroken.urls("page")) == 804
    assert [resumed.urls(kind) for kind in ("page", "form", "site")] == [
        unbroken.urls(kind) for kind in ("page", "form", "site")
    ]


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_leaves_a_complete_feed_and_the_rest_of_the_budget(project, serve, stop):
    site = serve(library(400))
    process = project.start_crawl(
        "in_site", seeds=site.url, max_requests=150, probe="false", settings={"DOWNLOAD_DELAY": 0.02}, **WHOLE
    )
    wait_until(lambda: len(site.log) > 20)
    process.send_signal(stop)
    first = project.finish(process)
    assert "it was interrupted" in first.out
    assert first.site(site)["pages"] == len(first.rows("page")) == len(site.paths)

    second = project.crawl("in_site", seeds=site.url, max_requests=150, probe="false", **WHOLE)

    assert len(site.log) == 150
    assert second.urls("page") == sorted(site.url + path for path in site.paths)


def test_resume_false_starts_anew_and_deletes_nothing(project, serve):
    site = serve(library(30))
    project.crawl("in_site", seeds=site.url, max_requests=20)

    anew = project.crawl("in_site", seeds=site.url, max_requests=4, resume="false")

    assert len(anew.rows("page")) == 3
    assert project.report()["totals"]["pages"] > 15


def test_two_crawls_share_one_file(project, serve):
    sites = {keyword: serve(library(80)) for keyword in ("bird", "shelf")}

    processes = [
        project.start_crawl("in_site", keyword=keyword, seeds=site.url, **WHOLE) for keyword, site in sites.items()
    ]

    assert [len(project.finish(process).rows("page")) for process in processes] == [81, 81]


def test_a_lost_database_stops_the_crawl(project, serve):
    site = serve(library(5000))
    process = project.start_crawl("in_site", seeds=site.url, **WHOLE)
    wait_until(lambda: len(site.log) > 20)
    (project.folder / "crawl.db").unlink()

    assert "error: cannot write the database" in project.finish(process, 1).err
    assert len(site.log) < 500


def test_a_full_disk_stops_the_crawl_and_keeps_what_was_saved(project, serve):
    site = serve(library(5000))
    arguments = [
        "crawl",
        "in_site",
        "-a",
        "keyword=bird",
        "-a",
        f"seeds={site.url}",
        "-s",
        "DOWNLOAD_DELAY=0",
        "-a",
        "max_pages=5000",
        "-a",
        "max_depth=50",
    ]
    process = project.start(*arguments, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2**20, 2**20)))

    assert "error: cannot write the database" in project.finish(process, 1).err
    assert project.report()["totals"]["pages"] > 10


def test_a_database_from_a_newer_release_is_refused_untouched(project, serve):
    file = Path(project.folder, "crawl.db")
    with sqlite3.connect(file) as connection:
        connection.execute("CREATE TABLE smartcrawler_version AS SELECT '9999' AS version_num")
    before = file.read_bytes()

    assert "newer SmartCrawler" in project.crawl("in_site", seeds=serve({}).url, status=1).err
    assert file.read_bytes() == before
