"""CPU time and memory of `surface` on one source of 100,000 records, in turn with another checkout."""

import argparse
import os
import shlex
import subprocess
import sys
from pathlib import Path
from statistics import median

from benchmarks.shared import ROOT, SCRAPY, SHARED


def measure(checkout: Path) -> tuple[float, float]:
    command = [sys.executable, SHARED / "speed/large_source.py", "--sizes", "100000"]
    environment = os.environ | {"SCRAPY": shlex.join(SCRAPY), "PYTHONPATH": str(checkout)}
    table = subprocess.run(command, cwd=checkout, env=environment, capture_output=True, text=True, check=True).stdout
    _, seconds, memory, records = (cell.strip() for cell in table.splitlines()[-1].strip("|").split("|"))
    if records != "100,000":
        raise SystemExit(f"{checkout} got {records} records")
    return float(seconds), float(memory)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", type=Path, required=True, metavar="CHECKOUT")
    against = parser.parse_args().against.resolve()
    pairs = [(measure(ROOT), measure(against)) for _ in range(3)]
    for (seconds, memory), (other_seconds, other_memory) in pairs:
        print(f"{seconds:.1f} s and {memory:.0f} MiB, against {other_seconds:.1f} s and {other_memory:.0f} MiB")
    print(f"median ratio {median(ours[0] / other[0] for ours, other in pairs):.2f}")
