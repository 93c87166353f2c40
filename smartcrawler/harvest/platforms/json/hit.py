"""Reads one hit of a JSON reply: its fields, link and identifier, and which field is its title."""

import html
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

from smartcrawler.harvest.platforms.html.template import NO_TITLE
from smartcrawler.harvest.records.fields import IDENTIFIER, SEARCH_SCORE, Fields, first_string, text_in, with_tidied
from smartcrawler.harvest.records.record import TITLE_LENGTH, Result
from smartcrawler.pages.text import plain
from smartcrawler.pages.urls import resolve
from smartcrawler.pages.words import fold, free_name, spelled_out
from smartcrawler.table.columns import MARKED_COPIES, Path, cells_in

_OF_ANOTHER = r"(?!sub|html|(?:journal|series|container|source|parent|host|collection|publication)\b)"
_NAMES = (  # the surest first
    re.compile(r"(?:(?:dc|dcterms|main|display|full) )?(?:title|titel|titre|t[ií]tulo|titolo|headline)s?(?: \w{1,7})?"),
    re.compile(r"(?:(?:display|full|scientific|pref(?:erred)?) )?(?:name|label|nom|nombre|naam)"),
    re.compile(rf"{_OF_ANOTHER}.*\btitles?\b.*"),
    re.compile(r"(?!author|user|file|creator|type|class|first|last).*\bname"),
    re.compile(r"(?!sub|html).*\btitles?\b.*"),
)
# Members that hold their parent's value, as in JSON-LD, SPARQL's results and WordPress, or one language of it.
_HOLDER = re.compile(r"@?value|rendered|text|(?!id$)[a-z]{2}(?:-[A-Z]{2})?")
_MIN_HITS_FOR_CONSTANT = 3  # hits from which a value that never changes counts as a constant
_MAX_LEARNED_HITS = 100  # after which the order of the fields stays as it is

# Where Elasticsearch, GraphQL, GeoJSON, JSON:API, ArcGIS, Typesense and others put a hit's own fields.
_ENVELOPES = ("_source", "node", "properties", "attributes", "document", "fields")
_LINK = re.compile(
    r"(?:(?:html|web|record|item|detail|details|landing|page|self|foreign) )*(?:url|link|href|permalink|uri|guid)"
)
_PAGE_NAMES = ("page", "landing page", "details", "detail", "record", "view")
_PAGE_PATH = re.compile(r"/[\w/-]*[\w-]/?(?:\.(?:html?|php|aspx?))?(?:\?\S*)?")
_FOR_MACHINES = re.compile(r"\.(?:json|xml|rdf)\b|/api/|//api\.")
_HREF = re.compile(r"""<a\s[^>]*?href=["']([^"']+)""", re.I)


class TitleFields:
    """Ranks the fields of one source's hits as titles: by their names, and by how well they tell the hits apart."""

    def __init__(self) -> None:
        self._hits = 0
        self._values: defaultdict[Path, list[str]] = defaultdict(list)
        self._ranked: list[Path] = []
        self._constants: set[Path] = set()

    def learn(self, hits: Iterable[Fields], query: str = "") -> None:
        """Rank the fields anew with these hits. Values that hold the query are ignored, as all hits may share them."""
        if self._hits >= _MAX_LEARNED_HITS:
            return
        for hit in hits:
            self._hits += 1
            for path, text in _texts(hit):
                self._values[path] += [] if query and fold(query) in fold(text) else [text]
        often = ((path, values) for path, values in self._values.items() if len(values) >= _MIN_HITS_FOR_CONSTANT)
        self._constants = {path for path, values in often if len(set(values)) == 1}
        self._ranked = sorted((path for path in self._values if _rank(path) is not None), key=self._merit)

    def title_of(self, hit: Fields) -> str:
        """The best named field, or else the first value that reads like a title. A constant is the last resort."""
        for path in self._ranked:
            if len(path) > 1 and isinstance(hit.get("title"), str) and hit["title"]:
                break  # many records may be "Untitled", and are not named for their publisher
            if path not in self._constants and (title := _text_at(hit, path)):
                return title
        texts = dict(_texts(hit))
        varying = {path: text for path, text in texts.items() if path not in self._constants}
        if "title" in hit and not any(_rank(path) is not None and len(path) == 1 for path in varying):
            varying = {path: text for path, text in texts.items() if path == ("title",)} or varying
        for among in (varying, texts):
            if named := [path for path in among if _rank(path) is not None]:
                return among[min(named, key=self._merit)]
            if linked := next(
                (text for path, text in among.items() if _is_a_link(hit, path) and _has_words(text)), None
            ):
                return linked
            if wordy := next(filter(_is_title_like, among.values()), None):
                return wordy[:TITLE_LENGTH]
        return next(iter((varying or texts).values()), "")[:TITLE_LENGTH]

    def _merit(self, path: Path) -> tuple[Any, ...]:
        values = self._values.get(path, [])
        repeats = 2 * len(set(values)) <= len(values)
        return _rank(path), repeats, len(path[0])


@lru_cache(maxsize=4096)
def _rank(path: Path) -> tuple[bool, int, int] | None:
    """Rank a field's name as a title's, or return None. A nested name ranks lower: it may be another object's."""
    while len(path) > 1 and _HOLDER.fullmatch(path[-1]):
        path = path[:-1]
    said = spelled_out(path[-1])
    rank = next((rank for rank, name in enumerate(_NAMES) if name.fullmatch(said)), None)
    return None if rank is None else (len(path) > 1, rank, len(path))


def _texts(hit: Fields) -> Iterator[tuple[Path, str]]:
    for path, value in cells_in(hit):
        is_keyword = path[-1].startswith("@") and path[-1] != "@value"
        if not is_keyword and (text := plain(first_string(value))):
            yield path, text


def _text_at(value: Any, path: Path) -> str:
    for name in path:
        value = value[0] if isinstance(value, list) and value else value
        value = value.get(name) if isinstance(value, dict) else None
    return plain(first_string(value))


def _is_a_link(hit: Fields, path: Path) -> bool:
    return isinstance(value := hit.get(path[0]), str) and _HREF.search(value) is not None


def _has_words(text: str) -> bool:
    return not NO_TITLE.fullmatch(text)


def _is_title_like(text: str) -> bool:
    """Whether a text is words, and not a code or a link."""
    return len(text) > 2 and "://" not in text and 2 * sum(map(str.isalpha, text)) > len(text) + 2 * text.count("-")


def _names_a_title(fields: Fields) -> bool:
    """Whether one of the object's own members is named like a title and has a text."""
    return any(_rank((name,)) is not None and first_string(value) for name, value in fields.items())


def fields_of(hit: Fields) -> Fields:
    """Return all of a hit's fields, with those in an envelope lifted out of it."""
    envelope = next((name for name in _ENVELOPES if isinstance(hit.get(name), dict) and len(hit[name]) > 1), None)
    if envelope is None or _names_a_title(hit):
        return hit
    fields = dict(hit[envelope])
    for name, value in hit.items():
        if name != envelope and (name not in fields or fields[name] != value):
            fields[free_name(name, fields)] = value
    return fields


def feature_id(fields: Fields) -> str:
    """Return a GeoJSON feature's own id, which comes second if a property has that name too."""
    own = fields.get("id (2)", fields.get("id"))
    return "" if own is None else str(own)


def result_of(fields: Fields, base: str, titles: TitleFields) -> Result:
    own = {name: x for name, x in fields.items() if not (_may_be_of_search(name) and _is_of_search(name, x))}
    described = _with_inner_fields(own)
    names = (value for name, value in described.items() if _is_identifier(name) and type(value) in (str, int))
    link = _link_of(described)
    result = Result(resolve(link, base) if link else None, titles.title_of(own), text_in(own), with_tidied(fields))
    result.identifier, result.own_fields = str(next(names, "")), own
    return result


def _is_of_search(name: str, value: object) -> bool:
    """Whether the search engine added a field. A word or a whole number, like a taxon's rank, is the record's own."""
    is_plain = type(value) in (str, int) and not name.startswith(("_", "highlight"))
    return name in MARKED_COPIES or not is_plain


@lru_cache(maxsize=2048)
def _may_be_of_search(name: str) -> bool:
    return name in MARKED_COPIES or SEARCH_SCORE.fullmatch(name) is not None


@lru_cache(maxsize=2048)
def _is_identifier(name: str) -> bool:
    return IDENTIFIER.fullmatch(name) is not None or name.lower().removeprefix("_") == "identifier"


def _with_inner_fields(hit: Fields) -> Fields:
    """Add the fields one level down to a hit without a title, whose link and identifier may be there."""
    inner = [value for value in hit.values() if isinstance(value, dict) and len(value) > 1]
    if not inner or _names_a_title(hit):
        return hit
    fields = max(inner, key=lambda each: (_names_a_title(each), len(each)))
    return fields | {name: value for name, value in hit.items() if name not in fields}


def _link_of(hit: Fields) -> str:
    """Return the likeliest address for people, or else the likeliest of all."""
    first = ""
    for url in filter(None, _links_in(hit)):
        if not _FOR_MACHINES.search(url):
            return url
        first = first or url
    return first


def _links_in(hit: Fields) -> Iterator[str]:
    """The addresses that may be the hit's own, the likeliest first."""
    named = list(hit.items())
    for links in (hit.get("links"), hit.get("_links")):
        if isinstance(links, dict):
            named += [(f"{rel} url", x.get("href") if isinstance(x, dict) else x) for rel, x in links.items()]
        elif isinstance(links, list):
            own = (link for link in links if isinstance(link, dict) and link.get("rel") in ("self", "alternate"))
            named += [("url", link.get("href")) for link in sorted(own, key=lambda x: "html" not in str(x.get("type")))]
    texts = [(key, value) for key, value in named if isinstance(value, str) and ("/" in value or "?" in value)]
    yield from (url for key, url in texts if _LINK.fullmatch(_spelled_out(key)))
    yield from (value for _, value in texts if _PAGE_PATH.fullmatch(value))
    yield from (url for key, url in texts if _spelled_out(key) in _PAGE_NAMES and url.startswith("http"))
    yield from (html.unescape(anchor[1]) for _, value in texts if (anchor := _HREF.search(value)))


_spelled_out = lru_cache(maxsize=2048)(spelled_out)  # every hit has the same names
