"""Online logistic regression that learns from a handful of examples."""

from collections.abc import Iterable, Mapping
from itertools import repeat

from smartcrawler.topic.judges import logistic

_FORGETTING = 0.5  # how far an adopted weight's variance returns to the prior's; guessed
_MAX_EXPORTED_WEIGHTS = 5_000


class Learner:
    """Keeps a Gaussian belief about each feature's weight (Chapelle and Li, 2011, with a diagonal Laplace step).

    A rare feature moves far on one outcome and a well-known one hardly at all, which suits a crawl
    that sees few successes.
    """

    def __init__(self, priors: Mapping[str, float], variance: float) -> None:
        self._weights = dict(priors)
        self._variances: dict[str, float] = {}
        self._prior_variance = variance

    def chance(self, features: Iterable[str]) -> float:
        return logistic(sum(map(self._weights.get, features, repeat(0.0))))

    def learn(self, features: tuple[str, ...], outcome: float, certainty: float = 1.0) -> None:
        """Take in one outcome, from 0 for a failure to 1 for a success."""
        variances = [self._variances.get(feature, self._prior_variance) for feature in features]
        spread = sum(variances)
        logit = sum(self._weights.get(feature, 0.0) for feature in features)
        # The most likely shift solves shift = certainty * spread * (outcome - logistic(logit + shift)).
        low, high = -spread, spread
        for _ in range(14):
            shift = (low + high) / 2
            low, high = (
                (shift, high) if shift < certainty * spread * (outcome - logistic(logit + shift)) else (low, shift)
            )
        chance = logistic(logit + shift)
        curvature = certainty * chance * (1 - chance)
        for feature, variance in zip(features, variances, strict=True):
            self._weights[feature] = self._weights.get(feature, 0.0) + shift * variance / spread
            self._variances[feature] = variance - variance**2 * curvature / (1 + spread * curvature)

    def export(self) -> dict[str, list[float]]:
        """The best-known weights, each with its variance."""
        known = sorted(self._variances, key=self._variances.__getitem__)[:_MAX_EXPORTED_WEIGHTS]
        return {name: [round(self._weights[name], 3), round(self._variances[name], 4)] for name in known}

    def adopt(self, learned: Mapping[str, list[float]]) -> None:
        """Start from another crawl's weights, with their variances widened."""
        for name, (weight, variance) in learned.items():
            self._weights[name] = weight
            self._variances[name] = variance + _FORGETTING * (self._prior_variance - variance)
