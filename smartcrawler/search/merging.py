"""Merges ranked lists of results by reciprocal rank fusion, and folds together the copies of one record."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import cache
from typing import Protocol, TypeVar

from smartcrawler.pages.words import STOP_WORDS, words
from smartcrawler.ranking.source_rank import title_key

Ranked = TypeVar("Ranked")

_RRF_K = 60  # the usual k of reciprocal rank fusion

_MIN_SHARED_WORD_SHARE = 0.8  # of the shorter description; guessed
_MAX_SAME_TITLE_RECORDS = 20  # records of the same title with which a record is compared word by word
_MAX_TEXT_LENGTH = 2000


def fuse(lists: Mapping[str, Sequence[Ranked]], key: Callable[[Ranked], Hashable]) -> list[dict[str, Ranked]]:
    """Merge ranked lists, best first. Each entry maps a list's name to that list's copy. Ties go to the earlier list.

    >>> fuse({"a": ["x", "y"], "b": ["y"]}, key=str)
    [{'a': 'y', 'b': 'y'}, {'a': 'x'}]
    """
    scores: defaultdict[Hashable, float] = defaultdict(float)
    origins: defaultdict[Hashable, dict[str, Ranked]] = defaultdict(dict)
    for origin, entries in lists.items():
        for rank, entry in enumerate(entries, 1):
            if origin not in origins[mark := key(entry)]:
                origins[mark][origin] = entry
                scores[mark] += 1 / (_RRF_K + rank)
    return [origins[mark] for mark in sorted(scores, key=lambda mark: -scores[mark])]


class _Listed(Hashable, Protocol):
    @property
    def site(self) -> str: ...
    @property
    def url(self) -> str: ...
    @property
    def title(self) -> str: ...


Entry = TypeVar("Entry", bound=_Listed)


def fold_copies(entries: list[Entry], read_texts: Callable[[list[Entry]], Mapping[Entry, str]]) -> list[list[Entry]]:
    """Group entries, in order, into records with their copies on other sites. Texts are read only for shared titles."""
    by_title = defaultdict(list)
    for entry in entries:
        by_title[title_key(entry.title)].append(entry)
    groups = [group for group in by_title.values() if len(group) > 1 and not _are_plainly_apart(group)]
    texts = read_texts([entry for group in groups for entry in group])
    by_first = {record[0]: record for group in groups for record in _copies_among(group, texts.__getitem__)}
    return [by_first.get(entry, [entry]) for entry in entries if entry in by_first or entry not in texts]


def _copies_among(group: list[Entry], text_of: Callable[[Entry], str]) -> list[list[Entry]]:
    """Group entries of one title into records. A record has at most one entry per site, and exact repeats go."""

    @cache
    def said(entry: Entry) -> frozenset[str]:
        return frozenset(words(text_of(entry)[:_MAX_TEXT_LENGTH])).difference(words(entry.title), STOP_WORDS)

    records: list[list[Entry]] = []
    lacking: dict[str, list[list[Entry]]] = {entry.site: [] for entry in group}
    distinct: dict[tuple[str, str, str], Entry] = {}
    for entry in group:
        distinct.setdefault((entry.site, entry.url, text_of(entry)), entry)
    for entry in distinct.values():
        candidates = lacking[entry.site]
        likeness = [_likeness(said(entry), said(record[0])) for record in candidates[:_MAX_SAME_TITLE_RECORDS]]
        if max(likeness, default=0.0) >= _MIN_SHARED_WORD_SHARE:
            candidates.pop(likeness.index(max(likeness))).append(entry)
        else:
            records.append([entry])
            for site in lacking.keys() - {entry.site}:
                lacking[site].append(records[-1])
    return records


def _are_plainly_apart(group: list[Entry]) -> bool:
    return len({entry.site for entry in group}) == 1 and len({entry.url for entry in group}) == len(group)


def _likeness(first: frozenset[str], second: frozenset[str]) -> float:
    """Return the share of the smaller set's words that the other has.

    It is 0 if a number or a date differs, which makes another specimen, or if there is only a title to go by.
    """
    fewer, more = sorted((first, second), key=len)
    if not fewer or any(not word.isalpha() for word in fewer - more):
        return 0.0
    return len(fewer & more) / len(fewer)
