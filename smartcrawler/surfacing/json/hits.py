"""The records in a JSON reply, apart from its facets, links and suggestions."""

import html
import re
from collections import Counter, deque
from collections.abc import Iterator
from itertools import chain
from typing import Any, NamedTuple

from smartcrawler.pages.text import clean
from smartcrawler.pages.urls import resolve
from smartcrawler.pages.words import spelled_out
from smartcrawler.surfacing.field_values import Fields, flattened
from smartcrawler.surfacing.result import TITLE_LENGTH, Precision, Result, Total

_HITS = re.compile(
    r"\b(?:results?|items?|docs|documents|hits|records?|data|entries|rows|features|edges|content|list)\b"
)
_BESIDE_HITS = re.compile(
    r"facet|aggregat|\baggs\b|filt[er]|bucket|suggest|spell|highlight|breadcrumb|\b(?:sorts?|sorting|columns|errors?)\b"
)
_ABOUT_THE_LIST = re.compile(r"\b(?:links?|queries|query|pag(?:es|ing|ination)|params|fields|warnings|messages)\b")
_ABOUT_THE_HIT = re.compile(
    r"_?(?:score|rank|relevance|highlight\w*|formatted|snippetResult|sort)|_index|_type|_version_?", re.I
)
_COUNT = re.compile(r"(?:doc_?)?count|hits|freq\w*|num|n", re.I)
_TOTAL = re.compile(
    r"\b(?:total|found|matched|filtered|nb hits|(?:hit|result|record)s? count"
    r"|num(?:ber)?(?: of)? (?:results|records|hits))\b"
)
_NO_TOTAL = re.compile(r"p[aá]g|seite|time|formatted|exact")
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
_MARKUP = re.compile(r"</?(?:b|i|em|strong|mark|span|sub|sup|p|br|a)\b[^<>]*>", re.I)
_DEPTH = 5
_MEMBERS = 2000  # that are looked at around the hits
_TEXT_CREDIT = 300  # characters: the most of a hit that counts towards its list's score


class Member(NamedTuple):
    path: str
    """The words of the keys that lead to it."""
    key: str
    value: Any


def members_of(reply: Any) -> list[Member]:
    """The values outside facets and lists of hits, outer ones first."""
    found: list[Member] = []
    waiting = deque([(Member("", "", reply), 0)])
    while waiting and len(found) < _MEMBERS:
        member, depth = waiting.popleft()
        found.append(member)
        # A list of one may wrap the whole reply, or what it says of the next page.
        is_wrapper = isinstance(member.value, list) and len(member.value) == 1 and _ABOUT_THE_LIST.search(member.path)
        value = member.value[0] if is_wrapper else member.value
        for key, inner in value.items() if isinstance(value, dict) and depth < _DEPTH else ():
            said = spelled_out(key)
            if not (_BESIDE_HITS.search(said) and isinstance(inner, dict | list)):
                waiting.append((Member(f"{member.path} {said}".strip(), key, inner), depth + 1))
    return found


def hits_in(members: list[Member], url: str) -> list[Result]:
    """Those of the list that has the most text, the more so under a usual name. Even an empty one may be it."""
    lists = [member for member in members if isinstance(member.value, list) and _holds_records(member)]
    named = [member for member in lists if _HITS.search(spelled_out(member.key)) or not member.key]
    best = max(
        named or lists, key=lambda member: sum(min(len(str(hit)), _TEXT_CREDIT) for hit in member.value), default=None
    )
    results = [_result(_unwrapped(hit), url) for hit in best.value] if best else []
    uses = Counter(result.address for result in results)
    for result in results:
        result.address = result.address if uses[result.address] == 1 else None
    return results


def total_in(members: list[Member], hits: int) -> Total | None:
    """A bare 'count' that equals the number of hits may count only those of this page."""
    numbers = [(member, number) for member in members if (number := whole_number(member.value)) is not None]
    is_open_ended = any(
        member.value == "gte" or (member.key.endswith("Exact") and not member.value) for member in members
    )
    for member, number in sorted(numbers, key=lambda pair: "filtered" not in pair[0].path):
        said = member.path if member.key == "value" else spelled_out(member.key)
        if _TOTAL.search(said) and not _NO_TOTAL.search(said) and number >= hits:
            precision: Precision = "at_least" if is_open_ended else "about" if "estimat" in said else "exact"
            return Total(number, precision)
    goes_on = any(member.value and re.search("next|cursor|more", member.path) for member in members)
    counts = (number for member, number in numbers if member.key.lower() in ("count", "hits"))
    return next(
        (Total(number) for number in counts if number > hits or (number == hits and hits % 5 and not goes_on)), None
    )


def text_of_hit(data: Fields) -> str:
    return " ".join(text for text in _strings(data) if not text.startswith(("http://", "https://", "/")))


def whole_number(value: Any) -> int | None:
    is_digits = isinstance(value, str) and value.isascii() and value.isdecimal() and len(value) < 12
    return int(value) if is_digits or (type(value) is int and value >= 0) else None


def _holds_records(member: Member) -> bool:
    hits = member.value
    if _ABOUT_THE_LIST.search(member.path) and not _HITS.search(member.path):
        return False
    are_facets = bool(hits) and all(isinstance(h, dict) and len(h) <= 3 and any(map(_COUNT.fullmatch, h)) for h in hits)
    return all(isinstance(hit, dict) for hit in hits) and not are_facets


def _unwrapped(hit: Fields) -> Fields:
    """Many APIs put a record's own fields one level down, beside its id and its score."""
    own = {key: value for key, value in hit.items() if not _ABOUT_THE_HIT.fullmatch(key)}
    inner = [(key, value) for key, value in own.items() if isinstance(value, dict) and len(value) > 1]
    if inner and not _title_in(own):
        key, fields = max(inner, key=lambda pair: (bool(_title_in(pair[1])), len(pair[1])))
        return fields | {name: value for name, value in own.items() if name != key and name not in fields}
    return own


def _result(hit: Fields, base: str) -> Result:
    data = flattened(hit)
    nested = (links for key in ("links", "_links") if isinstance(links := hit.get(key), dict))
    named = [*hit.items(), *((f"{key} url", value) for links in nested for key, value in links.items())]
    urls = ((key, value) for key, value in named if isinstance(value, str) and ("/" in value or "?" in value))
    links = (url for key, url in urls if _LINK.fullmatch(spelled_out(key)))
    paths = (value for value in hit.values() if isinstance(value, str) and _PAGE_PATH.fullmatch(value))
    link = min(filter(None, chain(links, paths)), key=lambda url: bool(_FOR_MACHINES.search(url)), default=None)
    title = _title_in(data) or max((text for text in _strings(data) if " " in text), default="", key=len)
    title = clean(html.unescape(_MARKUP.sub("", title or next(_strings(data), ""))))
    return Result(resolve(link, base) if link else None, title[:TITLE_LENGTH], text_of_hit(data), data)


def _title_in(fields: Fields) -> str:
    said = [(spelled_out(key), value) for key, value in fields.items()]
    fitting = (value for name in _TITLES for key, value in sorted(said, key=lambda p: len(p[0])) if name.fullmatch(key))
    return next((text for value in fitting for text in _strings(value)), "")


def _strings(value: Any, depth: int = _DEPTH) -> Iterator[str]:
    if isinstance(value, str) and value:
        yield value
    elif isinstance(value, dict | list) and depth:
        for member in value.values() if isinstance(value, dict) else value:
            yield from _strings(member, depth - 1)
