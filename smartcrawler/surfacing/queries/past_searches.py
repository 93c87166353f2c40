"""Which of the user's past searches a source may be sent."""

from collections import defaultdict
from collections.abc import Iterable

from smartcrawler.pages.words import stems


class PastSearches:
    """A search is private until one record of the source has all its words, so it tells the site nothing new.

    >>> searches = PastSearches(["grey herons", "my diagnosis lupus"], "bird")
    >>> searches.see("A grey heron, chased by Canis lupus")
    >>> searches.fitting
    ['grey herons']
    """

    def __init__(self, searches: Iterable[str], keyword: str) -> None:
        self.fitting: list[str] = []
        self._waiting: defaultdict[str, dict[str, set[str]]] = defaultdict(dict)
        of_keyword = stems(keyword)
        for search in searches:
            if needed := stems(search) - of_keyword:
                self._waiting[min(needed)][search] = needed

    def see(self, record: str) -> None:
        said = stems(record[:3000]) if self._waiting else set()
        for first in sorted(said & self._waiting.keys()):
            for search, needed in list(self._waiting[first].items()):
                if needed <= said:
                    self.fitting.append(search)
                    del self._waiting[first][search]
