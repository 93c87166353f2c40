"""One hit of a JSON reply: its fields, link and identifier."""

import html
import re
from collections.abc import Iterator
from functools import lru_cache

from smartcrawler.columns import MARKED_COPIES, free_name
from smartcrawler.pages.urls import resolve
from smartcrawler.pages.words import spelled_out
from smartcrawler.surfacing.field_values import IDENTIFIER, SEARCH_SCORE, Fields, text_in, with_tidied
from smartcrawler.surfacing.json.titles import TitleFields, names_a_title
from smartcrawler.surfacing.result import Result

# Where Elasticsearch, GraphQL, GeoJSON, JSON:API, ArcGIS, Typesense and others put a hit's own fields.
_ENVELOPES = ("_source", "node", "properties", "attributes", "document", "fields")
_LINK = re.compile(
    r"(?:(?:html|web|record|item|detail|details|landing|page|self|foreign) )*(?:url|link|href|permalink|uri|guid)"
)
_PAGE_PATH = re.compile(r"/[\w/-]*[\w-]/?(?:\.(?:html?|php|aspx?))?(?:\?\S*)?")
_FOR_MACHINES = re.compile(r"\.(?:json|xml|rdf)\b|/api/|//api\.")
_HREF = re.compile(r"""<a\s[^>]*?href=["']([^"']+)""", re.I)


def fields_of(hit: Fields) -> Fields:
    """All that the hit holds. The fields in an envelope are lifted out of it."""
    envelope = next((name for name in _ENVELOPES if isinstance(hit.get(name), dict) and len(hit[name]) > 1), None)
    if envelope is None or names_a_title(hit):
        return hit
    fields = dict(hit[envelope])
    for name, value in hit.items():
        if name != envelope and (name not in fields or fields[name] != value):
            fields[free_name(name, fields)] = value
    return fields


def result_of(fields: Fields, base: str, titles: TitleFields) -> Result:
    own = {name: value for name, value in fields.items() if not _is_of_search(name, value)}
    described = _with_inner_fields(own)
    link = min(filter(None, _links_in(described)), key=lambda url: bool(_FOR_MACHINES.search(url)), default=None)
    names = (value for name, value in described.items() if _is_identifier(name) and type(value) in (str, int))
    result = Result(resolve(link, base) if link else None, titles.title_of(own), text_in(own), with_tidied(fields))
    result.identifier, result.own_fields = str(next(names, "")), own
    return result


def _is_of_search(name: str, value: object) -> bool:
    """A taxon's rank is a word and a match's score a whole number, but a search engine's score is neither."""
    is_plain = type(value) in (str, int) and not name.startswith(("_", "highlight"))
    return name in MARKED_COPIES or (not is_plain and _may_be_score(name))


@lru_cache(maxsize=2048)
def _may_be_score(name: str) -> bool:
    return SEARCH_SCORE.fullmatch(name) is not None


@lru_cache(maxsize=2048)
def _is_identifier(name: str) -> bool:
    return IDENTIFIER.fullmatch(name) is not None or name.lower().removeprefix("_") == "identifier"


def _with_inner_fields(hit: Fields) -> Fields:
    """A hit without a title may have its link and its identifier one level down, under any name."""
    inner = [value for value in hit.values() if isinstance(value, dict) and len(value) > 1]
    if not inner or names_a_title(hit):
        return hit
    fields = max(inner, key=lambda each: (names_a_title(each), len(each)))
    return fields | {name: value for name, value in hit.items() if name not in fields}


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
    yield from (url for key, url in texts if _LINK.fullmatch(_said(key)))
    yield from (value for _, value in texts if _PAGE_PATH.fullmatch(value))
    yield from (html.unescape(anchor[1]) for _, value in texts if (anchor := _HREF.search(value)))


_said = lru_cache(maxsize=2048)(spelled_out)  # every hit has the same names
