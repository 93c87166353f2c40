"""One OAI-PMH repository, harvested by SmartCrawler and by Sickle. It needs `catalogues.py serve` to be running."""

import json
import sys
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.shared import NO_DELAYS, SCRAPY, measured

MANIFEST = Path.home() / ".cache/smartcrawler-realweb/catalogues/manifest.json"
RUNS = 5

# pycsw wants the format again beside each token, and its last token is "0". Sickle has to be told both.
WITH_SICKLE = """
import json, sys
from sickle import Sickle

class Harvester(Sickle):
    def harvest(self, **arguments):
        if arguments.get("resumptionToken") == "0":
            raise StopIteration
        return super().harvest(**{"metadataPrefix": "oai_dc", **arguments})

with open(sys.argv[2], "w") as feed:
    for record in Harvester(sys.argv[1]).ListRecords():
        print(json.dumps({"data": record.metadata}), file=feed)
"""


def records_in(feed: Path) -> list[dict[str, list[str]]]:
    """Each record's Dublin Core fields, as lists."""
    found = (json.loads(line)["data"] for line in feed.open())
    listed = (
        {n: v if isinstance(v, list) else [v] for n, v in data.items() if n != "oai_identifier"} for data in found
    )
    return sorted(listed, key=lambda data: data["identifier"])


def main() -> None:
    manifest = json.loads(MANIFEST.read_text())
    [url] = [site["protocols"]["oai-pmh"] for site in manifest["sites"] if site["name"] == "pycsw"]
    log, records = Path(manifest["access_log"]), {}
    with TemporaryDirectory() as folder:
        feed = Path(folder, "feed.jsonl")
        commands = {
            "SmartCrawler": [*SCRAPY, "crawl", "surface", "-a", "keyword=bird", "-a", f"seeds={url}", "-a", "kinds=record", *NO_DELAYS, "-O", str(feed)],
            "Sickle": [sys.executable, "-c", WITH_SICKLE, url, str(feed)],
        }  # fmt: skip
        for name, command in commands.items():
            before, seconds = log.read_bytes().count(b"\n"), []
            for run in range(RUNS):
                own = {"SMARTCRAWLER_DATABASE_URL": f"sqlite:///{folder}/{run}.db", "SMARTCRAWLER_PROVIDERS": "none"}
                seconds.append(measured(command, own | {"no_proxy": "*"})[0])
            records[name], requests = records_in(feed), (log.read_bytes().count(b"\n") - before) // RUNS
            print(f"{name}: {len(records[name])} records, {requests} requests, {median(seconds):.1f} s of CPU")
    print("The records are", "the same" if records["SmartCrawler"] == records["Sickle"] else "NOT the same")


if __name__ == "__main__":
    main()
