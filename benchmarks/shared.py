"""Where the benchmarks' data lies, and how they run the crawler."""

import os
import shlex
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import ThreadingHTTPServer
from pathlib import Path
from threading import Thread

ROOT = Path(__file__).parent.parent
SHARED = Path(os.environ.get("BENCHMARK_DATA", ROOT.parent / "shared"))
SCRAPY = [sys.executable, "-m", "scrapy"]
NO_DELAYS = ["-s", "DOWNLOAD_DELAY=0", "-s", "AUTOTHROTTLE_ENABLED=0"]

os.environ.setdefault("SMARTCRAWLER_EMBEDDING_MODEL", "none")  # a benchmark of meaning asks for the model itself


def command_line(*parts: str) -> str:
    """A command for the simulated web's scorer, whose {placeholders} stay as they are."""
    return " ".join([shlex.join(SCRAPY), *parts, *NO_DELAYS, "-s", "SMARTCRAWLER_DATABASE_URL=sqlite:///{out}.db"])


def measured(
    command: list[str], environment: dict[str, str] | None = None, checkout: Path = ROOT
) -> tuple[float, float]:
    """Run a command and give its CPU seconds and its peak memory in MiB."""
    process = subprocess.Popen(
        command,
        cwd=checkout,
        env=os.environ | (environment or {}),
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"failed: {shlex.join(command)}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


@contextmanager
def serving(handler, host: str = "127.0.0.1") -> Iterator[str]:
    """Serve on a free port, and give the URL."""
    ThreadingHTTPServer.request_queue_size = 256
    with ThreadingHTTPServer((host, 0), handler) as server:
        Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield f"http://{host}:{server.server_port}/"
        server.shutdown()
