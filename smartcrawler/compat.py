"""What depends on the version of Python."""

import sys
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

__all__ = ["batched", "zstd"]

Member = TypeVar("Member")


def batched(members: Iterable[Member], size: int) -> Iterator[list[Member]]:
    """Yield lists of so many members, as `itertools.batched` does from Python 3.12 on."""
    remaining = iter(members)
    while batch := list(islice(remaining, size)):
        yield batch
