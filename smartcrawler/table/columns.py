"""A record's `data` as the columns of a table."""

from collections.abc import Iterator, Mapping
from typing import Any

from smartcrawler.pages.words import free_name

Path = tuple[str, ...]
MARKED_COPIES = frozenset(("_formatted", "_highlightResult", "_snippetResult", "_matchesPosition"))
"""Where Meilisearch and Algolia repeat a hit's fields, with the query's words marked. They get no columns."""
_MAX_MEMBERS = 1000  # an object with more is an index, whose keys would make endless columns, so it stays in one cell


def spread(data: Mapping[str, Any]) -> dict[str, Any]:
    """Flatten `data` into values by column name. A list of objects gives a list in each column.

    >>> spread({"place": {"lat": 51.2}, "files": [{"name": "a", "size": 9}, {"name": "b"}]})
    {'place.lat': 51.2, 'files.name': ['a', 'b'], 'files.size': [9, None]}
    """
    if MARKED_COPIES.isdisjoint(data) and not any(_may_nest(x) for x in data.values() if type(x) is not str):
        return dict(data)
    cells: dict[str, Any] = {}
    for path, value in cells_in(data):
        cells[free_name(".".join(path), cells)] = value
    return cells


def prefixed(data: Mapping[str, Any]) -> dict[str, Any]:
    """Flatten `data` under the prefix "data.", so that no name clashes with the feed's or reads as a formula."""
    return {f"data.{name}": value for name, value in spread(data).items()}


def cell_of(data: Mapping[str, Any], name: str) -> Any:
    """Return the value in one column, without spreading the others."""
    return spread({key: value for key, value in data.items() if name.startswith(key)}).get(name)


def common_cells(metadata: Mapping[str, Any]) -> dict[str, Any]:
    """Flatten `metadata` for a spreadsheet, under the prefix "metadata."."""
    return {f"metadata.{name}": joined(value) if type(value) is list else value for name, value in metadata.items()}


def for_reading(row: Mapping[str, Any]) -> dict[str, Any]:
    """Return a row as a spreadsheet shows it: files by their paths or addresses, and "; " between a list's members.

    >>> for_reading({"creators": ["Gould, J.", "Lear, E."], "files": [{"url": "http://a/1.pdf", "path": None}]})
    {'creators': 'Gould, J.; Lear, E.', 'files': 'http://a/1.pdf'}
    """
    cells = {**row, "files": [file["path"] or file["url"] for file in row["files"]]} if "files" in row else row
    return {name: joined(value) if is_flat_list(value) else value for name, value in cells.items()}


def is_flat_list(value: Any) -> bool:
    return isinstance(value, list) and not any(isinstance(member, (dict, list)) for member in value)


def joined(members: list[Any]) -> str:
    return "; ".join(["" if member is None else str(member) for member in members])


def cells_in(data: Mapping[str, Any], above: Path = ()) -> Iterator[tuple[Path, Any]]:
    """Each value that gets a column, with the names that lead to it."""
    for name, value in data.items():
        if name not in MARKED_COPIES:
            members = _by_name(value) if isinstance(value, list) else value
            if isinstance(members, dict) and 0 < len(members) <= _MAX_MEMBERS:
                yield from cells_in(members, (*above, name))
            else:
                yield (*above, name), value


def _may_nest(value: Any) -> bool:
    return isinstance(value, dict) or (isinstance(value, list) and not (value and isinstance(value[0], str)))


def _by_name(members: list[Any]) -> dict[str, Any] | None:
    """Turn a list of objects into an object of aligned lists. Return None for any other list."""
    if not all(member is None or isinstance(member, dict) for member in members):
        return None
    names = dict.fromkeys(name for member in members for name in member or ())
    return {name: [member.get(name) if member else None for member in members] for name in names}
