import re
from dataclasses import fields

import pytest

import smartcrawler
from smartcrawler import providers
from smartcrawler.harvest.stopping import SOURCE_STOPS
from smartcrawler.items import ITEM_CLASSES
from smartcrawler.mcp.tools import Tools
from smartcrawler.options.arguments import LocatorArguments, SurfaceArguments
from smartcrawler.options.config import Config
from tests.support.project import ROOT

INTERNAL = ("without", "seed_keys")
PUBLIC = {
    "settings": [f"SMARTCRAWLER_{name.upper()}" for name in Config.model_fields if name not in INTERNAL],
    "arguments": [*LocatorArguments.model_fields, *SurfaceArguments.model_fields],
    "fields": [field.name for row in ITEM_CLASSES.values() for field in fields(row)],
    "commands": [file.stem for file in (ROOT / "smartcrawler/commands").glob("[a-z]*.py") if file.stem != "crawl"],
    "stop reasons": list(SOURCE_STOPS),
}


@pytest.mark.parametrize("kind", PUBLIC)
def test_the_reference_names_all_that_is_public(kind):
    named = set(re.findall(r"`(\w+)", (ROOT / "docs/reference.md").read_text()))

    assert set(PUBLIC[kind]) - named == set()


def test_the_python_page_names_all_that_is_offered():
    named = set(re.findall(r"\w+", (ROOT / "docs/python.md").read_text()))
    methods = {
        name for kind in (smartcrawler.Library, smartcrawler.Job, Tools) for name in vars(kind) if name[0] != "_"
    }

    assert {
        *smartcrawler.__all__,
        *providers.__all__,
        *smartcrawler.JobStatus.__annotations__,
        *methods,
    } - named == set()
