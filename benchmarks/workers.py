"""A locator with workers on PostgreSQL: its harvest, its speed, and the queries of a worker that is idle."""

import argparse
import asyncio
import re
import time
from contextlib import closing
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event

import psycopg

from benchmarks.shared import NO_DELAYS, ROOT, SCRAPY
from benchmarks.simulation import ENGINE, Conditions, found_at, run_through, score, serving, web_of
from tests.support import postgres
from tests.support.project import Project, wait_until
from tests.support.sites import Site, page

_numbers = count()


def new_database(server: str) -> str:
    name = f"benchmark_{next(_numbers)}"
    with psycopg.connect(server + "postgres", autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
    return server + name


def crawl(address: str, database: str, spider: str, keyword: str, *options: str):
    command = [*SCRAPY, "crawl", spider, "-a", f"keyword={keyword}", "--nolog", *ENGINE, *NO_DELAYS, *options]
    return run_through(address, command, SMARTCRAWLER_DATABASE_URL=database)


async def harvest(server: str) -> None:
    web, alone, together = web_of(1), 0, 0
    for topic in web.profile.topics:
        async with serving(web, Conditions()) as address:
            await crawl(address, new_database(server), "site_locator", topic.keyword)
            alone += len(found_at(web, topic))
        async with serving(web, Conditions()) as address:
            database = new_database(server)
            workers = [crawl(address, database, "in_site", topic.keyword) for _ in range(3)]
            await asyncio.gather(
                crawl(address, database, "site_locator", topic.keyword, "-a", "explore=false"), *workers
            )
            together += len(found_at(web, topic))
        print(f"to {topic.keyword}: one process {alone}, three workers {together}, {len(web.log)} requests", flush=True)
    print(f"{together / alone:.0%}")


async def speed(server: str) -> None:
    """Each worker may have four requests in flight, and each reply takes a second. The server keeps the time."""
    web, seconds = web_of(1), []
    seeds = ",".join(f"http://{host}/" for host in sorted(score.targets(web, web.profile.topics[0]))[:36])
    for workers in (1, 3):
        database = new_database(server)
        async with serving(web, conditions := Conditions()) as address:
            await crawl(address, database, "in_site", "bird", "-a", f"seeds={seeds}", "-a", "max_pages=1")
            conditions.latency, conditions.requests, conditions.arrivals = 1.0, 0, []
            options = ("-a", f"max_requests={480 // workers}", "-s", "CONCURRENT_REQUESTS=4")
            await asyncio.gather(*(crawl(address, database, "in_site", "bird", *options) for _ in range(workers)))
            seconds.append(conditions.arrivals[-1] - conditions.arrivals[0] + conditions.latency)
        print(f"{workers} working: {conditions.requests} requests in {seconds[-1]:.0f} s", flush=True)
    print(f"{seconds[0] / seconds[1]:.2f} times as fast")


def idle_statements(server: postgres.Server, checkout: Path, seconds: int = 20) -> float:
    """The statements a second, BEGIN and COMMIT included, of a worker whose locator waits for a slow site."""
    released = Event()
    slow = Site("127.0.0.1", {"/": lambda visit: released.wait() and page()})
    with (
        TemporaryDirectory() as folder,
        closing(slow),
        closing(Project(Path(folder), new_database(server.url), checkout)) as project,
    ):
        project.start_crawl("site_locator", seeds=slow.url, explore="false", settings={"DOWNLOAD_TIMEOUT": 300})
        wait_until(lambda: slow.paths)
        project.environment["PGOPTIONS"] = "-c log_statement=all"
        worker = project.start_crawl("in_site")
        time.sleep(seconds)  # until it has joined and settled
        start = server.log.stat().st_size
        time.sleep(seconds)
        logged = server.log.read_bytes()[start:]
        assert worker.poll() is None, "the worker has ended"
        released.set()
    return len(re.findall(rb"LOG:  (?:statement|execute)", logged)) / seconds


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trial", choices=("harvest", "speed", "idle"))
    parser.add_argument("--against", type=Path, metavar="CHECKOUT", help="for idle: another checkout to measure")
    options = parser.parse_args()
    with postgres.running(postgres.find_programs()) as server:
        if options.trial == "idle":
            for checkout in filter(None, (options.against, ROOT)):
                print(f"{checkout}: {idle_statements(server, checkout):.1f} statements a second", flush=True)
        else:
            asyncio.run(globals()[options.trial](server.url))
