"""One order for revisits and new links, by the changes that a request is expected to find."""

import heapq
import math
from collections import defaultdict
from collections.abc import Callable
from itertools import count
from typing import NamedTuple

from smartcrawler.ranking.steps import Lead

NEW_LINK_CHANCE = 0.9

_PRIOR = 0.1


class History(NamedTuple):
    checks: int = 0
    changes: int = 0
    seconds: float = 0.0

    def after(self, seconds: float, *, changed: bool) -> "History":
        return History(self.checks + 1, self.changes + changed, self.seconds + max(seconds, 0.0))

    def chance_of_change(self, age: float, usual_age: float) -> float:
        """By a Poisson model whose rate allows for changes missed between checks (Cho and Garcia-Molina, 2003).

        A page that was never checked has even odds at the usual age.

        >>> round(History(4, 4, 400).chance_of_change(100, 1), 2), round(History(4, 0, 400).chance_of_change(100, 1), 2)
        (0.98, 0.02)
        """
        if not self.checks:
            return 1 - math.exp(-math.log(2) * age / max(usual_age, 1e-3))
        unchanged = (self.checks - self.changes + _PRIOR) / (self.checks + 2 * _PRIOR)
        return 1 - math.exp(math.log(unchanged) * age * self.checks / max(self.seconds, 1e-3))


def importance(score: float, *, has_form: bool) -> float:
    return 1 + score + has_form


class RevisitOrder:
    def __init__(self) -> None:
        self._heaps: defaultdict[str, list[tuple[float, int, Lead]]] = defaultdict(list)
        self._order = count()

    def add(self, lead: Lead) -> None:
        """Its promise is its expected gain."""
        heapq.heappush(self._heaps[lead.address.site], (-lead.promise, next(self._order), lead))

    def best(self, is_open: Callable[[str], bool]) -> Lead | None:
        firsts = sorted(heap[0] for heap in self._heaps.values() if heap)
        return next((lead for _, _, lead in firsts if is_open(lead.address.site)), None)

    def take(self, lead: Lead) -> None:
        heapq.heappop(self._heaps[lead.address.site])
