"""Merges ranked lists of results, and the copies of one record in them."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import cache
from typing import Protocol, TypeVar

from smartcrawler.pages.words import STOP_WORDS, words
from smartcrawler.ranking.source_rank import title_key

Ranked = TypeVar("Ranked")

_DAMPING = 60

_SHARED_WORDS = 0.8  # of the shorter description; guessed
_NAMESAKES = 20  # with which a record is compared word by word
_TEXT_LENGTH = 2000


def fuse(lists: Mapping[str, Sequence[Ranked]], key: Callable[[Ranked], Hashable]) -> list[dict[str, Ranked]]:
    """Each entry once, best first, as each list that has it gives it. Ties go to the earlier list.

    >>> fuse({"a": ["x", "y"], "b": ["y"]}, key=str)
    [{'a': 'y', 'b': 'y'}, {'a': 'x'}]
    """
    scores: defaultdict[Hashable, float] = defaultdict(float)
    origins: defaultdict[Hashable, dict[str, Ranked]] = defaultdict(dict)
    for origin, entries in lists.items():
        for rank, entry in enumerate(entries, 1):
            if origin not in origins[mark := key(entry)]:
                origins[mark][origin] = entry
                scores[mark] += 1 / (_DAMPING + rank)
    return [origins[mark] for mark in sorted(scores, key=lambda mark: -scores[mark])]


class Listed(Hashable, Protocol):
    @property
    def site(self) -> str: ...
    @property
    def url(self) -> str: ...
    @property
    def title(self) -> str: ...


Entry = TypeVar("Entry", bound=Listed)


def fold_copies(entries: list[Entry], read_texts: Callable[[list[Entry]], Mapping[Entry, str]]) -> list[list[Entry]]:
    """Each record once and in order, as its entries on different sites. Only namesakes' texts are asked for."""
    by_title = defaultdict(list)
    for entry in entries:
        by_title[title_key(entry.title)].append(entry)
    groups = [group for group in by_title.values() if len(group) > 1 and not _are_plainly_apart(group)]
    texts = read_texts([entry for group in groups for entry in group])
    by_first = {record[0]: record for group in groups for record in _copies_among(group, texts.__getitem__)}
    return [by_first.get(entry, [entry]) for entry in entries if entry in by_first or entry not in texts]


def _copies_among(group: list[Entry], text_of: Callable[[Entry], str]) -> list[list[Entry]]:
    """Namesakes, sorted into records. A record has one entry for each site at most, and exact repeats go."""

    @cache
    def said(entry: Entry) -> frozenset[str]:
        return frozenset(words(text_of(entry)[:_TEXT_LENGTH])).difference(words(entry.title), STOP_WORDS)

    records: list[list[Entry]] = []
    lacking: dict[str, list[list[Entry]]] = {entry.site: [] for entry in group}
    distinct: dict[tuple[str, str, str], Entry] = {}
    for entry in group:
        distinct.setdefault((entry.site, entry.url, text_of(entry)), entry)
    for entry in distinct.values():
        candidates = lacking[entry.site]
        likeness = [_likeness(said(entry), said(record[0])) for record in candidates[:_NAMESAKES]]
        if max(likeness, default=0.0) >= _SHARED_WORDS:
            candidates.pop(likeness.index(max(likeness))).append(entry)
        else:
            records.append([entry])
            for site in lacking.keys() - {entry.site}:
                lacking[site].append(records[-1])
    return records


def _are_plainly_apart(group: list[Entry]) -> bool:
    return len({entry.site for entry in group}) == 1 and len({entry.url for entry in group}) == len(group)


def _likeness(first: frozenset[str], second: frozenset[str]) -> float:
    """Another number or date makes another specimen, and a title alone proves nothing."""
    fewer, more = sorted((first, second), key=len)
    if not fewer or any(not word.isalpha() for word in fewer - more):
        return 0.0
    return len(fewer & more) / len(fewer)
