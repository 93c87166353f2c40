"""The reference and the Python page define all that is public, each name in its own table, and nothing else."""

import json
import re
from dataclasses import fields
from inspect import signature

import pytest

import smartcrawler
from smartcrawler import providers
from smartcrawler.harvest.stopping import SOURCE_STOPS
from smartcrawler.items import ITEM_CLASSES, Row
from smartcrawler.mcp.tools import Tools
from smartcrawler.options.arguments import DownloadArguments, LocatorArguments, SurfaceArguments
from smartcrawler.options.config import Config
from smartcrawler.terminal.spider_help import MEANINGS, spider_help
from tests.support.project import ROOT

REFERENCE, PYTHON = ((ROOT / "docs" / name).read_text() for name in ("reference.md", "python.md"))
INTERNAL_SETTINGS = ("without", "seed_keys")


def section(page, title):
    """The text under a second-level heading, with its subsections."""
    return re.search(rf"^## {title}\n(.*?)(?=^## |\Z)", page, re.M | re.S)[1]


def rows(text, header):
    """The rows of the first table whose first column has this header, each as its first cell and the rest."""
    table = re.search(rf"^\| {re.escape(header)} \|.*\n.*\n((?:\|.*\n)+)", text, re.M)[1]
    return [tuple(line.split("|", 2)[1:]) for line in table.splitlines()]


def code_names(text):
    """The name with which each piece of inline code begins."""
    return {name for code in re.findall(r"`([^`]+)`", text) for name in re.findall(r"^\w+", code)}


def defined(text, header):
    return {name for first, _ in rows(text, header) for name in code_names(first)}


def methods(kind):
    return {name: member for name, member in vars(kind).items() if callable(member) and not name.startswith("_")}


def calls(title):
    """The parameters of each call that a section's table of methods shows, by the method's name."""
    table = " ".join(first + rest for first, rest in rows(section(PYTHON, title), "Method"))
    return {name: set(re.findall(r"\w+", given)) for name, given in re.findall(r"`(\w+)\((.*?)\)`", table)}


TABLES = {
    "Setting": (REFERENCE, {f"SMARTCRAWLER_{n.upper()}" for n in Config.model_fields if n not in INTERNAL_SETTINGS}),
    "Argument": (
        REFERENCE,
        {*LocatorArguments.model_fields, *SurfaceArguments.model_fields, *DownloadArguments.model_fields},
    ),
    "Command": (REFERENCE, {file.stem for file in (ROOT / "smartcrawler/commands").glob("[a-z]*.py")} - {"crawl"}),
    "`stop_reason`": (REFERENCE, set(SOURCE_STOPS)),
    "Tools": (PYTHON, set(methods(Tools))),
}


@pytest.mark.parametrize("header", TABLES)
def test_a_table_defines_exactly_what_is_public(header):
    page, public = TABLES[header]

    assert defined(page, header) == public


def test_a_name_that_is_only_mentioned_is_not_defined():
    page = "Use `wait`, or close it.\n\n| Method | Does |\n| --- | --- |\n| `stop()`, `job(id)` | as `status` does |\n"

    assert defined(page, "Method") == {"stop", "job"}


@pytest.mark.parametrize("kind", ITEM_CLASSES)
def test_each_kind_of_row_has_a_sample_and_a_meaning_for_each_field(kind):
    described = section(REFERENCE, "Feed rows").partition(f"### {kind}\n")[2]
    own = {field.name for field in fields(ITEM_CLASSES[kind])} - {field.name for field in fields(Row)}

    assert json.loads(re.search(r"```json(.*?)```", described, re.S)[1]).keys() == defined(described, "Field") == own


def test_the_fields_of_every_row_stand_before_the_kinds():
    introduction = section(REFERENCE, "Feed rows").partition("### ")[0]

    assert {field.name for field in fields(Row)} <= code_names(introduction)


@pytest.mark.parametrize("kind", [smartcrawler.Library, smartcrawler.Job])
def test_each_method_is_shown_and_only_with_parameters_that_it_has(kind):
    shown = calls(kind.__name__)

    assert shown.keys() == methods(kind).keys()
    for name, method in methods(kind).items():
        assert shown[name] <= signature(method).parameters.keys(), name


def test_each_key_of_a_status_stands_in_the_row_of_its_method():
    [described] = [rest for first, rest in rows(section(PYTHON, "Job"), "Method") if code_names(first) == {"status"}]

    assert code_names(described) == {"JobStatus", *smartcrawler.JobStatus.__annotations__}


def test_each_exported_name_is_shown_as_code():
    prose = re.sub(r"```.*?```", "", PYTHON, flags=re.S)

    assert {*smartcrawler.__all__, *providers.__all__} - code_names(prose) == set()


def test_the_help_explains_each_argument_and_for_one_spider_only_its_own():
    assert MEANINGS.keys() == TABLES["Argument"][1]
    assert set(re.findall(r"^  (\w+)", spider_help(["download"]), re.M)) == {"download", *DownloadArguments.names()}


@pytest.mark.parametrize("page", [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")], ids=lambda page: page.name)
def test_each_link_leads_to_a_page_and_a_heading(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", re.sub(r"`[^`]*`", "", page.read_text())):
        target = page.parent / name if name else page
        headings = re.findall(r"^#+ (.*)", target.read_text(errors="ignore"), re.M)
        assert not anchor or anchor in [re.sub(r"[^\w -]", "", x.lower()).replace(" ", "-") for x in headings], anchor
