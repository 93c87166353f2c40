"""The topic as the user has given it, and how well a text matches that."""

from dataclasses import dataclass

from smartcrawler.pages.words import fold, stem, stems
from smartcrawler.topic.phrase import Phrase

RELEVANT_SCORE = 0.35  # from which a page is relevant; set by hand against the harvest benchmark
_EXCLUDED_SCORE = 0.25  # from which a term marks a page: it is in the title, or more than a passing mention; guessed
_SNIPPET_LENGTH = 240


@dataclass(frozen=True)
class Description:
    """What the user has said of a topic besides its keyword."""

    also: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    about: str = ""
    strike: tuple[str, ...] = ()
    """Found terms that are not to be used."""


@dataclass(frozen=True)
class FoundTerms:
    """What a topic is called besides, as Wikidata says and its crawls have learned."""

    english: str = ""
    synonyms: tuple[str, ...] = ()
    """With the translations."""
    narrower: tuple[str, ...] = ()
    learned: tuple[str, ...] = ()
    """The topic's own words that sites have used, and that were searched for."""


class Keyword:
    """Counts, scores and quotes the topic's terms in a text. Any one of them counts.

    >>> keyword = Keyword("grey heron", Description(also=("Graureiher",)))
    >>> keyword.count("A Grey-Heron, a grey  heron (Graureiher) and two grey herons.")
    3
    """

    def __init__(self, text: str, description: Description | None = None, found: FoundTerms | None = None) -> None:
        self.text, self.description, found = text, description or Description(), found or FoundTerms()
        self._struck = {frozenset(stems(term)) for term in self.description.strike}
        synonyms, narrower, learned = (
            tuple(term for term in terms if term and not self.is_struck(term))
            for terms in (found.synonyms, found.narrower, found.learned)
        )
        # Whoever strikes the English name says that Wikidata has taken the keyword in another sense.
        self.found = (
            FoundTerms(learned=learned)
            if self.is_struck(found.english)
            else FoundTerms(found.english, synonyms, narrower, learned)
        )
        others = {fold(term): term for term in self.description.also if fold(term) != fold(text)}
        self._given = [Phrase(term) for term in (text, *others.values())]
        self.terms = list(self._given)
        english = fold(self.found.english)
        # A translation may have the keyword's stem, as astronomy has that of Astronomie, and still find other sites.
        if english and all(fold(term.text).removesuffix("s") != english.removesuffix("s") for term in self.terms):
            self.terms.append(Phrase(self.found.english))
        for phrase in map(Phrase, filter(None, self.found.synonyms)):
            self.terms += [phrase] if all(phrase.stems != term.stems for term in self.terms) else []
        self.stems = frozenset().union(*(term.stems for term in self.terms))
        self._excluded = [Phrase(term) for term in self.description.exclude]

    @property
    def in_words(self) -> str:
        """The topic for a model to read, which may know only English."""
        terms = ", ".join([self.found.english or self.text, *(term.text for term in self._given[1:])])
        return f"{terms}. {self.description.about}" if self.description.about else terms

    def is_struck(self, term: str) -> bool:
        return bool(self._struck) and frozenset(stems(term)) in self._struck

    def count(self, text: str) -> int:
        """The similarity count: how often the user's terms occur as whole words. Those that overlap are one."""
        count = reach = 0
        for start, end in sorted(span for term in self._given for span in term.spans(text)):
            count, reach = count + (start >= reach), max(reach, end)
        return count

    def score(self, title: str, text: str, language: str = "") -> float:
        """Relevance from 0 to 1: that of the best term, or 0 if the text is excluded."""
        if self._excluded and self.excluded_term(title, text, language):
            return 0.0
        return max(term.score(title, text, language) for term in self.terms)

    def excluded_term(self, title: str, text: str, language: str = "") -> str:
        """The term that marks the text as off the topic, if one does."""
        return next((term.text for term in self._excluded if term.score(title, text, language) >= _EXCLUDED_SCORE), "")

    def excluded_own_term(self) -> str:
        """An excluded term that the keyword itself has, if there is one."""
        return self.excluded_term(self.text, self.text)

    def phrases_in(self, text: str, language: str = "") -> tuple[str, ...]:
        """Return the terms of several words that occur in the text as phrases."""
        return tuple(term.text for term in self.terms if len(term.words) > 1 and term.is_whole_in(text, language))

    def snippet(self, text: str) -> str:
        """The words around the first mention."""
        lowered = text.lower()
        found = [position for term in self.terms if (position := term.position(lowered)) is not None]
        position = min(found) if found else max(lowered.find(stem(self.terms[0].words[0])), 0)
        start = max(position - _SNIPPET_LENGTH // 3, 0)
        if start:
            start = max(text.find(" ", start, position) + 1, start)
        end = start + _SNIPPET_LENGTH
        if end < len(text):
            end = max(text.rfind(" ", position, end), end - 30)
        return ("…" if start else "") + text[start:end] + ("…" if end < len(text) else "")
