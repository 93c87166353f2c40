"""What a site is judged by: the words of its entry page, and what the user has said of it."""

import math
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from itertools import islice
from typing import NamedTuple

from smartcrawler.languages import wording
from smartcrawler.pages.page import Page
from smartcrawler.pages.words import content_words, fold, stem
from smartcrawler.topic.keyword import Keyword
from smartcrawler.topic.meaning import Closeness, Embedding
from smartcrawler.topic.phrase import Phrase

# Set by hand against the harvest benchmark.
_WORDS_PER_TEXT = 80  # a page's commonest words that stand for it
ENOUGH_WORDS = 15  # to judge a site by
_OPENING_WORDS = 20  # its first words, which are kept too
_OPENING_CHARACTERS = 400  # in which a site says what it is
_MIN_PROSE_LINE_LENGTH = 40  # characters, from which a line is prose and not a menu's entry
_MIN_PROSE_LENGTH = 200  # characters, from which the rest of the page is left out
_MIN_SHARED_PREFIX = 5  # letters that two stems need in common to be relatives
_OPENING_WEIGHT = 0.3  # the share of a text's mentions that comes from having the keyword among its first words
_SCATTERED_SHARE = 0.55  # the share of its mentions that a text keeps if it has a phrase's words, but apart


class Sample(NamedTuple):
    """What a page, a snippet or an anchor says."""

    words: Mapping[str, int]
    score: float = 0.0
    """The keyword's score for the text."""
    phrases: tuple[str, ...] = ()
    """The topic's terms of several words that occur in the text as phrases."""
    excluded: str = ""
    """The term that marks the text as off the topic."""
    embedding: Embedding | None = None

    @classmethod
    def of_text(cls, keyword: Keyword, title: str, text: str) -> "Sample":
        words, phrases = Counter(content_words(text)), keyword.phrases_in(text)
        return cls(words, keyword.score(title, text), phrases, keyword.excluded_term(title, text))


@dataclass(slots=True, eq=False)
class Text:
    """A sample as the vocabulary weighs it."""

    weights: dict[str, float]
    """Each stem's weight: 1 plus the log of its count."""
    mentions: float = 0.0
    """How much the text uses the keyword and its relatives, from 0 to 1."""
    score: float = 0.0
    excluded: str = ""
    embedding: Embedding | None = None
    closeness: Closeness | None = None
    """How close the text's meaning is to the topic's, if a model has read both."""
    kinship: float = 0.0
    """How like it is, in meaning, to the texts that are most clearly on the topic."""
    own_words: tuple[str, ...] = ()
    """Its words that belong to the topic, best first."""
    affinity: float = 0.0
    """How much they do. One such word as plain as the keyword gives about 1.5, and further ones add less and less."""
    is_listed: bool = False
    """Whether a list of links on the topic names its site."""
    verdict: bool | None = None
    """Whether the user has accepted or rejected its site."""
    own_share: float = 0.0
    """What the text adds to its own similarity by being part of the centroid."""

    @classmethod
    def of(cls, sample: Sample, keyword: Keyword) -> "Text":
        counts: Counter[str] = Counter()
        for word, count in sample.words.items():
            counts[stem(word)] += count
        weights = {term: 1 + math.log(count) for term, count in counts.items()}
        if sample.excluded:
            return cls(weights, excluded=sample.excluded, embedding=sample.embedding)
        mentions = max(_mentions(term, counts, sample) for term in keyword.terms)
        return cls(weights, max(mentions, sample.score), sample.score, embedding=sample.embedding)


class Verdict(NamedTuple):
    """The user's word on a site, with what had been read of it by then."""

    is_accepted: bool
    weights: dict[str, float]
    embedding: Embedding | None = None


def prose_of(page: Page, description: str = "") -> str:
    """The page's title, a registry's description of its site, and its prose, or all its text if it has little."""
    prose = " ".join(line for line in page.lines[:2000] if len(line) >= _MIN_PROSE_LINE_LENGTH)
    said = (prose if len(prose) >= _MIN_PROSE_LENGTH else page.text)[:20_000]
    return f"{page.title}. {f'{description} {said}'.strip()}"


def is_general(prose: str) -> bool:
    """Whether a page begins as that of a catalogue on all subjects does, such as a national library's."""
    return bool(_general_catalogue().search(fold(prose[:_OPENING_CHARACTERS])))


def commonest_words(text: str, count: int = _WORDS_PER_TEXT) -> dict[str, int]:
    """Count a text's commonest content words and its first ones, in order of appearance."""
    counts = Counter(content_words(text))
    kept = {*islice(counts, _OPENING_WORDS), *dict(counts.most_common(count))}
    return {word: uses for word, uses in counts.items() if word in kept}


@cache
def _general_catalogue() -> re.Pattern[str]:
    return re.compile(wording("general_catalogue"))


def _mentions(term: Phrase, counts: Counter[str], sample: Sample) -> float:
    opening, shares = list(islice(counts, _OPENING_WORDS)), []
    for wanted in term.stems:
        relatives = [other for other in counts if other[0] == wanted[0] and _are_related(other, wanted)]
        uses = sum(counts[other] for other in relatives)
        by_opening = _OPENING_WEIGHT if any(other in opening for other in relatives) else 0.0
        shares.append((1 - _OPENING_WEIGHT) * uses / (uses + 1) + by_opening)
    is_scattered = len(term.words) > 1 and term.text not in sample.phrases
    return min(shares, default=0.0) * (_SCATTERED_SHARE if is_scattered else 1)


def _are_related(term: str, wanted: str) -> bool:
    """Whether two stems are equal, or relatives that a stemmer keeps apart. Short ones too often start other words.

    >>> _are_related("chemic", "chemistri"), _are_related("polic", "polici"), _are_related("plant", "plantat")
    (True, False, False)
    """
    shared = max(_MIN_SHARED_PREFIX, min(len(term), len(wanted)) - 1)
    return term == wanted or (min(len(term), len(wanted)) > _MIN_SHARED_PREFIX and term[:shared] == wanted[:shared])
