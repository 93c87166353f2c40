"""A record's URL, without what only says how it was found."""

import re
from collections import defaultdict

from smartcrawler.pages.urls import Address, locate, parameters, without_parameters
from smartcrawler.pages.words import words

_CONTEXT = re.compile(
    r"pos(?:ition)?|rank|ref(?:err?er)?|back|return\w*|sort\w*|order\w*|total"
    r"|(?:search|query|result)_?(?:id|uuid|key|index)|qid|hl|highlight|hit|counter",
    re.I,
)
_PAGING = re.compile(r"offset|start|page|from", re.I)
_NAMESAKES = 20


class RecordLinks:
    def __init__(self) -> None:
        self._idle: set[str] = set()
        self._needed: set[str] = set()
        self._constant: set[str] = set()
        self._first: defaultdict[tuple[str, str], list[Address]] = defaultdict(list)

    def first_seen(self, address: Address, title: str) -> Address:
        """The URL under which a record was first listed. Later lists may give it with their own search's id."""
        varying = self._constant - self._needed
        earlier = self._first[address.site + address.path, title]
        name = without_parameters(address.key, varying)
        first = next((other for other in earlier if without_parameters(other.key, varying) == name), None)
        if first is None and address.query and len(earlier) < _NAMESAKES:
            earlier.append(address)
        return first or address

    def cleaned(self, addresses: list[Address], query: str) -> list[Address]:
        """The links of one list. A parameter stays if two of them would be the same without it."""
        given = [parameters(address.key) for address in addresses]
        distinct = len({address.key for address in addresses})
        idle: set[str] = set()
        for name in sorted({name for pairs in given for name in pairs} - self._needed):
            values = [pairs.get(name, "") for pairs in given]
            is_constant = len(set(values)) == 1
            echoes = is_constant and bool(words(query)) and set(words(query)) <= set(words(values[0]))
            if is_constant and distinct > 1:
                self._constant.add(name)
            counts = len(values) > 2 and values in ([str(n + first) for n in range(len(values))] for first in (0, 1))
            is_context = _CONTEXT.fullmatch(name) or (is_constant and distinct > 1 and _PAGING.fullmatch(name))
            is_suspect = (echoes or counts or is_context) and (
                distinct > 1 or _has_other_name(addresses[0], idle | {name})
            )
            if len({without_parameters(address.key, idle | {name}) for address in addresses}) < distinct:
                self._needed.add(name)
            elif is_suspect or name in self._idle:
                idle.add(name)
        if distinct > 1:
            self._idle |= idle
        return [
            locate(without_parameters(a.url, idle)) if idle and a.query and "#" not in a.url else a for a in addresses
        ]


def _has_other_name(address: Address, dropped: set[str]) -> bool:
    return bool(parameters(address.key).keys() - dropped) or any(map(str.isdigit, address.path))
