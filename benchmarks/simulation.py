"""Runs crawlers against the simulated web, whose replies can be made slow or faulty."""

import asyncio
import gzip
import os
import random
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from contextlib import asynccontextmanager, closing, suppress
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path

from benchmarks.shared import ROOT, SHARED, command_line

sys.path.insert(0, str(SHARED / "simweb"))
from simweb import proxy, score
from simweb.web import Web

PROFILES = {
    "default": SHARED / "simweb/profile.json",
    "second": ROOT / "benchmarks/second_profile.json",
    "crowded": SHARED / "simweb/crowded.json",
    "tuning": ROOT / "benchmarks/tuning_profile.json",
    "unseen": ROOT / "benchmarks/unseen_profile.json",
}
ENGINE = ["-s", "SMARTCRAWLER_PROVIDERS=searxng", "-s", "SMARTCRAWLER_SEARXNG_URL=http://search.test"]
LOCATE = command_line("crawl site_locator -a keyword={keyword} -a max_requests={budget} -O {out} --nolog", *ENGINE)
FAULTS = ("reset", "stall", "429", "503", "garbage", "bomb")


@cache
def web_of(seed: int, profile: str = "default") -> Web:
    return Web(SHARED / "simweb/articles.jsonl.xz", PROFILES[profile], SHARED / "forms/forms.jsonl.xz", seed)


def found_at(web: Web, topic) -> list[int]:
    """The number of the request with which each deep site was found."""
    wanted, found = score.targets(web, topic), {}
    for number, hit in enumerate(web.log, 1):
        if hit.host in wanted and hit.allowed and hit.kind == "form":
            found.setdefault(hit.host, number)
    return list(found.values())


@dataclass
class Conditions:
    latency: float = 0.0
    fault_rate: float = 0.0
    requests: int = 0
    """All that arrived, including those that were made to fail. The web's log has the others."""
    arrivals: list[float] = field(default_factory=list)


@asynccontextmanager
async def serving(web: Web, conditions: Conditions):
    """Gives the proxy's URL."""
    web.log.clear()
    converse = partial(_converse, web, conditions, random.Random(0))
    async with await asyncio.start_server(converse, "127.0.0.1", 0) as server:
        yield proxy.address(server)


def behind_proxy(address: str) -> dict[str, str]:
    return os.environ | {"http_proxy": address, "https_proxy": address, "no_proxy": ""}


async def run_through(address: str, command: list[str], checkout: Path = ROOT, **variables: str) -> tuple[float, float]:
    """Run a command behind the proxy, and give its CPU seconds and peak MiB."""
    process = subprocess.Popen(command, cwd=checkout, env=behind_proxy(address) | variables, stdout=subprocess.DEVNULL)
    _, status, usage = await asyncio.get_running_loop().run_in_executor(None, os.wait4, process.pid, 0)
    if status:
        raise SystemExit(f"failed: {command}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def scored(command: str, budget: int, profile: str, seed: int) -> list[dict]:
    """The scorer's row for each topic, with the requests at which its deep sites were found."""

    async def crawl(topic):
        async with serving(web, Conditions()) as address:
            return await score.run(web, address, topic, command, budget, 900) | {"found_at": found_at(web, topic)}

    web = web_of(seed, profile)
    return [asyncio.run(crawl(topic)) for topic in web.profile.topics]


def in_parallel(function: Callable, jobs: Iterable[tuple]) -> list:
    with ProcessPoolExecutor() as pool:
        return [future.result() for future in [pool.submit(function, *job) for job in jobs]]


async def _converse(web: Web, conditions: Conditions, chance: random.Random, reader, writer) -> None:
    with closing(writer), suppress(EOFError, ConnectionError, asyncio.CancelledError):
        while True:
            head = (await reader.readuntil(b"\r\n\r\n")).decode("latin-1")
            sent = await reader.readexactly(int(head.lower().partition("content-length:")[2].partition("\r")[0] or 0))
            conditions.requests += 1
            conditions.arrivals.append(time.monotonic())
            await asyncio.sleep(conditions.latency)
            fault = chance.choice(FAULTS) if chance.random() < conditions.fault_rate else None
            if fault in ("reset", "stall"):
                await reader.read() if fault == "stall" else writer.transport.abort()
                return
            status, headers, body = _faulty(fault, chance) if fault else _answer(web, head.split(" ")[1], sent)
            writer.write(f"HTTP/1.1 {status} -\r\n{headers}\r\nContent-Length: {len(body)}\r\n\r\n".encode() + body)
            await writer.drain()


def _answer(web: Web, url: str, sent: bytes) -> tuple[int, str, bytes]:
    reply = web.answer(url, sent.decode(errors="replace"))
    location = f"Location: {reply.location}\r\n" if reply.location else ""
    return reply.status, f"{location}Content-Type: {reply.media}; charset=utf-8", reply.body.encode()


def _faulty(fault: str, chance: random.Random) -> tuple[int, str, bytes]:
    if fault == "bomb":
        return 200, "Content-Type: text/html\r\nContent-Encoding: gzip", _bomb()
    if fault == "garbage":
        return 200, "Content-Type: text/html", chance.randbytes(4000)
    return int(fault), "Retry-After: 1", b""


@cache
def _bomb() -> bytes:
    return gzip.compress(bytes(2**30))


def database_setting(folder: str | Path) -> list[str]:
    return ["-s", f"SMARTCRAWLER_DATABASE_URL=sqlite:///{folder}/crawl.db"]
