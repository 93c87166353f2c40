"""The people and bodies that a value names."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from smartcrawler.pages.text import plain
from smartcrawler.pages.words import is_unspaced, words
from smartcrawler.table.conventions import PLAIN, Conventions, Readings
from smartcrawler.table.names import is_unknown, listed, meanings_of, words_of
from smartcrawler.table.texts import first_text, is_url, texts_in

_FAMILY = {"family", "familyname", "lastname", "surname", "last"}
_GIVEN = {"given", "givenname", "givennames", "firstname", "forename", "first"}
_AGENT = {"person", "personororg", "agent"}

_SEPARATOR = re.compile(r" ?[;|；、؛] ?| / | • ")
_AND = re.compile(r",? (?:and|&|und|et(?! al)) ")
_ROLES = r"author|autor[ae]?|auteur(?: du texte)?|verfasser(?:in)?|editor|eds?(?=\.)|hrsg|illustrator|creator|artist"
_BESIDE_A_NAME = re.compile(
    r"(?:^|(?=[\W\d編编著지]))"  # which spares most places the rest
    r"(?:^(?:by|par|por|leg\.):? (?=\w+[.,]? \w)|,? et al\.?$|,? u\. ?a\.$"
    r"|,? (?:(?:b|d|ca?|fl)\. ?|active |approximately )?\d{3,4}\??(?: ?[-–] ?(?:ca?\. ?)?(?:\d{3,4}\??|\.{4})?)\.?"
    rf"| ?[(\[（][^()\[\]]*[)\]）]| <\S+@\S+>|[,.] (?:{_ROLES})\.?$|\s?(?:編著|编著|著|지음)$)",
    re.I,
)
_IS_PLAIN = re.compile(r"(?:[A-Z][a-z]*(?:[,. -]+|$))+")  # and so has no words that are run together
_SIMPLE_NAME = re.compile(r"[A-Z][a-z]{2,30}, (?P<given>[A-Z][a-z]{2,30})")
_ROLE = re.compile(_ROLES, re.I)
_FULL_STOP = re.compile(r"\.$(?<=[^\W\d_]{4}\.)")
_LINE_BREAK, _COMMA, _HANGUL = re.compile(r"\n|<br ?/?>"), re.compile("[,，،]"), re.compile("[\uac00-\ud7af]")
_SUFFIX = re.compile(r"(?:Jr|Sr|II|III|IV|2nd|3rd|Ph\.?D|M\.?D|Sir)\.?")
_INITIALS = re.compile(r"(?:[^\W\d_a-z]\.?[ -]?){1,4}")
_MAX_NAME_LENGTH = 200
_MAX_DEPTH = 5
_RECENT_NAMES = 256  # each of which is looked at several times


def creators_in(value: Any, column: str, conventions: Conventions) -> list[str]:
    """Return the names in a value, without life dates and roles. The column decides whether a comma parts two people.

    >>> creators_in([{"family": "Gould", "given": "John"}, "Lear, Edward, 1812-1888"], "", Conventions())
    ['Gould, John', 'Lear, Edward']
    >>> creators_in("Smith, J., Jones, A.B. and Wu, L.", "", Conventions())
    ['Smith, J.', 'Jones, A.B.', 'Wu, L.']
    """
    if (
        isinstance(value, str)
        and (name := _SIMPLE_NAME.fullmatch(value))
        and _is_only_a_name(name)
        and not is_unknown(value)
    ):
        conventions.note(column, "family_first")
        return [value]
    texts = [part for text in _named(value, 0) for part in _SEPARATOR.split(text)]
    if len(texts) == 1:
        texts = conventions.choose(column, _readings(texts[0])) or texts
    return list(dict.fromkeys(filter(None, map(_as_name, texts))))


@lru_cache(maxsize=_RECENT_NAMES)
def is_body(name: str) -> bool:
    return not listed("bodies").isdisjoint(words(name) if _IS_PLAIN.fullmatch(name) else words_of(name))


def _is_only_a_name(name: re.Match[str]) -> bool:
    """Whether 'Family, Given' has nothing to take off or to divide, which spares the commonest case the rest."""
    return not (is_body(name[0]) or _ROLE.fullmatch(name["given"]) or _SUFFIX.fullmatch(name["given"]))


def is_initials(text: str) -> bool:
    return _INITIALS.fullmatch(text) is not None and text.isupper()


def _named(value: Any, depth: int) -> Iterator[str]:
    if isinstance(value, str):
        yield from filter(None, map(plain, _LINE_BREAK.split(value)))
    elif isinstance(value, list) and depth < _MAX_DEPTH:
        for member in value:
            yield from _named(member, depth + 1)
    elif isinstance(value, dict) and depth < _MAX_DEPTH:
        parts = {"".join(words_of(str(name))): member for name, member in value.items()}
        family, given = (next((first_text(parts[x]) for x in parts.keys() & kind), "") for kind in (_FAMILY, _GIVEN))
        inner = (member for name, member in parts.items() if name in _AGENT or _names_creators(name))
        if family:
            yield f"{family}, {given}" if given else family
        else:
            yield from list(_named(next(inner, None), depth + 1)) or texts_in(value)


def _names_creators(name: str) -> bool:
    return any(each.field == "creators" for each in meanings_of(name.removesuffix("name")))


@lru_cache(maxsize=20_000)
def _readings(text: str) -> Readings[list[str]]:
    """Divide a text that may name several people."""
    if is_body(text.partition(",")[0] if text.count(",") > 1 else text) or is_url(text):
        return {PLAIN: [text]}
    stretches = _AND.split(_bare(text))
    parts = [part for stretch in stretches for part in _between_commas(stretch)]
    sizes = [len(part.split()) for part in parts]
    pairs = [f"{family}, {given}" for family, given in zip(parts[::2], parts[1::2], strict=False)]
    if not text.isascii() and (is_unspaced(text) or _HANGUL.search(text)):
        return {PLAIN: stretches if len(parts) == 2 and ", " in text and min(map(len, parts)) < 3 else parts}
    if len(parts) == len(stretches):
        return {"given_first" if min(sizes) > 1 else PLAIN: stretches}
    is_one_each = len(parts) == 2 * len(stretches)
    if len(parts) % 2 == 0 and (all(map(is_initials, parts[1::2])) or (is_one_each and 1 in sizes)):
        return {"family_first": pairs}
    if is_one_each and not any(map(is_initials, parts[0].split())):
        return {"given_first": parts, "family_first": pairs}
    return {"given_first": parts} if 2 * sizes.count(1) < len(sizes) else {PLAIN: stretches}


def _between_commas(text: str) -> list[str]:
    parts: list[str] = []
    for part in filter(None, map(str.strip, _COMMA.split(text))):
        if parts and _SUFFIX.fullmatch(part) and " " in parts[-1]:
            parts[-1] += f" {part}"
        elif parts and _SUFFIX.fullmatch(part) and len(parts) % 2 == 0:
            parts[-1] += f", {part}"
        else:
            parts.append(part)
    return parts


@lru_cache(maxsize=_RECENT_NAMES)
def _bare(text: str) -> str:
    name = text
    if _BESIDE_A_NAME.search(text) and not is_body(text):
        name = _BESIDE_A_NAME.sub("", _BESIDE_A_NAME.sub("", text))
    return _FULL_STOP.sub("", name.strip(" ,:/").removeprefix("and "))


@lru_cache(maxsize=20_000)
def _as_name(text: str) -> str:
    """Return a bare name, or the empty string if the text is none."""
    name = "" if is_url(text) or len(text) > _MAX_NAME_LENGTH else _bare(text)
    return name if any(word[0].isalpha() for word in words(name)) and not is_unknown(name) else ""
