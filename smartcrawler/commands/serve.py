"""scrapy serve."""

import argparse

from smartcrawler import cli
from smartcrawler.errors import BadInputError
from smartcrawler.options.config import Config
from smartcrawler.store.db.database import Database


class Command(cli.OwnCommand):
    """Serve the web page: crawl, vet, browse records and search."""

    def syntax(self) -> str:
        return "[options]"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument("--port", type=int, default=8700, help="default: 8700; 0 takes a free one")
        parser.add_argument("--host", default="127.0.0.1", help="the address to listen on (default: 127.0.0.1)")
        parser.add_argument(
            "--allow-host", action="append", default=[], metavar="NAME", help="a further name for the server"
        )
        parser.add_argument("--no-browser", action="store_true", help="only print the page's address")

    def execute(self, config: Config, args: list[str], opts: argparse.Namespace) -> None:
        from smartcrawler.web.server import listen, new_token, open_in_browser, serve

        if args or not 0 <= opts.port < 2**16:
            raise BadInputError(f"unexpected {args[0]!r}" if args else "--port must be from 0 to 65535")
        Database.open(config.database_url).close()
        listener, url = listen(opts.host, opts.port)
        token = config.token or new_token()
        print(f"Open {url}?token={token} (Ctrl-C stops it)", flush=True)
        print("Anyone who reaches the page may read it. Only the token lets you start and steer crawls.", flush=True)
        if not opts.no_browser:
            open_in_browser(f"{url}?token={token}")
        serve(self.settings, listener, [opts.host, *opts.allow_host], cli.program(), token)
