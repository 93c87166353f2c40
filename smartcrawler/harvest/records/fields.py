"""A record's `data`: the values that its source sent, and tidied ones beside them."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from smartcrawler.pages.text import clean, has_markup, plain
from smartcrawler.pages.words import free_name
from smartcrawler.table.columns import MARKED_COPIES, spread

Fields = dict[str, Any]
Pair = tuple[str, Any]
TIDIED = " text"
"""The suffix that is added to a field's name for its tidied value."""
IDENTIFIER = re.compile(r"_?(?:id|uuid|pid|object_?id|record_?id)", re.I)
"""The names of the field by which a source knows a record."""
SEARCH_SCORE = re.compile(r"_?(?:score|rank(?:ing\w*)?|relevance|highlight\w*|sort)|_index|_type|_version_?", re.I)
"""The names of what a search engine adds to a hit. Without the underscore, they may also be the record's own."""
RICH = 2
"""The richness of a record that has both."""
_MAKER = re.compile(r"creator|author|publisher|contributor|collector|artist|provider|organi[sz]ation|owner", re.I)
_TIME = re.compile(r"date|year|issued|created|modified|updated|published", re.I)
_ISO_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_NO_WORDS = ("http://", "https://", "/")


def gathered(pairs: Iterable[Pair], *, keeps_repeats: bool = False) -> Fields:
    """Collect named values. A name that comes several times gets a list.

    >>> gathered([("Author:", "Gould"), ("Author", "Lear"), ("Author", "Gould"), ("Year", "")])
    {'Author': ['Gould', 'Lear']}
    """
    found: Fields = {}
    for given, value in pairs:
        name = clean(given).rstrip(":： ")
        if not name or value in ("", None, [], {}):
            continue
        if name in found:
            values = as_list(found[name])
            values = values + [member for member in as_list(value) if keeps_repeats or member not in values]
            found[name] = values if len(values) > 1 else found[name]
        else:
            found[name] = value
    return found


def with_tidied(sent: Fields, tidied: Fields | None = None) -> Fields:
    """Add tidied values beside those that were sent. A value that is markup gets its plain text.

    >>> with_tidied({"note": "<b>rare</b>", "by": 7}, {"by": "Gould", "file": "a.csv"})
    {'note': '<b>rare</b>', 'by': 7, 'note text': 'rare', 'by text': 'Gould', 'file': 'a.csv'}
    """
    data = dict(sent)
    in_markup = {name: _without_markup(value) for name, value in sent.items() if _is_markup(value)}
    for name, value in (in_markup | tidied if tidied else in_markup).items():
        if name not in sent:
            data[name] = value
        elif name in in_markup or (isinstance(value, str | list) and _strings(value) != _strings(sent[name])):
            data[free_name(name + TIDIED, data)] = value
    return data


def richness(data: Fields) -> int:
    """Count how many of a maker and a date the values have. Routes to the same records are compared by it.

    >>> richness({"title": "Owl"}), richness({"by": {"author": "Lear"}, "year": ""}), richness({"at": "1832-05-01"})
    (0, 1, 1)
    """
    has_maker = has_time = False
    for name, value in spread(data).items():
        if value or value == 0:
            names_maker, names_time = _named_in(name)
            has_maker, has_time = (
                has_maker or names_maker,
                has_time or names_time or bool(_ISO_DAY.match(str(value)[:10])),
            )
            if has_maker and has_time:
                break
    return has_maker + has_time


@lru_cache(maxsize=4096)
def _named_in(column: str) -> tuple[bool, bool]:
    return bool(_MAKER.search(column)), bool(_TIME.search(column))


def text_in(data: Fields) -> str:
    """The words of all values, without URLs and markup."""
    return " ".join([plain(text) for text in strings_in(data) if not text.startswith(_NO_WORDS)])


def strings_in(value: Any) -> list[str]:
    """The texts in a value at any depth, except keywords of JSON-LD, attributes of XML and highlighted copies."""
    if isinstance(value, dict):
        value = [x for name, x in value.items() if ("@" not in name or name == "@value") and name not in MARKED_COPIES]
    found = []
    for member in value if isinstance(value, list) else (value,):
        if isinstance(member, str):
            if member.strip():
                found.append(member)
        elif isinstance(member, (list, dict)):
            found += strings_in(member)
    return found


def first_string(value: Any) -> str:
    return next(iter(strings_in(value)), "")


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _is_markup(value: Any) -> bool:
    if isinstance(value, list):
        return any(isinstance(member, str) and has_markup(member) for member in value)
    return isinstance(value, str) and has_markup(value)


def _without_markup(value: Any) -> Any:
    if isinstance(value, list):
        return [plain(member) if isinstance(member, str) else member for member in value]
    return plain(value)


def _strings(value: Any) -> list[Any]:
    return [clean(member) if isinstance(member, str) else member for member in as_list(value)]
