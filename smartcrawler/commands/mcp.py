"""scrapy mcp."""

import argparse
from contextlib import suppress
from importlib.util import find_spec

from smartcrawler import cli
from smartcrawler.api.settings import changed_settings
from smartcrawler.errors import BadInputError, SmartCrawlerError
from smartcrawler.options.config import Config


class Command(cli.OwnCommand):
    """Serve an agent by the Model Context Protocol, on standard input and output."""

    def syntax(self) -> str:
        return "[options]"

    def execute(self, config: Config, args: list[str], opts: argparse.Namespace) -> None:
        if args:
            raise BadInputError(f"unexpected {args[0]!r}")
        if not find_spec("mcp"):
            raise SmartCrawlerError("this needs the MCP SDK: pip install '.[mcp]' in SmartCrawler's folder")
        from smartcrawler.api.served import ServedLibrary
        from smartcrawler.mcp.server import build_server

        with suppress(KeyboardInterrupt):
            build_server(ServedLibrary(changed_settings(self.settings))).run("stdio")
