"""The unit of work that is handed to a worker."""

from typing import NamedTuple


class Lease(NamedTuple):
    site: str
    slot: str
    """Its domain, which one worker has at a time."""
    worth: float
    floor: float = 0.0
    """The turn ends when the site's best work is worth less."""
