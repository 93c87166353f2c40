"""Picks a source's records on the topic, and learns from them what else to ask it."""

import asyncio
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property

from smartcrawler.forms.model import Form
from smartcrawler.forms.safety import could_write
from smartcrawler.harvest.listing import ResultList
from smartcrawler.harvest.queries.seeds import QuerySeeds
from smartcrawler.harvest.records.record import Record, Result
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
        self._interpreter = seeds.interpreter if seeds.only_topic else None
        self._verdicts: dict[int, bool] = {}
        """Whether a record is wanted, by the hash of its text."""
        self._words: dict[str, float] = {}
        self._subjects: Counter[str] = Counter()
        self._asked_as: dict[frozenset[str], str] = {term.stems: "" for term in self._keyword.terms[:1]}

    @property
    def judges_meaning(self) -> bool:
        return self._interpreter is not None

    def note_size(self, records: int, page_size: int) -> None:
        is_small = 0 < records <= min(_MAX_RECORDS_TO_SIFT, _MAX_PAGES_TO_SIFT * page_size)
        self.reads_all = is_small and self.judges_meaning

    def recall(self, record: Record) -> None:
        """Learn from a record that an earlier run has picked."""
        if (interpreter := self._interpreter) and len(self._verdicts) < _MAX_TERMS:
            self._verdicts[hash(_text(record))] = True
            self._learn(record, interpreter)

    async def judge(self, results: Sequence[Result], listing: ResultList) -> None:
        """Have the model read a page's results, which takes a while, before wants() is asked about them."""
        if interpreter := self._interpreter:
            await asyncio.to_thread(self._judge, results, listing, interpreter)

    def wants(self, record: Record, listing: ResultList) -> bool:
        if not self._seeds.only_topic:
            return True
        verdict = self._by_words(record, listing)
        return self._verdicts.get(hash(_text(record)), False) if verdict is None else verdict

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

    def _by_words(self, found: Record | Result, listing: ResultList) -> bool | None:
        """None stands for a record that its words neither exclude nor include."""
        if self._keyword.excluded_term(found.title, found.text):
            return False
        is_trusted = listing.origin in _TRUSTED or (listing.origin == "term" and not self._interpreter)
        is_named = self._keyword.count(listing.query) or self._keyword.score(found.title, found.text)
        return True if is_trusted or is_named else None

    def _judge(self, results: Sequence[Result], listing: ResultList, interpreter: Interpreter) -> None:
        for result in (each for each in results if hash(_text(each)) not in self._verdicts):
            verdict = self._by_words(result, listing)
            is_wanted = interpreter.is_on_topic(_text(result)) if verdict is None else verdict
            self._verdicts[hash(_text(result))] = is_wanted
            if is_wanted:
                self._learn(result, interpreter)

    def _learn(self, found: Record | Result, interpreter: Interpreter) -> None:
        if not self._form.query_field:
            return
        if len(self._words) < _MAX_TERMS:
            own = interpreter.own_words(content_words(_text(found))[:_WORDS_PER_RECORD]).affinities
            self._words |= {_singular(word): each for word, each in own.items() if each >= _MIN_AFFINITY}
        if len(self._subjects) < _MAX_TERMS:
            subjects = map(fold, self._reader.read(self._form.url, found.data).get("subjects", ()))
            self._subjects.update(x for x in subjects if x in self._subjects or not interpreter.is_other_subject(x))


def _singular(word: str) -> str:
    """Many a search finds the plural by it, and few do the reverse.

    >>> [_singular(word) for word in ("finches", "sparrows", "grass", "geese")]
    ['finch', 'sparrow', 'grass', 'geese']
    """
    root = stem(word)
    return root if word == root + ("es" if root.endswith(("h", "x", "ss")) else "s") else word


def _text(found: Record | Result) -> str:
    return found.text if found.title in found.text else f"{found.title}. {found.text}"
