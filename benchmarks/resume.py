"""The CPU time of resuming a long crawl, beside another checkout's: python -m benchmarks.resume --against CHECKOUT"""

import argparse
import asyncio
import shutil
import subprocess
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.shared import NO_DELAYS, ROOT, SCRAPY
from benchmarks.simulation import ENGINE, Conditions, behind_proxy, database_setting, run_through, serving, web_of

REQUESTS, REPEATS = 15_000, 3


def command(folder: Path, budget: int) -> list[str]:
    """The keyword is broad, so that the crawl does not run dry."""
    arguments = ["-a", "keyword=country", "-a", f"max_requests={budget}", "-a", "resume=true", "--nolog"]
    return [*SCRAPY, "crawl", "site_locator", *arguments, *ENGINE, *NO_DELAYS, *database_setting(folder)]


async def crawl(checkout: Path, folder: Path, *, killed: bool) -> None:
    folder.mkdir()
    async with serving(web_of(1), conditions := Conditions()) as address:
        budget = 2 * REQUESTS if killed else REQUESTS
        process = subprocess.Popen(command(folder, budget), cwd=checkout, env=behind_proxy(address))
        while process.poll() is None:
            if killed and conditions.requests >= REQUESTS:
                process.kill()
            await asyncio.sleep(0.05)
    assert conditions.requests >= REQUESTS, "the crawl ended early"


async def resume(checkout: Path, folder: Path) -> float:
    """The CPU seconds of a whole process that resumes a copy of the crawl, makes ten requests and ends."""
    with TemporaryDirectory() as copy:
        shutil.copytree(folder, copy, dirs_exist_ok=True)
        async with serving(web_of(1), conditions := Conditions()) as address:
            seconds, _ = await run_through(address, command(Path(copy), 10), checkout)
    assert conditions.requests == 10
    return seconds


async def main(other: Path) -> None:
    with TemporaryDirectory() as folder:
        trials = {
            "other checkout": (other, Path(folder, "other"), False),
            "after a normal end": (ROOT, Path(folder, "ended"), False),
            "after kill -9": (ROOT, Path(folder, "killed"), True),
        }
        for checkout, place, killed in trials.values():
            await crawl(checkout, place, killed=killed)
        rounds = [[await resume(checkout, place) for checkout, place, _ in trials.values()] for _ in range(REPEATS)]
    seconds = [median(times) for times in zip(*rounds, strict=True)]
    for name, spent in zip(trials, seconds, strict=True):
        print(f"{name}: {spent:.1f} s, {spent / seconds[0]:.2f} of the other checkout's")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", type=Path, required=True, metavar="CHECKOUT")
    asyncio.run(main(parser.parse_args().against))
