"""A site's waiting links, kept by directory so that no single branch takes the budget."""

import heapq
from collections import Counter
from collections.abc import Callable, Iterator

from smartcrawler.pages.urls import Address
from smartcrawler.ranking.events import Candidate

# Set by hand against the harvest benchmark.
_BRANCH_DEPTH = 2  # the levels of directories that are told apart
_DECAY_PER_VISIT = 0.1  # how fast a directory's priority falls with each visit to it
_HOME_BONUS = 1.5  # the factor for links below the entry page's own directory


def branch_of(address: Address) -> tuple[str, ...]:
    return tuple(address.path.split("/")[1:-1][:_BRANCH_DEPTH])


class LinkTree:
    """A site's waiting links by directory. Each visit to a directory lowers the priority of the links below it."""

    def __init__(self, home: Address, *, balanced: bool = True) -> None:
        self._home = branch_of(home)
        self._balanced = balanced
        self._waiting: dict[str, Candidate] = {}
        self._branches: dict[tuple[str, ...], list[tuple[float, int, Candidate]]] = {}
        self._visits: Counter[tuple[str, ...]] = Counter()
        self._added = 0

    def __len__(self) -> int:
        return len(self._waiting)

    def __iter__(self) -> Iterator[Candidate]:
        return iter(self._waiting.values())

    def get(self, key: str) -> Candidate | None:
        return self._waiting.get(key)

    def add(self, candidate: Candidate, priority: float) -> None:
        self._waiting[candidate.address.key] = candidate
        branch = branch_of(candidate.address) if self._balanced else ()
        self._added += 1
        heapq.heappush(self._branches.setdefault(branch, []), (-priority, self._added, candidate))

    def take(self, key: str) -> Candidate | None:
        """Remove a link from those waiting, as one that has been visited."""
        if (candidate := self._waiting.pop(key, None)) and self._balanced:
            branch = branch_of(candidate.address)
            self._visits.update(branch[:depth] for depth in range(1, len(branch) + 1))
        return candidate

    def discard(self, key: str) -> None:
        self._waiting.pop(key, None)

    def best(self) -> tuple[float, Candidate] | None:
        best = None
        for branch, heap in list(self._branches.items()):
            while heap and self._waiting.get(heap[0][2].address.key) is not heap[0][2]:
                heapq.heappop(heap)
            if not heap:
                del self._branches[branch]
                continue
            priority = -heap[0][0] / (1 + _DECAY_PER_VISIT * (self._visits[branch[:1]] + self._visits[branch]) / 2)
            if self._home and branch[: len(self._home)] == self._home:
                priority *= _HOME_BONUS
            if best is None or priority > best[0]:
                best = priority, heap[0][2]
        return best

    def rerank(self, priority: Callable[[Candidate], float], keep: int) -> list[Candidate]:
        """Order the links anew. Returns the least promising ones, if there was no room for them."""
        ranked = sorted(((priority(candidate), candidate) for candidate in self), key=lambda pair: -pair[0])
        self._waiting, self._branches = {}, {}
        for value, candidate in ranked[:keep]:
            self.add(candidate, value)
        return [candidate for _, candidate in ranked[keep:]]
