"""What a source is asked before its own records suggest queries."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from smartcrawler.pages.words import stems
from smartcrawler.topic.interpreter import Interpreter
from smartcrawler.topic.keyword import Description, FoundTerms


@dataclass
class QuerySeeds:
    keyword: str
    queries: Sequence[str] = ()
    """The user's own, which go first."""
    kept: Sequence[str] = ()
    """The user's queries that brought records in earlier harvests."""
    description: Description = field(default_factory=Description)
    found: FoundTerms = field(default_factory=FoundTerms)
    interpreter: Interpreter | None = None
    entities: Sequence[str] = ()
    """Names of things on the topic, from Wikipedia."""
    searches: Sequence[str] = ()
    """The user's past searches."""
    probed: Sequence[str] = ()
    """Trial queries whose replies are stored, and so cost nothing."""
    only_topic: bool = False
    """Whether only the records on the topic are wanted."""
    only_given: bool = False
    """Whether nothing is asked but the user's own queries, or the empty one if there are none."""

    @property
    def terms(self) -> list[str]:
        """The topic's other terms, with a minus those that it excludes, and a tilde if meaning counts too."""
        excluded = (f"-{term}" for term in self.description.exclude)
        return sorted([*self.description.also, *self.found.synonyms, *excluded, *"~" * bool(self.interpreter)])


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
        if not self._waiting:
            return
        said = stems(record[:3000])
        for first in sorted(said & self._waiting.keys()):
            for search, needed in list(self._waiting[first].items()):
                if needed <= said:
                    self.fitting.append(search)
                    del self._waiting[first][search]
