"""How close a text's meaning is to the topic's, and to that of its neighbours. No model is needed to compare them.

Closeness alone drifts to the topic's whole field, since any text on genetics is close to "proteomics". So a text is
also compared with the subjects around the topic, and counts by the margin.
"""

from array import array
from base64 import b64decode, b64encode
from collections.abc import Iterable, Sequence
from functools import lru_cache
from math import fsum, hypot
from operator import mul, sub
from typing import Any, NamedTuple, Self

# Both guessed.
_VERDICTS_FOR_HALF = 4  # accepted sites that weigh as much as the topic's description
_REJECTED_WEIGHT = 0.5  # of a rejected site, beside an accepted one
# Set by hand against the topics benchmark.
_RIVALS_OF_A_TEXT = 10  # the nearest subjects, whose mean closeness is the rivalry
_RIVALS_OF_A_WORD = 3
_MIN_WORD_CLOSENESS = 0.35


class Embedding(NamedTuple):
    """A vector as text, with a byte for each dimension. Those of two models cannot be compared."""

    model: str
    values: str

    @classmethod
    def of(cls, model: str, vector: Sequence[float]) -> Self:
        scale = 127 / (max(map(abs, vector)) or 1)
        return cls(model, b64encode(array("b", [round(value * scale) for value in vector]).tobytes()).decode())

    def unit(self) -> list[float]:
        return _unit(array("b", b64decode(self.values)))


class TopicEmbedding(NamedTuple):
    embedding: Embedding
    baseline: float
    """The topic's usual cosine with an unrelated text, which differs much between models."""
    neighbours: tuple[Embedding, ...]
    """Other subjects."""


class Closeness(NamedTuple):
    """Both run from about 0 to 1."""

    to_topic: float
    to_rivals: float

    @property
    def margin(self) -> float:
        return self.to_topic - self.to_rivals


class Meaning:
    """The topic's embedding, moved towards the accepted sites and away from the rejected ones (Rocchio, 1971)."""

    def __init__(self, topic: TopicEmbedding, verdicts: Iterable[tuple[bool, Embedding]] = ()) -> None:
        self.topic = topic
        judged = [(accepted, each.unit()) for accepted, each in verdicts if each.model == topic.embedding.model]
        self._vector = _moved(topic.embedding.unit(), judged)

    def closeness(self, embedding: Embedding | None, rivals: int = _RIVALS_OF_A_TEXT) -> Closeness | None:
        """Compare a text with the topic and with its nearest rivals, or return None without a comparable embedding."""
        if embedding is None or embedding.model != self.topic.embedding.model or not self.topic.neighbours:
            return None
        unit, baseline = embedding.unit(), self.topic.baseline
        nearest = sorted((_matrix(self.topic.neighbours) @ unit).tolist())[-rivals:]
        cosines = _dot(unit, self._vector), fsum(nearest) / len(nearest)
        return Closeness(*((each - baseline) / (1 - baseline) for each in cosines))

    def affinity(self, word: Embedding) -> float:
        """Return by how much a word is nearer to the topic than to other subjects. Above 0, it is the topic's own."""
        near = self.closeness(word, _RIVALS_OF_A_WORD)
        return near.to_topic - max(near.to_rivals, _MIN_WORD_CLOSENESS) if near else 0.0


class Kin:
    """What the sites that are most clearly on the topic have in common, and the crawl's other sites lack."""

    def __init__(self, clearest: Sequence[Embedding], everyone: Sequence[Embedding]) -> None:
        self._clearest = set(clearest)
        self._mean = [fsum(values) / len(everyone) for values in zip(*map(Embedding.unit, everyone), strict=True)]
        self._sum = list(map(fsum, zip(*map(self._centred, clearest), strict=True)))

    def kinship(self, embedding: Embedding) -> float:
        """Return a text's cosine with theirs. One of them is compared with the others."""
        own = self._centred(embedding)
        others = list(map(sub, self._sum, own)) if embedding in self._clearest else self._sum
        return _dot(_unit(own), _unit(others))

    def _centred(self, embedding: Embedding) -> list[float]:
        return list(map(sub, embedding.unit(), self._mean))


def cosine(one: Embedding, other: Embedding) -> float:
    """Return the cosine similarity of two embeddings.

    >>> round(cosine(Embedding.of("m", [0.6, 0.8]), Embedding.of("m", [2.0, 0.0])), 2)
    0.6
    """
    return _dot(one.unit(), other.unit())


@lru_cache(maxsize=2)
def _matrix(embeddings: tuple[Embedding, ...]) -> Any:
    import numpy as np  # which a command that only reads the database should not wait for

    return np.array([each.unit() for each in embeddings])


def _moved(vector: list[float], judged: list[tuple[bool, list[float]]]) -> list[float]:
    for is_accepted, unit in judged:
        pull = (1 if is_accepted else -_REJECTED_WEIGHT) / (len(judged) + _VERDICTS_FOR_HALF)
        vector = [value + pull * other for value, other in zip(vector, unit, strict=True)]
    return _unit(vector)


def _unit(vector: Sequence[float]) -> list[float]:
    length = hypot(*vector) or 1.0
    return [value / length for value in vector]


def _dot(one: Sequence[float], other: Sequence[float]) -> float:
    return fsum(map(mul, one, other))
