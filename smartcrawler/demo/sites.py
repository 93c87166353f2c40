"""The demo's sites: a search engine, a directory, three databases on birds, a club and a bakery."""

import json
from collections.abc import Callable, Mapping
from html import escape
from typing import NamedTuple
from urllib.parse import urlencode

from smartcrawler.demo.holdings import BIRDS, LIBRARY, REPOSITORY
from smartcrawler.demo.repository import oai_reply

_Parameters = Mapping[str, str]
Site = Callable[[str, _Parameters], str | None]
"""A function that returns the page for a path and its parameters, or None."""

_PAGE_SIZE = 5
_MUSEUM = (
    "Our bird collection holds skins, eggs and nests from two centuries of fieldwork. Every bird is listed "
    "with its family and habitat, and researchers may study any bird specimen in the reading room."
)
_LIBRARY = (
    "The library holds bird books from three centuries: field guides, dictionaries and studies of bird life. "
    "Any bird book may be read in the reading room, and each bird atlas is kept in the map room."
)
_REPOSITORY = (
    "Early bird books, scanned from the first editions. Each bird book is here with its plates, so that anyone may "
    "see how a bird was drawn and described before there were photographs of any bird."
)
_CLUB = (
    "The bird club walks the estuary every month to count waders and wildfowl. New bird watchers are "
    "welcome, and members report each rare bird species that they see."
)
_WALKS = "A bird walk leaves the sluice at nine on the first Sunday of each month. Bring boots and binoculars."
_HIDES = "Two hides overlook the mudflats, and each has a book in which to note any bird that you see."
_DIRECTORY = "Places to look up a bird species: each bird collection, archive and club that bird watchers use."
_BAKERY = "Sourdough loaves, rye bread and cinnamon buns, baked every morning. Early bird prices apply before eight."


class _Entry(NamedTuple):
    """A record behind a search form."""

    title: str
    summary: str
    fields: dict[str, str]


_SPECIMENS = [
    _Entry(
        name,
        f"A bird of {habitat}, one of the {family.lower()}.",
        {"Family": family, "Habitat": habitat, "Date": str(1870 + number * 7 % 61)},
    )
    for number, (name, family, habitat) in enumerate(BIRDS)
]
_BOOKS = [
    _Entry(title, f"A bird book of {year}, by {author}.", {"Author": author, "Published": year, "Subject": subject})
    for title, author, year, subject in LIBRARY
]


class DemoWeb:
    def __init__(self) -> None:
        self.urls: dict[str, str] = {}
        self.sites: dict[str, Site] = {
            "engine": self._engine,
            "directory": self._directory,
            "museum": _museum,
            "library": _library,
            "repository": self._repository,
            "club": _club,
            "bakery": _bakery,
        }

    def _engine(self, path: str, given: _Parameters) -> str | None:
        """Answer as SearXNG's API does. The directory turns up only in a search for pages that link to a site."""
        hits = [("museum", "Harbour Museum bird collection", _MUSEUM), ("bakery", "Early Bird Bakery", _BAKERY)]
        if given.get("q", "").startswith('"'):
            hits = [("directory", "Bird links", _DIRECTORY)]
        results = [{"url": self.urls[name], "title": title, "content": text} for name, title, text in hits]
        return json.dumps({"results": results if given.get("pageno") == "1" else []})

    def _directory(self, path: str, given: _Parameters) -> str | None:
        names = {"museum": "Harbour Museum birds", "library": "Bird book library", "club": "Estuary Bird Club"}
        names |= {"repository": "Early bird books"}
        links = "".join(f'<li><a href="{self.urls[name]}">{label}</a>' for name, label in names.items())
        return (
            _page("Bird links", f'<p>{_DIRECTORY}<ul>{links}</ul><a href="{self.urls["museum"]}">Start here</a>')
            if path == "/"
            else None
        )

    def _repository(self, path: str, given: _Parameters) -> str | None:
        if path == "/oai/request":
            return oai_reply(self.urls["repository"], given)
        for number, book in enumerate(REPOSITORY, 1):
            if path == f"/handle/1/{number}":
                return _page(book.title, f"<p>A bird book of {book.year}, by {book.author}")
            if path == f"/bitstream/1/{number}/contents.txt":
                return f"{book.title} ({book.year}): title page, preface, plates, index.\n"
        generator = '<meta name="generator" content="DSpace 6.4">'
        return _page("Early bird books", f"<p>{_REPOSITORY}", head=generator) if path == "/" else None


def _museum(path: str, given: _Parameters) -> str | None:
    menu = '<a href="/visit">Visit</a> <a href="/collection/">Collection</a>'
    form = _form("get", "/collection/find", "species", "Search the catalogue")
    pages = {
        "/": _page("Harbour Museum bird collection", f"<p>{_MUSEUM}", menu),
        "/visit": _page(
            "Visit the museum", "<p>We open from ten to five. The bird gallery is on the first floor.", menu
        ),
        "/collection/": _page("Bird specimen catalogue", f"<p>Look up any bird in the collection.{form}", menu),
        "/collection/find": _page(
            "Catalogue results", form + _results(_SPECIMENS, "/specimen", "species", given), menu
        ),
    }
    return pages.get(path) or _record(_SPECIMENS, "/specimen", path, menu)


def _library(path: str, given: _Parameters) -> str | None:
    form, menu = _form("post", "/search", "words", "Search the catalogue"), '<a href="/catalogue">Catalogue</a>'
    pages = {
        "/": _page("Bird book library", f"<p>{_LIBRARY}", menu),
        "/catalogue": _page("Search the bird books", form, menu),
        "/search": _page("Books", _results(_BOOKS, "/book", "words", given), menu),
    }
    return pages.get(path) or _record(_BOOKS, "/book", path, menu)


def _club(path: str, given: _Parameters) -> str | None:
    menu = '<a href="/walks">Walks</a> <a href="/hides">Hides</a> <a href="/members">Members</a>'
    menu += _form("get", "/search", "q", "Search this site")
    login = '<form method="post"><input name="user"><input type="password" name="word"><button>Log in</button></form>'
    word = given.get("q", "").lower()
    own = {"/": ("Estuary Bird Club", _CLUB), "/walks": ("Monthly walks", _WALKS), "/hides": ("Our hides", _HIDES)}
    hits = [
        f'<li><a href="{at}">{title}</a> {text}' for at, (title, text) in own.items() if word and word in text.lower()
    ]
    pages = {at: _page(title, f"<p>{text}", menu) for at, (title, text) in own.items()} | {
        "/members": _page("Members", login, menu),
        "/search": _page("Search", f"<ul>{''.join(hits)}</ul>" if hits else "<p>No pages match.", menu),
    }
    return pages.get(path)


def _bakery(path: str, given: _Parameters) -> str | None:
    return _page("The corner bakery", f"<p>{_BAKERY}") if path == "/" else None


def _page(title: str, content: str, menu: str = "", head: str = "") -> str:
    start = f'<!doctype html><meta charset="utf-8">{head}<title>{title}</title>'
    return f"{start}<nav>{menu}</nav><main><h1>{title}</h1>{content}</main>"


def _form(method: str, action: str, field: str, button: str) -> str:
    return f'<form method="{method}" action="{action}"><input name="{field}"><button>{button}</button></form>'


def _results(entries: list[_Entry], folder: str, field: str, given: _Parameters) -> str:
    query, start = (given.get(field, "").lower(), int(given["from"]) if given.get("from", "").isdecimal() else 0)
    found = [(n, x) for n, x in enumerate(entries, 1) if query and query in f"{x.title} {x.summary}".lower()]
    if not found:
        return f"<p>No records match {escape(query)}."
    rows = "".join(f'<li><a href="{folder}/{n}">{x.title}</a> {x.summary}' for n, x in found[start:][:_PAGE_SIZE])
    following = f'<a href="?{escape(urlencode({field: query, "from": start + _PAGE_SIZE}))}">Next</a>'
    return f"<p>{len(found)} records<ul>{rows}</ul>{following if start + _PAGE_SIZE < len(found) else ''}"


def _record(entries: list[_Entry], folder: str, path: str, menu: str) -> str | None:
    if (entry := next((x for n, x in enumerate(entries, 1) if path == f"{folder}/{n}"), None)) is None:
        return None
    fields = "".join(f"<dt>{name}<dd>{value}" for name, value in entry.fields.items())
    return _page(entry.title, f"<p>{entry.summary}<dl>{fields}</dl>", menu)
