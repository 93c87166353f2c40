import subprocess
import sys

from tests.support.project import ROOT


def test_the_demo_runs_from_any_folder(project):
    environment = project.environment | {"PYTHONPATH": str(ROOT)}

    demo = subprocess.run(
        [sys.executable, "-m", "smartcrawler", "demo"],
        cwd=project.folder,
        env=environment,
        capture_output=True,
        text=True,
    )

    assert demo.returncode == 0, demo.stderr
    assert "2 databases and 1 site search among 5 sites, 11 pages, 39 records" in demo.stdout
