"""The id by which a record is known in every list and every run."""

import json

from smartcrawler.forms.model import Form
from smartcrawler.pages.urls import locate, without_parameters
from smartcrawler.pages.words import fold
from smartcrawler.surfacing.moved_ids import MovedIds
from smartcrawler.surfacing.result import Result, digest
from smartcrawler.surfacing.twins import Route, Twins

_DOUBTFUL_LINKS = 1000  # after which a link without parameters is trusted to name its record; guessed


class RecordIds:
    """A record is named by its endpoint's identifier, or its URL, or else its content.

    A link may prove to be shared or a mere position only after some records have been named by it. They keep
    their ids. So does a stored record whose name has changed, if `moved` recognises it.
    """

    def __init__(
        self, form: Form, source: str, namesakes: dict[int, str], twins: Twins | None, moved: MovedIds | None
    ) -> None:
        """The sources of a run share `namesakes`, since two forms may each add a parameter of their own to a link."""
        self._site, self._namesakes, self._twins = locate(form.url).site, namesakes, twins
        self._moved = moved
        self._route = Route(source, form.is_endpoint)
        self._by_text: dict[int, str] = {}

    def remember(self, record_id: str, text: str) -> None:
        self._by_text.setdefault(_mark(text), record_id)

    def by_identifier(self, identifier: str) -> str | None:
        own = digest(self._site, self._route.source, identifier)
        known = self._twins.known_as(self._route, own) if self._twins else own
        return self._moved.known_as(known) if self._moved else known

    def of(self, results: list[Result]) -> dict[str, Result]:
        """The results of one page by their ids. Equal rows without a link are different records."""
        named: dict[str, Result] = {}
        for result in results:
            if result.identifier and self._route.is_endpoint:
                key = digest(self._site, self._route.source, result.identifier)
            elif result.address and result.is_named_by_address:
                bare = (
                    without_parameters(result.address.key, result.constants) if result.constants else result.address.key
                )
                key = self._namesakes.setdefault(
                    hash((self._site, bare, result.title)), digest(self._site, result.address.key)
                )
                if result.address.query or len(self._by_text) < _DOUBTFUL_LINKS:
                    self.remember(key, result.text)
            else:
                key = self._by_content(result)
                while key in named:
                    key = digest(key)
            named.setdefault(key, result)
        if twins := self._twins:
            named = {twins.id_for(self._route, key, result): result for key, result in named.items()}
        return self._moved.apply(named) if self._moved else named

    def _by_content(self, result: Result) -> str:
        """A hit's text lacks its numbers."""
        if result.own_fields is not None:
            return digest(self._site, json.dumps(result.own_fields, sort_keys=True))
        return self._by_text.get(_mark(result.text)) or digest(self._site, fold(result.text))


def _mark(text: str) -> int:
    return hash(text.replace(" ", ""))
