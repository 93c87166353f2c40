"""Which rows a crawl's feed has had, and which it is still owed."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import replace
from typing import Any, NamedTuple

from smartcrawler.harvest.records.id_sets import IdSet, Numbering
from smartcrawler.items import Kind, RecordItem, Row
from smartcrawler.store.db.database import Database
from smartcrawler.store.state.recorder import Provenance
from smartcrawler.store.state.sources import unprocessed_records
from smartcrawler.store.state.topics import Topic
from smartcrawler.store.views.rows import has_other_records, stored_rows
from smartcrawler.table.metadata import CommonFields


class Unstored(NamedTuple):
    """A record as its source gave it, with what would read its common fields again."""

    fields: dict[str, Any]
    provenance: Provenance
    common_fields: CommonFields


class Feed:
    """Tracks the rows that a crawl's feed has had, and supplies the rest at the end.

    Pages, documents and records go out as they are found. Sites, forms and earlier runs' rows go out last.
    """

    def __init__(self, kinds: Sequence[Kind], limit: int = 0) -> None:
        self.kinds = kinds
        self.limit = limit
        """CLOSESPIDER_ITEMCOUNT, or 0."""
        self.has_findings = False
        """Whether the feed has any row besides sites and forms, which even a crawl that read nothing has."""
        self.is_ending = False
        """Whether the rows in the pipelines come from the database, and so need no more work."""
        self.as_stored: Row | None = None
        """A copy of the last row that is now in the pipelines, if it passed them once before it was stored."""
        self.unstored: dict[str, Unstored] = {}
        """The records that have left their source and have yet to reach the persistence pipeline, by id."""
        self.held_back: dict[str, set[str]] = {}
        """For each source, the records that are not known to answer the crawl's question."""
        self.numbering = Numbering()
        """That of all the run's sets of ids."""
        self._sent: defaultdict[Kind, IdSet] = defaultdict(lambda: IdSet(self.numbering))
        self._count = 0

    def note_sent(self, kind: Kind, *keys: str) -> None:
        self._sent[kind].update(keys)

    def count(self, item: object) -> None:
        """Count an item that has passed all pipelines."""
        if not isinstance(item, Row) or item.kind in self.kinds:
            self._count += 1
            self.has_findings |= getattr(item, "kind", None) not in ("site", "form")

    def last_rows(self, database: Database, topic: Topic, chain: int, *, with_withdrawn: bool) -> Iterator[Row]:
        """Yield the chain's stored rows that have not been sent, as far as the limit leaves room."""
        self.is_ending = True
        self._sent["record"].update(*self.held_back.values())
        unsent = "record" in self.kinds and has_other_records(database, topic, chain, self._sent["record"])
        kinds = [kind for kind in self.kinds if kind != "record" or unsent]
        unprocessed = IdSet(self.numbering, unprocessed_records(database, topic.id) if unsent else ())
        for key, row in stored_rows(database, topic, kinds, chain=chain):
            if 0 < self.limit <= self._count:
                return
            is_gone = isinstance(row, RecordItem) and row.withdrawn_at and not with_withdrawn
            if key not in self._sent[row.kind] and not is_gone:
                is_processed = row.kind in ("page", "document") or (row.kind == "record" and key not in unprocessed)
                self.as_stored = _copy_of(row) if is_processed else None
                yield row


def _copy_of(row: Row) -> Row:
    return deepcopy(row) if isinstance(row, RecordItem) else replace(row)
