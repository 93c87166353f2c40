"""What twenty verdicts add to a second crawl. They come from the ground truth, on the sites that `vet` offers."""

import argparse
import asyncio
import json
import shlex
import shutil
import subprocess
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.shared import ROOT, SCRAPY
from benchmarks.simulation import LOCATE, PROFILES, Conditions, database_setting, in_parallel, score, serving, web_of

BUDGET = 2000


def crawl(web, topic, folder: Path) -> tuple[set[str], set[str]]:
    """The sites that its feed reports with a database, and those that it should."""

    async def run():
        async with serving(web, Conditions()) as address:
            command = f"{LOCATE} {shlex.join(database_setting(folder))} -O {shlex.quote(str(folder))}/feed.jsonl"
            await score.run(web, address, topic, command, BUDGET, 900)

    asyncio.run(run())
    rows = [json.loads(line) for line in (folder / "feed.jsonl").open()]
    found = {row["site"] for row in rows if row["kind"] == "site" and row["relevant"] and row["role"] == "database"}
    return found, set(score.targets(web, topic))


def vet(web, topic, folder: Path) -> set[str]:
    command = [*SCRAPY, "vet", topic.keyword, *database_setting(folder)]
    offered = [site["site"] for site in json.loads(subprocess.check_output([*command, "--json"], cwd=ROOT))]
    verdicts = [f"--{'accept' if web.sites[s].article.within(topic.category) else 'reject'}={s}" for s in offered]
    subprocess.check_output([*command, *verdicts], cwd=ROOT)
    return set(offered)


def trial(profile: str, seed: int, number: int) -> Counter:
    web, counts = web_of(seed, profile), Counter()
    topic = web.profile.topics[number]
    with TemporaryDirectory() as root:
        plain, vetted = Path(root, "plain"), Path(root, "vetted")
        plain.mkdir()
        crawl(web, topic, plain)
        shutil.copytree(plain, vetted)
        judged = vet(web, topic, vetted)
        for name, folder in (("without verdicts", plain), ("with verdicts", vetted)):
            found, wanted = crawl(web, topic, folder)
            for scope, left_out in (("all sites", set()), ("the other sites", judged)):
                sizes = {"right": found & wanted, "reported": found, "exist": wanted}
                counts.update({(name, scope, size): len(sites - left_out) for size, sites in sizes.items()})
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--profile", choices=PROFILES, default="crowded")
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3])
    options = parser.parse_args()
    topics = range(len(web_of(options.seeds[0], options.profile).profile.topics))
    counts = sum(in_parallel(trial, [(options.profile, s, n) for s in options.seeds for n in topics]), Counter())
    print("| Second crawl | Scored on | Precision | Recall | F1 |")
    for name, scope in dict.fromkeys(key[:2] for key in counts):
        right, reported, exist = (counts[name, scope, size] for size in ("right", "reported", "exist"))
        print(
            f"| {name} | {scope} | {right / reported:.2f} | {right / exist:.2f} | {2 * right / (reported + exist):.3f} |"
        )


if __name__ == "__main__":
    main()
