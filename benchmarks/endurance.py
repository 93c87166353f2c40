"""Long, polite and unlucky crawls of the simulated web."""

import argparse
import asyncio
import time
from tempfile import TemporaryDirectory

from benchmarks.shared import NO_DELAYS, SCRAPY
from benchmarks.simulation import (
    ENGINE,
    Conditions,
    database_setting,
    found_at,
    in_parallel,
    run_through,
    serving,
    web_of,
)


def locate(keyword: str, budget: int, conditions: Conditions, *options: str, seed: int = 1) -> tuple[float, float]:
    async def crawl():
        arguments = ["-a", f"keyword={keyword}", "-a", f"max_requests={budget}", "--nolog", *ENGINE, *options]
        async with serving(web_of(seed), conditions) as address:
            return await run_through(address, [*SCRAPY, "crawl", "site_locator", *arguments, *database_setting(folder)])

    with TemporaryDirectory() as folder:
        return asyncio.run(crawl())


def growth() -> None:
    """CPU time for each request, and memory, as a crawl grows. The keyword is broad, so that the crawl is long."""
    for budget in (5_000, 50_000):
        seconds, memory = locate("country", budget, conditions := Conditions(), *NO_DELAYS)
        print(
            f"{conditions.requests} requests: {1000 * seconds / conditions.requests:.1f} ms each, {memory:.0f} MiB",
            flush=True,
        )


def politeness() -> None:
    web, started = web_of(1), time.monotonic()
    locate("bird", 2000, conditions := Conditions(latency=0.2))
    found = len(found_at(web, web.profile.topics[0]))
    print(f"{conditions.requests} requests in {time.monotonic() - started:.0f} s, {found} deep sites")


def faulty_and_clean(seed: int, number: int) -> tuple[int, int, int, float]:
    web = web_of(seed)
    topic = web.profile.topics[number]
    _, memory = locate(
        topic.keyword, 2000, conditions := Conditions(fault_rate=0.2), *NO_DELAYS, "-s", "DOWNLOAD_TIMEOUT=3", seed=seed
    )
    faulty, good_replies = len(found_at(web, topic)), len(web.log)
    locate(topic.keyword, good_replies, Conditions(), *NO_DELAYS, seed=seed)
    return faulty, len(found_at(web, topic)), conditions.requests, memory


def faults() -> None:
    faulty, clean, requests, memory = zip(
        *in_parallel(faulty_and_clean, [(seed, n) for seed in (1, 2, 3) for n in range(4)]), strict=True
    )
    print(f"{sum(faulty)} deep sites with faults and {sum(clean)} without: {sum(faulty) / sum(clean):.0%}")
    print(f"at most {max(requests)} of 2000 requests and {max(memory):.0f} MiB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trial", choices=("growth", "politeness", "faults"))
    globals()[parser.parse_args().trial]()
