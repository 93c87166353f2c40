"""Picks a source's records on the topic, and learns from them what else to ask it."""

import asyncio
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property

from smartcrawler.forms.model import Form
from smartcrawler.forms.safety import could_write
from smartcrawler.harvest.queries.seeds import QuerySeeds
from smartcrawler.harvest.records.record import Record
from smartcrawler.pages.words import content_words, fold, stem, stems
from smartcrawler.table.metadata import CommonFields
from smartcrawler.topic.interpreter import Interpreter
from smartcrawler.topic.keyword import Keyword

_TRUSTED = ("keyword", "given", "kept", "entity", "subject")
"""The origins of the lists that have only what is wanted."""
# All guessed.
_MAX_RECORDS_TO_SIFT = 5000  # up to which all of a source is read and judged, which finds more than any words
_MAX_PAGES_TO_SIFT = 100
_MAX_TERMS = 500  # of each kind, that are learned from records
_WORDS_PER_RECORD = 30
_MIN_AFFINITY = 0.03


class TopicPicker:
    """A record is on the topic if the source gave it for one of the topic's terms, if it has one, or by its meaning."""

    def __init__(self, form: Form, seeds: QuerySeeds, reader: CommonFields) -> None:
        self.reads_all = False
        """Whether the source is small enough for all of its records to be judged."""
        self._form, self._seeds, self._reader = form, seeds, reader
        self._keyword = Keyword(seeds.keyword, seeds.description, seeds.found)
        self._unlearned: list[Record] = []
        self._words: dict[str, float] = {}
        self._subjects: Counter[str] = Counter()
        self._asked_as: dict[frozenset[str], str] = {term.stems: "" for term in self._keyword.terms[:1]}

    @property
    def judges_meaning(self) -> bool:
        return self._seeds.only_topic and self._seeds.interpreter is not None

    def note_size(self, records: int, page_size: int) -> None:
        is_small = 0 < records <= min(_MAX_RECORDS_TO_SIFT, _MAX_PAGES_TO_SIFT * page_size)
        self.reads_all = is_small and self.judges_meaning

    def recall(self, record: Record) -> None:
        """Take a record that an earlier run has picked, to learn from."""
        if self.judges_meaning and len(self._unlearned) < _MAX_TERMS:
            self._unlearned.append(record)

    async def pick(self, records: list[Record], origin: str) -> list[Record]:
        """Return those that are wanted, of a list with this origin."""
        if not self._seeds.only_topic:
            return records
        if interpreter := self._seeds.interpreter:
            return await asyncio.to_thread(self._pick_by_meaning, records, origin, interpreter)
        return [each for each in records if self._by_words(each, origin in _TRUSTED or origin == "term")]

    def terms(self) -> Iterator[str]:
        """Yield one form of each further term: the topic's, then its own words and subjects in the picked records."""
        found = self._keyword.found
        known = (*(term.text for term in self._keyword.terms), *found.narrower)
        learned = (*found.learned, *sorted(self._words, key=lambda word: -self._words[word])) * self.judges_meaning
        for term in (*known, *learned, *(subject for subject, _ in self._subjects.most_common())):
            if self._asked_as.setdefault(frozenset(stems(term)), term) == term:
                yield term

    @cached_property
    def choices(self) -> list[dict[str, str]]:
        """The options of the form's selects that name the topic."""
        return [
            {field.name: value}
            for field in self._form.fields
            if not could_write(field)
            for label, value in ({each: each for each in field.options} | field.option_labels).items()
            if self._keyword.score(label, "")
        ]

    def _by_words(self, record: Record, is_asked_for: bool) -> bool | None:
        """None stands for a record that its words neither exclude nor include."""
        if self._keyword.excluded_term(record.title, record.text):
            return False
        return (
            is_asked_for
            or bool(self._keyword.count(record.query) or self._keyword.score(record.title, record.text))
            or None
        )

    def _pick_by_meaning(self, records: Sequence[Record], origin: str, interpreter: Interpreter) -> list[Record]:
        verdicts = ((record, self._by_words(record, origin in _TRUSTED)) for record in records)
        picked = [
            each for each, verdict in verdicts if verdict or (verdict is None and interpreter.is_on_topic(_text(each)))
        ]
        to_learn, self._unlearned = self._unlearned + picked, []
        for record in to_learn if self._form.query_field else ():
            if len(self._words) < _MAX_TERMS:
                own = interpreter.own_words(content_words(_text(record))[:_WORDS_PER_RECORD]).affinities
                self._words |= {
                    _singular(word): affinity for word, affinity in own.items() if affinity >= _MIN_AFFINITY
                }
            if len(self._subjects) < _MAX_TERMS:
                subjects = map(fold, self._reader.read(record.url, record.data).get("subjects", ()))
                self._subjects.update(x for x in subjects if x in self._subjects or not interpreter.is_other_subject(x))
        return picked


def _singular(word: str) -> str:
    """Many a search finds the plural by it, and few do the reverse.

    >>> [_singular(word) for word in ("finches", "sparrows", "grass", "geese")]
    ['finch', 'sparrow', 'grass', 'geese']
    """
    return (
        stem(word)
        if word.removeprefix(stem(word)) == ("es" if stem(word).endswith(("h", "x", "ss")) else "s")
        else word
    )


def _text(record: Record) -> str:
    return record.text if record.title in record.text else f"{record.title}. {record.text}"
