"""The labelled forms of Formasaurus 0.10.0, read with the crawler's own form reader.

The pages were collected and labelled by Mikhail Korobov and the contributors to Formasaurus (MIT licence).
"""

import json
import lzma
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import lxml.html

from smartcrawler.forms.model import Form
from smartcrawler.forms.reader import owned_controls, read_form
from smartcrawler.pages.page import Page
from smartcrawler.pages.urls import domain_of, locate

DEFAULT_PATH = Path("../shared/forms/forms.jsonl.xz")
UTF8 = {"content-type": "text/html; charset=utf-8"}


@dataclass
class Example:
    page: Page
    html: str
    index: int
    """The form's place among the page's forms, in a browser's tree."""
    form: Form | None
    """None if submitting the form would make no web request, as with a javascript: action."""
    type: str
    query_fields: set[str]

    @property
    def domain(self) -> str:
        return domain_of(self.page.address.site)


def rows(path: Path) -> Iterator[dict[str, Any]]:
    with lzma.open(path, "rt", encoding="utf-8") as lines:
        yield from map(json.loads, lines)


def examples(path: Path) -> Iterator[Example]:
    for row in rows(path):
        page = Page(locate(row["url"]), row["html"].encode("utf-8", "replace"), UTF8)
        owned = owned_controls(page)
        for label in row["forms"]:
            if label["type"] and (index := _find(label, owned)) is not None:
                queries = {name for name, kind in (label["fields"] or {}).items() if kind == "search query"}
                yield Example(page, row["html"], index, read_form(page, *owned[index]), label["type"], queries)


def _find(label: dict[str, Any], owned: list[Any]) -> int | None:
    """The labels count forms as lxml parses them, which differs from a browser where forms nest."""
    attributes = next(lxml.html.fromstring(label["html"]).iter("form")).attrib
    same = [
        index
        for index, (node, _) in enumerate(owned)
        if all(
            (node.attrs.get(name) or "").strip() == attributes.get(name, "").strip() for name in ("id", "name", "class")
        )
    ]
    return min(same, key=lambda index: abs(index - label["index"]), default=None)
