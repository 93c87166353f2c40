import re
import shlex
import subprocess
import sys

import httpx

from tests.support.project import ROOT


def test_the_demo_ends_with_a_line_that_opens_the_page_while_its_sites_answer(project):
    options = {"cwd": project.folder, "env": project.environment | {"PYTHONPATH": str(ROOT)}, "text": True}

    printed = subprocess.check_output([sys.executable, "-m", "smartcrawler", "demo"], **options)
    project.processes.append(
        demo := subprocess.Popen(shlex.split(printed.splitlines()[-1]), stdout=subprocess.PIPE, **options)
    )

    assert "3 databases among 6 sites, 12 pages, 44 records" in printed and "Wrote 43 rows" in printed
    url = next(match[1] for line in demo.stdout if (match := re.match(r"See it at (\S+)", line)))
    with httpx.Client(base_url=url.partition("crawl")[0], trust_env=False, timeout=60) as server:
        assert "Harbour Museum" in server.get(url, follow_redirects=True).text
        assert "Grey heron" in server.get(server.post("/api/live?q=heron").json()["results"][0]["url"]).text
