"""A site's waiting links, kept by directory so that no single branch takes the budget."""

import heapq
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import count

from smartcrawler.pages.urls import Address
from smartcrawler.ranking.steps import Lead

_BRANCH_DEPTH = 2
_CROWDING = 0.1
_HOME_BONUS = 1.5


def branch_of(address: Address) -> tuple[str, ...]:
    return tuple(address.path.split("/")[1:-1][:_BRANCH_DEPTH])


class LinkTree:
    """Each visit to a directory lowers the worth of the links that wait below it."""

    def __init__(self, home: Address, *, balanced: bool = True) -> None:
        self._home = branch_of(home)
        self._balanced = balanced
        self._waiting: dict[str, Lead] = {}
        self._branches: dict[tuple[str, ...], list[tuple[float, int, Lead]]] = {}
        self._visits: Counter[tuple[str, ...]] = Counter()
        self._order = count()

    def __len__(self) -> int:
        return len(self._waiting)

    def __iter__(self) -> Iterator[Lead]:
        return iter(self._waiting.values())

    def get(self, key: str) -> Lead | None:
        return self._waiting.get(key)

    def add(self, lead: Lead, worth: float) -> None:
        self._waiting[lead.address.key] = lead
        branch = branch_of(lead.address) if self._balanced else ()
        heapq.heappush(self._branches.setdefault(branch, []), (-worth, next(self._order), lead))

    def take(self, key: str) -> Lead | None:
        """Remove a link from those waiting, as one that has been visited."""
        if (lead := self._waiting.pop(key, None)) and self._balanced:
            branch = branch_of(lead.address)
            self._visits.update(branch[:depth] for depth in range(1, len(branch) + 1))
        return lead

    def discard(self, key: str) -> None:
        self._waiting.pop(key, None)

    def best(self) -> tuple[float, Lead] | None:
        best = None
        for branch, heap in list(self._branches.items()):
            while heap and self._waiting.get(heap[0][2].address.key) is not heap[0][2]:
                heapq.heappop(heap)
            if not heap:
                del self._branches[branch]
                continue
            worth = -heap[0][0] / (1 + _CROWDING * (self._visits[branch[:1]] + self._visits[branch]) / 2)
            if self._home and branch[: len(self._home)] == self._home:
                worth *= _HOME_BONUS
            if best is None or worth > best[0]:
                best = worth, heap[0][2]
        return best

    def rerank(self, worth: Callable[[Lead], float], keep: int) -> list[Lead]:
        """Order the links anew. Returns the least promising ones, if there was no room for them."""
        ranked = sorted(((worth(lead), lead) for lead in self), key=lambda pair: -pair[0])
        self._waiting, self._branches = {}, {}
        for value, lead in ranked[:keep]:
            self.add(lead, value)
        return [lead for _, lead in ranked[keep:]]
