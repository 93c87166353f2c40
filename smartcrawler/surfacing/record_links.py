"""A record's URL, without what only says how it was found."""

import re

from smartcrawler.pages.urls import Address, locate, parameters, without_parameters
from smartcrawler.pages.words import fold

_CONTEXT = re.compile(
    r"pos(?:ition)?|rank|index|idx|offset|start|page|from|ref(?:err?er)?|back|return\w*|sort\w*|order\w*|total"
    r"|(?:search|query|result)_?(?:id|uuid|key|index)|qid|hl|highlight|hit|counter",
    re.I,
)


class RecordLinks:
    def __init__(self) -> None:
        self._idle: set[str] = set()
        self._needed: set[str] = set()

    def cleaned(self, addresses: list[Address], query: str) -> list[Address]:
        """The links of one list. A parameter stays if two of them would be the same without it."""
        given = [parameters(address.key) for address in addresses]
        distinct = len({address.key for address in addresses})
        idle = set(self._idle)
        for name in sorted({name for pairs in given for name in pairs} - self._needed - idle):
            values = [pairs.get(name, "") for pairs in given]
            echoes = bool(query) and len(set(values)) == 1 and fold(values[0]) in (fold(query), *fold(query).split())
            counts = len(values) > 2 and values in ([str(n + first) for n in range(len(values))] for first in (0, 1))
            if len({without_parameters(address.key, idle | {name}) for address in addresses}) < distinct:
                self._needed.add(name)
            elif (echoes or counts or _CONTEXT.fullmatch(name)) and (
                distinct > 1 or _has_other_name(addresses[0], idle | {name})
            ):
                idle.add(name)
        if distinct > 1:
            self._idle = idle
        return [
            locate(without_parameters(a.url, idle)) if idle and a.query and "#" not in a.url else a for a in addresses
        ]


def _has_other_name(address: Address, dropped: set[str]) -> bool:
    return bool(parameters(address.key).keys() - dropped) or any(map(str.isdigit, address.path))
