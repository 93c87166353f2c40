"""Which source gave which record, and which sources are one database because they give the same ones."""

from collections import Counter
from collections.abc import Iterable

from smartcrawler.harvest.records.id_sets import IdMap, IdSet, Numbering

_MIN_SHARED_RECORDS = 3  # by which two sources are one database; guessed
_MIN_SHARED_SHARE = 0.5  # of the records of either; guessed


class KnownRecords:
    """The records that a run's sources have given."""

    def __init__(self, numbering: Numbering | None = None) -> None:
        self.numbering = Numbering() if numbering is None else numbering
        self.ids = IdSet(self.numbering)
        self.namesakes = IdMap(self.numbering)
        """The ids that have been given to links and titles. Two forms may each add a parameter to a record's link."""
        self.indexes: list[RecordIndex] = []


class RecordIndex:
    """One source's view of the records that the run knows. The sources of one database count them together."""

    def __init__(self, key: str = "", known: KnownRecords | None = None) -> None:
        self.key, self.known = key, known or KnownRecords()
        self.known.indexes.append(self)
        self.lead = self
        """The source under which the database's records are stored and reported."""
        self.members = [self]
        """All the sources of the database, if this one is the lead."""
        self.may_yield = False
        """Whether, as a lead without records, it gives its place to the first member that has some."""
        self.own_ids = self.new_set()
        """The records that this source was the first to give."""
        self.unwanted = 0
        """How many of those were not asked for, and so were not kept."""
        self._listed = 0
        self._borrowed: Counter[RecordIndex] = Counter()

    def __contains__(self, record_id: str) -> bool:
        return record_id in self.known.ids

    @property
    def own(self) -> int:
        return len(self.own_ids)

    @property
    def size(self) -> int:
        """The number of records in this source's database."""
        return sum(member.own for member in self.lead.members)

    @property
    def kept(self) -> int:
        return self.size - sum(member.unwanted for member in self.lead.members)

    @property
    def borrowed(self) -> int:
        """The number of records that this source has listed, but that belong to other databases."""
        return sum(count for other, count in self._borrowed.items() if other.lead is not self.lead)

    @property
    def adds_records(self) -> bool:
        """Whether it has given a record of its own, or has joined another source's database."""
        return self.own > 0 or self.lead is not self

    def new_set(self, ids: Iterable[str] = ()) -> IdSet:
        return IdSet(self.known.numbering, ids)

    def unknown(self, ids: Iterable[str]) -> IdSet:
        """Return those of the records that no source has given."""
        return self.new_set(ids) - self.known.ids

    def add(self, ids: Iterable[str]) -> None:
        if new := self.unknown(ids):
            if self.lead.may_yield:
                self._take_the_lead()
            self.known.ids.update(new)
            self.own_ids.update(new)

    def discard(self, ids: Iterable[str]) -> None:
        gone = self.new_set(ids)
        self.known.ids -= gone
        for index in self.known.indexes:
            index.own_ids -= gone

    def note_listed(self, ids: Iterable[str]) -> None:
        """Take note of records that the source lists for the first time, before the new ones are added."""
        listed = self.new_set(ids)
        self._listed += len(listed)
        if of_others := (listed & self.known.ids) - self.own_ids:
            self._borrowed += Counter({owner: len(of_others & owner.own_ids) for owner in self.known.indexes})
        for other in {owner.lead for owner in self._borrowed} - {self.lead}:
            shared = sum(count for owner, count in self._borrowed.items() if owner.lead is other)
            if shared >= max(_MIN_SHARED_RECORDS, _MIN_SHARED_SHARE * min(self._listed, other.size)):
                smaller, larger = sorted((self.lead, other), key=lambda lead: lead.size)
                smaller.join(larger)

    def join(self, other: "RecordIndex") -> None:
        lead, members = other.lead, self.lead.members
        if lead is not self.lead:
            lead.members += members
            for member in members:
                member.lead = lead

    def _take_the_lead(self) -> None:
        self.lead.may_yield = self.may_yield = False
        self.members = sorted(self.lead.members, key=lambda member: member is not self)
        for member in self.members:
            member.lead = self

    def forget(self) -> None:
        self.discard(self.known.ids)
