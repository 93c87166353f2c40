"""The demo's sites and their data: a search engine, a directory, three searchable sites on birds and a bakery."""

import json
from collections.abc import Callable, Mapping
from html import escape
from typing import NamedTuple
from urllib.parse import urlencode

_Parameters = Mapping[str, str]
Site = Callable[[str, _Parameters], str | None]
"""A function that returns the page for a path and its parameters, or None."""

_PAGE_SIZE = 5
_MUSEUM = (
    "Our bird collection holds skins, eggs and nests from two centuries of fieldwork. Every bird is listed "
    "with its family and habitat, and researchers may study any bird specimen in the reading room."
)
_SOUNDS = (
    "Field recordings of bird song and calls, made at dawn in woods and marshes. Each bird species has "
    "its own voice, and the archive helps anyone learn to name a bird by ear."
)
_CLUB = (
    "The bird club walks the estuary every month to count waders and wildfowl. New bird watchers are "
    "welcome, and members report each rare bird species that they see."
)
_WALKS = "A bird walk leaves the sluice at nine on the first Sunday of each month. Bring boots and binoculars."
_HIDES = "Two hides overlook the mudflats, and each has a book in which to note any bird that you see."
_DIRECTORY = "Places to look up a bird species: each bird collection, archive and club that bird watchers use."
_BAKERY = "Sourdough loaves, rye bread and cinnamon buns, baked every morning. Early bird prices apply before eight."


class _Bird(NamedTuple):
    name: str
    family: str
    habitat: str


_BIRD_TABLE = """
Grey heron|Herons|rivers and lakes
Purple heron|Herons|reed beds
Little egret|Herons|estuaries and marshes
Eurasian bittern|Herons|reed beds
Mute swan|Wildfowl|rivers and lakes
Greylag goose|Wildfowl|marshes and farmland
Common eider|Wildfowl|rocky coasts
Tufted duck|Wildfowl|lakes and gravel pits
Barn owl|Owls|open farmland
Tawny owl|Owls|old woodland
Snowy owl|Owls|arctic tundra
Golden eagle|Raptors|mountains and moors
Red kite|Raptors|woodland and farmland
Osprey|Raptors|lakes and estuaries
Marsh harrier|Raptors|reed beds and marshes
Atlantic puffin|Auks|grassy sea cliffs
Razorbill|Auks|rocky sea cliffs
Arctic tern|Terns|coasts and tundra
Little tern|Terns|shingle beaches
Eurasian curlew|Waders|moors and estuaries
Northern lapwing|Waders|wet farmland
Pied avocet|Waders|coastal lagoons
Green woodpecker|Woodpeckers|parks and woodland
Black woodpecker|Woodpeckers|mountain forest
"""
_BIRDS = [_Bird(*line.split("|")) for line in _BIRD_TABLE.strip().splitlines()]


class DemoWeb:
    def __init__(self) -> None:
        self.urls: dict[str, str] = {}
        self.sites: dict[str, Site] = {
            "engine": self._engine,
            "directory": self._directory,
            "museum": _museum,
            "sounds": _sounds,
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
        names = {"museum": "Harbour Museum birds", "sounds": "Bird sound archive", "club": "Estuary Bird Club"}
        links = "".join(f'<li><a href="{self.urls[name]}">{label}</a>' for name, label in names.items())
        return (
            _page("Bird links", f'<p>{_DIRECTORY}<ul>{links}</ul><a href="{self.urls["museum"]}">Start here</a>')
            if path == "/"
            else None
        )


def _museum(path: str, given: _Parameters) -> str | None:
    menu = '<a href="/visit">Visit</a> <a href="/collection/">Collection</a>'
    form = _form("get", "/collection/find", "species", "Search the catalogue")
    pages = {
        "/": _page("Harbour Museum bird collection", f"<p>{_MUSEUM}", menu),
        "/visit": _page(
            "Visit the museum", "<p>We open from ten to five. The bird gallery is on the first floor.", menu
        ),
        "/collection/": _page("Bird specimen catalogue", f"<p>Look up any bird in the collection.{form}", menu),
        "/collection/find": _page("Catalogue results", form + _results(_BIRDS, "/specimen", "species", given), menu),
    }
    return pages.get(path) or _record(_BIRDS, "/specimen", path, menu)


def _sounds(path: str, given: _Parameters) -> str | None:
    form = _form("post", "/search", "name", "Search the recordings")
    menu, birds = '<a href="/database">Recordings database</a>', _BIRDS[::2]
    pages = {
        "/": _page("Bird sound archive", f"<p>{_SOUNDS}", menu),
        "/database": _page("Search the bird recordings", form, menu),
        "/search": _page("Recordings", _results(birds, "/recording", "name", given), menu),
    }
    return pages.get(path) or _record(birds, "/recording", path, menu)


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


def _page(title: str, content: str, menu: str = "") -> str:
    head = f'<!doctype html><meta charset="utf-8"><title>{title}</title>'
    return f"{head}<nav>{menu}</nav><main><h1>{title}</h1>{content}</main>"


def _form(method: str, action: str, field: str, button: str) -> str:
    return f'<form method="{method}" action="{action}"><input name="{field}"><button>{button}</button></form>'


def _summary(bird: _Bird) -> str:
    return f"A bird of {bird.habitat}, one of the {bird.family.lower()}."


def _results(birds: list[_Bird], folder: str, field: str, given: _Parameters) -> str:
    query, start = (given.get(field, "").lower(), int(given["from"]) if given.get("from", "").isdecimal() else 0)
    found = [(n, bird) for n, bird in enumerate(birds, 1) if query and query in f"{bird.name} {_summary(bird)}".lower()]
    if not found:
        return f"<p>No records match {escape(query)}."
    rows = "".join(
        f'<li><a href="{folder}/{n}">{bird.name}</a> {_summary(bird)}' for n, bird in found[start : start + _PAGE_SIZE]
    )
    following = f'<a href="?{escape(urlencode({field: query, "from": start + _PAGE_SIZE}))}">Next</a>'
    return f"<p>{len(found)} records<ul>{rows}</ul>{following if start + _PAGE_SIZE < len(found) else ''}"


def _record(birds: list[_Bird], folder: str, path: str, menu: str) -> str | None:
    bird = next((bird for n, bird in enumerate(birds, 1) if path == f"{folder}/{n}"), None)
    return bird and _page(
        bird.name, f"<p>{_summary(bird)}<dl><dt>Family<dd>{bird.family}<dt>Habitat<dd>{bird.habitat}</dl>", menu
    )
