"""What Wikipedia's articles yield, and whether more of their titles are worth asking for."""

from collections.abc import Collection

from smartcrawler.providers.base import QUERY_KINDS, QueryKind
from smartcrawler.ranking.site import Site

ARTICLE_PROVIDER = "wikipedia"
TITLES_TAKEN = 20  # from one answer; a well-known site is cited by hundreds

# All guessed. A yield is in promising new sites for an article, as a query's gain is.
_FIRST_YIELD = 2.0
_RECENCY = 0.2
_POOREST_YIELD = 0.02  # reached after some twenty articles that cite nothing new
_UNREAD_FOR_BACKLINKS = 10  # titles that may still wait when backlinks are asked for
_UNREAD_FOR_WORDS = 2  # and when words are


class Articles:
    """A title is no find: it costs a request, and only the sites that its article cites count."""

    def __init__(self) -> None:
        self.site: Site | None = None
        self._yield = _FIRST_YIELD

    def note_read(self, promising_sites: float) -> None:
        self._yield += _RECENCY * (promising_sites - self._yield)

    def gain_of(self, titles: int) -> float:
        """What each request gains, of the call that names so many new titles and those that read them."""
        return self._yield * titles / (titles + 1)

    def kinds_to_ask(self, provider: str) -> Collection[QueryKind]:
        """No more titles are asked for while earlier ones wait, or cannot be read."""
        if provider != ARTICLE_PROVIDER or self.site is None:
            return QUERY_KINDS
        unread = len(self.site.entries)
        if self.site.is_given_up or unread > _UNREAD_FOR_BACKLINKS:
            return ()
        if unread > _UNREAD_FOR_WORDS or self._yield < _POOREST_YIELD:
            return {"backlink"}
        return QUERY_KINDS
