"""The CPU time of a crawl of one page, and of the commands that only read, beside a stock Scrapy spider's start."""

import argparse
import lzma
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.portal import API, portal
from benchmarks.shared import NO_DELAYS, ROOT, SCRAPY, measured, serving

DATABASE = ROOT / "tests/store/released/0001.db.xz"
STOCK_SPIDER = """
import scrapy
class One(scrapy.Spider):
    name, start_urls = "one", [{url!r}]
    def parse(self, response):
        yield {{"url": response.url}}
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, default=9)
    pairs = parser.parse_args().pairs
    with TemporaryDirectory() as scratch, serving(portal(10)) as url:
        folder = Path(scratch)
        (folder / "stored.db").write_bytes(lzma.decompress(DATABASE.read_bytes()))
        (folder / "one.py").write_text(STOCK_SPIDER.format(url=url + API))
        commands = {
            "crawl": ["crawl", "surface", "-a", "keyword=bird", "-a", f"seeds={url}{API}", *NO_DELAYS],
            "report": ["report", "bird"],
            "search": ["search", "heron"],
            "export": ["export", "bird", "-O", f"{folder}/feed.csv"],
        }

        def pair(name: str) -> tuple[float, float]:
            database = folder / (f"{time.monotonic_ns()}.db" if name == "crawl" else "stored.db")
            own = {"SMARTCRAWLER_DATABASE_URL": f"sqlite:///{database}", "SMARTCRAWLER_PROVIDERS": "none"}
            usual = {"PYTHONDONTWRITEBYTECODE": "", "no_proxy": "*"}
            stock = measured([*SCRAPY, "runspider", "one.py"], usual, folder)
            return measured([*SCRAPY, *commands[name]], usual | own)[0], stock[0]

        for name in commands:
            _, *times = (pair(name) for _ in range(pairs + 1))  # the first migrates the database and compiles the code
            ours, stock = map(median, zip(*times, strict=True))
            print(
                f"{name}: {ours:.2f} s against {stock:.2f} s, {median(a / b for a, b in times):.2f} times", flush=True
            )


if __name__ == "__main__":
    main()
