"""What stood in a run's way, so that one which finds nothing can say why."""

from collections import Counter
from typing import Literal

Barrier = Literal["challenge", "terms"]

BARRIERS: dict[Barrier, str] = {"challenge": "it shows a bot challenge", "terms": "it wants its terms accepted"}

_TOLD = 8


class Obstacles:
    """Counts each kind of obstacle, and keeps the first place at which it was met.

    >>> obstacles = Obstacles()
    >>> for url in ("http://a.org/1", "http://a.org/2"):
    ...     obstacles.note("A page was not read: status 403", url)
    >>> obstacles.lines()
    ['A page was not read: status 403 (2 times, first http://a.org/1).']
    """

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._first: dict[str, str] = {}

    def note(self, what: str, where: str) -> None:
        self._counts[what] += 1
        self._first.setdefault(what, where)

    def lines(self) -> list[str]:
        """The commonest kinds, a sentence each."""
        return [
            f"{what} ({f'{count:,} times, first ' if count > 1 else ''}{self._first[what]})."
            for what, count in self._counts.most_common(_TOLD)
        ]
