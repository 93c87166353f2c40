"""Identifiers that mean the same in every database, in one spelling each, such as doi:10.5555/x."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any
from urllib.parse import unquote

from smartcrawler.pages.text import clean

SCHEMES = ("doi", "isbn", "issn", "pmid", "arxiv", "occurrence")
"""The kinds that a field's name may give."""

_SELF_NAMED = {
    "doi": r"(?:https?://(?:dx\.|www\.)?doi\.org/|(?:info:|urn:)?doi[:/ ] ?)?(10\.\d{4,9}/\S+?)\.?(?: \[doi\])?",
    "hdl": r"(?:https?://hdl\.handle\.net/|hdl: ?)(?!123456789/)(\d[\d.]*/\S+)",  # that prefix is any new DSpace's
    "ark": r"(?:https?://\S+/)?ark:/?(\d{5,}/[^\s?#]+)",
    "pmid": r"(?:https?://(?:pubmed\.ncbi\.nlm\.nih\.gov|www\.ncbi\.nlm\.nih\.gov/pubmed)/|pmid:? ?)([1-9]\d*)/?",
    "pmcid": r"(pmc\d{4,})",
    "arxiv": r"(?:https?://arxiv\.org/abs/|arxiv: ?)(\S+?\d)(?:v\d+)?",
    "isbn": r"(?:urn:)?isbn(?:-1[03])?:? ?(.+)|(97[89][\d -]{10,14})",
    "issn": r"(?:urn:)?issn:? ?(\d{4}-?\d{3}[\dx])\b.*",
    "urn": r"(?:https?://\S+/)?urn:((?:nbn|catalog):\S+)",
    "uuid": r"(?:urn:)?(?:uuid:)?\{?([\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12})\}?",
}
_PATTERNS = {scheme: re.compile(pattern, re.I) for scheme, pattern in _SELF_NAMED.items()}
_MAY_BE_ONE = re.compile(
    r"10\.\d{4}|handle\.net|hdl:|ark:|pubmed|pm[ic]|arxiv|is[bs]n|urn:|-(?<=[\da-f]{8}-)|9(?<=^9)7"
)
"""Each alternative starts with a given character, so that most places of a text are passed over at once."""
_ISBN = re.compile(r"\d[\d -]{8,15}[\dx]", re.I)
_MAX_LENGTH = 300
_MAX_DEPTH = 4


def identifiers_in(value: Any, scheme: str = "", depth: int = 0) -> Iterator[str]:
    """Yield the identifiers in a value. `scheme` is what its field's name says that it is.

    >>> list(identifiers_in(["https://doi.org/10.5555/AB", "record 7", {"type": "ISBN", "value": "0-19-857099-6"}]))
    ['doi:10.5555/ab', 'isbn:9780198570998']
    """
    if isinstance(value, list) and depth < _MAX_DEPTH:
        for member in value:
            yield from identifiers_in(member, scheme, depth + 1)
    elif isinstance(value, dict) and depth < _MAX_DEPTH:
        kinds = (_as_scheme(member) for member in value.values() if isinstance(member, str))
        stated = next(filter(None, kinds), scheme)
        for name, member in value.items():
            if not (isinstance(member, str) and _as_scheme(member)):
                yield from identifiers_in(member, _as_scheme(str(name)) or stated, depth + 1)
    elif type(value) in (str, int) and len(text := str(value).strip()) <= _MAX_LENGTH and text.isprintable():
        if scheme == "occurrence":
            yield from [f"occurrence:{text.lower()}"] if re.search(":|-.*-", text) and len(text) > 12 else ()
        elif scheme or _MAY_BE_ONE.search(text.lower()):
            yield from _read(text) or (_read(f"{scheme}:{text}") if scheme else ())


def _as_scheme(text: str) -> str:
    said = re.sub(r"[\W\d_]", "", text[:20].lower()).replace("pubmed", "pmid")
    return said if said in SCHEMES else ""


def _read(text: str) -> list[str]:
    for scheme, pattern in _PATTERNS.items():
        if found := pattern.fullmatch(text):
            own = clean(unquote(found[found.lastindex or 0])).lower()
            return list(_isbns(own)) if scheme == "isbn" else [f"{scheme}:{own}"]
    return []


def _isbns(text: str) -> Iterator[str]:
    """Yield the valid ISBNs in a text, each in its long form."""
    from stdnum import isbn

    for number in _ISBN.findall(text):
        with suppress(ValueError):
            yield f"isbn:{isbn.validate(number, convert=True)}"
