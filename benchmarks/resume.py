"""The CPU time of resuming a long crawl, from its snapshot and by replaying its whole journal."""

import asyncio
import shutil
import sqlite3
import subprocess
from contextlib import closing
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


async def crawl(folder: Path, *, killed: bool) -> None:
    folder.mkdir()
    async with serving(web_of(1), conditions := Conditions()) as address:
        budget = 2 * REQUESTS if killed else REQUESTS
        process = subprocess.Popen(command(folder, budget), cwd=ROOT, env=behind_proxy(address))
        while process.poll() is None:
            if killed and conditions.requests >= REQUESTS:
                process.kill()
            await asyncio.sleep(0.05)
    assert conditions.requests >= REQUESTS, "the crawl ended early"


async def resume(folder: Path, *, has_snapshot: bool) -> float:
    """The CPU seconds of a whole process that resumes a copy of the crawl, makes ten requests and ends."""
    with TemporaryDirectory() as copy:
        shutil.copytree(folder, copy, dirs_exist_ok=True)
        if not has_snapshot:
            with closing(sqlite3.connect(next(Path(copy).glob("*.db")))) as connection, connection:
                connection.execute("DELETE FROM snapshots")
        async with serving(web_of(1), conditions := Conditions()) as address:
            seconds, _ = await run_through(address, command(Path(copy), 10), ROOT)
    assert conditions.requests == 10
    return seconds


async def main() -> None:
    with TemporaryDirectory() as folder:
        ended, killed = Path(folder, "ended"), Path(folder, "killed")
        await crawl(ended, killed=False)
        await crawl(killed, killed=True)
        trials = {"a full replay": (ended, False), "after a normal end": (ended, True), "after kill -9": (killed, True)}
        rounds = [[await resume(x, has_snapshot=has) for x, has in trials.values()] for _ in range(REPEATS)]
    seconds = [median(times) for times in zip(*rounds, strict=True)]
    for name, spent in zip(trials, seconds, strict=True):
        print(f"{name}: {spent:.1f} s, {spent / seconds[0]:.2f} of a full replay")


if __name__ == "__main__":
    asyncio.run(main())
