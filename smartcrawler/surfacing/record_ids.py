"""The id by which a record is known in every list and every run."""

import hashlib

from smartcrawler.forms.model import Form
from smartcrawler.pages.urls import locate, without_parameters
from smartcrawler.pages.words import fold
from smartcrawler.surfacing.result import Result
from smartcrawler.surfacing.twins import Route, Twins

_DOUBTFUL_LINKS = 1000  # after which a link without parameters is trusted to name its record; guessed


class RecordIds:
    """A record is named by its endpoint's identifier, or its URL, or else its text.

    A link may prove to be shared or a mere position only after some records have been named by it. They keep
    their ids, as do those whose text an earlier release spaced otherwise.
    """

    def __init__(self, form: Form, source: str, namesakes: dict[int, str], twins: Twins | None) -> None:
        """The sources of a run share `namesakes`, since two forms may each add a parameter of their own to a link."""
        self._site, self._namesakes, self._twins = locate(form.url).site, namesakes, twins
        self._route = Route(source, form.is_endpoint)
        self._by_text: dict[int, str] = {}

    def remember(self, record_id: str, text: str) -> None:
        self._by_text.setdefault(_mark(text), record_id)

    def by_identifier(self, identifier: str) -> str:
        own = digest(self._site, self._route.source, identifier)
        return self._twins.known_as(self._route, own) if self._twins else own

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
                key = self._by_text.get(_mark(result.text)) or digest(self._site, fold(result.text))
                while key in named:
                    key = digest(key)
            named.setdefault(key, result)
        twins = self._twins
        return {twins.id_for(self._route, key, result): result for key, result in named.items()} if twins else named


def digest(*parts: str) -> str:
    return hashlib.blake2b("\n".join(parts).encode(), digest_size=10).hexdigest()


def _mark(text: str) -> int:
    return hash(text.replace(" ", ""))
