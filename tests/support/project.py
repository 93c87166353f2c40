"""Runs the commands as a user does."""

import json
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from sqlalchemy import text

from smartcrawler import Library
from smartcrawler.store.db.database import Database
from tests.support.forked import run_forked

ROOT = Path(__file__).parents[2]
NO_DELAYS = {"DOWNLOAD_DELAY": 0, "AUTOTHROTTLE_ENABLED": 0}
_TIMEOUT_SECONDS = 240


@dataclass
class Outcome:
    status: int
    out: str
    err: str
    feed: list

    def rows(self, kind):
        return [row for row in self.feed if row["kind"] == kind]

    def urls(self, kind):
        return sorted(row["url"] for row in self.rows(kind))

    def site(self, site):
        [row] = [row for row in self.rows("site") if row["site"] == site.name]
        return row

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def as_fed(self):
        """The exported records without their copies, which a crawl's own feed cannot know."""
        return [{name: value for name, value in row.items() if name != "same_as"} for row in self.json]


class Project:
    def __init__(self, folder, database_url=None, checkout=ROOT):
        self.folder, self.checkout = folder, checkout
        self.database_url = database_url or f"sqlite:///{folder}/crawl.db"
        inherited = {
            n: v for n, v in os.environ.items() if "proxy" not in n.lower() and not n.startswith("SMARTCRAWLER_")
        }
        own = {"SMARTCRAWLER_DATABASE_URL": self.database_url, "SMARTCRAWLER_PROVIDERS": "none"}
        own["SMARTCRAWLER_EMBEDDING_MODEL"] = "none"
        self.environment = inherited | own | {"COLUMNS": "200", "XDG_CACHE_HOME": str(folder / "cache")}
        self.processes, self._feeds = [], count()

    def configure(self, **settings):
        self.environment |= {f"SMARTCRAWLER_{name.upper()}": str(value) for name, value in settings.items()}

    def start(self, *arguments, **options):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | options
        command = [sys.executable, "-m", "scrapy", *map(str, arguments)]
        self.processes.append(subprocess.Popen(command, cwd=self.checkout, env=self.environment, **pipes))
        return self.processes[-1]

    def finish(self, process, status=0):
        streams = process.communicate(timeout=_TIMEOUT_SECONDS)
        return _outcome(subprocess.CompletedProcess(process.args, process.returncode, *streams), status)

    def run(self, *arguments, status=0):
        if self.checkout != ROOT or self.environment.get("PYTHONPATH") != os.environ.get("PYTHONPATH"):
            return self.finish(self.start(*arguments), status)
        return _outcome(run_forked(list(map(str, arguments)), ROOT, self.environment, _TIMEOUT_SECONDS), status)

    def answer(self, typed, *arguments):
        """Run a command that asks questions."""
        process = self.start(*arguments, stdin=subprocess.PIPE)
        process.stdin.write(typed)
        return self.finish(process)

    def start_crawl(self, spider, *options, **arguments):
        return self.start(*self._crawl_command(spider, *options, **arguments))

    def crawl(self, spider, *options, status=0, **arguments):
        return self.run(*self._crawl_command(spider, *options, **arguments), status=status)

    def _crawl_command(self, spider, *options, settings=None, **arguments):
        given = [
            part for name, value in ({"keyword": "bird"} | arguments).items() for part in ("-a", f"{name}={value}")
        ]
        given += [f"--set={name}={value}" for name, value in (NO_DELAYS | (settings or {})).items()]
        return "crawl", spider, *given, "-O", self.folder / f"feed-{next(self._feeds)}.jsonl", *options

    def report(self, keyword="bird"):
        return self.run("report", keyword, "--json").json

    def library(self):
        return Library(self.database_url)

    def sql(self, statement):
        database = Database.open(self.database_url)
        with database.writing() as connection:
            result = connection.execute(text(statement))
            rows = [tuple(row) for row in result] if result.returns_rows else []
        database.close()
        return rows

    def close(self):
        for process in self.processes:
            process.kill()
            process.communicate()


def _outcome(ended, status):
    assert status is None or ended.returncode == status, ended.stderr + ended.stdout
    assert "Traceback" not in ended.stderr, ended.stderr
    feed = next((Path(part) for part in ended.args if part.endswith(".jsonl")), None)
    rows = [json.loads(line) for line in feed.open()] if feed and feed.exists() else []
    return Outcome(ended.returncode, ended.stdout, ended.stderr, rows)


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.01)
    return result
