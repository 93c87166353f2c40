import json
import os
import signal
import time
from itertools import pairwise

from tests.support.project import wait_until
from tests.support.webs import Catalogue, library, searxng


def test_spiders_run_from_the_egg(project, web, start_node):
    node = start_node()

    located = node.finished(node.schedule("site_locator", {"LOG_LEVEL": "DEBUG"}))
    for job in (
        node.schedule("surface", details="false"),
        node.schedule("refresh"),
        refused := node.schedule("in_site", max_pages="x"),
    ):
        node.finished(job)

    rows = [json.loads(line) for line in node.api.get(located["items_url"]).text.splitlines()]
    deep = {row["site"] for row in rows if row["kind"] == "site" and row["relevant"] and row["searchable"]}
    assert deep == {web.museum.name, web.archive.name}
    assert ".egg/smartcrawler" in node.api.get(located["log_url"]).text
    report = project.report()
    assert report["totals"]["records"] == 70
    assert {run["job"]: run["outcome"] for run in report["runs"] if run["outcome"] != "finished"} == {
        refused: "bad_input"
    }


def test_workers_on_two_nodes_finish_the_sites_of_a_killed_one(on_postgres, project, serve, start_node):
    def slowly(pages):
        return {"/": pages["/"], "*": lambda visit: time.sleep(0.1) or pages["*"](visit)}

    sites = [serve(slowly(library(25, number))) for number in range(8)]
    project.configure(
        providers="searxng", searxng_url=serve(searxng([site.url for site in sites])).url, allow_private=1
    )
    nodes = [start_node(), start_node()]

    locator = nodes[0].schedule("site_locator", {"USER_AGENT": "locator"}, explore="false", max_depth=50)
    wait_until(lambda: any(site.log for site in sites))
    workers = [node.schedule("in_site", {"USER_AGENT": f"worker{n}"}, max_depth=50) for n, node in enumerate(nodes)]

    def busy_worker():
        agents = [visit.headers["user-agent"] for site in sites for visit in site.log]
        return [n for n in (0, 1) if agents.count(f"worker{n}") > 10]

    killed = wait_until(busy_worker)[0]
    os.kill(nodes[killed].job(workers[killed], "running")["pid"], signal.SIGKILL)
    nodes[1 - killed].finished(workers[1 - killed])
    nodes[0].finished(locator)

    assert project.sql("SELECT status, count(*) FROM sites GROUP BY status") == [("explored", 8)]
    assert project.sql("SELECT count(*), count(DISTINCT url) FROM pages") == [(8 * 26, 8 * 26)]
    for site in sites:
        # A shelf takes a tenth of a second, so an earlier request would have overlapped it.
        shelves = [visit for visit in site.log if visit.path.startswith("/shelf/") and visit.path != "/shelf/"]
        assert all(later.at - earlier.at >= 0.1 for earlier, later in pairwise(shelves))
    assert sorted(run["outcome"] for run in project.report()["runs"]) == ["died", "finished", "finished"]


def test_workers_stop_when_the_shared_budget_ends(on_postgres, project, serve):
    sites = [serve(library(90, number)) for number in range(4)]
    engine = serve(searxng([site.url for site in sites]))
    project.configure(providers="searxng", searxng_url=engine.url, allow_private=1)

    processes = [project.start_crawl("site_locator", explore="false", max_requests=150)]
    processes += [project.start_crawl("in_site") for _ in range(2)]

    assert all("the budget was spent" in project.finish(process).out for process in processes)
    assert 120 <= sum(len(site.log) for site in (engine, *sites)) <= 150


def test_surface_workers_share_the_sources(on_postgres, project, serve):
    sites = [serve(Catalogue(first=40 * number).pages) for number in range(4)]
    project.crawl("in_site", seeds=" ".join(site.url for site in sites))

    for process in [
        project.start_crawl("surface", details="false", settings={"DOWNLOAD_DELAY": 0.1}) for _ in range(2)
    ]:
        project.finish(process)

    assert project.report()["totals"]["records"] == 4 * 35
    for site in sites:
        searches = [visit.target for visit in site.log if visit.path == "/search"]
        assert len(searches) == len(set(searches))
