"""How close a text's meaning is to the topic's, by sentence embeddings. No model is needed to compare them."""

from array import array
from base64 import b64decode, b64encode
from collections.abc import Iterable, Sequence
from math import fsum, hypot
from operator import mul
from typing import NamedTuple, Self

# Both guessed.
_VERDICTS_FOR_HALF = 4  # accepted sites that weigh as much as the topic's description
_REJECTED_WEIGHT = 0.5  # of a rejected site, beside an accepted one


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


class Meaning:
    """The topic's embedding, moved towards the accepted sites and away from the rejected ones (Rocchio, 1971)."""

    def __init__(self, topic: TopicEmbedding, verdicts: Iterable[tuple[bool, Embedding]] = ()) -> None:
        self.topic = topic
        judged = [(accepted, each.unit()) for accepted, each in verdicts if each.model == topic.embedding.model]
        self._vector = _moved(topic.embedding.unit(), judged)

    def closeness(self, embedding: Embedding | None) -> float | None:
        """Return a text's closeness to the topic, from about 0 to 1, or None without a comparable embedding."""
        if embedding is None or embedding.model != self.topic.embedding.model:
            return None
        return (_dot(embedding.unit(), self._vector) - self.topic.baseline) / (1 - self.topic.baseline)


def cosine(one: Embedding, other: Embedding) -> float:
    """Return the cosine similarity of two embeddings.

    >>> round(cosine(Embedding.of("m", [0.6, 0.8]), Embedding.of("m", [2.0, 0.0])), 2)
    0.6
    """
    return _dot(one.unit(), other.unit())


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
