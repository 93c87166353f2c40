"""A large portal: harvesting it beside a bare loop, dlt and Sickle; then refreshing, exporting and showing it.

python -m benchmarks.large_source harvest [--peers PYTHON] | exports | pages | crash [--postgresql]
"""

import argparse
import json
import os
import re
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from urllib.parse import urlencode

import httpx

from benchmarks.portal import API, OAI, portal
from benchmarks.shared import NO_DELAYS, ROOT, SCRAPY, measured, serving
from smartcrawler import Library
from tests.support import postgres

BARE_LOOP = """
import json, sys, requests
with requests.Session() as session, open(sys.argv[2], "w") as feed:
    count = 0
    while records := session.get(sys.argv[1], params={"offset": count, "limit": 100}).json()["results"]:
        feed.writelines(json.dumps(record) + "\\n" for record in records)
        count += len(records)
"""
DLT = """
import sys, dlt
from dlt.sources.rest_api import rest_api_source
paginator = {"type": "offset", "limit": 100, "total_path": "total"}
items = {"name": "items", "endpoint": {"path": "", "data_selector": "results", "paginator": paginator}}
pipeline = dlt.pipeline("birds", pipelines_dir=sys.argv[2], destination=dlt.destinations.duckdb(sys.argv[2] + ".db"))
pipeline.run(rest_api_source({"client": {"base_url": sys.argv[1]}, "resources": [items]}))
"""
SICKLE = """
import sys
from sickle import Sickle
for record in Sickle(sys.argv[1]).ListRecords(metadataPrefix="oai_dc"):
    record.metadata
"""


class Crawls:
    """The commands for one new database."""

    def __init__(self, folder: Path, url: str = "") -> None:
        self.folder, self.url = folder, url or f"sqlite:///{folder}/{time.monotonic_ns()}.db"
        self.environment = {"SMARTCRAWLER_DATABASE_URL": self.url, "SMARTCRAWLER_PROVIDERS": "none", "no_proxy": "*"}

    def command(self, spider: str, seed: str = "", feed: str = "feed") -> list[str]:
        arguments = ["keyword=bird", "max_requests=100000", *[f"seeds={seed}"] * bool(seed)]
        given = [part for argument in arguments for part in ("-a", argument)]
        return [*SCRAPY, "crawl", spider, *given, *NO_DELAYS, "-O", f"{self.folder}/{feed}.jsonl"]

    def crawl(self, spider: str, seed: str = "") -> tuple[float, float]:
        return measured(self.command(spider, seed), self.environment)

    def export(self, name: str, *options: str) -> tuple[float, float]:
        command = [*SCRAPY, "export", "bird", "--kinds", "record", *options, "-O", f"{self.folder}/{name}"]
        return measured(command, self.environment)

    def records_in(self, name: str) -> Counter[str]:
        """Count how often each record of a portal is in a file."""
        with (self.folder / name).open() as rows:
            urls = (url for row in map(json.loads, rows) for url in row.get("sources", [row["url"]]))
            return Counter(url for url in urls if "/item/" in url)


def harvest(folder: Path, options: argparse.Namespace) -> None:
    def peer(python: str, script: str, url: str) -> float:
        quiet = {"no_proxy": "*", "RUNTIME__DLTHUB_TELEMETRY": "false"}
        return measured([python, "-c", script, url, f"{folder}/{time.monotonic_ns()}"], quiet)[0]

    rounds = []
    with serving(portal(options.size)) as url:
        for _ in range(options.rounds):
            crawls, items = Crawls(folder), url + API.partition("?")[0]
            (first, memory), count = crawls.crawl("surface", url + API), len(crawls.records_in("feed.jsonl"))
            seconds = {"JSON API": first, "refresh": crawls.crawl("refresh")[0]}
            seconds["bare loop"] = peer(sys.executable, BARE_LOOP, items)
            if options.peers:
                seconds["dlt"], seconds["Sickle"] = (
                    peer(options.peers, DLT, items),
                    peer(options.peers, SICKLE, url + OAI),
                )
                seconds["OAI-PMH"] = Crawls(folder).crawl("surface", f"{url}{OAI}?verb=Identify")[0]
            print(f"{count:,} records, {memory:.0f} MiB;", *(f"{x} {n:.1f} s," for x, n in seconds.items()), flush=True)
            rounds.append(seconds)
    for ours, other in (("JSON API", "bare loop"), ("JSON API", "dlt"), ("OAI-PMH", "Sickle"), ("refresh", "JSON API")):
        if other in rounds[0]:
            print(f"{ours} against {other}: {median(each[ours] / each[other] for each in rounds):.2f}")


def exports(folder: Path, options: argparse.Namespace) -> None:
    crawls = Crawls(folder)
    with serving(portal(options.size)) as url:
        crawls.crawl("surface", url + API)
    print(f"the first export, which looks for copies: {crawls.export('first.jsonl')[0]:.1f} s")
    endings = ("jsonl", "csv", "xlsx")
    rounds = [{ending: crawls.export(f"all.{ending}")[0] for ending in endings} for _ in range(options.rounds)]
    for ending in endings:
        seconds, ratio = median(x[ending] for x in rounds), median(x[ending] / x["jsonl"] for x in rounds)
        print(f"{ending}: {seconds:.1f} s, {ratio:.1f} times JSON Lines")


def pages(folder: Path, options: argparse.Namespace) -> None:
    """Each table's first four pages are asked for. The first request for a sort or a condition reads its column."""
    for size in (3000, options.size):
        crawls = Crawls(folder)
        with serving(portal(size)) as url:
            crawls.crawl("surface", url + API)
        with Library(crawls.url) as library:
            table = "/records?" + urlencode({"keyword": "bird", "form": library.databases("bird")[0]["form_id"]})
        asked = {"/": "/", "/crawl": "/crawl?keyword=bird", "/records": table}
        asked |= {each: f"{table}&{each}" for each in ("sort=data.date", "sort=title", "filter=babadice")}
        asked["where=year<1900"] = "/api/records?keyword=bird&where=year<1900"
        asked["facets"] = table.replace("/records", "/facets")
        with shown(crawls) as client:
            for path in ("/", "/crawl?keyword=bird", table, f"{table}&sort=type"):  # which load templates and modules
                client.get(path)
            for name, path in asked.items():
                replies = (client.get(f"{path}&page={page}" if "?" in path else path) for page in range(1, 5))
                first, *later = (reply.raise_for_status().elapsed.total_seconds() for reply in replies)
                print(f"{size:,} records, {name}: {1000 * first:.0f} ms, then {1000 * min(later):.0f} ms", flush=True)


@contextmanager
def shown(crawls: Crawls) -> Iterator[httpx.Client]:
    command, environment = [*SCRAPY, "serve", "--port", "0", "--nolog"], os.environ | crawls.environment
    with subprocess.Popen(command, env=environment, cwd=ROOT, stdout=subprocess.PIPE, text=True) as server:
        try:
            url = re.search(r"http://[^\s?]+", server.stdout.readline())[0]
            yield httpx.Client(base_url=url, trust_env=False, timeout=600)
        finally:
            server.terminate()


def crash(folder: Path, options: argparse.Namespace) -> None:
    """Kill a harvest halfway, and go on to a merged table. On PostgreSQL, three workers share three portals."""
    count, size = (3, options.size // 3) if options.postgresql else (1, options.size)
    with ExitStack() as stack:
        seeds = [stack.enter_context(serving(portal(size, n * size), f"127.0.0.{n + 1}")) + API for n in range(count)]
        crawls = Crawls(folder, new_database(stack) if options.postgresql else "")
        environment = os.environ | crawls.environment
        measured([*crawls.command("surface", " ".join(seeds)), "-a", "max_requests=12"], crawls.environment)
        commands = [crawls.command("surface", feed=f"feed {number}") for number in range(count)]
        workers = [subprocess.Popen([*command, "--nolog"], cwd=ROOT, env=environment) for command in commands]
        with Library(crawls.url) as library:
            while (stored := library.count("bird")["total"]) < count * size / 2:
                time.sleep(0.5)
            for worker in workers:
                worker.kill()
                worker.wait()
            print(f"killed at {stored:,} records", flush=True)
            with ThreadPoolExecutor(count) as pool:
                resumed = list(pool.map(lambda command: measured(command, crawls.environment), commands))
            steps = {"resume": (sum(seconds for seconds, _ in resumed), max(memory for _, memory in resumed))}
            print(
                "endings:", *(row["stop_reason"] for row in library.databases("bird")), library.count("bird")["total"]
            )
        steps["refresh"] = crawls.crawl("refresh")
        print(f"{len(crawls.records_in('feed.jsonl')):,} records are news to the refresh", flush=True)
        steps["export --merge"] = crawls.export("merged.jsonl", "--merge")
    for name, (seconds, memory) in steps.items():
        print(f"{name}: {seconds:.0f} s, {memory:.0f} MiB")
    times = crawls.records_in("merged.jsonl")
    print(f"{len(times):,} of {count * size:,} records, {times.total() - len(times)} doubled")


def new_database(stack: ExitStack) -> str:
    return stack.enter_context(postgres.running(postgres.find_programs())).url + "postgres"


if __name__ == "__main__":
    parts = {"harvest": harvest, "exports": exports, "pages": pages, "crash": crash}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--size", type=int, default=100_000)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--peers", metavar="PYTHON", help="an interpreter that has dlt, DuckDB and Sickle")
    parser.add_argument("--postgresql", action="store_true")
    given = parser.parse_args()
    with TemporaryDirectory() as scratch:
        parts[given.part](Path(scratch), given)
