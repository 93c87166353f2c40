"""Judges of whether a site is on the topic."""

from typing import NamedTuple, Protocol

from smartcrawler.logistic import logistic
from smartcrawler.topic.keyword import RELEVANT_SCORE
from smartcrawler.topic.vocabulary import Text, Vocabulary

# Set by hand against the harvest benchmark.
_KEYWORD_WEIGHT = 0.3  # the share of a site's evidence that is its use of the keyword; the rest is similarity
_EVEN_ODDS_AT = 0.44  # the evidence at which a site is as likely on the topic as not
_EVIDENCE_SLOPE = 14  # log odds for each unit of evidence
_SCORE_SLOPE = 20  # log odds for each unit of the page's own score
_ENOUGH_TEXTS = 25  # from so many texts on, a page needs _SURE_SCORE to pass on its score alone
_SURE_SCORE = 0.7  # a page that is plainly about the keyword
_MENTIONS_ALONE = 0.45  # the most that mentions can give while there is no vocabulary: just short of relevant
_FEWEST_RELEVANT_PAGES = 3  # before the share of a site's relevant pages counts
_RELEVANT_PAGES_SHARE = 0.6  # the share that makes a site relevant, whatever its entry page says


class SiteSample(NamedTuple):
    """What has been read of a site."""

    name: str
    text: Text
    """Its entry page, or its first pages if that one says too little."""
    pages: int
    relevant_pages: int


class Judge(Protocol):
    """Is asked about a site after each of its pages, and about all sites at each re-ranking, so it must be quick."""

    def relevance(self, site: SiteSample, vocabulary: Vocabulary) -> float:
        """The probability that the site is on the topic. From 0.5 on, it counts as relevant."""


class VocabularyJudge:
    """Judges a site by its use of the keyword, its similarity to the learned vocabulary and its relevant pages."""

    def relevance(self, site: SiteSample, vocabulary: Vocabulary) -> float:
        needed_score = _SURE_SCORE if vocabulary.texts > _ENOUGH_TEXTS else RELEVANT_SCORE
        by_score = logistic(_SCORE_SLOPE * (site.text.score - needed_score))
        return max(by_score, _by_vocabulary(site.text, vocabulary), _by_pages(site))


def _by_vocabulary(text: Text, vocabulary: Vocabulary) -> float:
    if not vocabulary.is_trained:
        return _MENTIONS_ALONE * text.mentions
    evidence = _KEYWORD_WEIGHT * text.mentions + (1 - _KEYWORD_WEIGHT) * vocabulary.similarity(text)
    return logistic(_EVIDENCE_SLOPE * (evidence - _EVEN_ODDS_AT))


def _by_pages(site: SiteSample) -> float:
    if site.relevant_pages < _FEWEST_RELEVANT_PAGES:
        return 0.0
    return min(site.relevant_pages / site.pages / _RELEVANT_PAGES_SHARE / 2, 1)
