"""The CPU time of the commands that only read, in pairs with another checkout's."""

import argparse
import lzma
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.shared import ROOT, SCRAPY, measured

DATABASE = ROOT / "tests/store/released/0001.db.xz"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", type=Path, required=True, metavar="CHECKOUT")
    parser.add_argument("--pairs", type=int, default=9)
    options = parser.parse_args()
    with TemporaryDirectory() as folder:
        sides = {ROOT: Path(folder, "ours.db"), options.against: Path(folder, "theirs.db")}
        for path in sides.values():
            path.write_bytes(lzma.decompress(DATABASE.read_bytes()))
        for command in (["report", "bird"], ["search", "heron"], ["export", "bird", "-O", f"{folder}/feed.csv"]):
            # The first pair migrates the database and compiles the code.
            _, *pairs = [[seconds(command, *side) for side in sides.items()] for _ in range(options.pairs + 1)]
            ours, theirs = map(median, zip(*pairs, strict=True))
            ratio = median(first / second for first, second in pairs)
            print(f"{command[0]}: {ours:.2f} s against {theirs:.2f} s, median ratio {ratio:.2f}", flush=True)


def seconds(command: list[str], checkout: Path, database: Path) -> float:
    environment = {"SMARTCRAWLER_DATABASE_URL": f"sqlite:///{database}", "SMARTCRAWLER_PROVIDERS": "none"}
    return measured([*SCRAPY, *command], environment | {"PYTHONDONTWRITEBYTECODE": ""}, checkout)[0]


if __name__ == "__main__":
    main()
