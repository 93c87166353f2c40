"""Merging ranked lists by reciprocal rank fusion (Cormack, Clarke and Buettcher, 2009)."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import TypeVar

Entry = TypeVar("Entry")

_DAMPING = 60


def fuse(lists: Mapping[str, Sequence[Entry]], key: Callable[[Entry], Hashable]) -> list[dict[str, Entry]]:
    """Each entry once, best first, as each list that has it gives it. Ties go to the earlier list.

    >>> fuse({"a": ["x", "y"], "b": ["y"]}, key=str)
    [{'a': 'y', 'b': 'y'}, {'a': 'x'}]
    """
    scores: defaultdict[Hashable, float] = defaultdict(float)
    origins: defaultdict[Hashable, dict[str, Entry]] = defaultdict(dict)
    for origin, entries in lists.items():
        for rank, entry in enumerate(entries, 1):
            if origin not in origins[mark := key(entry)]:
                origins[mark][origin] = entry
                scores[mark] += 1 / (_DAMPING + rank)
    return [origins[mark] for mark in sorted(scores, key=lambda mark: -scores[mark])]
