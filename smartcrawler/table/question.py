"""What is asked of a table of records."""

from collections.abc import Sequence
from typing import NamedTuple

from smartcrawler.table.conditions import Condition


class Order(NamedTuple):
    column: str = ""
    """Any name that a condition may have. Without one, the records come as they were collected."""
    is_descending: bool = False


class Question(NamedTuple):
    """What is asked of the records. All of it may be left out."""

    where: Sequence[Condition] = ()
    columns: Sequence[str] = ()
    order: Order = Order()
    merge: bool = False
