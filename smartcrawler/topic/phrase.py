"""How well a text matches one term of the topic. Nothing here depends on the rest of the crawl."""

import re
from functools import lru_cache
from math import prod

from smartcrawler.pages.words import LETTER, STOP_WORDS, UNSPACED, fold, is_unspaced, stem, stems, unaccented

_GAP = r"[\s\-\u2010-\u2015]+"
_SPACED_LETTER = re.compile(rf"(?![{UNSPACED}_])[{LETTER}]")
_WORD_REST = re.compile(rf"(?:(?![{UNSPACED}_])[{LETTER}])*")
# BM25 (Robertson and Zaragoza, 2009), with a fixed typical length in place of a collection's mean.
# The first two are within its usual range, and the others are set by hand.
_K1 = 2.0  # how slowly further mentions stop counting
_B = 0.75  # how much a text's length counts against it
_TYPICAL_WORDS = 200  # the length that counts neither for nor against a text
_MIN_LENGTH_NORM = 0.6  # keeps one mention in a very short text from scoring high
_TITLE_SHARE = 0.3  # of the score, for a mention in the title
_CONTEXT_CHARACTERS = 12  # on each side, which tell one mention from a repeat
_MAX_GAP_CHARACTERS = 10  # between two words of a phrase, in any order
_SCATTERED_SHARE = 0.5  # the share of its score that a text keeps if those words are never near each other

# Cached, since a page is counted and then scored, for each term.
_folded = lru_cache(maxsize=1)(fold)
_plain = lru_cache(maxsize=2)(lambda text: unaccented(_folded(text)))

Span = tuple[int, int]


class Phrase:
    """A word, or several that belong together."""

    def __init__(self, text: str) -> None:
        self.text = text
        parts = [part for part in re.split(_GAP, fold(text)) if part]
        self._is_unspaced = is_unspaced(text)
        gap = f"(?:{_GAP})?" if self._is_unspaced else _GAP
        self._pattern = re.compile(gap.join(map(re.escape, parts)) or re.escape(fold(text)))
        self.words = [part for part in parts if part not in STOP_WORDS] or parts or [fold(text)]
        self.stems = frozenset(stems(text))

    def spans(self, text: str) -> list[Span]:
        """Return where the phrase occurs as whole words, in any case. The spans index the folded text."""
        folded = _folded(text)
        return [match.span() for match in self._pattern.finditer(folded) if _stands_alone(folded, *match.span())]

    def position(self, lowered: str) -> int | None:
        return next((m.start() for m in self._pattern.finditer(lowered) if _stands_alone(lowered, *m.span())), None)

    def score(self, title: str, text: str, language: str = "") -> float:
        """Relevance from 0 to 1. A mention counts only in new surroundings, so repeating it gains nothing."""
        title, text = unaccented(fold(title)), _plain(text)
        in_title = [_places(word, title, language) for word in self.words]
        in_text = [_places(word, text, language) for word in self.words]
        if not (any(in_text) or any(in_title)):
            return 0.0
        length = len(text) / 2 if self._is_unspaced else text.count(" ") + 1
        damping = _K1 * max(_MIN_LENGTH_NORM, 1 - _B + _B * length / _TYPICAL_WORDS)
        shares = []
        for word, title_places, places in zip(self.words, in_title, in_text, strict=True):
            mentions = _distinct_mentions(word, text, places, language) if len(places) > 1 else len(places)
            shares.append((1 - _TITLE_SHARE) * mentions / (mentions + damping) + _TITLE_SHARE * bool(title_places))
        # Mostly the geometric mean, so that every word of a phrase has to be there.
        score = 0.8 * float(prod(shares) ** (1 / len(shares))) + 0.2 * sum(shares) / len(shares)
        is_scattered = len(self.words) > 1 and not (_are_near(in_title) or _are_near(in_text))
        return round(_SCATTERED_SHARE * score if is_scattered else score, 4)

    def is_whole_in(self, text: str, language: str = "") -> bool:
        """Whether the phrase's words stand near each other in the text, in any of their forms.

        >>> [Phrase("birds of prey").is_whole_in(text) for text in ("A bird of prey.", "The bird dives at its prey.")]
        [True, False]
        """
        return _are_near([_places(word, _plain(text), language) for word in self.words])


def _are_near(places_of_words: list[list[Span]]) -> bool:
    """Whether all the words occur in one stretch of text with only short gaps."""
    places = sorted((span, word) for word, spans in enumerate(places_of_words) for span in spans)
    stretch, reach = set[int](), 0
    for (start, end), word in places:
        stretch = stretch | {word} if start <= reach else {word}
        if len(stretch) == len(places_of_words):
            return True
        reach = end + _MAX_GAP_CHARACTERS
    return False


def _stands_alone(text: str, start: int, end: int) -> bool:
    joins_left = start > 0 and _SPACED_LETTER.match(text, start) and _SPACED_LETTER.match(text, start - 1)
    joins_right = _SPACED_LETTER.match(text, end - 1) and _SPACED_LETTER.match(text, end)
    return not (joins_left or joins_right)


@lru_cache(maxsize=256)
def _forms_of(word: str, language: str) -> tuple[str, str, str, bool]:
    """The word without accents, its stem, what its forms begin with, and whether it has other forms."""
    word = unaccented(word)
    root, inflects = stem(word, language), word.isalpha() and not is_unspaced(word)
    # Forms of a word share all but the last letter of its stem, which is quicker to find than every word.
    return word, root, word[: max(len(root) - 1, min(3, len(root)))] if inflects else word, inflects


def _places(word: str, text: str, language: str) -> list[Span]:
    """Where the word occurs, or another with its stem."""
    word, root, prefix, inflects = _forms_of(word, language)
    places = []
    start = -len(prefix)
    while prefix and (start := text.find(prefix, start + len(prefix))) >= 0:
        end = start + len(prefix)
        if inflects and (rest := _WORD_REST.match(text, end)):
            end = rest.end()
        if _stands_alone(text, start, end) and (not inflects or stem(text[start:end], language) == root):
            places.append((start, end))
    return places


def _distinct_mentions(word: str, text: str, places: list[Span], language: str) -> int:
    """Count the different surroundings in which the word stands."""
    word, _, prefix, _ = _forms_of(word, language)
    around = (
        f"{text[max(0, start - _CONTEXT_CHARACTERS) : start]} {text[end : end + _CONTEXT_CHARACTERS]}"
        for start, end in places
    )
    return len({frozenset([p for p in parts.split() if p not in word and prefix not in p]) for parts in around})
