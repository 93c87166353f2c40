"""scrapy doctor."""

import argparse

from scrapy.crawler import Crawler

from smartcrawler import cli
from smartcrawler.options.config import Config
from smartcrawler.terminal.screen import Screen


class Command(cli.OwnCommand):
    """Check the database, the browser and each provider."""

    def syntax(self) -> str:
        return "[KEYWORD] [options]"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        cli.add_json_option(parser)

    def execute(self, config: Config, args: list[str], opts: argparse.Namespace) -> None:
        from smartcrawler.search import checks
        from smartcrawler.search.runner import run_beside_engine

        found = [checks.check_database(config)]
        found += [checks.check_model(config.embedding_model)] if config.embedding_model else []

        async def check(crawler: Crawler) -> None:
            found.append(await checks.check_browser(crawler))
            found.extend(await checks.check_providers(crawler, config, " ".join(args) or "library"))

        self.settings.set("LOG_LEVEL", "ERROR", "spider")
        run_beside_engine(self.settings, config, check)
        if opts.json:
            cli.print_json([result._asdict() for result in found])
        else:
            screen = Screen()
            for result in found:
                screen.line(
                    f"{result.status:8}{result.name:12}{result.detail}", "" if result.status == "ok" else "bold"
                )
                if result.fix:
                    screen.line(f"{'':20}{result.fix}")
        self.exitcode = int(any(result.status == "failed" for result in found))
