import os
import subprocess
import sys
from contextlib import closing
from importlib.util import find_spec
from itertools import count
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from smartcrawler.browser.program import browser_on_path
from smartcrawler.crawl.encoder import Encoder
from smartcrawler.errors import SmartCrawlerError
from smartcrawler.options.config import DEFAULT_MODEL
from smartcrawler.store.db.database import Database
from tests.support import postgres
from tests.support.keeping import Shelf
from tests.support.project import Project
from tests.support.sites import Site
from tests.support.webs import SmallWeb

settings.register_profile(
    "seeded", derandomize=True, max_examples=150, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

# A test that uses one of these, directly or through another fixture, is marked e2e.
E2E_FIXTURES = {"project", "chromium", "postgres_server", "wheel_folder", "encoder"}

os.environ["SMARTCRAWLER_EMBEDDING_MODEL"] = "none"  # only a test that asks for the model waits for it

_database_numbers = count()


def pytest_xdist_auto_num_workers():
    """One more than there are cores, since many tests wait for a server or a browser."""
    return (os.cpu_count() or 1) + 1


@pytest.hookimpl(tryfirst=True)  # before -m selects by the marks
def pytest_collection_modifyitems(items):
    for item in items:
        if E2E_FIXTURES.intersection(item.fixturenames):
            item.add_marker(pytest.mark.e2e)


@pytest.fixture(autouse=True)
def only_e2e_tests_start_python(request, monkeypatch):
    """Fails a test that starts Python or one of its scripts without the mark, which would slow `make quick`."""
    start = subprocess.Popen.__init__

    def checked(process, args, *more, **options):
        if isinstance(args, (list, tuple)) and Path(args[0]).parent == Path(sys.executable).parent:
            pytest.fail("this test starts a process, so it needs the fixture `project` or the mark e2e")
        start(process, args, *more, **options)

    if not request.node.get_closest_marker("e2e"):
        monkeypatch.setattr(subprocess.Popen, "__init__", checked)


def skip_without(what):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is not installed")


@pytest.fixture
def serve():
    """Starts sites, each on a loopback address of its own where the system has several."""
    sites = []

    def start(pages, host=None, **options):
        try:
            sites.append(Site(host or f"127.0.2.{len(sites) + 1}", pages, **options))
        except OSError:
            sites.append(Site("127.0.0.1", pages, **options))
        return sites[-1]

    yield start
    for site in sites:
        site.close()


@pytest.fixture
def project(tmp_path):
    project = Project(tmp_path)
    yield project
    project.close()


@pytest.fixture
def shelf(tmp_path):
    with closing(Shelf(tmp_path)) as shelf:
        yield shelf


@pytest.fixture
def web(serve, project):
    return SmallWeb.build(serve, project)


@pytest.fixture(scope="session")
def chromium():
    return browser_on_path() or skip_without("Chromium")


@pytest.fixture(scope="session")
def encoder():
    """The model is downloaded once, into the hub's usual cache."""
    try:
        return Encoder(DEFAULT_MODEL)
    except SmartCrawlerError as error:
        return skip_without(f"The embedding model ({error})")


@pytest.fixture(scope="session")
def postgres_server():
    programs = postgres.find_programs() if find_spec("psycopg") else None
    with postgres.running(programs or skip_without("PostgreSQL")) as server:
        yield server.url


@pytest.fixture
def postgres_url(postgres_server):
    import psycopg

    name = f"test_{next(_database_numbers)}"
    with psycopg.connect(postgres_server + "postgres", autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
    return postgres_server + name


@pytest.fixture(params=["sqlite", pytest.param("postgresql", marks=pytest.mark.e2e)])
def each_database_url(request, tmp_path):
    """The URL of an empty database of each kind, for a test that uses it in its own process."""
    return f"sqlite:///{tmp_path}/crawl.db" if request.param == "sqlite" else request.getfixturevalue("postgres_url")


@pytest.fixture
def each_database(each_database_url):
    with closing(Database.open(each_database_url)) as database:
        yield database


@pytest.fixture
def database(tmp_path):
    with closing(Database.open(f"sqlite:///{tmp_path}/crawl.db")) as database:
        yield database


@pytest.fixture
def on_postgres(project, postgres_url):
    project.database_url = postgres_url
    project.configure(database_url=postgres_url)


@pytest.fixture(params=["sqlite", "postgresql"])
def on_each_database(request):
    if request.param == "postgresql":
        request.getfixturevalue("on_postgres")
