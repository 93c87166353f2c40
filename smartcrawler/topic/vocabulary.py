"""The topic's vocabulary, learned from the sites that the crawl meets."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import islice
from typing import Any

from smartcrawler.pages.page import Page
from smartcrawler.pages.words import content_words, stem
from smartcrawler.topic.keyword import Keyword

# Set by hand against the harvest benchmark.
_WORDS_PER_TEXT = 80  # a page's commonest words that stand for it
_OPENING_WORDS = 20  # its first words, which are kept too
_PROSE_LINE = 40  # characters, from which a line is prose and not a menu's entry
_ENOUGH_PROSE = 200  # characters, from which the rest of the page is left out
_SHARED_PREFIX = 5  # letters that two stems need in common to be relatives
_OPENING_WEIGHT = 0.3  # the share of a text's mentions that comes from having the keyword among its first words
_EXEMPLAR_MENTIONS = 0.4  # above which a text is an exemplar
_FEWEST_EXEMPLARS = 3  # before a centroid is built
_GOOD_EXEMPLAR_QUANTILE = 0.7  # the exemplar whose similarity counts as 1
_HIGHEST_NEUTRAL = 0.3  # a text with a label above this always pulls the centroid towards itself
# Raised after the centroid drifted on the benchmark's second profile. Under a half, it can run away.
_KEYWORD_WEIGHT = 0.55  # the share of a text's label that is its use of the keyword

_MAX_TEXTS = 1_200  # bounds the time of a rebuild


def words_of(page: Page) -> dict[str, int]:
    """The page's commonest content words in order of appearance, from its prose if it has any."""
    prose = " ".join(line for line in page.lines[:2000] if len(line) >= _PROSE_LINE)
    counts = Counter(content_words(f"{page.title} {(prose if len(prose) >= _ENOUGH_PROSE else page.text)[:20_000]}"))
    kept = {*islice(counts, _OPENING_WORDS), *dict(counts.most_common(_WORDS_PER_TEXT))}
    return {word: count for word, count in counts.items() if word in kept}


@dataclass(slots=True, eq=False)
class Text:
    """What a site says of itself, or what others say of it."""

    weights: dict[str, float]
    mentions: float
    """From 0 to 1, how much it uses the keyword and its relatives."""
    score: float
    """The keyword's score for it."""
    label: float = 0.0
    """From 0 to 1, how far the training takes it to be on the topic."""
    own_share: float = 0.0
    """What it adds to its own similarity by being part of the centroid."""


class Vocabulary:
    """A Rocchio centroid of tf-idf vectors, refined by self-training.

    Each text pulls the centroid towards or away from itself by its label. To limit drift, part of every
    label comes from the keyword itself, and the scale is set by the exemplars: the texts that use the keyword much.
    """

    def __init__(self, keyword: Keyword) -> None:
        self._keyword = keyword
        self._texts: dict[str, Text] = {}
        self._frequency: Counter[str] = Counter()
        self._spelling: dict[str, str] = {}
        self._rarity: dict[str, float] = {}
        self._centroid: dict[str, float] = {}
        self._exemplars_needed = _FEWEST_EXEMPLARS
        self._is_settled = False

    @property
    def texts(self) -> int:
        """How many sites' texts it has learned from."""
        return len(self._texts)

    @property
    def is_trained(self) -> bool:
        return bool(self._centroid)

    def read(self, words: Mapping[str, int], score: float) -> Text:
        """Turn counted words into a Text, without learning from it."""
        counts: Counter[str] = Counter()
        for word, count in words.items():
            counts[stem(word)] += count
        opening = list(islice(counts, _OPENING_WORDS))
        mentions = 1.0 if self._keyword.stems else 0.0
        for wanted in self._keyword.stems:
            relatives = [term for term in counts if term[0] == wanted[0] and _are_related(term, wanted)]
            uses = sum(counts[term] for term in relatives)
            by_opening = _OPENING_WEIGHT if any(term in opening for term in relatives) else 0.0
            mentions = min(mentions, (1 - _OPENING_WEIGHT) * uses / (uses + 1) + by_opening)
        mentions = max(mentions, score)
        weights = {term: 1 + math.log(count) for term, count in counts.items()}
        return Text(weights, mentions, score, label=mentions)

    def observe(self, site: str, text: Text, words: Iterable[str]) -> None:
        """Learn from a site's text, in place of any earlier one."""
        if site in self._texts or len(self._texts) < _MAX_TEXTS:
            if earlier := self._texts.get(site):
                self._frequency.subtract(earlier.weights.keys())
                earlier.own_share = 0.0
            self._texts[site] = text
            self._frequency.update(text.weights.keys())
            for word in words:
                self._spelling.setdefault(stem(word), word)
            self._is_settled = False

    def rebuild(self) -> None:
        """Train the centroid anew, if there are new texts and enough exemplars."""
        texts = list(self._texts.values())
        if self._is_settled or sum(text.mentions > _EXEMPLAR_MENTIONS for text in texts) < self._exemplars_needed:
            return
        self._is_settled = True
        self._rarity = {term: math.log((len(texts) + 2) / (n + 0.5)) for term, n in self._frequency.items() if n > 0}
        self._rarity[""] = math.log((len(texts) + 2) / 1.5)
        units = [self._unit(text) for text in texts]
        self._refine(texts, units)
        self._refine(texts, units)

    def similarity(self, text: Text) -> float:
        """How like the topic a text is, from 0 to 1, where 1 is a good exemplar."""
        return min(max(_dot(self._unit(text), self._centroid) - text.own_share, 0.0), 1.0)

    def best_words(self, count: int) -> list[str]:
        """The words most typical of the topic, best first, without the keyword's own."""
        ranked = sorted(self._centroid, key=self._centroid.__getitem__, reverse=True)[:count]
        return [self._spelling[t] for t in ranked if t not in self._keyword.stems and self._centroid[t] > 0]

    def typical_words(self, text: Text, count: int) -> list[str]:
        """The words that make a text most like the topic, best first, without the keyword's own."""
        centroid, own = self._centroid, self._keyword.stems
        shares = {t: w * centroid[t] for t, w in text.weights.items() if centroid.get(t, 0) > 0 and t not in own}
        return [self._spelling[term] for term in sorted(shares, key=shares.__getitem__, reverse=True)[:count]]

    def export(self) -> dict[str, Any]:
        kept = sorted(self._centroid, key=lambda term: -abs(self._centroid[term]))[:2_000]
        terms = {t: [self._spelling[t], round(self._centroid[t], 4), round(self._rarity[t], 2)] for t in kept}
        return {"terms": terms, "rarest": self._rarity.get("", 1.0), "texts": len(self._texts)}

    def adopt(self, learned: Mapping[str, Any]) -> None:
        """Use an earlier crawl's centroid until this one has seen enough to make its own."""
        for term, (word, weight, rarity) in learned["terms"].items():
            self._spelling[term], self._centroid[term], self._rarity[term] = word, weight, rarity
        self._rarity[""] = learned["rarest"]
        self._exemplars_needed = min(max(_FEWEST_EXEMPLARS, learned["texts"] // 20), 30)

    def _refine(self, texts: list[Text], units: list[dict[str, float]]) -> None:
        # When nearly every text is on the topic, the mean would make half of them push away.
        neutral = min(sum(text.label for text in texts) / len(texts), _HIGHEST_NEUTRAL)
        centroid: dict[str, float] = {}
        for text, unit in zip(texts, units, strict=True):
            pull = text.label - neutral
            for term, value in unit.items():
                centroid[term] = centroid.get(term, 0.0) + pull * value
        own = [(text.label - neutral) * _dot(unit, unit) for text, unit in zip(texts, units, strict=True)]
        similarity = [_dot(unit, centroid) - share for unit, share in zip(units, own, strict=True)]
        exemplars = sorted(
            like for text, like in zip(texts, similarity, strict=True) if text.mentions > _EXEMPLAR_MENTIONS
        )
        scale = max(exemplars[int(_GOOD_EXEMPLAR_QUANTILE * (len(exemplars) - 1))], 0.05)
        self._centroid = {term: value / scale for term, value in centroid.items()}
        for text, like, share in zip(texts, similarity, own, strict=True):
            text.own_share = share / scale
            text.label = _KEYWORD_WEIGHT * text.mentions + (1 - _KEYWORD_WEIGHT) * min(max(like / scale, 0.0), 1.0)

    def _unit(self, text: Text) -> dict[str, float]:
        rarity, rarest = self._rarity.get, self._rarity.get("", 1.0)
        weighted = {term: value * rarity(term, rarest) for term, value in text.weights.items()}
        length = math.hypot(*weighted.values()) or 1.0
        return {term: value / length for term, value in weighted.items()}


def _dot(unit: Mapping[str, float], other: Mapping[str, float]) -> float:
    return sum([value * other[term] for term, value in unit.items() if term in other])


def _are_related(term: str, wanted: str) -> bool:
    """Stems that a stemmer keeps apart. A short one is too often the start of another word.

    >>> _are_related("chemic", "chemistri"), _are_related("polic", "polici"), _are_related("plant", "plantat")
    (True, False, False)
    """
    shared = max(_SHARED_PREFIX, min(len(term), len(wanted)) - 1)
    return term == wanted or (min(len(term), len(wanted)) > _SHARED_PREFIX and term[:shared] == wanted[:shared])
