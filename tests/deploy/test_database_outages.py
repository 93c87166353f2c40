"""Workers outlast a frozen teammate and a restart of PostgreSQL."""

import signal
import time
from contextlib import closing

import pytest

from tests.support import postgres
from tests.support.project import wait_until
from tests.support.webs import library, searxng

HOLDS_LOCK = "SELECT count(*) FROM pg_locks JOIN pg_stat_activity USING (pid) WHERE locktype = 'advisory' AND granted AND application_name = 'frozen'"
IS_JOINING = "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'relation' AND application_name = 'late'"


@pytest.fixture
def own_server(postgres_server):
    with postgres.running(postgres.find_programs()) as server:
        yield server


@pytest.fixture
def start_team(project, serve, own_server):
    """Starts a locator and two workers, and returns them once all have joined and the work has begun."""
    project.database_url = own_server.url + "postgres"

    def slowly(pages):
        return {"/": pages["/"], "*": lambda visit: time.sleep(0.2) or pages["*"](visit)}

    sites = [serve(slowly(library(30, number))) for number in range(6)]
    engine = serve(searxng([site.url for site in sites]))
    project.configure(database_url=project.database_url, providers="searxng", searxng_url=engine.url, allow_private=1)

    def start():
        team = [project.start_crawl("site_locator", explore="false", max_depth=50)]
        wait_until(lambda: engine.log)
        for name in ("frozen", "healthy"):
            project.environment["PGAPPNAME"] = name
            team.append(project.start_crawl("in_site", max_depth=50))
        wait_until(lambda: any("/shelf" in visit.path for site in sites for visit in site.log))
        wait_until(lambda: project.sql("SELECT count(*) FROM procrastinate_workers") == [(3,)])
        return team

    return start


def test_the_others_take_over_from_a_worker_that_freezes_with_the_lock(project, start_team):
    import psycopg

    locator, frozen, healthy = start_team()

    with psycopg.connect(project.database_url, autocommit=True) as connection:

        def freeze_with_lock():
            frozen.send_signal(signal.SIGCONT)
            wait_until(lambda: connection.execute(HOLDS_LOCK).fetchone()[0])
            frozen.send_signal(signal.SIGSTOP)
            time.sleep(0.2)
            return connection.execute(HOLDS_LOCK).fetchone()[0]

        wait_until(freeze_with_lock)
    for process in (locator, healthy):
        project.finish(process)

    assert project.sql("SELECT count(*) FROM pages") == [(6 * 31,)]
    frozen.send_signal(signal.SIGCONT)
    project.finish(frozen)
    assert project.sql("SELECT status, count(*) FROM sites GROUP BY status") == [("explored", 6)]


def test_workers_wait_for_postgresql_to_come_back(project, own_server, start_team):
    import psycopg

    team = start_team()
    # A fourth process is held at the point where it joins the others.
    with closing(psycopg.connect(project.database_url)) as connection:
        connection.execute("LOCK TABLE procrastinate_workers")
        project.environment["PGAPPNAME"] = "late"
        team.append(project.start_crawl("in_site", max_depth=50))
        wait_until(lambda: project.sql(IS_JOINING) == [(1,)])
        own_server.stop()
    time.sleep(22)  # until every heartbeat counts as a dead worker's
    own_server.start()

    assert all("Waiting up to" in project.finish(process).err for process in team)
    assert project.sql("SELECT count(*) FROM pages") == [(6 * 31,)]
    assert [run["outcome"] for run in project.report()["runs"]] == ["finished"] * 4
