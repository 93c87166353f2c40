"""Sets and maps of record ids that take a few bytes for each, where Python's own take over a hundred.

Each id is kept once, in the run's `Numbering`. All else holds its number.
"""

from array import array
from collections.abc import Hashable, Iterable, Iterator
from struct import Struct
from typing import Any, Self

from pyroaring import BitMap

_HASH, _VALUE, _ENTRY = Struct("<q"), Struct("<I"), Struct("<qI")
_BUCKETS = 2**14  # so that a bucket is searched within a microsecond at ten million keys
_RECENT_IDS = 20_000  # whose numbers are at hand, since a reply's ids are looked up many times


class HashTable:
    """Maps keys to numbers below 2**32. It keeps only a key's hash of 64 bits, and a key may have several numbers.

    >>> table = HashTable()
    >>> table.setdefault("owl", 7), table.setdefault("owl", 8), table.get("gull")
    (7, 7, None)
    """

    def __init__(self) -> None:
        self._buckets: dict[int, bytes] = {}

    def __bool__(self) -> bool:
        return bool(self._buckets)

    def get(self, key: Hashable) -> int | None:
        """Return the key's first number."""
        mark = hash((key,))  # the hash of a small number or of "" is mostly zeros, as a value may be
        bucket = self._buckets.get(mark % _BUCKETS, b"")
        at = bucket.find(_HASH.pack(mark))
        return None if at < 0 else _VALUE.unpack_from(bucket, at + _HASH.size)[0]

    def all(self, key: Hashable) -> Iterator[int]:
        mark, at = hash((key,)), 0
        bucket, packed = self._buckets.get(mark % _BUCKETS, b""), _HASH.pack(mark)
        while (at := bucket.find(packed, at)) >= 0:
            yield _VALUE.unpack_from(bucket, at + _HASH.size)[0]
            at += _ENTRY.size

    def add(self, key: Hashable, number: int, most: int = 0) -> None:
        """Give the key a further number, unless it has `most` already."""
        mark = hash((key,))
        bucket = self._buckets.get(mark % _BUCKETS, b"")
        if not most or bucket.count(_HASH.pack(mark)) < most:
            self._buckets[mark % _BUCKETS] = bucket + _ENTRY.pack(mark, number)

    def put(self, key: Hashable, number: int) -> None:
        """Give the key a new first number."""
        if self.get(key) != number:
            mark = hash((key,))
            self._buckets[mark % _BUCKETS] = _ENTRY.pack(mark, number) + self._buckets.get(mark % _BUCKETS, b"")

    def setdefault(self, key: Hashable, number: int) -> int:
        if (known := self.get(key)) is not None:
            return known
        self.add(key, number)
        return number


class Numbering(dict[str, int]):
    """Numbers ids in the order in which they are first looked up. The dictionary itself holds only the recent ones.

    >>> numbers = Numbering()
    >>> numbers["owl"], numbers["gull"], numbers["owl"], numbers.id_of(1)
    (0, 1, 0, 'gull')
    """

    def __init__(self) -> None:
        self._numbers, self._ids, self._starts = HashTable(), bytearray(), array("I", [0])

    def __missing__(self, record_id: str) -> int:
        number = self._numbers.setdefault(record_id, count := len(self._starts) - 1)
        if number == count:
            self._ids += record_id.encode()
            self._starts.append(len(self._ids))
        if len(self) >= _RECENT_IDS:
            self.clear()
        self[record_id] = number
        return number

    def id_of(self, number: int) -> str:
        return self._ids[self._starts[number] : self._starts[number + 1]].decode()


class IdSet:
    """A set of ids, in the order of their numbers. Sets that are combined must have the same numbering."""

    def __init__(self, numbering: Numbering, *ids: Iterable[str]) -> None:
        self.numbering, self.numbers = numbering, BitMap()
        self.update(*ids)

    def __contains__(self, record_id: Any) -> bool:
        return self.numbering[record_id] in self.numbers

    def __iter__(self) -> Iterator[str]:
        return map(self.numbering.id_of, self.numbers)

    def __len__(self) -> int:
        return len(self.numbers)

    def __or__(self, other: Self) -> Self:
        return self._of(self.numbers | other.numbers)

    def __and__(self, other: Self) -> Self:
        return self._of(self.numbers & other.numbers)

    def __sub__(self, other: Self) -> Self:
        return self._of(self.numbers - other.numbers)

    def __le__(self, other: Self) -> bool:
        return self.numbers <= other.numbers

    def add(self, record_id: str) -> None:
        self.numbers.add(self.numbering[record_id])

    def discard(self, record_id: str) -> None:
        self.numbers.discard(self.numbering[record_id])

    def update(self, *others: Iterable[str]) -> None:
        for ids in others:
            self.numbers.update(ids.numbers if isinstance(ids, IdSet) else map(self.numbering.__getitem__, ids))

    def _of(self, numbers: BitMap) -> Self:
        found = type(self)(self.numbering)
        found.numbers = numbers
        return found


class IdMap:
    """Maps keys to ids."""

    def __init__(self, numbering: Numbering) -> None:
        self._numbering, self._table = numbering, HashTable()

    def __bool__(self) -> bool:
        return bool(self._table)

    def __contains__(self, key: Hashable) -> bool:
        return self.get(key) is not None

    def __setitem__(self, key: Hashable, record_id: str) -> None:
        self._table.put(key, self._numbering[record_id])

    def get(self, key: Hashable) -> str | None:
        number = self._table.get(key) if self._table else None
        return None if number is None else self._numbering.id_of(number)

    def all(self, key: Hashable) -> IdSet:
        found = IdSet(self._numbering)
        found.numbers.update(self._table.all(key))
        return found

    def add(self, key: Hashable, record_id: str, most: int = 0) -> None:
        """Give the key a further id, unless it has `most` already."""
        self._table.add(key, self._numbering[record_id], most)

    def setdefault(self, key: Hashable, record_id: str) -> str:
        first = self._table.setdefault(key, number := self._numbering[record_id])
        return record_id if first == number else self._numbering.id_of(first)
