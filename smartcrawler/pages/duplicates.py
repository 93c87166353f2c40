"""Duplicates that only show once pages are fetched."""

import re
from collections import Counter, defaultdict, deque
from dataclasses import dataclass, field
from itertools import pairwise

from smartcrawler.pages.page import Page
from smartcrawler.pages.urls import Address, parameters, without_parameters
from smartcrawler.pages.words import words

_PROOFS = 3
_NEAR = 0.8
_TELLING_TEXT = 200
_INDEX_FILE = re.compile(r"/(?:(?:index|default)\.\w+)?$")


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
        equal: set[str] = set()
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


class SeenPages:
    """Catches a page that has been read under another URL."""

    def __init__(self) -> None:
        self._marks: set[int] = set()

    def has(self, address: Address) -> bool:
        return hash(address.key) in self._marks

    def add(self, address: Address, fingerprint: str) -> None:
        self._marks.update(map(hash, (address.key, (address.site, fingerprint), (_place(address), fingerprint))))

    def admit(self, page: Page) -> bool:
        """Remember the page, and tell whether it is the first of its kind."""
        address = page.address
        # Pages with next to no text, such as framesets, can be equal and still be different pages.
        where = address.site if len(page.text) >= _TELLING_TEXT else _place(address)
        is_new = not self.has(address) and hash((where, page.fingerprint)) not in self._marks
        # Many sites name their home page as every page's canonical one, so the outline has to agree.
        named = hash(((page.canonical or address).key, page.outline, len(page.text) // _TELLING_TEXT))
        is_new &= named not in self._marks
        self._marks.add(named)
        self.add(address, page.fingerprint)
        return is_new


def _place(address: Address) -> str:
    return address.site + _INDEX_FILE.sub("", address.path)


def shingles(text: str) -> frozenset[int]:
    return frozenset(map(hash, pairwise(["", *words(text[:30_000])])))


def are_near(first: frozenset[int], second: frozenset[int]) -> bool:
    """Whether two texts are nearly the same, by the Jaccard similarity of their shingles."""
    return len(first & second) >= _NEAR * len(first | second)
