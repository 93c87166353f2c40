"""Storing one source's records, with what has become of each since the last harvest."""

import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

import msgspec

from smartcrawler.compat import batched
from smartcrawler.crawl.context import CrawlContext
from smartcrawler.crawl.feed import Unstored
from smartcrawler.harvest.records.changes import Changes
from smartcrawler.harvest.records.duplicates import DuplicateMatcher
from smartcrawler.harvest.records.id_sets import IdSet
from smartcrawler.harvest.records.index import RecordIndex
from smartcrawler.harvest.records.misread import Shown
from smartcrawler.harvest.records.moved_ids import MovedIds
from smartcrawler.harvest.records.record import Record
from smartcrawler.items import RecordItem, timestamp
from smartcrawler.store.state.common_fields import conventions_of
from smartcrawler.store.state.history import History, Version
from smartcrawler.store.state.recorder import Provenance
from smartcrawler.store.state.runs import find_run
from smartcrawler.table.metadata import Common, CommonFields, Declared, files_of, metadata_of

_TAKEN_BACK_AT_ONCE = 5000
_DOUBTFUL_LOSS = 0.2  # the share of a database's records that may go on the word of a list without a total; guessed


class SiteRecords:
    """What the sources of one site share."""

    def __init__(self, context: CrawlContext, site: str) -> None:
        self.site, self.history = site, History(context.database, context.topic.id, site, context.feed.numbering)
        self.duplicates = DuplicateMatcher(context.feed.numbering, self.history)
        self._has_endpoint = False

    def expect_endpoint(self) -> None:
        if not self._has_endpoint:
            self.history.tell(self.duplicates)
            self._has_endpoint = True


class RecordKeeper:
    """In a refresh, only the records that are new, changed or withdrawn go to the feed."""

    def __init__(
        self,
        context: CrawlContext,
        site: SiteRecords,
        index: RecordIndex,
        *,
        declared: Declared | None = None,
        is_question: bool,
        is_correcting: bool = False,
    ) -> None:
        self.harvest: int | None = None
        """The whole harvest that its records belong to. None for the answers to a question."""
        self.moved_ids = MovedIds(site.history, index, is_question=is_question, is_correcting=is_correcting)
        self.changes = Changes(are_corrections=is_correcting)
        self.tally: Counter[str] = Counter()
        """How many of its records are new, changed, restated, unchanged, withdrawn, misread, or unlisted but kept."""
        self.stored_before = len(site.history.live_ids({index.key}))
        self.common_fields = CommonFields(declared, conventions_of(context.database, context.topic.id, index.key))
        self._applied = self.common_fields.conventions.decided() if site.history.ids_from(index.key) else None
        """The conventions by which its stored records were read. None if it has none."""
        self._context, self._site, self._index = context, site, index
        self._is_refresh = context.run.role == "refresh"
        self._counted: set[str] = set()
        """The records that will be given again, and have been counted as new or changed already."""

    def take(self, records: Sequence[Record]) -> list[RecordItem]:
        """The items that one reply's records give to the pipelines."""
        now = time.time()
        self._index.add(record.id for record in records)
        changed = self._site.history.changed_among(records, self._index.key, self.changes, now)
        noted = [(record, self._note(record, now, has_changed=record.id in changed)) for record in records]
        given = [(record, *news) for record, news in noted if news]
        commons = self._read_common_fields([record for record, _, _ in given])
        items = (self._give(*each, common, now) for each, common in zip(given, commons, strict=True))
        return list(filter(None, items))

    def _note(self, record: Record, now: float, *, has_changed: bool) -> tuple[Version, bool] | None:
        """Return the record's version, and whether that is news. None if a refresh finds it just as it was."""
        index = self._index
        self.changes.see(record.data)
        version, change, has_moved = self._site.history.note(
            record, index.lead.key, index.key, now, has_changed=has_changed, keeps_form=self.harvest is None
        )
        is_news = change in ("new", "changed") or record.id in self._counted
        self.tally[change or "unchanged"] += record.id not in self._counted
        if record.is_final:
            self._counted.discard(record.id)
        elif is_news:
            self._counted.add(record.id)
        is_needless = self._is_refresh and not (is_news or change)
        if version.is_whole > record.is_whole or is_needless:
            news = {"form": version.form, "changed_at": version.changed_at, "withdrawn_at": None}
            self._context.recorder.record_listed(record.id, self.harvest, **news if change or has_moved else {})
        return None if is_needless else (version, is_news)

    def _read_common_fields(self, records: Sequence[Record]) -> list[Common]:
        if not records:
            return []
        commons = self.common_fields.read_all([(record.url, record.data) for record in records])
        are_new = self._applied not in (None, decided := self.common_fields.conventions.decided())
        self._context.recorder.conventions(self._index.key, self._site.site, self.common_fields, are_new=are_new)
        self._applied = decided
        return commons

    def _give(self, record: Record, version: Version, is_news: bool, common: Common, now: float) -> RecordItem | None:
        """Return a record's item for the pipelines. One that is to come again is only stored."""
        key = self._index.key
        own_id = self._site.duplicates.own_id(key, self.moved_ids.own_id(record.id))
        provenance = Provenance(
            key,
            None if own_id == record.id else own_id,
            version.fingerprint,
            record.is_whole,
            self.harvest,
            common,
            is_for_feed=is_news or not self._is_refresh,
        )
        item = self._item_of(record, version, now)
        self._context.feed.unstored[record.id] = Unstored(vars(item).copy(), provenance, self.common_fields)
        if not record.is_final:
            self.store(record.id)
            return None
        # A pipeline may change its item, and what is stored past the pipelines has to be the original.
        item.data = msgspec.json.decode(msgspec.json.encode(record.data))
        item.metadata, item.files = metadata_of(common), files_of(common)
        return item

    def store(self, record_id: str) -> None:
        """Store a record as its source gave it, unless the pipelines have dealt with it."""
        if waiting := self._context.feed.unstored.pop(record_id, None):
            item = RecordItem(**waiting.fields)
            item.score = self._context.keyword.score(item.title, item.text)
            self._context.recorder.record(item, waiting.provenance, is_processed=False)

    def take_back(self, records: Iterable[Record]) -> Iterator[Record]:
        """Pass on the records of the harvest that this run resumes. They join its feed, unless it is a refresh."""
        for batch in batched(records, _TAKEN_BACK_AT_ONCE):
            self._index.add(ids := self._index.new_set(record.id for record in batch))
            if not self._is_refresh:
                self._context.recorder.include_records(ids)
            yield from batch

    def take_out(self, record_ids: Sequence[str]) -> None:
        """Take records out of the answers to a question. Those that only it has stored go from the database too."""
        context = self._context
        first = find_run(context.database, context.run.chain) if record_ids else None
        for key in record_ids:
            context.recorder.exclude_records([key])
            if first and self._site.history.forget_if_new(key, first.started_at):
                context.recorder.drop_records([key])
                self.tally["new"] -= key in self._counted

    def move_to(self, lead: str) -> None:
        """Store its records under their database's lead. A question leaves those of earlier harvests where they are."""
        own = self._index.new_set(self._index.own_ids)
        self._context.recorder.move_records(
            own - self._site.history.earlier(own) if self.harvest is None else own, lead
        )

    def stored_ids(self) -> IdSet:
        return self._site.history.live_ids({member.key for member in self._index.lead.members})

    def own_unlisted(self) -> int:
        """Count the records that an earlier run has stored from this source, and that this run lacks."""
        return len(self._index.unknown(self._site.history.ids_from(self._index.key, only_live=True)))

    def withdraw(self, gone: Iterable[str], listed: Iterable[str] = ()) -> None:
        """Withdraw those of the records that are stored, and those that this harvest had `listed`."""
        if ids := self._site.history.withdraw(gone) | self._index.new_set(listed):
            self.tally["withdrawn"] += len(ids)
            self._context.recorder.withdraw_records(ids, time.time())

    def remove_misread(self, shown: Sequence[Shown]) -> None:
        """Remove the stored records that a corrected harvest lacks, though its result pages still show them."""
        history, unlisted = self._site.history, self._index.unknown(self.stored_ids())
        stored = (each for each in history.live_records() if each.id in unlisted) if unlisted else ()
        misread = [each.id for each in stored if any(pages.has(each.title, each.url) for pages in shown)]
        if removed := history.withdraw(misread):
            self.tally["misread"] += len(removed)
            self._context.recorder.drop_records(removed)

    def withdraw_unlisted(self, *, is_sure: bool) -> None:
        """Withdraw what a harvest lacks that has listed everything. Without a total, a large loss may be a new cap."""
        stored = self.stored_ids()
        unlisted = self._index.unknown(stored)
        if is_sure or len(unlisted) <= _DOUBTFUL_LOSS * len(stored):
            self.withdraw(unlisted)
        else:
            self.tally["unlisted"] = len(unlisted)

    def _item_of(self, record: Record, version: Version, now: float) -> RecordItem:
        """Without its score, which is the comparison pipeline's to give."""
        return RecordItem(
            keyword=self._context.keyword.text,
            url=record.url,
            site=self._site.site,
            id=record.id,
            form_id=version.form,
            title=record.title,
            text=record.text,
            data=record.data,
            query=record.query,
            fetched_at=timestamp(now),
            first_seen=timestamp(version.first_seen),
            changed_at=timestamp(version.changed_at) if version.changed_at else None,
        )
