"""Sites in the order of their best candidate."""

import heapq
from collections.abc import Callable

from smartcrawler.ranking.site import Site

_LOOKAHEAD = 500  # busy sites that are passed over in search of an open one


class SiteQueue:
    """A heap in which a site's new place replaces its old one."""

    def __init__(self) -> None:
        self._heap: list[tuple[float, int, Site]] = []
        self._tickets: dict[Site, int] = {}
        self._placed = 0

    def place(self, site: Site, priority: float) -> None:
        self._placed += 1
        self._tickets[site] = ticket = self._placed
        heapq.heappush(self._heap, (-priority, ticket, site))

    def remove(self, site: Site) -> None:
        self._tickets.pop(site, None)

    def first(self, is_open: Callable[[Site], bool]) -> Site | None:
        """The best site of those that are open to a request now."""
        passed: list[tuple[float, int, Site]] = []
        found = None
        while self._heap and found is None and len(passed) < _LOOKAHEAD:
            _, ticket, site = self._heap[0]
            if self._tickets.get(site) != ticket:
                heapq.heappop(self._heap)
            elif is_open(site):
                found = site
            else:
                passed.append(heapq.heappop(self._heap))
        for entry in passed:
            heapq.heappush(self._heap, entry)
        return found
