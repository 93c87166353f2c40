"""Words and stems, in any script."""

import re
import unicodedata
from collections import Counter
from collections.abc import Container
from functools import cache, lru_cache
from itertools import count
from typing import Any

import Stemmer

from smartcrawler.languages import word_list

# Thai, Lao, Burmese, Khmer, kana and Han are written without spaces.
UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff"
# Python's \w leaves out the combining marks that many scripts spell with.
LETTER = "\\w\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u0900-\u0963\u0966-\u0dff"
_WORD = re.compile(rf"[{LETTER}]+(?:\+\+|#)?")
_ASCII_WORD = re.compile(r"[a-z0-9]+(?:\+\+|#)?")
_UNSPACED_RUN = re.compile(f"[{UNSPACED}]+")
_HAN = re.compile("[\u3400-\u9fff\uf900-\ufaff]")
_HANGUL = re.compile("[\uac00-\ud7af]+")
_CAMEL_CASE = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Za-z])(?=\d)|(?<=\d)(?=[A-Za-z])")
_ACCENT = re.compile("[\u0300-\u036f]")
_SCRIPT_LANGUAGES = {"CYRILLIC": "ru", "GREEK": "el", "ARABIC": "ar", "DEVANAGARI": "hi"}
_MAX_CACHED_NAMES = 2048  # whose words are kept, since a site's pages repeat their forms and links
_MAX_CACHED_NAME_CHARS = 500

STOP_WORDS = frozenset(word_list("stop_words"))
_ENGLISH = frozenset(word_list("stop_words", "en"))
_FOREIGN = STOP_WORDS - _ENGLISH


def fold(text: str) -> str:
    """Return the text in the one case and Unicode form in which it is compared."""
    return text.lower() if text.isascii() else unicodedata.normalize("NFKC", text).casefold()


def is_unspaced(text: str) -> bool:
    return bool(_UNSPACED_RUN.search(text))


def is_long_enough(word: str) -> bool:
    """Return True if a word is worth a query. In Chinese, Japanese and Korean, one or two characters are a word."""
    return len(word) > 2 or is_unspaced(word) or _HANGUL.fullmatch(word) is not None


def characters_of(word: str) -> list[str]:
    """Return the Chinese characters of a word, or the syllables of a Korean one."""
    return list(word) if _HANGUL.fullmatch(word) else _HAN.findall(word)


def shorter_words(word: str) -> list[str]:
    """Return the words that may lie in a word: each Chinese character, or a Korean noun without its particle.

    >>> shorter_words("白鹭"), shorter_words("청자와"), shorter_words("heron")
    (['白', '鹭'], ['청자'], [])
    """
    if word.isascii() or len(word) < 2:
        return []
    return [word[:2]] if len(word) > 2 and _HANGUL.fullmatch(word) else _HAN.findall(word)


def is_foreign(text: str) -> bool:
    """Return True if the text has more foreign stop words and non-ASCII words together than English stop words.

    >>> [is_foreign(text) for text in ("Herons of Kent", "Kent herons", "Reiher in den Sümpfen", "白鷺 の巣 the")]
    [False, False, True, True]
    """
    said = words(text[:2000])
    return sum(word in _FOREIGN or not word.isascii() for word in said) > sum(word in _ENGLISH for word in said)


def words(text: str) -> list[str]:
    """Return the text's folded words. Scripts without spaces give overlapping pairs of characters.

    >>> words("C++ Héron, 白鹭鸟")
    ['c++', 'héron', '白鹭', '鹭鸟']
    """
    text = fold(text).replace("_", " ")
    return _ASCII_WORD.findall(text) if text.isascii() else _WORD.findall(_UNSPACED_RUN.sub(_as_pairs, text))


def name_words(identifier: str) -> list[str]:
    """Return the words in a name from code or a URL.

    >>> name_words("ctl00$txtSearch_box")
    ['ctl', '00', 'txt', 'search', 'box']
    """
    return list(
        _recent_name_words(identifier) if len(identifier) <= _MAX_CACHED_NAME_CHARS else _name_words(identifier)
    )


def spelled_out(identifier: str) -> str:
    """Return the words in a name, with spaces between them. A run without spaces also stands whole at the end.

    >>> spelled_out("hitsPerPage"), spelled_out("数据库")
    ('hits per page', '数据 据库 数据库')
    """
    runs = () if identifier.isascii() else _UNSPACED_RUN.findall(fold(identifier))
    return " ".join([*name_words(identifier), *(run for run in runs if len(run) > 2)])


def free_name(wanted: str, taken: Container[str]) -> str:
    """Return the wanted name, with a number added if it is taken.

    >>> free_name("Year", {"Title"}), free_name("Year", {"Year"})
    ('Year', 'Year (2)')
    """
    if wanted not in taken:
        return wanted
    return next(name for number in count(2) if (name := f"{wanted} ({number})") not in taken)


def without_stop_words(text: str) -> list[str]:
    return [word for word in words(text) if word not in STOP_WORDS]


def stems(text: str) -> set[str]:
    """Return the stems of all but the stop words."""
    return set(map(stem, without_stop_words(text)))


def content_words(text: str) -> list[str]:
    return [word for word in words(text) if len(word) > 1 and word[0].isalpha() and word not in STOP_WORDS]


def terms(text: str) -> Counter[str]:
    """Count how often the stem of each content word occurs."""
    return Counter(map(stem, content_words(text)))


def unaccented(word: str) -> str:
    return word if word.isascii() else _ACCENT.sub("", unicodedata.normalize("NFD", word))


@lru_cache(maxsize=100_000)
def stem(word: str, language: str = "") -> str:
    """Return the stem without accents, by the given language's rules or else by the script's usual ones."""
    if not language and not word.isascii():
        language = _SCRIPT_LANGUAGES.get(unicodedata.name(word[0], "").partition(" ")[0], "")
    # A word of combining marks alone, as in kaomoji, would have nothing left.
    return unaccented(_stemmer(language).stemWord(word)) or word


@cache
def _stemmer(language: str) -> Any:
    try:
        return Stemmer.Stemmer(language or "en", 0)
    except KeyError:
        return _stemmer("en")


def _name_words(identifier: str) -> tuple[str, ...]:
    return tuple(words(_CAMEL_CASE.sub(" ", identifier)))


_recent_name_words = lru_cache(maxsize=_MAX_CACHED_NAMES)(_name_words)


def _as_pairs(run: re.Match[str]) -> str:
    text = run[0]
    return f" {' '.join(text[i : i + 2] for i in range(max(1, len(text) - 1)))} "
