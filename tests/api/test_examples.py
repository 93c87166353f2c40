"""The examples of docs/python.md, from an installed wheel in another folder."""

import re
import subprocess

import nbformat
from nbclient import NotebookClient

from tests.support.project import NO_DELAYS, ROOT
from tests.support.sites import as_json

FIND, COLLECT, ASK, PARTS, USE_PARTS = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.S)
HURRY = f"""
import functools, smartcrawler
smartcrawler.Library = functools.partial(smartcrawler.Library, settings={NO_DELAYS})
"""


def shown_by(project, *sources):
    """What each cell shows, when a real kernel runs them."""
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(source) for source in sources])
    environment = project.environment | {"IPYTHONDIR": str(project.folder / "ipython")}
    NotebookClient(notebook, timeout=240).execute(cwd=project.folder, env=environment)
    return [
        "".join(output.get("text") or output["data"]["text/plain"] for output in cell.outputs)
        for cell in notebook.cells
    ]


def test_a_notebook_runs_crawls_in_a_row_with_its_own_parts_and_loads_pandas(project, serve, demo, installed):
    entries = [{"link": url, "name": "Birds"} for name, url in demo.items() if name != "engine"]
    directory = serve({"/api": as_json({"entries": entries})})
    (project.folder / "parts.py").write_text(PARTS.replace("https://directory.example.org", directory.url))
    count = 'titles = pd.DataFrame(library.records("bird")).title; len(titles), int(titles.str.contains("owl").sum())'

    _, databases, table, everything, _, _, without_owls, source = shown_by(
        project, HURRY, FIND, COLLECT, count, ASK, USE_PARTS, count, "smartcrawler.__file__"
    )

    assert "Harbour Museum bird collection" in databases
    assert "Grey heron" in table and "data." in table
    total, owls = map(int, re.findall(r"\d+", everything))
    assert (total, owls > 0, without_owls) == (47, True, str((total - owls, 0)))
    assert directory.log[0].given == {"q": "bird"}
    assert project.environment["PYTHONPATH"] in source

    command = [installed, "search", "owl", "-s", "SMARTCRAWLER_PROVIDERS=parts.Directory"]
    assert "(directory)" in subprocess.check_output(command, cwd=project.folder, env=project.environment, text=True)
