"""Writes a release's unfinished harvests: python -m tests.store.released.write_harvests CHECKOUT FORMAT_VERSION"""

import json
import lzma
import sys
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.store.released.write import save_database
from tests.support.project import Project
from tests.support.repository import DESCRIPTIONS, FORM, Repository
from tests.support.sites import Site, as_proxy

SAMPLES = Path(__file__).parent / "harvests"
SIZE = 95
SEEDS = {route: f"http://{route}.test/{path}" for route, path in (DESCRIPTIONS | {"html": ""}).items()}
WEB = as_proxy({f"{route}.test": Repository(SIZE).pages(FORM * (route == "html")) for route in SEEDS})


def write(checkout, version):
    """Stops a harvest by each route in the middle of its list, and notes the ids with which the release ends it."""
    with TemporaryDirectory() as folder, closing(Site("127.0.0.1", WEB)) as proxy:
        project, file = Project(Path(folder), checkout=checkout), Path(folder, "crawl.db")
        project.environment["http_proxy"] = proxy.url
        for route, seed in SEEDS.items():
            project.crawl(
                "surface", seeds=seed, details="false", max_requests={"html": 10, "wordpress": 11}.get(route, 7)
            )
        save_database(file, SAMPLES / f"{version}.db.xz")
        begun = len(project.run("export", "bird", "--kinds", "record", "--json").json)
        project.crawl("surface", seeds=" ".join(SEEDS.values()), details="false")
        ids = sorted(row["id"] for row in project.run("export", "bird", "--kinds", "record", "--json").json)
        (SAMPLES / f"{version}.json.xz").write_bytes(lzma.compress(json.dumps(ids).encode()))
        print(f"The sample has {begun} of {len(ids)} records.")


if __name__ == "__main__":
    write(Path(sys.argv[1]), sys.argv[2])
