"""The providers that a setting names: ours by name, and the user's own by import path."""

import inspect
import re
from pkgutil import resolve_name
from typing import Any

from smartcrawler.pages.urls import resolve
from smartcrawler.providers.base import QUERY_KINDS, Provider

NAMES = ("wikipedia", "mwmbl", "marginalia", "datacite", "portals", "searxng", "brave", "none")


def read_providers(given: Any) -> list[str | type[Provider]]:
    """The names of ours, and the classes of the others. Raises ValueError.

    >>> read_providers("Wikipedia, brave")
    ['wikipedia', 'brave']
    """
    entries = given if isinstance(given, (list, tuple)) else re.findall(r"[^\s,]+", str(given))
    providers = list(dict.fromkeys(map(_provider, entries)))
    taken = set(NAMES)
    for own in (each for each in providers if not isinstance(each, str)):
        if own.name in taken:
            raise ValueError(f"{own.__name__} needs a name of its own, as {own.name!r} is taken")
        taken.add(own.name)
    return providers


def _provider(entry: Any) -> str | type[Provider]:
    if not isinstance(entry, str):
        return _checked(entry)
    if entry.lower() in NAMES:
        return entry.lower()
    if not re.search("[.:]", entry):
        raise ValueError(f"{entry!r} is neither the import path of a class nor one of {', '.join(NAMES)}")
    try:
        found = resolve_name(entry)
    except (ImportError, AttributeError, SyntaxError, ValueError) as error:
        raise ValueError(f"cannot import {entry}: {error}") from None
    return _checked(found)


def _checked(kind: Any) -> type[Provider]:
    if not (isinstance(kind, type) and issubclass(kind, Provider)):
        raise ValueError(f"{getattr(kind, '__name__', kind)} is no subclass of smartcrawler.providers.Provider")
    if inspect.isabstract(kind):
        raise ValueError(f"{kind.__name__} must define {' and '.join(sorted(kind.__abstractmethods__))}")
    if not re.fullmatch(r"[\w-]+", str(getattr(kind, "name", ""))):
        raise ValueError(f"{kind.__name__} must have one word as its name")
    if resolve(kind.public_url, "about:blank") is None:
        raise ValueError(f"{kind.__name__} must have an http(s) URL as its public_url")
    if not set(kind.kinds) <= QUERY_KINDS:
        raise ValueError(f"the kinds of {kind.__name__} must be a set of {', '.join(sorted(QUERY_KINDS))}")
    return kind
