"""One row for a thing that several records describe, with the best value for each field."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from smartcrawler.pages.words import fold, words
from smartcrawler.table.metadata import CITATION, METADATA

Row = Mapping[str, Any]

MERGED = ("title", *METADATA, *CITATION, "url", "files", "sources", "sites", "id", "same_as")
"""The columns of a merged row."""


def merged(records: Sequence[Row]) -> dict[str, Any]:
    """Merge records that have their common fields as plain columns. The first gives the row its `id` and `url`.

    >>> one = {"title": "OWLS", "creators": ["Lear, E."], "date": "1832", "url": "http://a/1", "site": "a", "id": "1"}
    >>> row = merged([one, one | {"title": "Owls", "creators": ["Lear, Edward"], "date": "1832-05", "site": "b"}])
    >>> row["title"], row["creators"], row["date"], row["sites"]
    ('Owls', ['Lear, Edward'], '1832-05', ['a', 'b'])
    """
    known: dict[str, list[Any]] = {name: [] for name in MERGED}
    for each in records:
        for name, values in known.items():
            if (value := each.get(name)) or value == 0:
                values.append(value)
    row = {name: _commonest(values) for name, values in known.items() if name not in _OWN_RULE}
    located = next((each for each in records if each.get("latitude") is not None), {})
    year = _commonest([date[:4] for date in known["date"]])
    row |= {
        "title": _best(known["title"], lambda title: _merit(title, known["title"])) or "",
        "creators": _best(known["creators"], _fullness) or [],
        "date": max((date for date in known["date"] if date[:4] == year), key=len, default=None),
        "year": year and int(year),
        "latitude": located.get("latitude"),
        "longitude": located.get("longitude"),
        "files": list({file["url"]: file for files in known["files"] for file in files}.values()),
        "sources": [each["url"] for each in records],
        "sites": list(dict.fromkeys(each["site"] for each in records)),
        "same_as": known["id"][1:],
        **{name: records[0][name] for name in ("id", "url")},
        **{name: _union(known[name]) for name in ("identifiers", "subjects")},
        **{name: _best(known[name], len) for name in ("description", "published_in", "pages")},
    }
    return {name: row[name] for name in MERGED}


_OWN_RULE = ("creators", "identifiers", "subjects", "files")


def _commonest(values: list[Any]) -> Any:
    return _best(values, values.count)


def _best(values: list[Any], key: Callable[[Any], Any]) -> Any:
    return max(values, key=key) if len(values) > 1 else values[0] if values else None


def _union(lists: list[list[str]]) -> list[str]:
    first: dict[str, str] = {}
    for member in (member for members in lists for member in members):
        first.setdefault(fold(member), member)
    return list(first.values())


def _fullness(names: list[str]) -> tuple[int, int, bool, int]:
    """Names are better if there are more of them, spelt out and with their accents."""
    text = " ".join(names)
    return len(names), sum(len(word) > 2 for word in words(text)), not text.isascii(), sum(map(str.islower, text))


def _merit(title: str, titles: list[str]) -> tuple[int, ...]:
    """A title is better without a cataloguer's note or capitals throughout, and with its subtitle and its accents."""
    is_cut, capitals = title.endswith(("…", "...", "]", "].")) or " / " in title, sum(map(str.isupper, title))
    return (
        not is_cut,
        not title.isupper(),
        len(words(title)),
        not title.isascii(),
        titles.count(title),
        bool(capitals),
        -capitals,
    )
