import signal
import subprocess
import sys
from pathlib import Path

import pytest

from smartcrawler import BadInputError, NotFoundError
from tests.support.project import NO_DELAYS, wait_until
from tests.support.sites import page
from tests.support.webs import library as shelves

MARK = "SMARTCRAWLER_TEST_FOLDER"


def marked_processes(project):
    """The command lines of the live processes that have this project's mark in their environment."""
    found = []
    for folder in Path("/proc").glob("[0-9]*"):
        try:
            if f"{MARK}={project.folder}".encode() in (folder / "environ").read_bytes():
                found.append((folder / "cmdline").read_text())
        except OSError:
            continue
    return found


def test_another_process_stops_a_crawl_and_the_same_call_resumes_it(on_each_database, project, serve, open_library):
    site, library = serve(shelves(40)), open_library()
    command = project.start_crawl("in_site", seeds=site.url, probe=False, max_depth=40, settings={"DOWNLOAD_DELAY": 1})
    wait_until(lambda: len(site.paths) > 1)

    [job] = library.jobs("bird")
    assert job.wait(timeout=0)["state"] == "running"
    stopped = library.job(job.id).stop()
    assert "interrupted" in project.finish(command).out
    resumed = library.crawl("in_site", keyword="bird", seeds=[site.url], probe=False, max_depth=40).wait()

    assert (stopped["state"], stopped["outcome"], resumed["state"]) == ("stopped", "shutdown", "finished")
    assert resumed["budget"] == 2000 - stopped["requests"]
    assert len(site.paths) == len(set(site.paths)) == resumed["totals"]["pages"] == 41
    assert job.stop()["outcome"] == "shutdown"
    with pytest.raises(NotFoundError, match="no job 99"):
        library.job(99)


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_killing_the_caller_leaves_no_browser_and_a_crawl_that_resumes(
    chromium, project, serve, open_library, installed
):
    site = serve(shelves(12))
    crawl = {"keyword": "bird", "seeds": [site.url], "render": "always", "probe": False}
    program = f"import smartcrawler; smartcrawler.Library(settings={NO_DELAYS | {'DOWNLOAD_DELAY': 2}}).crawl('in_site', **{crawl}).wait()"
    environment = project.environment | {MARK: str(project.folder)}
    project.processes.append(
        caller := subprocess.Popen([sys.executable, "-c", program], cwd=project.folder, env=environment)
    )
    wait_until(lambda: len(site.paths) > 1 and any("chrom" in line for line in marked_processes(project)))

    caller.send_signal(signal.SIGKILL)
    status = open_library().crawl("in_site", **crawl).wait()

    wait_until(lambda: not marked_processes(project))
    assert (status["state"], status["totals"]["pages"], site.paths.count("/")) == ("finished", 13, 1)
    assert project.sql("SELECT chain, outcome FROM runs ORDER BY id") == [(1, "shutdown"), (1, "finished")]


@pytest.mark.parametrize(
    ("spider", "given", "told"),
    [
        ("site_locater", {}, "name one spider of"),
        ("in_site", {"max_request": 5}, "did you mean max_requests"),
        ("in_site", {"seeds": Path("missing.csv")}, "cannot read 'missing.csv'"),
        ("surface", {"sites": iter([])}, "sites: it is empty"),
        ("in_site", {"settings": {"ITEM_PIPELINES": {"__main__.Mine": 1}}}, "Mine must be in a module of its own"),
        ("in_site", {"settings": {"LOG_LEVEL": "LOUD"}}, "LOG_LEVEL"),
        ("in_site", {"settings": {"SMARTCRAWLER_DATABASE_URL": "sqlite:///other.db"}}, "give it to Library"),
    ],
)
def test_a_mistake_raises_before_anything_is_stored(project, open_library, spider, given, told):
    with pytest.raises(BadInputError, match=told):
        open_library().crawl(spider, keyword="bird", **given)

    assert list(project.folder.iterdir()) == []


def test_a_crawl_that_fails_says_why_in_its_status_and_in_the_log(project, serve, open_library, caplog):
    site = serve({"/": page()})
    site.close()
    (project.folder / "seeds.txt").write_text(f"{site.url}\nnonsense\n")

    status = open_library().crawl("in_site", keyword="bird", seeds=Path("seeds.txt")).wait()

    assert (status["state"], status["outcome"]) == ("failed", "unreachable")
    assert status["detail"] in caplog.text and "refused" in status["detail"]
    assert "seeds.txt, line 2, is skipped" in caplog.text
