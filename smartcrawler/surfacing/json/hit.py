"""One hit of a JSON reply: its fields, title, link and identifier."""

import html
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from smartcrawler.pages.text import lines_in_markup
from smartcrawler.pages.urls import resolve
from smartcrawler.pages.words import spelled_out
from smartcrawler.surfacing.field_values import Fields, flattened
from smartcrawler.surfacing.result import TITLE_LENGTH, Result

_ABOUT_THE_HIT = re.compile(
    r"_?(?:score|rank|relevance|highlight\w*|formatted|snippetResult|sort)|_index|_type|_version_?", re.I
)
_TITLES = (
    re.compile(r"(?:(?:dc|dcterms|main|display|full) )?(?:title|titel|titre|t[ií]tulo|titolo|headline)s?(?: \w{1,7})?"),
    re.compile(r"(?:(?:display|full|scientific|pref(?:erred)?) )?(?:name|label|nom|nombre|naam)"),
    re.compile(r"(?!sub|journal|series|container|html).*\btitles?\b.*"),
    re.compile(r"(?!author|user|file|creator|type|class|first|last).*\bname"),
)
_LINK = re.compile(
    r"(?:(?:html|web|record|item|detail|details|landing|page|self|foreign) )*(?:url|link|href|permalink|uri|guid)"
)
_PAGE_PATH = re.compile(r"/[\w/-]*[\w-]/?(?:\.(?:html?|php|aspx?))?(?:\?\S*)?")
_FOR_MACHINES = re.compile(r"\.(?:json|xml|rdf)\b|/api/|//api\.")
_IDENTIFIER = re.compile(r"_?(?:id|uuid|pid|object_?id|record_?id|identifier)", re.I)
_HREF = re.compile(r"""<a\s[^>]*?href=["']([^"']+)""", re.I)
_DEPTH = 5


def result_of(wrapped: Fields, base: str) -> Result:
    hit = _unwrapped(wrapped)
    data = flattened({name: _without_markup(value) for name, value in hit.items()})
    link = min(filter(None, _links_in(hit)), key=lambda url: bool(_FOR_MACHINES.search(url)), default=None)
    title = _title_in(data) or next((text for text in _strings(data) if _is_title_like(text)), "")
    title = " ".join(lines_in_markup(title or next(_strings(data), "")))
    names = (value for name, value in hit.items() if _IDENTIFIER.fullmatch(name) and type(value) in (str, int))
    address = resolve(link, base) if link else None
    return Result(address, title[:TITLE_LENGTH], text_of_hit(data), data, identifier=str(next(names, "")))


def text_of_hit(data: Fields) -> str:
    return " ".join(text for text in _strings(data) if not text.startswith(("http://", "https://", "/")))


def _unwrapped(hit: Fields) -> Fields:
    """Many APIs put a record's own fields one level down, beside its id and its score."""
    own = {key: value for key, value in hit.items() if not _ABOUT_THE_HIT.fullmatch(key)}
    inner = [(key, value) for key, value in own.items() if isinstance(value, dict) and len(value) > 1]
    if inner and not _title_in(own):
        key, fields = max(inner, key=lambda pair: (bool(_title_in(pair[1])), len(pair[1])))
        return fields | {name: value for name, value in own.items() if name != key and name not in fields}
    return own


def _without_markup(value: Any) -> Any:
    return " ".join(lines_in_markup(value)) if isinstance(value, str) and "<" in value else value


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


def _is_title_like(text: str) -> bool:
    """Words, and not a code or a link."""
    return len(text) > 2 and "://" not in text and 2 * sum(map(str.isalpha, text)) > len(text) + 2 * text.count("-")


def _title_in(fields: Fields) -> str:
    return next((text for name in _title_names(tuple(fields)) for text in _strings(fields[name])), "")


@lru_cache(maxsize=256)
def _title_names(names: tuple[str, ...]) -> list[str]:
    return [name for title in _TITLES for name in sorted(names, key=len) if title.fullmatch(_said(name))]


_said = lru_cache(maxsize=2048)(spelled_out)  # every hit has the same names


def _strings(value: Any, depth: int = _DEPTH) -> Iterator[str]:
    if isinstance(value, str) and value:
        yield value
    elif isinstance(value, dict | list) and depth:
        for member in value.values() if isinstance(value, dict) else value:
            yield from _strings(member, depth - 1)
