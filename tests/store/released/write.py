"""Writes the sample database of a release: python -m tests.store.released.write CHECKOUT FORMAT_VERSION"""

import lzma
import sqlite3
import sys
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.support.project import Project, wait_until
from tests.support.sites import Site, as_proxy
from tests.support.webs import Catalogue, library, searxng

SAMPLES = Path(__file__).parent
# Behind a proxy the sites keep their URLs from one run to the next.
WEB = as_proxy(
    {
        "engine.test": searxng(["http://museum.test/", "http://library.test/"]),
        "museum.test": Catalogue().pages,
        "library.test": library(40),
    }
)


def use_web(project, proxy):
    project.environment["http_proxy"] = proxy.url
    project.configure(providers="searxng", searxng_url="http://engine.test")


def save_database(file, sample):
    """Compresses it, without the name of the host that wrote it."""
    with closing(sqlite3.connect(file)) as connection:
        connection.executescript("UPDATE runs SET host = 'sample'; VACUUM")
    sample.write_bytes(lzma.compress(file.read_bytes()))


def write(checkout, version):
    """An interrupted site_locator crawl, and a surface run that ends in the middle of a list."""
    with TemporaryDirectory() as folder, closing(Site("127.0.0.1", WEB)) as proxy:
        project, file = Project(Path(folder), checkout=checkout), Path(folder, "crawl.db")
        use_web(project, proxy)
        locating = project.start_crawl("site_locator", settings={"DOWNLOAD_DELAY": 0.2})
        wait_until(lambda: len(proxy.log) > 20)
        locating.terminate()
        project.finish(locating)
        project.crawl("surface", seeds="http://museum.test/", details="true", max_requests=20)
        (SAMPLES / f"{version}.json.xz").write_bytes(
            lzma.compress(project.run("export", "bird", "--json").out.encode())
        )
        save_database(file, SAMPLES / f"{version}.db.xz")


if __name__ == "__main__":
    write(Path(sys.argv[1]), sys.argv[2])
