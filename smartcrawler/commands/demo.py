"""scrapy demo."""

import argparse
import os
import shlex
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from threading import Event

from smartcrawler import cli
from smartcrawler.errors import SmartCrawlerError
from smartcrawler.options.config import PREFIX, Config

_DATABASE_FILE = "smartcrawler-demo.db"
_TABLE_FILE = "smartcrawler-demo.xlsx"
_FIRST_PORT = 8710  # the tutorial shows these addresses
_OWN_COMMAND = [sys.executable, "-m", "smartcrawler"]


class Command(cli.OwnCommand):
    """Find and collect the databases of a small bundled web on loopback."""

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument("--serve", action="store_true", help="then open the web page, while the sites still answer")
        parser.add_argument("--sites", action="store_true", help="only serve the sites, to try commands on them")

    def execute(self, config: Config, args: list[str], opts: argparse.Namespace) -> None:
        from smartcrawler.demo.server import serving

        if opts.sites:
            _serve_sites()
            return
        # The sites get new ports each time, so an earlier demo's rows would lead nowhere.
        for ending in ("", "-wal", "-shm"):
            Path(_DATABASE_FILE + ending).unlink(missing_ok=True)
        for name in [name for name in os.environ if name.startswith(PREFIX)]:
            del os.environ[name]
        os.environ["no_proxy"] = "*"
        with serving() as urls:
            settings = _settings_for(urls) | {"DOWNLOAD_DELAY": "0", "AUTOTHROTTLE_ENABLED": "0"}
            _run(["crawl", "site_locator", "-a", "keyword=bird"], settings)
            _run(["vet", "bird", "--reject", urls["club"], "--note", "It searches only its own pages"], settings)
            _run(["crawl", "surface", "-a", "keyword=bird"], settings)
            _run(["export", "bird", "--merge", "-O", _TABLE_FILE], settings)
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


def _settings_for(urls: dict[str, str]) -> dict[str, str]:
    own = {"DATABASE_URL": f"sqlite:///{_DATABASE_FILE}", "PROVIDERS": "searxng", "SEARXNG_URL": urls["engine"]}
    return {PREFIX + name: value for name, value in (own | {"EMBEDDING_MODEL": "none", "ALLOW_PRIVATE": "1"}).items()}


def _serve_sites() -> None:
    from smartcrawler.demo.server import serving

    with serving(_FIRST_PORT) as urls, suppress(KeyboardInterrupt):
        settings = _settings_for(urls) | {f"{PREFIX}DATABASE_URL": "sqlite:///practice.db", "no_proxy": "127.0.0.1"}
        print("The sites answer until you press Ctrl-C. In another terminal, paste these lines:")
        print(*(f"export {name}={value}" for name, value in settings.items()), sep="\n", flush=True)
        Event().wait()


def _run(command: list[str], settings: dict[str, str]) -> None:
    print(f"\n$ {cli.program()} {shlex.join(command)}", flush=True)
    options = (f"--set={name}={value}" for name, value in settings.items())
    if subprocess.run([*_OWN_COMMAND, *command, *options], check=False).returncode:
        raise SmartCrawlerError(f"the demo's command {' '.join(command[:2])} failed")
