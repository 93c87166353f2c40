import re

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright

from smartcrawler.store.db.database import Database
from tests.support.stored import Stored

expect.set_options(timeout=25_000)


@pytest.fixture
def start_server(project):
    def start(*options):
        """The client is a visitor. Its `owners_url` is the address with the token."""
        delays = ("-s", "DOWNLOAD_DELAY=0", "-s", "AUTOTHROTTLE_ENABLED=0")
        process = project.start("serve", "--port", "0", *delays, *options)
        url = re.search(r"http://\S+", process.stdout.readline())[0].replace("0.0.0.0", "127.0.0.1")
        client = httpx.Client(base_url=url.partition("?")[0], trust_env=False, timeout=60)
        client.owners_url = url
        return client

    return start


@pytest.fixture
def stored(project):
    database = Database.open(project.database_url)
    yield Stored(database)
    database.close()


@pytest.fixture
def browser(chromium):
    with sync_playwright() as playwright:
        rules = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.*"
        browser = playwright.chromium.launch(executable_path=chromium, args=[rules, "--no-proxy-server"])
        yield browser
        browser.close()


@pytest.fixture
def tab(browser):
    tab, errors = browser.new_page(), []
    tab.on("pageerror", lambda error: errors.append(error))
    yield tab
    assert errors == []
