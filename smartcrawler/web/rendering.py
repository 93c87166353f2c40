"""The page's templates, and the filters that keep crawled text harmless."""

import json
import re
import shlex
from collections import defaultdict
from collections.abc import Collection
from importlib.resources import files
from typing import Any, NamedTuple
from urllib.parse import unquote, urlencode

from jinja2 import Environment, FunctionLoader, StrictUndefined
from markdown_it import MarkdownIt
from markupsafe import Markup, escape
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response

from smartcrawler.harvest.stopping import answer_in_words, size_in_words
from smartcrawler.messages import as_sentence, counted, duration, in_bytes
from smartcrawler.pages.text import clean
from smartcrawler.pages.urls import resolve
from smartcrawler.pages.words import content_words, stem
from smartcrawler.store.db.schema import digest
from smartcrawler.web import wording

_WORD = re.compile(r"(\w+)")
_MAX_TREE_DEPTH = 12
_STREAM_MARKER = "<!-- later -->"
_NOTICES = ("done", "busy", "deleted")  # parameters that tell of the last step, and are not passed on


def asset(name: str) -> str:
    return files("smartcrawler.web").joinpath(name).read_text("utf-8")


class Pages:
    def __init__(self, program: str) -> None:
        self._environment = environment = Environment(
            loader=FunctionLoader(lambda name: asset(f"templates/{name}")),
            autoescape=True,
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        own = (href, marked, short_url, as_tree, as_text, minute, anchor, from_markdown, without_links)
        general = (counted, as_sentence, duration, in_bytes)
        environment.filters.update({each.__name__: each for each in (*own, *general)})
        environment.filters.update(wording.FILTERS, quoted=shlex.quote, n="{:,}".format)
        environment.tests.update(resumable=wording.may_resume, lacking=wording.is_lacking)
        environment.globals.update(program=program, path=path, as_condition=wording.as_condition, signs=wording.SIGNS)
        environment.globals.update(size_in_words=size_in_words, answer_in_words=answer_in_words)

    def render(self, request: Request, name: str, data: dict[str, Any]) -> str:
        """Render a template. It also gets `may_control`, the `given` parameters, and here_for() as `here`."""
        given = defaultdict(str, request.query_params)
        own = {"may_control": request.state.may_control, "here": here_for(request), "given": given}
        return self._environment.get_template(name).render(own | data)

    def render_around(self, request: Request, name: str, data: dict[str, Any]) -> tuple[str, str]:
        """Render a page whose slow part is streamed later, and return what stands before and after that."""
        start, _, end = self.render(request, name, data).partition(_STREAM_MARKER)
        return start, end

    def page(self, request: Request, name: str, data: dict[str, Any], status: int = 200) -> Response:
        return HTMLResponse(self.render(request, name, data), status)


class Here(NamedTuple):
    """A page's own URL. Calling it gives that URL with other parameters, or on another route."""

    route: str
    parameters: dict[str, list[str]]

    def __call__(self, route: str = "", /, **changed: Any) -> str:
        return path(route or self.route, **(self.parameters | changed))


def here_for(request: Request, route: str = "", without: Collection[str] = ()) -> Here:
    names = (name for name in request.query_params if name not in (*_NOTICES, *without))
    return Here(route or request.url.path, {name: request.query_params.getlist(name) for name in names})


def anchor(site: str) -> str:
    """Return the id of a site's row, which stays the same wherever the row moves."""
    return f"row-{digest(site)[:12]}"


def from_markdown(text: str) -> Markup:
    """Render our own Markdown. It can hold no link, image or HTML."""
    return Markup(MarkdownIt("zero").enable(["heading", "list", "table", "code", "escape"]).render(text))


def without_links(fields: Collection[str]) -> list[str]:
    """Drop each field "X URL" that stands beside a field "X", as the page shows the two as one link."""
    return [name for name in fields if not (name.endswith(" URL") and name.removesuffix(" URL") in fields)]


def href(url: Any) -> str:
    """Return an http(s) URL as it is, and '#' for anything else.

    >>> href("javascript:alert(1)"), href("https://example.org/")
    ('#', 'https://example.org/')
    """
    is_web = isinstance(url, str) and url.startswith(("http://", "https://")) and resolve(url, "about:blank")
    return url if is_web else "#"


def path(route: str, /, **parameters: Any) -> str:
    return f"{route}?{urlencode({name: value for name, value in parameters.items() if value}, doseq=True)}"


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
    """Nest each page under the earlier one through which it was found."""
    depths: dict[str, int] = {}
    children: defaultdict[str | None, list[dict[str, Any]]] = defaultdict(list)
    for page in pages:
        parent = page["via"] if depths.get(page["via"], _MAX_TREE_DEPTH) < _MAX_TREE_DEPTH else None
        depths[page["url"]] = depths.get(parent or "", 0) + 1
        children[parent].append(page | {"children": children[page["url"]]})
    return children[None]


def as_text(value: Any) -> str:
    """Format a field's value, which may be a list or any other JSON, as text.

    >>> as_text(["Kent", 7]), as_text({"a": None})
    ('Kent; 7', '{"a": null}')
    """
    if isinstance(value, list):
        return "; ".join(map(as_text, value))
    return "" if value is None else value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def minute(stamp: str) -> str:
    """Format a timestamp to the minute.

    >>> minute("2026-05-01T09:30:12+00:00")
    '2026-05-01 09:30 UTC'
    """
    return f"{stamp[:10]} {stamp[11:16]} UTC"
