"""The tutorial's commands print what it shows, from an installed wheel."""

import re
import shlex
import subprocess

from tests.support.project import NO_DELAYS, ROOT

STEPS = re.findall(r"```console\n\$ smartcrawler (.*?)\n(.*?)\n```", (ROOT / "docs/tutorial.md").read_text(), re.S)


def shows(shown, printed):
    return re.search(".*?".join(re.escape(part.strip("\n")) for part in shown.split("...")), printed, re.S)


def test_each_command_prints_what_the_tutorial_shows(project, installed):
    (first, exports), *steps = STEPS
    options = {"cwd": project.folder, "env": project.environment, "text": True}
    project.processes.append(sites := subprocess.Popen([installed, *first.split()], stdout=subprocess.PIPE, **options))
    assert [sites.stdout.readline().strip() for _ in exports.splitlines()] == exports.splitlines()
    project.environment |= [*re.findall(r"export (\w+)=(.*)", exports), ("COLUMNS", "120")]
    quickly = [f"--set={name}={value}" for name, value in NO_DELAYS.items()]

    for command, shown in steps:
        printed = subprocess.check_output([installed, *shlex.split(command), *quickly], **options)
        assert shows(shown, printed), printed

    assert (len(steps), (project.folder / "birds.xlsx").exists()) == (10, True)
