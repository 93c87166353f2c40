"""scrapy demo."""

import argparse
import os
import subprocess
import sys
from pathlib import Path

from smartcrawler import cli
from smartcrawler.errors import SmartCrawlerError
from smartcrawler.options.config import Config

_DATABASE = "smartcrawler-demo.db"


class Command(cli.OwnCommand):
    """Crawl and surface a small bundled web on loopback."""

    def execute(self, config: Config, args: list[str], opts: argparse.Namespace) -> None:
        from smartcrawler.demo.server import serving

        # The sites get new ports each time, so an earlier demo's rows would lead nowhere.
        for ending in ("", "-wal", "-shm"):
            Path(_DATABASE + ending).unlink(missing_ok=True)
        database = f"SMARTCRAWLER_DATABASE_URL=sqlite:///{_DATABASE}"
        environment = {name: value for name, value in os.environ.items() if not name.startswith("SMARTCRAWLER_")}
        with serving() as urls:
            settings = [database, "SMARTCRAWLER_PROVIDERS=searxng", f"SMARTCRAWLER_SEARXNG_URL={urls['engine']}"]
            settings += ["SMARTCRAWLER_ALLOW_PRIVATE=1", "DOWNLOAD_DELAY=0", "AUTOTHROTTLE_ENABLED=0"]
            for spider in ("site_locator", "surface"):
                crawl = ["crawl", spider, "-a", "keyword=bird"]
                print(f"\n$ {cli.program()} {' '.join(crawl)}", flush=True)
                command = [sys.executable, "-m", "smartcrawler", *crawl, *(f"--set={setting}" for setting in settings)]
                if subprocess.run(command, env=environment | {"no_proxy": "*"}, check=False).returncode:
                    raise SmartCrawlerError(f"the demo's {spider} crawl failed")
        print(f"\nTo search what it found: {cli.program()} serve -s {database} -s SMARTCRAWLER_PROVIDERS=none")
