"""The words of a source's records, from which its next queries are taken."""

import sys
from collections import Counter
from collections.abc import Iterable
from itertools import islice

from smartcrawler.harvest.records.id_sets import IdSet, Numbering
from smartcrawler.pages.words import STOP_WORDS, fold, is_long_enough, shorter_words, stem, words

# Set by hand against the surfacing benchmark.
_MAX_WORDS_PER_RECORD = 150  # from its start
_STALE_SHARE = 0.01  # of the records, after whose change the bands are sorted again
_COUNT_SMOOTHING = 6.0  # added to a word's count, so that a rare word's luck counts for little
_SAMPLE_RECORDS = 5000  # among which a second word is sought
_MAX_LISTED_ONCE = 50_000  # records whose words are kept. While there are so many, no further words are learned


class Lexicon:
    """Sorts the words not asked yet into bands: band n holds those seen in about 2**n records.

    Records that were listed only once stand for those that were never listed (Good, 1953).
    So the best word of a band is the one whose records were most often listed only once.
    """

    def __init__(self, numbering: Numbering) -> None:
        self.ids = IdSet(numbering)
        """The records that it has seen."""
        self._counts: Counter[str] = Counter()
        self._rare_counts: Counter[str] = Counter()
        self._listed_once: dict[str, tuple[str, ...]] = {}
        self._asked: set[str] = set()
        self._bands: dict[int, list[str]] = {}
        self._changes = 0

    @property
    def records(self) -> int:
        return len(self.ids)

    def add(self, key: str, text: str) -> None:
        self.ids.add(key)
        self._changes += 1
        if not text or len(self._listed_once) >= _MAX_LISTED_ONCE:
            return
        found = dict.fromkeys(words(text[:3000])[:_MAX_WORDS_PER_RECORD])
        if not text.isascii():
            found |= dict.fromkeys(part for word in found for part in shorter_words(word))
        usable = tuple(
            [sys.intern(word) for word in found if word.isalpha() and (len(word) > 2 or is_long_enough(word))]
        )
        self._listed_once[key] = usable
        self._counts.update(usable)
        self._rare_counts.update(usable)

    def see_again(self, keys: Iterable[str]) -> None:
        for key in keys:
            if (usable := self._listed_once.pop(key, None)) is not None:
                self._changes += 1
                self._rare_counts.subtract(usable)

    def mark_asked(self, query: str) -> None:
        self._asked.add(stem(query.lower()))

    def knows(self, query: str) -> bool:
        return any(word in self._counts for word in words(query))

    def count(self, query: str) -> int:
        """Count the records that have a word. For several words the count is not known, and is 0."""
        return self._counts[fold(query)]

    def companions(self, query: str) -> list[str]:
        """The words that divide the records with the query's words most evenly, among those listed only once."""
        wanted = set(words(query))
        having = [usable for usable in islice(self._listed_once.values(), _SAMPLE_RECORDS) if wanted.issubset(usable)]
        counts = Counter(word for usable in having for word in usable if word not in wanted)
        ranked = sorted(counts, key=lambda word: abs(counts[word] - len(having) / 3))
        return [word for word in ranked if word not in STOP_WORDS]

    def share(self, word: str) -> float:
        return self._counts[word] / self.records

    def commonest(self) -> str | None:
        return next((word for word, _ in self._counts.most_common(50) if stem(word) not in self._asked), None)

    def best_of_each_band(self) -> dict[int, str]:
        if self._changes > _STALE_SHARE * self.records + (5 if self._bands else 0):
            self._sort()
        for band in self._bands.values():
            while band and stem(band[-1]) in self._asked:
                band.pop()
        return {number: band[-1] for number, band in self._bands.items() if band}

    def _sort(self) -> None:
        self._changes, self._bands = 0, {}
        rare, counts = self._rare_counts, self._counts
        for word in sorted(counts, key=lambda word: rare[word] / (counts[word] + _COUNT_SMOOTHING)):
            self._bands.setdefault(counts[word].bit_length() - 1, []).append(word)
