"""scrapy serve."""

import argparse
import socket

from smartcrawler import cli
from smartcrawler.api.settings import changed_settings
from smartcrawler.errors import BadInputError, SmartCrawlerError
from smartcrawler.options.config import Config
from smartcrawler.store.db.database import Database


class Command(cli.OwnCommand):
    """Serve the search page."""

    def syntax(self) -> str:
        return "[options]"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument("--port", type=int, default=8700, help="default: 8700; 0 takes a free one")
        parser.add_argument("--host", default="127.0.0.1", help="the address to listen on (default: 127.0.0.1)")
        parser.add_argument(
            "--allow-host", action="append", default=[], metavar="NAME", help="a further name for the server"
        )

    def execute(self, config: Config, args: list[str], opts: argparse.Namespace) -> None:
        from smartcrawler.api.served import ServedLibrary
        from smartcrawler.search.runner import run_beside_engine
        from smartcrawler.web.server import serve

        if args or not 0 <= opts.port < 2**16:
            raise BadInputError(f"unexpected {args[0]!r}" if args else "--port must be from 0 to 65535")
        Database.open(config.database_url).close()
        library = ServedLibrary(changed_settings(self.settings))
        is_ipv6 = ":" in opts.host
        try:
            listener = socket.create_server(
                (opts.host, opts.port), family=socket.AF_INET6 if is_ipv6 else socket.AF_INET
            )
        except OSError as error:
            cause = (error.strerror or str(error)).partition(" (while")[0]
            raise SmartCrawlerError(
                f"cannot listen on {opts.host} port {opts.port}: {cause}; see --port and --host"
            ) from None
        host = f"[{opts.host}]" if is_ipv6 else opts.host
        print(f"Search at http://{host}:{listener.getsockname()[1]}/ (Ctrl-C stops it)", flush=True)
        names = [opts.host, *opts.allow_host]
        run_beside_engine(
            self.settings, config, lambda crawler: serve(crawler, config, library, listener, names, cli.program())
        )
