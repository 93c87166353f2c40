"""Finds the platforms in the folder `bundled`, and tells which of them a reply comes from."""

from collections.abc import Mapping
from functools import cache
from importlib import import_module
from importlib.resources import files

from smartcrawler.forms.model import Form
from smartcrawler.harvest.platforms.base import Api, Description, Document, xml_in
from smartcrawler.harvest.platforms.declared import declared_platform
from smartcrawler.harvest.platforms.json.hits import parse_json
from smartcrawler.pages.reply import Reply

_BUNDLED = "smartcrawler.harvest.platforms.bundled"
_ANY_LIST = "json"


@cache
def platforms() -> Mapping[str, type[Api]]:
    """Return the bundled platforms by their names, in the order of their ranks."""
    found: list[type[Api]] = []
    for file in files(_BUNDLED).iterdir():
        name, _, kind = file.name.partition(".")
        if kind == "toml":
            found.append(declared_platform(file.name, file.read_text("utf-8")))
        elif kind == "py" and not name.startswith("_"):
            module = import_module(f"{_BUNDLED}.{name}")
            found += (each for each in Api.__subclasses__() if each.__module__ == module.__name__)
    return {platform.name: platform for platform in sorted(found, key=lambda each: (each.rank, each.name))}


def describe(reply: Reply, page_url: str, key: str, *, takes_any_list: bool = True) -> Description | None:
    """Return what a reply shows of endpoints. Any JSON list is taken for one only where an endpoint was expected.

    `key` is that of the URL which was requested.
    """
    document, known = _document(reply, page_url), platforms()
    tried = [each for name, each in known.items() if name != _ANY_LIST] + [known[_ANY_LIST]] * takes_any_list
    try:
        found = next(filter(None, (platform.detect(document) for platform in tried)), None) if document else None
    except ValueError:  # it names an address that is none
        return None
    for form in found.forms if found else ():
        form.described_at = key
    return found


def answering(reply: Reply, form: Form) -> Form | None:
    """Return the endpoint that has answered a form's query in XML."""
    document = _document(reply, form.url) if reply.body.lstrip()[:1] not in b"[{" else None
    if document is None or document.xml is None:
        return None
    return next(filter(None, (platform.answering(document, form) for platform in platforms().values())), None)


def _document(reply: Reply, page_url: str) -> Document | None:
    """Parse a reply as JSON or XML. Some servers call theirs a page."""
    start = reply.body[:1000].lower()
    if reply.page and (b"<html" in start or not start.lstrip().startswith((b"<?xml", b"<opensearch", b"{"))):
        return None
    parsed = parse_json(reply.body)
    root = xml_in(reply) if parsed is None else None
    return None if root is None and parsed is None else Document(reply.url, page_url, root, parsed, reply)
