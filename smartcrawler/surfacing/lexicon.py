"""The words of a source's records, from which its next queries are taken."""

from collections import Counter, defaultdict

from smartcrawler.pages.words import is_unspaced, stem, words

_WORDS_PER_RECORD = 150
_RESORT_GROWTH = 1.03


class Lexicon:
    """Sorts the words not asked yet into bands: band n holds those seen in about 2**n records."""

    def __init__(self) -> None:
        self.records = 0
        self._counts: Counter[str] = Counter()
        self._asked: set[str] = set()
        self._bands: dict[int, list[str]] = {}
        self._sorted_at = 0

    def add(self, text: str) -> None:
        self.records += 1
        found = dict.fromkeys(words(text[:3000])[:_WORDS_PER_RECORD])
        self._counts.update(word for word in found if word.isalpha() and (len(word) > 2 or is_unspaced(word)))

    def mark_asked(self, query: str) -> None:
        self._asked.add(stem(query.lower()))

    def knows(self, query: str) -> bool:
        return any(word in self._counts for word in words(query))

    def share(self, word: str) -> float:
        return self._counts[word] / self.records

    def best_of_each_band(self) -> dict[int, str]:
        if self.records > self._sorted_at * _RESORT_GROWTH or (
            self.records > self._sorted_at and not any(self._bands.values())
        ):
            self._sort()
        for band in self._bands.values():
            while band and stem(band[-1]) in self._asked:
                band.pop()
        return {number: band[-1] for number, band in self._bands.items() if band}

    def _sort(self) -> None:
        self._sorted_at = self.records
        self._bands = defaultdict(list)
        for word, count in sorted(self._counts.items(), key=lambda item: item[1]):
            self._bands[count.bit_length() - 1].append(word)
