"""Finds the platforms in the folder `bundled`, and tells which of them a reply comes from."""

import re
from collections.abc import Mapping
from functools import cache
from importlib import import_module
from importlib.resources import files
from inspect import getmembers, isclass

from smartcrawler.forms.endpoint import Endpoint
from smartcrawler.forms.model import Form
from smartcrawler.harvest.platforms.base import Api, Description, Document, xml_in
from smartcrawler.harvest.platforms.declaration import Declaration, read_declaration
from smartcrawler.harvest.platforms.declared import declared_platform
from smartcrawler.harvest.platforms.json.hits import parse_json
from smartcrawler.harvest.platforms.software import Profile, Software
from smartcrawler.pages.reply import Reply
from smartcrawler.table.metadata import Declared

_BUNDLED = "smartcrawler.harvest.platforms.bundled"
_OF_ANY_SITE = ("json", "table")  # they take any list, and so are tried last


@cache
def _bundled() -> tuple[dict[str, Profile], list[type[Api]]]:
    known: dict[str, Profile] = {}
    apis: list[type[Api]] = []
    for file in sorted(files(_BUNDLED).iterdir(), key=lambda file: file.name):
        name, _, kind = file.name.partition(".")
        if kind == "toml":
            known[name] = read = read_declaration(file.name, file.read_text("utf-8"), is_tested=True)
            apis += [declared_platform(name, read)] if isinstance(read, Declaration) else []
        elif kind == "py" and not name.startswith("_"):
            module = import_module(f"{_BUNDLED}.{name}")
            own = (each for _, each in getmembers(module, isclass) if each.__module__ == module.__name__)
            apis += (each for each in own if issubclass(each, Api))
    coded = {x.name: Profile(title=x.title, about=x.about, software=x.software) for x in apis if x.name not in known}
    return known | coded, apis


def profiles() -> Mapping[str, Profile]:
    """Return all bundled platforms by their names, with the software that is read by the protocols of others."""
    return _bundled()[0]


@cache
def platforms() -> Mapping[str, type[Api]]:
    """Return the platforms that can be asked for lists, by their names and in the order of their ranks."""
    return {platform.name: platform for platform in sorted(_bundled()[1], key=lambda each: (each.rank, each.name))}


@cache
def software_of(name: str) -> Software:
    """Return what is known of a platform's software. Of an unknown name, that is nothing."""
    return profile.software if (profile := profiles().get(name)) else Software()


def declared_by(protocol: str) -> Declared:
    """Return the fields in which a platform gives the common ones."""
    return platforms()[protocol].metadata if protocol != "html" and protocol in platforms() else {}


def platform_at(url: str) -> type[Api] | None:
    """Return the platform whose endpoints have such a URL."""
    return next((x for x in platforms().values() if x.signs.url and re.search(x.signs.url, url, re.I)), None)


def presume(url: str, page_url: str) -> Endpoint | None:
    """Return the endpoint that a URL would describe, if its form alone shows that."""
    tried = [known] if (known := platform_at(url)) else [platforms()[name] for name in _OF_ANY_SITE]
    return next(filter(None, (each.presume(url, page_url) for each in tried)), None)


def describe(reply: Reply, page_url: str, key: str, *, takes_any_list: bool = True) -> Description | None:
    """Return what a reply shows of endpoints. Any list of data is taken for one only where an endpoint was expected.

    `key` is that of the URL which was requested.
    """
    document, known = _document(reply, page_url), platforms()
    tried = [each for name, each in known.items() if name not in _OF_ANY_SITE]
    tried += [known[name] for name in _OF_ANY_SITE if takes_any_list]
    if document is None:  # a page, which only the platform at whose address it stands may take
        expected = platform_at(reply.url) if takes_any_list else None
        document, tried = Document(reply.url, page_url, None, None, reply), [expected] if expected else []
    try:
        found = next(filter(None, (platform.detect(document) for platform in tried)), None)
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
    """Parse a reply as JSON or XML, if it is either. Some servers call theirs a page."""
    start = reply.body[:1000].lower()
    if reply.page and (b"<html" in start or not start.lstrip().startswith((b"<?xml", b"<opensearch", b"{"))):
        return None
    parsed = parse_json(reply.body)
    root = xml_in(reply) if parsed is None else None
    return Document(reply.url, page_url, root, parsed, reply)
