"""CPU time per page beside Scrapy's stock CrawlSpider, on Debian's Python and PostgreSQL documentation."""

import argparse
import json
import subprocess
import sys
from functools import partial
from http.server import SimpleHTTPRequestHandler
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.shared import NO_DELAYS, SCRAPY, SHARED, measured, serving

DOCS = {"python": "/usr/share/doc/python3.11/html", "postgresql": "/usr/share/doc/postgresql-doc-15/html"}


class Handler(SimpleHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *arguments):
        pass


def ours(url: str, budget: int) -> tuple[float, int, int]:
    """The CPU seconds, the pages and the database's bytes."""
    with TemporaryDirectory() as folder:
        feed = Path(folder, "feed.jsonl")
        arguments = ["keyword=database", f"seeds={url}", f"max_requests={budget}", "max_pages=5000", "max_depth=20"]
        options = [part for argument in arguments for part in ("-a", argument)]
        database = f"SMARTCRAWLER_DATABASE_URL=sqlite:///{folder}/crawl.db"
        seconds, _ = measured([*SCRAPY, "crawl", "in_site", *options, *NO_DELAYS, "-s", database, "-O", str(feed)])
        pages = sum(json.loads(line)["kind"] == "page" for line in feed.open())
        return seconds, pages, Path(folder, "crawl.db").stat().st_size


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    rounds = parser.parse_args().rounds
    if not all(Path(path, "index.html").exists() for path in DOCS.values()):
        parser.error("the pages are missing; install python3.11-doc and postgresql-doc-15")
    ratios = []
    with TemporaryDirectory() as root:
        for name, path in DOCS.items():
            Path(root, name).symlink_to(path)
        Path(root, "index.html").write_text(" ".join(f'<a href="{name}/index.html">{name}</a>' for name in DOCS))
        with serving(partial(Handler, directory=root)) as url:
            for _ in range(rounds):
                command = [sys.executable, str(SHARED / "speed/baselines.py"), "stock", url, "--limit", "5000"]
                stock = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
                # The baseline leaves out its start-up, so a crawl of one request is subtracted here.
                (start_up, _, _), (seconds, pages, size) = ours(url, 1), ours(url, 5000)
                per_page = 1000 * (seconds - start_up) / pages
                ratios.append(per_page / stock["cpu_ms_per_page"])
                times = f"stock {stock['cpu_ms_per_page']:.1f} ms, SmartCrawler {per_page:.1f} ms a page"
                print(f"{times} on {pages} pages ({start_up:.1f} s to start): ratio {ratios[-1]:.2f}", flush=True)
    print(f"median ratio {median(ratios):.2f}; {size / pages / 1000:.0f} kB a page on disk")


if __name__ == "__main__":
    main()
