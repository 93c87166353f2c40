"""Reads texts and words for one topic, with a sentence-embedding model."""

import tomllib
from collections.abc import Iterable
from importlib.resources import files
from itertools import islice
from statistics import fmean
from typing import NamedTuple, Protocol

from smartcrawler.pages.words import content_words
from smartcrawler.topic.keyword import Keyword
from smartcrawler.topic.meaning import Embedding, Meaning, TopicEmbedding, cosine
from smartcrawler.topic.sample import commonest_words

# Set by hand against the topics benchmark.
_SAME_SUBJECT = 0.7  # the closeness from which a subject is the topic itself, and so no rival
_WORTH_A_LOOK = 0.1  # the closeness from which a page's words are weighed too
_MAX_WORDS = 60  # that are weighed of one text
_MIN_RECORD_CLOSENESS = 0.25
_RECORD_CHARACTERS = 400  # that are read of a record
_MAX_WEIGHED_WORDS = 200_000  # bounds the memory

# A topic's mean cosine with these shows what the model makes of texts that have nothing to do with it.
_UNRELATED_TEXTS = (
    "Our office is closed on Monday. Please leave a message, and we will ring back.",
    "Free delivery on all orders of kitchen towels and doormats until the end of the month.",
    "The committee met to approve the minutes and elect a new treasurer.",
    "How to mend a dripping tap in five steps, with tools that you have at home.",
    "She was born in a small town, and moved to the coast after leaving school.",
)


class Model(Protocol):
    def embed(self, text: str) -> Embedding: ...

    def can_read(self, text: str) -> bool:
        """Whether the text may be in a language that it knows."""


class OwnWords(NamedTuple):
    """Words that belong to the topic rather than to its neighbours, as "telescope" does to astronomy."""

    affinities: dict[str, float]


class Interpreter:
    """Building it and all of its methods block, so a crawl calls them in a thread."""

    def __init__(self, keyword: Keyword, model: Model) -> None:
        self._keyword, self._model = keyword, model
        self._affinities: dict[str, float] = {}
        topic = model.embed(keyword.in_words)
        baseline = round(fmean(cosine(topic, model.embed(text)) for text in _UNRELATED_TEXTS), 4)
        listed = tomllib.loads(files(__package__).joinpath("subjects.toml").read_text("utf-8"))["subjects"]
        subjects = {name: model.embed(name) for name in listed}
        same = [name for name in listed if cosine(topic, subjects[name]) >= baseline + _SAME_SUBJECT * (1 - baseline)]
        self.topic = TopicEmbedding(topic, baseline, tuple(subjects[name] for name in listed if name not in same))
        self._meaning = Meaning(self.topic)
        self.first_words = self.own_words(same)
        """The subjects that are the topic under another name."""

    def read_page(self, prose: str) -> tuple[Embedding | None, OwnWords]:
        """Return a page's embedding and its words of the topic, or neither if the model cannot read it."""
        if not self._model.can_read(prose):
            return None, OwnWords({})
        embedding = self._model.embed(prose)
        near = self._meaning.closeness(embedding)
        words = commonest_words(prose, _MAX_WORDS) if near and near.to_topic >= _WORTH_A_LOOK else {}
        return embedding, self.own_words(words)

    def read_snippets(self, snippets: Iterable[str]) -> OwnWords:
        readable = filter(self._model.can_read, snippets)
        return self.own_words(word for text in readable for word in islice(content_words(text), _MAX_WORDS))

    def is_on_topic(self, record: str) -> bool:
        text = record[:_RECORD_CHARACTERS]
        near = self._meaning.closeness(self._model.embed(text)) if self._model.can_read(text) else None
        return near is not None and near.to_topic >= max(near.to_rivals, _MIN_RECORD_CLOSENESS)

    def is_other_subject(self, term: str) -> bool:
        """Whether a term is one of the topic's neighbours, as "history" is on a book about birds."""
        near = self._meaning.closeness(self._model.embed(term), rivals=1)
        return near is not None and near.to_rivals >= _SAME_SUBJECT > near.to_topic

    def own_words(self, words: Iterable[str]) -> OwnWords:
        """Return those of the words that are the topic's, and that the user has not struck."""
        weighed = ((word, self._affinity(word)) for word in words if len(word) > 2 and word.replace(" ", "").isalpha())
        return OwnWords({word: each for word, each in weighed if each > 0 and not self._keyword.is_struck(word)})

    def _affinity(self, word: str) -> float:
        if word not in self._affinities and len(self._affinities) < _MAX_WEIGHED_WORDS:
            self._affinities[word] = round(self._meaning.affinity(self._model.embed(word)), 3)
        return self._affinities.get(word, 0.0)
