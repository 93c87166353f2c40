import os
import shutil
import subprocess
import sys

import pytest

from smartcrawler import Library
from smartcrawler.demo.server import serving
from tests.support.project import NO_DELAYS, ROOT


@pytest.fixture
def open_library(project, monkeypatch):
    """Gives libraries in this process, with the project's environment as it is at that moment."""

    def open_one(kind=Library):
        for name in os.environ.keys() - project.environment.keys() - {"PYTEST_CURRENT_TEST"}:
            monkeypatch.delenv(name)
        for name, value in project.environment.items():
            monkeypatch.setenv(name, value)
        return kind(settings=NO_DELAYS)

    monkeypatch.chdir(project.folder)
    return open_one


@pytest.fixture
def demo(project):
    with serving() as urls:
        project.configure(providers="searxng", searxng_url=urls["engine"], allow_private=1)
        yield urls


@pytest.fixture(scope="session")
def wheel_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    shutil.copytree(
        ROOT, folder / "source", ignore=shutil.ignore_patterns(".*", "tests", "build", "*.egg-info", "*.db*")
    )
    pip, offline = [sys.executable, "-m", "pip", "--quiet"], ["--no-deps", "--no-index"]
    subprocess.run([*pip, "wheel", *offline, "--no-build-isolation", "./source"], cwd=folder, check=True)
    subprocess.run([*pip, "install", *offline, "--target", "site", *folder.glob("*.whl")], cwd=folder, check=True)
    shutil.rmtree(folder / "source")
    return folder / "site"


@pytest.fixture
def installed(project, wheel_folder):
    """The smartcrawler command of an installed wheel, which the project's processes import instead of the checkout."""
    project.environment["PYTHONPATH"] = str(wheel_folder)
    return str(wheel_folder / "bin/smartcrawler")
