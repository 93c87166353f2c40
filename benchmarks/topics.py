"""Finding what is on a topic: real databases, the same by a foreign keyword, and the records within six catalogues.

python -m benchmarks.topics databases | translated | records
"""

import argparse
import json
import shlex
import sys
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.catalogues import run
from benchmarks.shared import SCRAPY, SHARED
from smartcrawler.crawl.encoder import Encoder
from smartcrawler.options.config import DEFAULT_MODEL
from tests.support.project import Project
from tests.support.providers import wikidata
from tests.support.sites import Site

SCORER = SHARED / "realdata/score_topics.py"
TRANSLATIONS = {
    "bird": ("Vögel", "de"),
    "earthquake": ("Erdbeben", "de"),
    "astronomy": ("Astronomie", "de"),
    "cancer": ("cáncer", "es"),
    "soil": ("suelo", "es"),
}


def databases() -> None:
    """The constants were set on every other topic, from the first on."""
    topics = list(json.loads((SHARED / "realdata/topics.json").read_text()))
    for label, half in (("tuned on", topics[::2]), ("set aside", topics[1::2])):
        print(label, run(SCORER, *half, "--command", shlex.join(SCRAPY)), sep="\n")


def translated() -> None:
    """Wikidata is a stand-in that knows only each topic's two names."""
    rules = json.loads((SHARED / "realdata/topics.json").read_text())
    items = "".join(
        f':{english} rdfs:label "{english}"@en, "{name}"@{code}; wdt:P279 :thing; wikibase:sitelinks 99.\n'
        for english, (name, code) in TRANSLATIONS.items()
    )
    with TemporaryDirectory() as folder, closing(Site("127.0.0.1", wikidata(items=items))) as server:
        topics = Path(folder, "topics.json")
        topics.write_text(json.dumps({name: rules[english] for english, (name, _) in TRANSLATIONS.items()}))
        for providers in ("searxng,wikidata", "searxng"):
            settings = [f"SMARTCRAWLER_PROVIDERS={providers}", f"SMARTCRAWLER_WIKIDATA_URL={server.url}"]
            command = shlex.join(["env", "no_proxy=127.0.0.1", *settings, *SCRAPY])
            print(providers, run(SCORER, "--topics", topics, "--command", command), sep="\n")


def records() -> None:
    """It needs `catalogues.py serve` of the folder realweb to be running. A bird is what WordNet calls one."""
    sys.path.insert(0, str(SHARED / "realweb"))
    from catalogue_sites.marking import Truth
    from wordnet import kinds_of

    birds = {entry.id for entry in kinds_of("bird", "egg-laying")}
    manifest = json.loads((Path.home() / ".cache/smartcrawler-realweb/catalogues/manifest.json").read_text())
    print("| Site | Birds | Kept | Birds kept | Requests |")
    for site in (site for site in manifest["sites"] if site.get("truth")):
        held = list(map(json.loads, Path(site["truth"]).read_text().splitlines()))
        with TemporaryDirectory() as folder:
            project, truth = Project(Path(folder)), Truth(held, site["records"]["url_regex"])
            project.environment["XDG_CACHE_HOME"] = str(Path.home() / ".cache")
            project.configure(embedding_model=DEFAULT_MODEL)
            crawl = project.finish(
                project.start_crawl("surface", "--json", seeds=site["url"], scope="topic", details="false")
            )
        kept = [truth.match(row) for row in crawl.rows("record")]
        right = len(birds & {record["id"] for record in kept if record})
        exist = sum(record["id"] in birds for record in held)
        print(f"| {site['name']} | {exist} | {len(kept)} | {right} | {crawl.json['requests']} |", flush=True)


if __name__ == "__main__":
    parts = {"databases": databases, "translated": translated, "records": records}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    part = parts[parser.parse_args().part]
    Encoder(DEFAULT_MODEL)  # downloads it now, since the crawls are behind a proxy
    part()
