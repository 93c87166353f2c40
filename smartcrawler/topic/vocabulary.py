"""The topic's vocabulary, learned from the sites that the crawl meets."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

from smartcrawler.pages.words import stem
from smartcrawler.topic.keyword import Keyword
from smartcrawler.topic.sample import Text

# Set by hand against the harvest benchmark.
_EXEMPLAR_MENTIONS = 0.4  # above which a text is an exemplar
_MIN_EXEMPLARS = 3  # before a centroid is built
_GOOD_EXEMPLAR_QUANTILE = 0.7  # the exemplar whose similarity counts as 1
_MAX_SIMILARITY = 1.5
_EVIDENCE_WEIGHT = 0.4  # in a text's label, of each of its mentions, its score and being listed
_MARGIN_WEIGHT = 4.0  # in a text's label, of the margin by which its meaning is the topic's
_AFFINITY_WEIGHT = 0.3
_MAX_NEUTRAL_LABEL = 0.25  # a text with a label above this always pulls the centroid towards itself
_ACCEPTED_LABEL = 2.0
_REJECTED_LABEL = -1.0
_EXCLUDED_LABEL = -0.3

_MAX_TEXTS = 1_200  # bounds the time of a rebuild


class Vocabulary:
    """A Rocchio centroid of tf-idf vectors. Each text pulls it towards or away from itself, by its label.

    A label rests on the user's terms and verdicts alone, and never on the centroid. A centroid that is trained on
    its own judgments drifts to whatever the crawl meets most, such as the parent of a narrow topic.
    """

    def __init__(self, keyword: Keyword) -> None:
        self._keyword = keyword
        self._texts: dict[str, Text] = {}
        self._frequency: Counter[str] = Counter()
        self._spelling: dict[str, str] = {}
        self._rarity: dict[str, float] = {}
        self._centroid: dict[str, float] = {}
        self._exemplars_needed = _MIN_EXEMPLARS
        self._is_settled = False

    @property
    def texts(self) -> int:
        """How many sites' texts the vocabulary has learned from."""
        return len(self._texts)

    @property
    def is_trained(self) -> bool:
        return bool(self._centroid)

    def observe(self, site: str, text: Text, words: Iterable[str] = ()) -> None:
        """Learn from a site's text, in place of any earlier one. `words` show how its stems are spelt."""
        if site in self._texts or len(self._texts) < _MAX_TEXTS or text.verdict is not None:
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
        if self._is_settled or sum(map(_is_exemplar, texts)) < self._exemplars_needed:
            return
        self._is_settled = True
        self._rarity = {term: math.log((len(texts) + 2) / (n + 0.5)) for term, n in self._frequency.items() if n > 0}
        self._rarity[""] = math.log((len(texts) + 2) / 1.5)
        self._train(texts)

    def similarity(self, text: Text) -> float:
        """How like the topic a text is, from 0 up, where 1 is a good exemplar."""
        return min(max(_dot(self._unit(text), self._centroid) - text.own_share, 0.0), _MAX_SIMILARITY)

    def best_words(self, count: int) -> list[str]:
        """The words most typical of the topic, best first, without the keyword's own."""
        return self._spelt(self._centroid, count)

    def typical_words(self, text: Text, count: int) -> list[str]:
        """The words that make a text most like the topic, best first, without the keyword's own."""
        centroid = self._centroid
        return self._spelt({t: weight * centroid[t] for t, weight in text.weights.items() if t in centroid}, count)

    def export(self) -> dict[str, Any]:
        spelt = (term for term in self._centroid if term in self._spelling)
        kept = sorted(spelt, key=lambda term: -abs(self._centroid[term]))[:2_000]
        terms = {t: [self._spelling[t], round(self._centroid[t], 4), round(self._rarity[t], 2)] for t in kept}
        return {"terms": terms, "rarest": self._rarity.get("", 1.0), "texts": len(self._texts)}

    def adopt(self, learned: Mapping[str, Any]) -> None:
        """Use an earlier crawl's centroid until this one has seen enough to make its own."""
        for term, (word, weight, rarity) in learned["terms"].items():
            self._spelling[term], self._centroid[term], self._rarity[term] = word, weight, rarity
        self._rarity[""] = learned["rarest"]
        self._exemplars_needed = min(max(_MIN_EXEMPLARS, learned["texts"] // 20), 30)

    def _train(self, texts: list[Text]) -> None:
        units, labels = [self._unit(text) for text in texts], [_label(text) for text in texts]
        # When nearly every text is on the topic, the mean would make half of them push away.
        neutral = min(max(sum(labels) / len(labels), 0.0), _MAX_NEUTRAL_LABEL)
        pulls = [label - neutral for label in labels]
        centroid: dict[str, float] = {}
        for pull, unit in zip(pulls, units, strict=True):
            for term, value in unit.items():
                centroid[term] = centroid.get(term, 0.0) + pull * value
        exemplars = sorted(
            _dot(unit, centroid) - pull
            for text, unit, pull in zip(texts, units, pulls, strict=True)
            if _is_exemplar(text)
        )
        scale = max(exemplars[int(_GOOD_EXEMPLAR_QUANTILE * (len(exemplars) - 1))], 0.05)
        self._centroid = {term: value / scale for term, value in centroid.items()}
        for text, pull in zip(texts, pulls, strict=True):
            text.own_share = pull / scale if text.weights else 0.0

    def _unit(self, text: Text) -> dict[str, float]:
        rarity, rarest = self._rarity.get, self._rarity.get("", 1.0)
        weighted = {term: value * rarity(term, rarest) for term, value in text.weights.items()}
        length = math.hypot(*weighted.values()) or 1.0
        return {term: value / length for term, value in weighted.items()}

    def _spelt(self, weights: Mapping[str, float], count: int) -> list[str]:
        own, spelling = self._keyword.stems, self._spelling
        terms = [term for term, weight in weights.items() if weight > 0 and term not in own and term in spelling]
        return [spelling[term] for term in sorted(terms, key=weights.__getitem__, reverse=True)[:count]]


def _label(text: Text) -> float:
    if text.verdict is not None:
        return _ACCEPTED_LABEL if text.verdict else _REJECTED_LABEL
    if text.excluded:
        return _EXCLUDED_LABEL
    margin = max(text.closeness.margin, 0.0) if text.closeness else 0.0
    by_meaning = _MARGIN_WEIGHT * margin + _AFFINITY_WEIGHT * text.affinity
    return _EVIDENCE_WEIGHT * (text.mentions + text.score + text.is_listed) + by_meaning


def _is_exemplar(text: Text) -> bool:
    return text.mentions > _EXEMPLAR_MENTIONS if text.verdict is None else text.verdict


def _dot(unit: Mapping[str, float], other: Mapping[str, float]) -> float:
    return sum([value * other[term] for term, value in unit.items() if term in other])
