"""One order for revisits and new links, by the changes that a request is expected to find."""

import heapq
import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import count
from typing import NamedTuple

from smartcrawler.ranking.events import Candidate

# Changes per second, from one a second to one in thirty years. At first, all are equally likely.
_CHANGE_RATES = [10 ** (-step / 2) for step in range(19)]

# All set by hand.
NEW_LINK_CHANCE = 0.9  # that a link which a page has gained leads to a new page
_HISTORY_DECAY = 0.95  # the weight that earlier checks keep at each new one
_MISREAD_CHANCE = 1e-3  # the chance that a check is wrong, so that none rules a rate out
_GAIN_PER_ROUND_WAITED = 0.01  # keeps busy pages from starving the others


class History(NamedTuple):
    """How well each rate of a Poisson process explains what the checks of a page found."""

    log_likelihoods: Sequence[float] = (0.0,) * len(_CHANGE_RATES)

    def after(self, seconds: float, *, changed: bool) -> "History":
        odds = (max(chance if changed else 1 - chance, _MISREAD_CHANCE) for chance in _chances(seconds))
        updated = zip(self.log_likelihoods, odds, strict=True)
        return History([round(_HISTORY_DECAY * earlier + math.log(odd), 2) for earlier, odd in updated])

    def chance_of_change(self, age: float) -> float:
        """Return the probability that the page has changed in `age` seconds.

        >>> [round(History().after(3600, changed=changed).chance_of_change(3600), 1) for changed in (True, False)]
        [0.9, 0.1]
        """
        beliefs = [math.exp(value) for value in self.log_likelihoods]
        return sum(belief * chance for belief, chance in zip(beliefs, _chances(age), strict=True)) / sum(beliefs)

    def gain(self, age: float, since_last_run: float) -> float:
        """The chance of a change, and a little for each round waited, so that busy pages starve none for ever."""
        return self.chance_of_change(age) + _GAIN_PER_ROUND_WAITED * min(age / max(since_last_run, 1.0), 200)


def _chances(seconds: float) -> list[float]:
    return [-math.expm1(-rate * max(seconds, 0.0)) for rate in _CHANGE_RATES]


def importance(score: float, *, has_form: bool) -> float:
    return 1 + score + (1 if has_form else 0)


class RevisitOrder:
    """Each site's candidates, by the gain that is expected of them."""

    def __init__(self) -> None:
        self._heaps: defaultdict[str, list[tuple[float, int, Candidate]]] = defaultdict(list)
        self._order = count()

    def add(self, candidate: Candidate, gain: float) -> None:
        heapq.heappush(self._heaps[candidate.address.site], (-gain, next(self._order), candidate))

    def best(self, is_open: Callable[[str], bool]) -> tuple[float, Candidate] | None:
        """The best candidate of the sites that are open to a request, with its gain."""
        firsts = sorted(heap[0] for heap in self._heaps.values() if heap)
        return next(((-loss, candidate) for loss, _, candidate in firsts if is_open(candidate.address.site)), None)

    def take(self, candidate: Candidate) -> None:
        """Remove the candidate that best() has just given."""
        heapq.heappop(self._heaps[candidate.address.site])

    def drop(self, site: str) -> None:
        self._heaps.pop(site, None)
