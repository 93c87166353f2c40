"""The id by which a record is known in every list and every run."""

import json
from collections import Counter

from smartcrawler.forms.endpoint import Endpoint
from smartcrawler.forms.model import Form
from smartcrawler.harvest.records.changes import moment_in
from smartcrawler.harvest.records.duplicates import DuplicateMatcher, Route
from smartcrawler.harvest.records.fields import strings_in, text_in
from smartcrawler.harvest.records.id_sets import HashTable, IdMap
from smartcrawler.harvest.records.index import RecordIndex
from smartcrawler.harvest.records.moved_ids import MovedIds
from smartcrawler.harvest.records.record import Record, Result, digest
from smartcrawler.pages.text import plain
from smartcrawler.pages.urls import Address, locate, locate_with_route, without_parameters
from smartcrawler.pages.words import fold

_DOUBTFUL_LINKS = 1000  # after which a link without parameters is trusted to name its record; guessed


class RecordIds:
    """A record is named by its endpoint's identifier, or its URL, or else its content.

    A link may prove to be shared or a mere position only after some records have been named by it. They keep
    their ids. So does a stored record whose name has changed, if `moved` recognises it.
    """

    def __init__(
        self,
        form: Form,
        index: RecordIndex,
        duplicates: DuplicateMatcher | None,
        moved: MovedIds | None,
        keyed_by: str = "",
    ) -> None:
        """`keyed_by` names the recipe that gives a form's rows their keys. All its forms have the same keys."""
        self._site, self._namesakes = locate(form.url).site, index.known.namesakes
        self._duplicates, self._moved = duplicates, moved
        self._route = Route(index.key, isinstance(form, Endpoint))
        self._issuer = index.key if self._route.is_endpoint else keyed_by or None
        self._by_text, self._links = IdMap(index.known.numbering), 0
        self._titles = HashTable() if form.protocol == "json" or keyed_by else None
        """A hash for each id. Only a protocol promises that an identifier names one record."""
        self._shows_the_time = False

    def remember(self, record: Record) -> None:
        """Take back a record that an earlier run has stored. A pipeline may have changed its title."""
        if not self._route.is_endpoint:
            self._links += 1
            self._by_text.setdefault(_mark(record.text), record.id)
            link = locate_with_route(record.url).key
            for bare in {link, link.partition("?")[0]}:
                self._namesakes.setdefault((self._site, bare, record.title), record.id)
        if self._titles is not None and record.title in map(plain, strings_in(record.data)):
            self._titles.put(record.id, _short_hash(record.title))

    def by_identifier(self, identifier: str) -> str | None:
        own = digest(self._site, self._route.source, identifier)
        known = self._duplicates.known_as(self._route, own) if self._duplicates else own
        return self._moved.known_as(known) if self._moved else known

    def of(self, results: list[Result]) -> dict[str, Result]:
        """The results of one page by their ids. Equal rows without a link are different records."""
        named: dict[str, Result] = {}
        uses = Counter(result.identifier for result in results)
        for result in results:
            is_shared = uses[result.identifier] > 1 and "oai_identifier" not in result.data
            result.identifier = "" if is_shared else result.identifier
        moments = ["" if result.identifier or result.address else moment_in(result.data) for result in results]
        # Records that were all made just now would differ in their times. A page may take a second to make.
        self._shows_the_time |= len(results) > 1 and all(moments) and len({m.partition(".")[0] for m in moments}) <= 2
        for result, moment in zip(results, moments, strict=True):
            if not (key := self._by_own_identifier(result) or self._by_address(result)):
                key = self._by_content(result, moment if self._shows_the_time else "")
                while key in named:
                    key = digest(key)
            elif key in named and result.address and not result.identifier and named[key].title != result.title:
                key = self._apart(key, result.address, result)
            named.setdefault(key, result)
        named = self._duplicates.apply(self._route, named) if self._duplicates else named
        return self._moved.apply(named) if self._moved else named

    def _by_own_identifier(self, result: Result) -> str | None:
        """None if another record has had it, as when a source numbers its books and its maps apart."""
        if not result.identifier or self._issuer is None:
            return None
        key = digest(self._site, self._issuer, result.identifier)
        title = _short_hash(result.title)
        first = title if self._titles is None else self._titles.setdefault(key, title)
        if first != title:
            values = {_short_hash(plain(value)) for value in strings_in(result.data)}
            result.identifier = "" if title in values and first not in values else result.identifier
        return key if result.identifier else None

    def _by_address(self, result: Result) -> str | None:
        if not (result.address and result.is_named_by_address):
            return None
        key = self._namesakes.setdefault(self._namesake(result.address, result), digest(self._site, result.address.key))
        if result.address.query or self._links < _DOUBTFUL_LINKS:
            self._links += 1
            self._by_text.setdefault(_mark(result.text), key)
        return key

    def _apart(self, shared: str, address: Address, result: Result) -> str:
        """Name a record whose link is that of another row on its page too."""
        self._namesakes[self._namesake(address, result)] = key = digest(shared, result.title)
        return key

    def _namesake(self, address: Address, result: Result) -> tuple[str, ...]:
        bare = without_parameters(address.key, result.constants) if result.constants else address.key
        return self._site, bare, result.title

    def _by_content(self, result: Result, moment: str) -> str:
        """`moment` is the time of the request, if a field gives it. A hit's text lacks its numbers."""
        if result.own_fields is not None:
            return digest(self._site, json.dumps(result.own_fields, sort_keys=True).replace(moment, ""))
        text, in_fields = result.text.replace(moment, ""), text_in(result.data).replace(moment, "")
        key = self._by_text.get(_mark(text)) or digest(self._site, fold(text))
        # A first number that was taken for a position may be the row's own, and stand in another list too.
        is_numbered = in_fields[:1].isdecimal() and in_fields.endswith(text)
        return self._by_text.setdefault(_mark(in_fields), key) if is_numbered else key


def _mark(text: str) -> str:
    return text.replace(" ", "")


def _short_hash(text: str) -> int:
    return hash(text) % 2**32
