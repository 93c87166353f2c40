"""The senses of the words on a control or in an address. The words are listed in smartcrawler/languages."""

import re
from functools import cache, lru_cache
from typing import Literal, NamedTuple, get_args

from smartcrawler.forms.model import Field
from smartcrawler.languages import word_list, wording
from smartcrawler.pages.words import LETTER, UNSPACED, fold, spelled_out

Sense = Literal[
    "find", "search", "shows", "plain", "submit", "acts", "sends", "both", "nouns", "kept", "replace", "and"
]
"""What a word may mean. languages/en.toml explains each, as `sense_find` and so on."""
Word = frozenset[str]
"""The senses of one word. An unknown word has none."""

SEARCH_WORDS = re.compile(wording("search_cue"), re.I)
"""A loose sign of a search, on which the classifier is trained. Nothing is sent on its word alone."""

_TOKEN = re.compile(f"[{LETTER}{UNSPACED}]+")
_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|[\d_]+")
_JOINING_SCRIPT = re.compile(f"[{UNSPACED}\u0590-\u06ff\u0900-\u0dff\uac00-\ud7af]")
_SPACED_OUT = re.compile(f"(?<=[{UNSPACED}])\\s+(?=[{UNSPACED}])")  # as buttons often are
_NOT_A_SEARCH = re.compile(wording("not_a_search"))


class _Entries(NamedTuple):
    words: frozenset[str]
    starts: tuple[str, ...]
    ends: tuple[str, ...]

    def match(self, word: str) -> bool:
        return word in self.words or word.startswith(self.starts) or word.endswith(self.ends)


@lru_cache(maxsize=4096)  # a site repeats its labels and the parts of its paths
def senses_in(text: str) -> tuple[Word, ...]:
    """Return the senses of each word in a label or a name.

    >>> [sorted(word) for word in senses_in("btnLogOut heron")]
    [['plain'], ['acts'], []]
    """
    tokens, found = _tokens_in(text), []
    while tokens:
        is_phrase = len(tokens) > 1 and tokens[0] + tokens[1] in _phrases()
        found.append(_senses_of("".join(tokens[: 1 + is_phrase])))
        del tokens[: 1 + is_phrase]
    return tuple(found)


def says(text: str, *senses: Sense) -> bool:
    """Return True if any word of the text has one of these senses."""
    return any(not word.isdisjoint(senses) for word in senses_in(text))


def calls_itself_search(text: str) -> bool:
    """Return True if the text has a word for searching. Unlike SEARCH_WORDS, this refuses 'query' and 'research'.

    >>> [calls_itself_search(text) for text in ("btnSearch", "Αναζήτηση", "Send your query", "Submit research")]
    [True, True, False, False]
    """
    return says(text, "find", "search")


def describe(field: Field) -> str:
    return spelled_out(f"{field.name} {field.label} {field.hints} {field.value[:60]}")


def _tokens_in(text: str) -> list[str]:
    """Split a text into words. In a script that joins them, the listed ones are cut out and lone particles dropped."""
    text = _NOT_A_SEARCH.sub("x", fold(_WORD_BREAK.sub(" ", text)))
    if not _JOINING_SCRIPT.search(text):
        return _TOKEN.findall(text)
    text = _SPACED_OUT.sub("", text)
    return [token for token in _TOKEN.findall(_joined_words().sub(r" \g<0> ", text)) if len(token) > 1]


@cache
def _joined_words() -> re.Pattern[str]:
    entries = (entry for entries in _listed().values() for entry in entries if _JOINING_SCRIPT.search(entry))
    return re.compile("|".join(sorted(entries, key=len, reverse=True)))


@lru_cache(maxsize=20_000)
def _senses_of(word: str) -> Word:
    return frozenset(sense for sense, entries in _vocabulary().items() if entries.match(word))


@cache
def _listed() -> dict[str, list[str]]:
    return {sense: [fold(word) for word in word_list(f"sense_{sense}")] for sense in get_args(Sense)}


@cache
def _phrases() -> frozenset[str]:
    return frozenset(entry.replace("-", "") for entries in _listed().values() for entry in entries if "-" in entry)


@cache
def _vocabulary() -> dict[str, _Entries]:
    return {
        sense: _Entries(
            frozenset(entry.replace("-", "") for entry in entries),
            tuple(entry[:-1] for entry in entries if entry.endswith("*")),
            tuple(entry[1:] for entry in entries if entry.startswith("*")),
        )
        for sense, entries in _listed().items()
    }
