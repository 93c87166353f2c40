import os
from contextlib import closing
from importlib.util import find_spec
from itertools import count

import pytest
from hypothesis import HealthCheck, settings

from smartcrawler.browser.program import browser_on_path
from smartcrawler.crawl.encoder import TESTED_MODEL, Encoder
from smartcrawler.errors import SmartCrawlerError
from tests.support import postgres
from tests.support.keeping import Shelf
from tests.support.project import Project
from tests.support.sites import Site
from tests.support.webs import SmallWeb

settings.register_profile(
    "seeded", derandomize=True, max_examples=150, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

_database_numbers = count()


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
        return Encoder(TESTED_MODEL)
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


@pytest.fixture
def on_postgres(project, postgres_url):
    project.database_url = postgres_url
    project.configure(database_url=postgres_url)


@pytest.fixture(params=["sqlite", "postgresql"])
def on_each_database(request):
    if request.param == "postgresql":
        request.getfixturevalue("on_postgres")
