"""What a source is asked before its own records suggest queries."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass
class QuerySeeds:
    keyword: str
    queries: Sequence[str] = ()
    """The user's own, which go first."""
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
