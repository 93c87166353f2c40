"""How long stored results take with 100,000 pages, through the running server."""

import asyncio
import random
import re
import time
from itertools import accumulate
from pathlib import Path
from statistics import quantiles
from tempfile import TemporaryDirectory

import httpx

from smartcrawler.store.db import schema
from smartcrawler.store.db.database import Database
from smartcrawler.store.db.writer import Writer
from smartcrawler.store.state.topics import open_topic
from smartcrawler.store.views.top_ten import save_top_ten
from tests.support.project import Project
from tests.support.sites import word

PAGES, WORDS_PER_PAGE = 100_000, 250
WORDS = ["bird", *map(word, range(50_000))]
ZIPF = list(accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))


def fill(database: Database, chance: random.Random) -> None:
    topic = open_topic(database, "bird")
    writer = Writer(database, topic.id)
    blank = {column.name: column.type.python_type() for column in schema.pages.c[1:-1] if not column.nullable}

    async def write() -> None:
        for number in range(PAGES):
            said, site = chance.choices(WORDS, cum_weights=ZIPF, k=WORDS_PER_PAGE), f"s{number % 1000}.test"
            row = {"key": str(number), "site": site, "url": f"http://{site}/{number}", "listed": True, "links": []}
            writer.put(
                schema.pages,
                **blank | row | {"title": " ".join(said[:5]), "text": " ".join(said), "score": chance.random()},
            )
            if number % 2000 == 1999:
                await writer.flush()

    asyncio.run(write())
    save_top_ten(database, topic.id)


def main() -> None:
    chance = random.Random(1)
    with TemporaryDirectory() as folder:
        project = Project(Path(folder))
        fill(Database.open(project.database_url), chance)
        url = re.search(r"http://[^?]+", project.start("serve", "--port", "0").stdout.readline())[0]
        times = []
        with httpx.Client(base_url=url, trust_env=False, timeout=60) as server:
            server.get("/")
            for _ in range(300):
                query = " ".join(chance.choices(WORDS, cum_weights=ZIPF, k=chance.choice((1, 1, 2, 3))))
                started = time.perf_counter()
                server.get("/", params={"q": query}).raise_for_status()
                times.append(1000 * (time.perf_counter() - started))
        project.close()
    cuts = quantiles(times, n=20)
    print(f"median {cuts[9]:.0f} ms, 95th percentile {cuts[18]:.0f} ms")


if __name__ == "__main__":
    main()
