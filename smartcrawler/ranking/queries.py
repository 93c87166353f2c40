"""Which question to put to the providers next: the topic's terms, a site's backlinks or learned words."""

from collections import deque
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise

from smartcrawler.providers.base import QUERY_KINDS, Answer, Query, QueryKind

# Set by hand against the harvest benchmark. A query's gain is the number of promising sites that it is first to name.
_FIRST_GUESS: dict[QueryKind, float] = {"keyword": 20.0, "backlink": 2.0, "narrow": 2.0, "related": 2.0}
_RECENCY = 0.25  # the weight of the latest gain in a kind's moving average
_NEXT_PAGE = 0.7  # the share of a page's gain that is expected of the next
_FAINTEST_HOPE = 0.3  # a gain that is not worth another empty page
_BARREN_LIMIT = 12  # queries in a row without a new site, after which their kind is given up
_NOT_DEEP = 0.6  # the share of the gain that is expected of the backlinks of a site without a database


class QueryPlanner:
    """One provider's questions. Each kind is expected to gain what it has gained of late."""

    def __init__(self, provider: str, terms: Sequence[str], kinds: Collection[QueryKind] = QUERY_KINDS) -> None:
        self._provider = provider
        self._terms = terms
        self._kinds = set(kinds)
        self._expected = dict(_FIRST_GUESS)
        self._barren = dict.fromkeys(_FIRST_GUESS, 0)
        self._asked: dict[Query, float] = {}
        """Each with the gain that was expected of it."""
        self._answered: set[Query] = set()
        self._further: dict[Query, float] = {}
        self._urgent: deque[str] = deque()
        self._spare: deque[str] = deque()
        self._words: Sequence[str] = ()

    def add_target(self, site: str, *, urgent: bool) -> None:
        """Search backwards from this site. Seeds and those with a database are urgent, and others can wait."""
        (self._urgent if urgent else self._spare).append(site)

    def set_words(self, words: Sequence[str]) -> None:
        self._words = words

    def best(self, kinds: Collection[QueryKind] = QUERY_KINDS) -> tuple[float, Query] | None:
        options = (option for option in self._options() if option[1].kind in kinds and option[1].kind in self._kinds)
        return max(options, key=lambda option: option[0], default=None)

    def mark_asked(self, query: Query) -> None:
        self._asked[query] = self._further.pop(query, self._asked.get(query, self._expected[query.kind]))

    def ask_again(self, query: Query) -> None:
        self._further[query] = self._asked[query]

    def ask_unanswered_again(self) -> None:
        for query in self._asked:
            if query not in self._answered:
                self.ask_again(query)

    def record(self, answer: Answer, gain: float, new_sites: int, *, lists_articles: bool = False) -> None:
        """Update what its kind of query is expected to gain, and queue the answer's next page."""
        query = answer.query
        self.mark_asked(query)
        self._answered.add(query)
        if not query.cursor and query.kind != "keyword":
            if answer.hits or not answer.next_cursor:
                self._expected[query.kind] += _RECENCY * (gain - self._expected[query.kind])
            self._barren[query.kind] = 0 if new_sites else self._barren[query.kind] + 1
        if not answer.next_cursor or (following := query._replace(cursor=answer.next_cursor)) in self._asked:
            return
        if not answer.hits:
            # An empty page with a sequel says nothing of the list, so the hope in it only fades, from the second on.
            if self._asked[query] > _FAINTEST_HOPE:
                self._further[following] = (_NEXT_PAGE if query.cursor else 1.0) * self._asked[query]
        elif lists_articles:
            # There are always more titles, and each page of them is further from the topic.
            self._further[following] = _NEXT_PAGE * min(gain, self._asked[query], _FIRST_GUESS["backlink"])
        elif new_sites or not query.cursor:
            self._further[following] = _NEXT_PAGE * gain

    def _options(self) -> Iterator[tuple[float, Query]]:
        for term in self._terms:
            if (query := Query(self._provider, "keyword", term)) not in self._asked:
                yield self._expected["keyword"], query
        yield from ((gain, query) for query, gain in self._further.items())
        for targets, share in ((self._urgent, 1.0), (self._spare, _NOT_DEEP)):
            while targets and Query(self._provider, "backlink", targets[0]) in self._asked:
                targets.popleft()
            if targets and (targets is self._urgent or self._barren["backlink"] < _BARREN_LIMIT):
                yield share * self._expected["backlink"], Query(self._provider, "backlink", targets[0])
        # The keyword holds a narrow query to the topic; in a related one, two learned words hold each other.
        texts: dict[QueryKind, Iterator[str]] = {
            "narrow": (f"{self._terms[0]} {word}" for word in self._words),
            "related": (" ".join(sorted(pair)) for pair in list(pairwise(self._words))[::2]),
        }
        for kind, candidates in texts.items():
            queries = (Query(self._provider, kind, text) for text in candidates)
            unasked = next((query for query in queries if query not in self._asked), None)
            if unasked and self._barren[kind] < _BARREN_LIMIT:
                yield self._expected[kind], unasked
