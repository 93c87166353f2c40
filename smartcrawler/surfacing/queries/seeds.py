"""What a source is asked before its own records suggest queries."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from smartcrawler.topic.keyword import Description, Keyword


@dataclass
class QuerySeeds:
    keyword: str
    queries: Sequence[str] = ()
    """The user's own, which go first."""
    description: Description = field(default_factory=Description)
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

    def wants(self, title: str, text: str, query: str, *, is_asked_for: bool) -> bool:
        """Whether a record is kept. `is_asked_for` if its query is known to be on the topic."""
        if not self.only_topic:
            return True
        if self._matcher.excluded_term(title, text):
            return False
        return bool(is_asked_for or self._matcher.count(query) or self._matcher.score(title, text))

    @cached_property
    def _matcher(self) -> Keyword:
        return Keyword(self.keyword, self.description)
