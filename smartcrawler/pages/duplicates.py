"""Duplicates that only show once pages are fetched."""

from collections import Counter, defaultdict, deque
from dataclasses import dataclass, field
from itertools import pairwise

from smartcrawler.pages.urls import Address, parameters, without_parameters
from smartcrawler.pages.words import words

_PROOFS = 3
_NEAR = 0.8


@dataclass
class IdleParameters:
    """The query parameters that one site has shown to make no difference."""

    _recent: defaultdict[str, deque[tuple[dict[str, str], str]]] = field(
        default_factory=lambda: defaultdict(lambda: deque(maxlen=12))
    )
    _proofs: defaultdict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    _matter: set[str] = field(default_factory=set)

    def observe(self, address: Address, fingerprint: str) -> None:
        """Compare a page with those on its path whose URLs differ in a single parameter."""
        if not address.query:
            return
        given = parameters(address.key)
        equal = set()
        for other, other_fingerprint in self._recent[address.path]:
            names = {name for name, _ in given.items() ^ other.items()}
            if len(names) == 1:
                (equal if fingerprint == other_fingerprint else self._matter).update(names)
        for name in equal:
            self._proofs[name][address.path] += 1
        self._recent[address.path].append((given, fingerprint))

    def key(self, address: Address) -> str:
        """The duplicate key, less the parameters proven idle on this path or on several others."""
        idle = {
            name
            for name, paths in self._proofs.items()
            if name not in self._matter and max(paths[address.path], len(paths)) >= _PROOFS
        }
        return without_parameters(address.key, idle) if idle else address.key


def shingles(text: str) -> frozenset[int]:
    return frozenset(map(hash, pairwise(["", *words(text[:30_000])])))


def are_near(first: frozenset[int], second: frozenset[int]) -> bool:
    """Whether two texts are nearly the same, by the Jaccard similarity of their shingles."""
    return len(first & second) >= _NEAR * len(first | second)
