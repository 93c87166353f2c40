import shutil
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

from tests.support.postgres import free_port
from tests.support.project import NO_DELAYS, ROOT, wait_until

BIN = Path(sys.executable).parent
CONFIGURATION = """[scrapyd]
bind_address = 127.0.0.1
http_port = {port}
poll_interval = 0.2
max_proc = 4
items_dir = items
"""


class Node:
    """A Scrapyd with the project deployed to it."""

    def __init__(self, folder, environment):
        port = free_port()
        self.folder, self.url = folder, f"http://127.0.0.1:{port}/"
        self.api = httpx.Client(base_url=self.url, trust_env=False, timeout=120)
        (folder / "scrapyd.conf").write_text(CONFIGURATION.format(port=port))
        self._environment = environment
        self.process = subprocess.Popen(
            [BIN / "scrapyd", "--pidfile="], cwd=folder, env=environment, stdout=subprocess.DEVNULL
        )

    def deploy(self):
        checkout = self.folder / "checkout"
        shutil.copytree(ROOT, checkout, ignore=shutil.ignore_patterns(".*", "tests", "build", "*.egg-info", "*.db*"))
        settings = checkout / "scrapy.cfg"
        settings.write_text(settings.read_text().replace("http://127.0.0.1:6800/", self.url))
        wait_until(self._is_up)
        done = subprocess.run(
            [BIN / "scrapyd-deploy"], cwd=checkout, env=self._environment, capture_output=True, text=True
        )
        assert '"status": "ok"' in done.stdout, done.stdout + done.stderr
        shutil.rmtree(checkout)

    def schedule(self, spider, settings=None, **arguments):
        named = [f"{name}={value}" for name, value in (NO_DELAYS | (settings or {})).items()]
        data = {"project": "smartcrawler", "spider": spider, "keyword": "bird", "setting": named} | arguments
        return self.api.post("schedule.json", data=data).json()["jobid"]

    def job(self, job, state):
        jobs = self.api.get("listjobs.json", params={"project": "smartcrawler"}).json()[state]
        return next((found for found in jobs if found["id"] == job), None)

    def finished(self, job):
        return wait_until(lambda: self.job(job, "finished"), 240)

    def _is_up(self):
        try:
            return self.api.get("daemonstatus.json").is_success
        except httpx.TransportError:
            return False


@pytest.fixture
def start_node(project, tmp_path_factory):
    nodes = []

    def start():
        nodes.append(Node(tmp_path_factory.mktemp("node"), project.environment))
        nodes[-1].deploy()
        return nodes[-1]

    yield start
    for node in nodes:
        node.process.terminate()
        node.process.wait()
