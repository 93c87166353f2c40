import re

import httpx
import pytest
from playwright.sync_api import sync_playwright


@pytest.fixture
def start_server(project):
    def start():
        process = project.start("serve", "--port", "0", "-s", "DOWNLOAD_DELAY=0", "-s", "AUTOTHROTTLE_ENABLED=0")
        url = re.search(r"http://\S+", process.stdout.readline())[0]
        return httpx.Client(base_url=url, trust_env=False, timeout=60)

    return start


@pytest.fixture
def tab(chromium):
    with sync_playwright() as playwright:
        rules = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.*"
        browser = playwright.chromium.launch(executable_path=chromium, args=[rules, "--no-proxy-server"])
        yield browser.new_page()
        browser.close()
