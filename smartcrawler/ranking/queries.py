"""Which question to put to the providers next: the topic's terms, a site's backlinks or learned words."""

from collections import deque
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import pairwise

from smartcrawler.providers.base import QUERY_KINDS, Answer, Query, QueryKind

# Set by hand against the harvest benchmark. A query's gain is the number of promising sites that it is first to name.
_INITIAL_GAIN = {"keyword": 20.0, "term": 5.0, "backlink": 2.0, "narrow": 2.0, "related": 2.0}
_RECENCY_WEIGHT = 0.25  # the weight of the latest gain in a kind's moving average
_NEXT_PAGE_SHARE = 0.7  # the share of a page's gain that is expected of the next
_MIN_EXPECTED_GAIN = 0.3  # at or below this, an empty page is not followed by the next
_MAX_QUERIES_WITHOUT_NEW = 12  # queries in a row without a new site, after which their kind is given up
_NO_DATABASE_SHARE = 0.6  # the share of the gain that is expected of the backlinks of a site without a database


class QueryPlanner:
    """Chooses one provider's next query. Each kind of query is expected to gain what it has gained lately."""

    def __init__(self, provider: str, terms: Sequence[str], kinds: Collection[QueryKind] = QUERY_KINDS) -> None:
        self._provider = provider
        self._terms = terms
        self._kinds = set(kinds)
        self._expected = dict(_INITIAL_GAIN)
        self._queries_without_new = dict.fromkeys(_INITIAL_GAIN, 0)
        self._asked: dict[Query, float] = {}
        """The queries that were asked, each with the gain that was expected of it."""
        self._answered: set[Query] = set()
        self._further: dict[Query, float] = {}
        self._urgent: deque[str] = deque()
        self._spare: deque[str] = deque()
        self._words: Sequence[str] = ()
        self._further_terms: Sequence[str] = ()
        self.asked_terms: set[str] = set()
        """The further terms that were asked. A provider takes them as related words, but their gain is their own."""

    def add_target(self, site: str, *, urgent: bool) -> None:
        """Search backwards from this site. Seeds and those with a database are urgent, and others can wait."""
        (self._urgent if urgent else self._spare).append(site)

    def set_words(self, words: Sequence[str], terms: Sequence[str] = ()) -> None:
        """Take the vocabulary's best words, and the narrower terms that can stand alone."""
        self._words, self._further_terms = words, terms

    def best(self, kinds: Collection[QueryKind] = QUERY_KINDS) -> tuple[float, Query] | None:
        options = (option for option in self._options() if option[1].kind in kinds and option[1].kind in self._kinds)
        return max(options, key=lambda option: option[0], default=None)

    def mark_asked(self, query: Query) -> None:
        if query.kind == "related" and (query.text in self._further_terms or " " not in query.text):
            self.asked_terms.add(query.text)
        self._asked[query] = self._further.pop(query, self._asked.get(query, self._expected[self._origin(query)]))

    def ask_again(self, query: Query) -> None:
        self._further[query] = self._asked[query]

    def ask_unanswered_again(self) -> None:
        for query in self._asked:
            if query not in self._answered:
                self.ask_again(query)

    def record(self, answer: Answer, gain: float, new_sites: int, *, lists_articles: bool = False) -> None:
        """Update the expected gain of the query's kind, and queue the answer's next page."""
        query = answer.query
        self.mark_asked(query)
        self._answered.add(query)
        origin = self._origin(query)
        if not query.cursor and origin != "keyword":
            if answer.hits or not answer.next_cursor:
                self._expected[origin] += _RECENCY_WEIGHT * (gain - self._expected[origin])
            self._queries_without_new[origin] = 0 if new_sites else self._queries_without_new[origin] + 1
        if not answer.next_cursor or (following := query._replace(cursor=answer.next_cursor)) in self._asked:
            return
        if not answer.hits:
            # An empty page with a next one says nothing of the list, so the expected gain fades only from page two.
            if self._asked[query] > _MIN_EXPECTED_GAIN:
                self._further[following] = (_NEXT_PAGE_SHARE if query.cursor else 1.0) * self._asked[query]
        elif lists_articles:
            # There are always more titles, and each page of them is further from the topic.
            self._further[following] = _NEXT_PAGE_SHARE * min(gain, self._asked[query], _INITIAL_GAIN["backlink"])
        elif new_sites or not query.cursor:
            self._further[following] = _NEXT_PAGE_SHARE * gain

    def _options(self) -> Iterator[tuple[float, Query]]:
        for term in self._terms:
            if (query := Query(self._provider, "keyword", term)) not in self._asked:
                yield self._expected["keyword"], query
        yield from ((gain, query) for query, gain in self._further.items())
        for targets, share in ((self._urgent, 1.0), (self._spare, _NO_DATABASE_SHARE)):
            while targets and Query(self._provider, "backlink", targets[0]) in self._asked:
                targets.popleft()
            if targets and (
                targets is self._urgent or self._queries_without_new["backlink"] < _MAX_QUERIES_WITHOUT_NEW
            ):
                yield share * self._expected["backlink"], Query(self._provider, "backlink", targets[0])
        # The keyword holds a narrow query to the topic; in a related one, two learned words hold each other.
        texts: dict[tuple[str, QueryKind], Iterable[str]] = {
            ("term", "related"): self._further_terms,
            ("narrow", "narrow"): (f"{self._terms[0]} {word}" for word in self._words),
            ("related", "related"): (" ".join(sorted(pair)) for pair in list(pairwise(self._words))[::2]),
        }
        for (origin, kind), candidates in texts.items():
            queries = (Query(self._provider, kind, text) for text in candidates)
            unasked = next((query for query in queries if query not in self._asked), None)
            if unasked and self._queries_without_new[origin] < _MAX_QUERIES_WITHOUT_NEW:
                yield self._expected[origin], unasked

    def _origin(self, query: Query) -> str:
        return "term" if query.kind == "related" and query.text in self.asked_terms else query.kind
