"""scrapy demo."""

import argparse
import os
import shlex
import subprocess
import sys
from pathlib import Path

from smartcrawler import cli
from smartcrawler.errors import SmartCrawlerError
from smartcrawler.options.config import PREFIX, Config

_DATABASE_FILE = "smartcrawler-demo.db"
_OWN_COMMAND = [sys.executable, "-m", "smartcrawler"]


class Command(cli.OwnCommand):
    """Crawl and surface a small bundled web on loopback."""

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument("--serve", action="store_true", help="then open the web page, while the sites still answer")

    def execute(self, config: Config, args: list[str], opts: argparse.Namespace) -> None:
        from smartcrawler.demo.server import serving

        # The sites get new ports each time, so an earlier demo's rows would lead nowhere.
        for ending in ("", "-wal", "-shm"):
            Path(_DATABASE_FILE + ending).unlink(missing_ok=True)
        for name in [name for name in os.environ if name.startswith(PREFIX)]:
            del os.environ[name]
        os.environ["no_proxy"] = "*"
        with serving() as urls:
            own = {
                "DATABASE_URL": f"sqlite:///{_DATABASE_FILE}",
                "PROVIDERS": "searxng",
                "SEARXNG_URL": urls["engine"],
                "EMBEDDING_MODEL": "none",
            }
            settings = {PREFIX + name: value for name, value in (own | {"ALLOW_PRIVATE": "1"}).items()}
            settings |= {"DOWNLOAD_DELAY": "0", "AUTOTHROTTLE_ENABLED": "0"}
            for spider in ("site_locator", "surface"):
                _crawl(spider, settings)
            if opts.serve:
                self._serve(settings)
            else:
                print("\nTo see it in your browser, with these sites running:")
                print(shlex.join([*_OWN_COMMAND, "demo", "--serve"]))

    def _serve(self, settings: dict[str, str]) -> None:
        from smartcrawler.web.server import listen, new_token, open_in_browser, serve

        (listener, url), token = listen("127.0.0.1", 0), new_token()
        url += f"crawl?keyword=bird&token={token}"
        print(f"\nSee it at {url} (Ctrl-C ends the demo)", flush=True)
        open_in_browser(url)
        self.settings.setdict(settings, "cmdline")
        serve(self.settings, listener, [], cli.program(), token)


def _crawl(spider: str, settings: dict[str, str]) -> None:
    crawl = ["crawl", spider, "-a", "keyword=bird"]
    print(f"\n$ {cli.program()} {' '.join(crawl)}", flush=True)
    options = (f"--set={name}={value}" for name, value in settings.items())
    if subprocess.run([*_OWN_COMMAND, *crawl, *options], check=False).returncode:
        raise SmartCrawlerError(f"the demo's {spider} crawl failed")
