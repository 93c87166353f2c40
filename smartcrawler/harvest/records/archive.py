"""What a harvest may ask about the records that are stored."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple, Protocol


class Stored(NamedTuple):
    id: str
    url: str
    title: str
    text: str
    data: dict[str, object]
    source: str
    is_harvested: bool
    """False if only a question gave the record. A question's few answers do not show a column to be unique."""


class Archive(Protocol):
    """The stored records of one site."""

    is_empty: bool
    """Whether earlier runs have stored nothing."""

    def __contains__(self, record_id: str) -> bool: ...

    def titles(self, record_ids: Iterable[str]) -> dict[str, str]: ...

    def is_renamed(self, record_id: str) -> bool: ...

    def live_records(self) -> Iterator[Stored]: ...

    def names(self) -> Iterator[tuple[str, str, str]]:
        """Yield the id, URL and title of each record of earlier runs."""

    def find_all(self, record_ids: Iterable[str]) -> Iterator[Stored]: ...
