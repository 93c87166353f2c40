"""The page's templates, and the filters that keep crawled text harmless."""

import re
import shlex
from collections import defaultdict
from importlib.resources import files
from typing import Any
from urllib.parse import unquote, urlencode

from jinja2 import Environment, FunctionLoader, StrictUndefined
from markupsafe import Markup, escape

from smartcrawler.pages.text import clean
from smartcrawler.pages.urls import resolve
from smartcrawler.pages.words import content_words, stem
from smartcrawler.plurals import counted
from smartcrawler.surfacing.outcome import SOURCE_STOPS, size_in_words

_WORD = re.compile(r"(\w+)")
_DEEPEST_BRANCH = 12


def asset(name: str) -> str:
    return files("smartcrawler.web").joinpath(name).read_text("utf-8")


def templates(program: str) -> Environment:
    environment = Environment(
        loader=FunctionLoader(lambda name: asset(f"templates/{name}")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        href=href, marked=marked, counted=counted, short_url=short_url, quoted=shlex.quote, as_tree=as_tree
    )
    environment.globals.update(program=program, path=path, source_stops=SOURCE_STOPS, size_in_words=size_in_words)
    return environment


def href(url: str) -> str:
    """
    >>> href("javascript:alert(1)"), href("https://example.org/")
    ('#', 'https://example.org/')
    """
    return url if url.startswith(("http://", "https://")) and resolve(url, "about:blank") else "#"


def path(route: str, **parameters: Any) -> str:
    return f"{route}?{urlencode({name: value for name, value in parameters.items() if value})}"


def short_url(url: str) -> str:
    return clean(unquote(url.partition("://")[2].removeprefix("www.").removesuffix("/")))


def marked(text: str, query: str) -> Markup:
    """The text, with the forms of the query's words marked."""
    stems = set(map(stem, content_words(query)))
    parts = (
        Markup("<mark>{}</mark>").format(part) if stem(part.lower()) in stems else escape(part)
        for part in _WORD.split(text)
        if part
    )
    return Markup().join(parts)


def as_tree(pages: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Each page under the earlier one through which it was found."""
    depths: dict[str, int] = {}
    children: defaultdict[str | None, list[dict[str, Any]]] = defaultdict(list)
    for page in pages:
        parent = page["via"] if depths.get(page["via"], _DEEPEST_BRANCH) < _DEEPEST_BRANCH else None
        depths[page["url"]] = depths.get(parent or "", 0) + 1
        children[parent].append(page | {"children": children[page["url"]]})
    return children[None]
