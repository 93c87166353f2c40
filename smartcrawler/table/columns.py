"""A record's `data` as the columns of a table."""

from collections.abc import Container, Iterator, Mapping
from itertools import count
from typing import Any

Path = tuple[str, ...]
MARKED_COPIES = frozenset(("_formatted", "_highlightResult", "_snippetResult", "_matchesPosition"))
"""Where Meilisearch and Algolia repeat a hit's fields, with the query's words marked. They get no columns."""
_MAX_MEMBERS = 1000  # an object with more is an index, whose keys would make endless columns, so it stays in one cell


def spread(data: Mapping[str, Any]) -> dict[str, Any]:
    """Flatten `data` into values by column name. A list of objects gives a list in each column.

    >>> spread({"place": {"lat": 51.2}, "files": [{"name": "a", "size": 9}, {"name": "b"}]})
    {'place.lat': 51.2, 'files.name': ['a', 'b'], 'files.size': [9, None]}
    """
    cells: dict[str, Any] = {}
    for path, value in cells_in(data):
        cells[free_name(".".join(path), cells)] = value
    return cells


def prefixed(data: Mapping[str, Any]) -> dict[str, Any]:
    """Flatten `data` under the prefix "data.", so that no name clashes with the feed's or reads as a formula."""
    return {f"data.{name}": value for name, value in spread(data).items()}


def cells_in(data: Mapping[str, Any], above: Path = ()) -> Iterator[tuple[Path, Any]]:
    """Each value that gets a column, with the names that lead to it."""
    for name, value in data.items():
        if name not in MARKED_COPIES:
            members = _by_name(value) if isinstance(value, list) else value
            if isinstance(members, dict) and 0 < len(members) <= _MAX_MEMBERS:
                yield from cells_in(members, (*above, name))
            else:
                yield (*above, name), value


def free_name(wanted: str, taken: Container[str]) -> str:
    """Return the wanted name, with a number added if it is taken.

    >>> free_name("Year", {"Title"}), free_name("Year", {"Year"})
    ('Year', 'Year (2)')
    """
    if wanted not in taken:
        return wanted
    return next(name for number in count(2) if (name := f"{wanted} ({number})") not in taken)


def _by_name(members: list[Any]) -> dict[str, Any] | None:
    """Turn a list of objects into an object of aligned lists. Return None for any other list."""
    if not all(member is None or isinstance(member, dict) for member in members):
        return None
    names = dict.fromkeys(name for member in members for name in member or ())
    return {name: [member.get(name) if member else None for member in members] for name in names}
