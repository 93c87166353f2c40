"""The share of hidden records that 600 requests bring up, by the simulated web's own scorer."""

import argparse
import os
import subprocess
import sys
from statistics import mean

from benchmarks.shared import SHARED, command_line
from benchmarks.simulation import PROFILES, in_parallel

SURFACE = command_line(
    "crawl surface -a keyword={keyword} -a seeds={seeds} -a max_requests={budget} -a details=false --nolog",
    "-s SMARTCRAWLER_PROVIDERS=none",
)


def score(seed: int, profile: str) -> list[float]:
    command = [sys.executable, SHARED / "simweb/surfacing.py", "--seed", str(seed), "--command", SURFACE]
    command += ["--profile", PROFILES[profile]]
    environment = os.environ | {"PYTHONPATH": str(SHARED / "simweb")}
    last_line = subprocess.run(
        command, env=environment, capture_output=True, text=True, check=True
    ).stdout.splitlines()[-1]
    return [float(figure) for figure in last_line.split()[1::2]]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--profile", choices=PROFILES, default="default")
    profile = parser.parse_args().profile
    ours, peer, faults = zip(*in_parallel(score, [(seed, profile) for seed in (1, 2, 3)]), strict=True)
    print(f"coverage {mean(ours):.3f} {ours}, frequent words {mean(peer):.3f}, faults {sum(faults):.0f}")
