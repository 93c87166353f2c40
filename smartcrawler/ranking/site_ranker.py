"""The chance that a site is on the topic, before spending a request on it."""

import math
from typing import Any

from smartcrawler.ranking.assessor import Assessor
from smartcrawler.ranking.learner import Learner
from smartcrawler.ranking.site import Site

# Set by hand against the harvest benchmark. The priors are log odds, and each step passed is a feature.
_PRIORS = {
    "bias": -1.5,
    "by:search": 1.0,
    "queue:high": 0.3,
    "site-wide": -0.7,
    "listed": 0.7,
    "excluded": -3.0,
    "weighed": -0.8,  # a model has looked for the topic's own words in its snippet
    **{f"keyword>{step}": 0.6 for step in range(3)},
    **{f"{source}-resemblance>{step}": 0.4 for step in range(5) for source in ("snippet", "anchor")},
    **{f"affinity>{step}": 0.9 for step in range(4)},
    **{f"citers>{step}": 0.4 for step in range(4)},
}
_VARIANCE = 0.3  # of the prior weights
_RESEMBLANCE_STEPS = (0.03, 0.1, 0.2, 0.35, 0.6)  # of the similarity to the vocabulary
_KEYWORD_STEPS = (0.0, 0.5, 0.7)  # of the keyword's mentions
_AFFINITY_STEPS = (0.2, 0.7, 1.2, 1.8)  # of its words with the topic
_CITER_STEPS = (0.8, 1.5, 2.5, 4.5)  # of the summed relevance of the sites that link to it


class SiteRanker:
    """Learns how far each kind of evidence can be trusted. Without learning, it is the two-queue baseline."""

    def __init__(self, assessor: Assessor, *, learns: bool = True) -> None:
        self._assessor, self._vocabulary = assessor, assessor.vocabulary
        self._learns = learns
        self._learner = Learner(_PRIORS, variance=_VARIANCE)

    def chance(self, site: Site) -> float:
        if self._learns:
            return self._learner.chance(self._features(site))
        # Search results and the high queue come before the low queue, each by resemblance and citations.
        evidence = site.evidence
        citations = sum(citer.is_find for citer in evidence.citers.values()) * (0.3 if evidence.site_wide else 1)
        evidence_score = math.tanh(self._vocabulary.similarity(evidence.text) + evidence.text.mentions + citations / 4)
        return (0.5 if citations or site.found_by != "link" else 0.0) + 0.05 + 0.4 * evidence_score

    def learn(self, site: Site) -> None:
        """Take in how relevant a site proved to be."""
        self._learner.learn(self._features(site), site.relevance)

    def export(self) -> dict[str, Any]:
        return self._learner.export()

    def adopt(self, learned: dict[str, Any]) -> None:
        self._learner.adopt(learned)

    def _features(self, site: Site) -> tuple[str, ...]:
        evidence = site.evidence
        source = "snippet" if evidence.has_snippet else "anchor"
        citers = evidence.citers.values()
        resemblance = self._vocabulary.similarity(evidence.text)
        endorsement = sum(citer.relevance for citer in citers)
        found = ["bias", source, f"by:{site.found_by}"]
        found += [f"{source}-resemblance>{n}" for n, step in enumerate(_RESEMBLANCE_STEPS) if resemblance > step]
        found += [f"keyword>{n}" for n, step in enumerate(_KEYWORD_STEPS) if evidence.text.mentions > step]
        found += [f"affinity>{n}" for n, step in enumerate(_AFFINITY_STEPS) if evidence.text.affinity > step]
        found += [f"citers>{n}" for n, step in enumerate(_CITER_STEPS) if endorsement > step]
        found += [name for name, holds in (("listed", site.is_listed), ("excluded", evidence.text.excluded)) if holds]
        found += ["weighed"] if evidence.has_snippet and self._assessor.meaning else []
        if citers:
            found.append("queue:high" if any(citer.is_find for citer in citers) else "queue:low")
            found += ["site-wide"] if evidence.site_wide else []
            # A site whose links have proved good, such as a directory, earns a weight of its own.
            found += [f"citer:{name}" for name in list(evidence.citers)[:4]]
        return tuple(found)
