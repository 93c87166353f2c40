"""A record's `data`: named values, of which repeated ones are lists."""

from collections.abc import Iterable
from itertools import islice
from typing import Any

from smartcrawler.pages.text import clean

Fields = dict[str, Any]
Pair = tuple[str, Any]

_FIELDS = 200  # the most for a record
_NAME_LENGTH = 80  # characters, beyond which a label is prose
_DEPTH = 4  # of nested values


def gathered(pairs: Iterable[Pair]) -> Fields:
    """
    >>> gathered([("Author:", "Gould"), ("Author", "Lear"), ("Author", "Gould"), ("Year", "")])
    {'Author': ['Gould', 'Lear']}
    """
    found: Fields = {}
    for given, value in islice(pairs, 5 * _FIELDS):
        name = clean(given).rstrip(":： ")
        if not name or len(name) > _NAME_LENGTH or value in ("", None, [], {}):
            continue
        if name in found:
            values = list(_as_list(found[name]))
            values += [member for member in _as_list(value) if member not in values]
            found[name] = values if len(values) > 1 else found[name]
        elif len(found) < _FIELDS:
            found[name] = value
    return found


def flattened(thing: Fields) -> Fields:
    """JSON without its JSON-LD keywords, where an object that has a name is that name."""
    return gathered((name, _plain(value, _DEPTH)) for name, value in thing.items() if not name.startswith("@"))


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _plain(value: Any, depth: int) -> Any:
    if isinstance(value, str):
        return clean(value)
    if isinstance(value, list) and depth:
        return [_plain(member, depth - 1) for member in value[:_FIELDS]]
    if isinstance(value, dict) and depth:
        rest = {clean(name): _plain(member, depth - 1) for name, member in value.items() if not name.startswith("@")}
        return rest["name"] if "name" in rest and "value" not in rest else rest
    return value if isinstance(value, int) or (isinstance(value, float) and abs(value) < float("inf")) else None
