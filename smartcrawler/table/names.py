"""What a field's name says that it holds. The names are in names.toml."""

import re
import tomllib
from functools import cache, lru_cache
from importlib.resources import files
from typing import NamedTuple

from smartcrawler.pages.words import fold, is_unspaced, name_words, unaccented, words

WEAK = 1000
"""The rank from which a name is only a fallback."""
LOOSE = 2000
"""The rank of a name that only has one of a field's words."""

_NAMESPACE = re.compile(r"^(?:https?://\S+[/#]|\w+:(?=\w))")
_REMARK = re.compile(r"\s*[(（\[].*?[)）\]]")


class Meaning(NamedTuple):
    field: str
    rank: int
    """Of two names for a field, the lower one wins."""


@lru_cache(maxsize=8192)
def meanings_of(name: str) -> tuple[Meaning, ...]:
    """Return the fields that a name may stand for.

    >>> [[each.field for each in meanings_of(name)] for name in ("dc:creator", "Date of Publication", "Birth date")]
    [['creators'], ['date'], []]
    """
    if "@" in name[1:]:  # an attribute of another value
        return ()
    known = _meanings()
    for said in (words_of(name), words_of(_REMARK.sub("", name))):
        if found := known.get("".join(said)) or known.get(" ".join(sorted(_content(said)))):
            return found
    with_words = (field for field, entry in _entries().items() if "names" in entry and "words" in entry)
    return tuple(Meaning(x, LOOSE) for x in with_words if says(name, x) and not says(name, x, "unless"))


@lru_cache(maxsize=8192)
def says(name: str, entry: str, key: str = "words") -> bool:
    """Whether a name has one of an entry's words. In Chinese, Japanese and Korean, it may stand anywhere."""
    return _pattern(entry, key).search(f" {' '.join(words_of(name))} |{_plain(name).replace(' ', '')}") is not None


@cache
def _pattern(entry: str, key: str) -> re.Pattern[str]:
    joined = {word for word in listed(entry, key) if is_unspaced(word) or "\u1100" <= word[0] <= "\u11ff"}
    spaced = "|".join(re.escape(word).replace(r"\*", r"\w*") for word in sorted(listed(entry, key) - joined))
    return re.compile("|".join([f" (?:{spaced})(?= )", *sorted(joined)]))


def _plain(text: str) -> str:
    return text.lower() if text.isascii() else unaccented(fold(text))


@cache
def listed(entry: str, key: str = "words") -> frozenset[str]:
    """Return the words under a key of names.toml, folded and without accents."""
    return frozenset(map(_plain, _split(_entries()[entry][key])))


def is_unknown(text: str) -> bool:
    """Whether a text only says that there is no value.

    >>> is_unknown("[s.n.]"), is_unknown("—"), is_unknown("Lear")
    (True, True, False)
    """
    return len(text) < 24 and (not (bare := _plain(text).strip(" .[]()?-–—")) or bare in listed("unknown"))


def words_of(name: str) -> list[str]:
    """Return a name's words without accents, and without a vocabulary's prefix."""
    said = [unaccented(word) for word in name_words(_NAMESPACE.sub("", name))]
    while len(said) > 1 and said[0] in listed("ignored", "prefixes"):
        del said[0]
    return said


def _content(said: list[str]) -> list[str]:
    ignored = listed("ignored")
    return [word.removesuffix("s") for word in said if ignored.isdisjoint((word, word.removesuffix("s")))]


@cache
def _meanings() -> dict[str, tuple[Meaning, ...]]:
    """Return the meanings under each name, both as one word and as its sorted words."""
    known: dict[str, dict[str, int]] = {}
    for field, entry in _entries().items():
        ranked = [*enumerate(_split(entry.get("names", ""))), *enumerate(_split(entry.get("weak", "")), WEAK)]
        for rank, name in ranked:
            said = list(map(unaccented, words(name)))
            content = _content(said)
            is_own = len(content) == len(said) or len(content) > 1  # "publication name" is not "publication"
            for key in ("".join(said), *[" ".join(sorted(content))] * is_own):
                known.setdefault(key, {}).setdefault(field, rank)
    return {key: tuple(map(Meaning._make, ranks.items())) for key, ranks in known.items()}


@cache
def _entries() -> dict[str, dict[str, str]]:
    return tomllib.loads(files("smartcrawler.table").joinpath("names.toml").read_text("utf-8"))


def _split(text: str) -> list[str]:
    return [" ".join(part.split()) for part in text.split(",") if part.strip()]


@lru_cache(maxsize=1024)
def kind_of(stated_type: str) -> str:
    """Return the kind of work that a source's `type` names, or the empty string.

    >>> kind_of("doctoralThesis"), kind_of("Book chapter"), kind_of("Text")
    ('thesis', 'chapter', '')
    """
    return next((kind for kind in _entries()["kinds"] if says(stated_type, "kinds", kind)), "")
