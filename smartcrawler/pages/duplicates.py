"""Detection of the duplicates that only show once pages are fetched."""

import hashlib
import re
from collections import Counter
from dataclasses import dataclass, field
from itertools import pairwise

from smartcrawler.pages.page import Page
from smartcrawler.pages.urls import Address, parameters, without_parameters
from smartcrawler.pages.words import words

_MIN_PROOFS = 3
_MAX_COMPARED_PAGES = 12
_MIN_NEAR_SIMILARITY = 0.8
_MIN_DISTINCTIVE_CHARS = 200
_CHANGING = re.compile(r"\d[\d.,:]*")
_INDEX_FILE = re.compile(r"/(?:(?:index|default)\.\w+)?$")


@dataclass
class IdleParameters:
    """The query parameters that one site has shown to make no difference."""

    _recent: dict[str, list[tuple[dict[str, str], str]]] = field(default_factory=dict)
    _proofs: dict[str, Counter[str]] = field(default_factory=dict)
    _matter: set[str] = field(default_factory=set)

    def observe(self, address: Address, fingerprint: str) -> None:
        """Compare a page with those on its path whose URLs differ in a single parameter."""
        if not address.query:
            return
        given = parameters(address.key)
        equal: set[str] = set()
        recent = self._recent.setdefault(address.path, [])
        for other, other_fingerprint in recent:
            names = {name for name, _ in given.items() ^ other.items()}
            if len(names) == 1:
                (equal if fingerprint == other_fingerprint else self._matter).update(names)
        for name in equal:
            self._proofs.setdefault(name, Counter())[address.path] += 1
        recent.append((given, fingerprint))
        del recent[:-_MAX_COMPARED_PAGES]

    def key(self, address: Address) -> str:
        """Return the duplicate key without the parameters proven idle on this path or on several others."""
        idle = {
            name
            for name, paths in self._proofs.items()
            if name not in self._matter and max(paths[address.path], len(paths)) >= _MIN_PROOFS
        }
        return without_parameters(address.key, idle) if idle else address.key


class SeenPages:
    """The pages that have been read, by which one is recognised under another URL."""

    def __init__(self) -> None:
        self._marks: set[int] = set()

    def has(self, address: Address) -> bool:
        return _mark(address.key) in self._marks

    def add(self, address: Address, fingerprint: str) -> None:
        self._marks |= {_mark(address.key), _mark(address.site, fingerprint), _mark(_place(address), fingerprint)}

    def update(self, other: "SeenPages") -> None:
        self._marks |= other._marks  # noqa: SLF001

    def admit(self, page: Page) -> bool:
        """Remember the page, and tell whether it is the first of its kind."""
        address = page.address
        # Pages with next to no text, such as framesets, can be equal and still be different pages.
        where = address.site if len(page.text) >= _MIN_DISTINCTIVE_CHARS else _place(address)
        is_new = not self.has(address) and _mark(where, page.fingerprint) not in self._marks
        # Many sites name their home page as every page's canonical one, so all but times and counters has to agree.
        text = _CHANGING.sub("", page.text) if page.canonical else ""
        named = hash(((page.canonical or address).key, page.outline, text))
        is_new &= named not in self._marks
        self._marks.add(named)
        self.add(address, page.fingerprint)
        return is_new


def _mark(*parts: str) -> int:
    """Return a hash that is the same in every process, so that it can be stored."""
    return int.from_bytes(hashlib.blake2b("\n".join(parts).encode(errors="replace"), digest_size=8).digest())


def _place(address: Address) -> str:
    return address.site + _INDEX_FILE.sub("", address.path)


def shingles(text: str) -> frozenset[int]:
    return frozenset(map(hash, pairwise(["", *words(text[:30_000])])))


def are_near(first: frozenset[int], second: frozenset[int]) -> bool:
    """Return True if two texts are nearly the same, by the Jaccard similarity of their shingles."""
    return len(first & second) >= _MIN_NEAR_SIMILARITY * len(first | second)
