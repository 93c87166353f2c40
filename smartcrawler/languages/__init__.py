"""The wording that people read on pages, in one TOML file for each language. en.toml explains every entry.

A page often mixes languages or declares the wrong one, so an entry is always joined over all of them.
"""

import tomllib
from functools import cache
from importlib.resources import files

Entry = dict[str, str | list[str]]


def wording(name: str) -> str:
    """Return a regular expression for an entry in any language. It is one group, which captures nothing.

    >>> import re
    >>> [bool(re.fullmatch(wording("next_page"), label)) for label in ("next", "weiter", "다음", "back")]
    [True, True, True, False]
    """
    pattern, words, unless = ("|".join(_values(name, key)) for key in ("pattern", "words", "unless"))
    if not (pattern or words):
        raise KeyError(f"no language has a pattern for {name!r}")
    joined = "|".join(filter(None, [words and rf"\b(?:{words})\b", pattern]))
    return rf"(?:^(?!(?s:.*)(?:{unless}))(?:{joined}))" if unless else f"(?:{joined})"


def word_list(name: str, language: str = "") -> list[str]:
    """Return the words that an entry lists, in one language or in all.

    >>> word_list("sense_and", "fr")
    ['et', 'puis']
    """
    if not (words := " ".join(_values(name, "list", language)).split()):
        raise KeyError(f"no words are listed for {name!r}")
    return words


@cache
def entries_by_language() -> dict[str, dict[str, Entry]]:
    """Return the content of each file under its language's code."""
    found = sorted((file for file in files(__name__).iterdir() if file.name.endswith(".toml")), key=lambda f: f.name)
    return {file.name.removesuffix(".toml"): tomllib.loads(file.read_text("utf-8")) for file in found}


def _values(name: str, key: str, language: str = "") -> list[str]:
    values: list[str] = []
    for code, entries in entries_by_language().items():
        if name in entries and language in ("", code) and (value := entries[name].get(key)):
            values += [value] if isinstance(value, str) else value
    return values
