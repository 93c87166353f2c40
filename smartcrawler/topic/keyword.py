"""How well a text matches the keyword. Nothing here depends on the rest of the crawl."""

import re
from functools import lru_cache
from math import prod

from smartcrawler.pages.words import LETTER, STOP_WORDS, UNSPACED, fold, is_unspaced, stem, stems, unaccented

RELEVANT_SCORE = 0.35  # from which a page is relevant; set by hand against the harvest benchmark

_GAP = r"[\s\-\u2010-\u2015]+"
_SPACED_LETTER = re.compile(rf"(?![{UNSPACED}_])[{LETTER}]")
_WORD_REST = re.compile(rf"(?:(?![{UNSPACED}_])[{LETTER}])*")
# BM25 (Robertson and Zaragoza, 2009), with a fixed typical length in place of a collection's mean.
# The first two are within its usual range, and the others are set by hand.
_K1 = 2.0  # how slowly further mentions stop counting
_B = 0.75  # how much a text's length counts against it
_TYPICAL_WORDS = 200  # the length that counts neither for nor against a text
_SHORTEST_NORM = 0.6  # keeps one mention in a very short text from scoring high
_TITLE_SHARE = 0.3  # of the score, for a mention in the title
_CONTEXT = 12  # characters on each side that tell one mention from a repeat

_SNIPPET_LENGTH = 240

_folded = lru_cache(maxsize=1)(fold)  # a page is counted and then scored


class Keyword:
    """Counts, scores and quotes the keyword in a text.

    >>> keyword = Keyword("grey heron")
    >>> keyword.count("A Grey-Heron, a grey  heron and two grey herons.")
    2
    """

    def __init__(self, text: str) -> None:
        self.text = text
        parts = [part for part in re.split(_GAP, fold(text)) if part]
        self._is_unspaced = is_unspaced(text)
        gap = f"(?:{_GAP})?" if self._is_unspaced else _GAP
        self._phrase = re.compile(gap.join(map(re.escape, parts)) or re.escape(fold(text)))
        self._words = [part for part in parts if part not in STOP_WORDS] or parts or [fold(text)]
        self.stems = frozenset(stems(text))

    def count(self, text: str) -> int:
        """The similarity count: the phrase's occurrences as whole words, in any case."""
        folded = _folded(text)
        return sum(_stands_alone(folded, *match.span()) for match in self._phrase.finditer(folded))

    def score(self, title: str, text: str, language: str = "") -> float:
        """Relevance from 0 to 1. A mention counts only in new surroundings, so repeating it gains nothing."""
        title, text = unaccented(fold(title)), unaccented(_folded(text))
        length = len(text) / 2 if self._is_unspaced else text.count(" ") + 1
        damping = _K1 * max(_SHORTEST_NORM, 1 - _B + _B * length / _TYPICAL_WORDS)
        shares = []
        for word in self._words:
            mentions = _mentions(word, text, language)
            in_title = _mentions(word, title, language) > 0
            shares.append((1 - _TITLE_SHARE) * mentions / (mentions + damping) + _TITLE_SHARE * in_title)
        # Mostly the geometric mean, so that every word of a phrase has to be there.
        return round(0.8 * float(prod(shares) ** (1 / len(shares))) + 0.2 * sum(shares) / len(shares), 4)

    def snippet(self, text: str) -> str:
        """The words around the first mention."""
        lowered = text.lower()
        match = next((m for m in self._phrase.finditer(lowered) if _stands_alone(lowered, *m.span())), None)
        position = match.start() if match else max(lowered.find(stem(self._words[0])), 0)
        start = max(position - _SNIPPET_LENGTH // 3, 0)
        if start:
            start = max(text.find(" ", start, position) + 1, start)
        end = start + _SNIPPET_LENGTH
        if end < len(text):
            end = max(text.rfind(" ", position, end), end - 30)
        return ("…" if start else "") + text[start:end] + ("…" if end < len(text) else "")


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


def _mentions(word: str, text: str, language: str) -> int:
    """The distinct surroundings in which the word, or another with its stem, occurs."""
    word, root, prefix, inflects = _forms_of(word, language)
    surroundings = set()
    start = -len(prefix)
    while prefix and (start := text.find(prefix, start + len(prefix))) >= 0:
        end = start + len(prefix)
        if inflects and (rest := _WORD_REST.match(text, end)):
            end = rest.end()
        if _stands_alone(text, start, end) and (not inflects or stem(text[start:end], language) == root):
            around = f"{text[max(0, start - _CONTEXT) : start]} {text[end : end + _CONTEXT]}".split()
            surroundings.add(frozenset([part for part in around if part not in word and prefix not in part]))
    return len(surroundings)
