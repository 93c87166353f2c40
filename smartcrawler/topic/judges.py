"""Judges of whether a site is on the topic: their interface, the default one, and the logistic function."""

import json
import math
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from typing import NamedTuple, Protocol

from smartcrawler.topic.keyword import RELEVANT_SCORE
from smartcrawler.topic.meaning import Closeness
from smartcrawler.topic.sample import Text
from smartcrawler.topic.vocabulary import Vocabulary

# Set by hand against the harvest benchmark.
_SLOPE = 20  # log odds for each unit of a page's score
_ENOUGH_TEXTS = 25  # from so many texts on, a page needs _SURE_SCORE to pass on its score alone
_SURE_SCORE = 0.7  # a page that is plainly about the keyword
_MAX_CHANCE_BY_MENTIONS = 0.45  # the most that mentions can give while there is no vocabulary: just short of relevant
_MIN_RELEVANT_PAGES = 3  # before the share of a site's relevant pages counts
_RELEVANT_PAGES_SHARE = 0.6  # the share that makes a site relevant, whatever its entry page says


def logistic(logit: float) -> float:
    """Convert log odds to a probability, without overflow."""
    return 0.5 + 0.5 * math.tanh(logit / 2)


class SiteSample(NamedTuple):
    """What has been read of a site, and about it."""

    name: str
    text: Text
    """The site's entry page, or its first pages if that one says too little."""
    pages: int
    relevant_pages: int
    citers: Mapping[str, float] = {}
    """The sites that link to this one, each with its mentions of the keyword."""


class Judge(Protocol):
    """Rates a site's relevance. It must be quick: it runs after each page, and for all sites at each re-ranking."""

    def relevance(self, site: SiteSample, vocabulary: Vocabulary) -> float:
        """The probability that the site is on the topic. From 0.5 on, it counts as relevant."""


class VocabularyJudge:
    """Judges a site by a logistic regression on its features(), unless its pages are plainly about the keyword.

    The regression leans on links. A site that none leads to is judged by its meaning alone, if a model has read it.
    """

    def relevance(self, site: SiteSample, vocabulary: Vocabulary) -> float:
        if site.text.excluded:
            return 0.0
        is_early = vocabulary.texts <= _ENOUGH_TEXTS
        if site.text.closeness:
            is_alone = is_early or not site.citers
            by_meaning = (
                logistic(odds_by_text(site.text) + vocabulary.similarity(site.text))
                if is_alone
                else _by_features(site, vocabulary)
            )
            return max(by_meaning, _by_pages(site))
        by_score = logistic(_SLOPE * (site.text.score - (RELEVANT_SCORE if is_early else _SURE_SCORE)))
        return max(by_score, _by_features(site, vocabulary), _by_pages(site))


def features(site: SiteSample, vocabulary: Vocabulary) -> dict[str, float]:
    text = site.text
    found = {
        "bias": 1.0,
        "mentions": text.mentions,
        "similarity": vocabulary.similarity(text),
        "listed": float(text.is_listed),
        "citers' mentions": sum(site.citers.values()) / (len(site.citers) + 1),
        "few citers": 1 / (len(site.citers) + 1),
    }
    if text.closeness:
        found |= {"closeness": text.closeness.to_topic, "rivalry": text.closeness.to_rivals, "kinship": text.kinship}
    return found


def _by_features(site: SiteSample, vocabulary: Vocabulary) -> float:
    weights = _weights()["words" if site.text.closeness is None else "words and meaning"]
    chance = logistic(sum([weights[name] * value for name, value in features(site, vocabulary).items()]))
    return chance if vocabulary.is_trained else max(chance, _MAX_CHANCE_BY_MENTIONS * site.text.mentions)


def odds_by_text(text: Text) -> float:
    """Return the log odds that a text is on the topic, by its own meaning. Set by hand against the topics benchmark."""
    near = text.closeness or Closeness(0.0, 0.0)
    return 9 * near.to_topic - 7 * near.to_rivals + 1.5 * text.affinity - 3


def _by_pages(site: SiteSample) -> float:
    if site.relevant_pages < _MIN_RELEVANT_PAGES:
        return 0.0
    return min(site.relevant_pages / site.pages / _RELEVANT_PAGES_SHARE / 2, 1)


@cache
def _weights() -> dict[str, dict[str, float]]:
    weights: dict[str, dict[str, float]] = json.loads(files(__package__).joinpath("weights.json").read_text("utf-8"))
    return weights
