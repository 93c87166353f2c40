"""Which field of a JSON hit is its title."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

from smartcrawler.columns import Path, cells_in
from smartcrawler.pages.words import fold, spelled_out
from smartcrawler.surfacing.field_values import Fields, plain, strings_in
from smartcrawler.surfacing.result import TITLE_LENGTH

_OF_ANOTHER = r"(?!sub|html|(?:journal|series|container|source|parent|host|collection|publication)\b)"
_NAMES = (  # the surest first
    re.compile(r"(?:(?:dc|dcterms|main|display|full) )?(?:title|titel|titre|t[ií]tulo|titolo|headline)s?(?: \w{1,7})?"),
    re.compile(r"(?:(?:display|full|scientific|pref(?:erred)?) )?(?:name|label|nom|nombre|naam)"),
    re.compile(rf"{_OF_ANOTHER}.*\btitles?\b.*"),
    re.compile(r"(?!author|user|file|creator|type|class|first|last).*\bname"),
    re.compile(r"(?!sub|html).*\btitles?\b.*"),
)
# Members that hold their parent's value, as in JSON-LD, SPARQL's results and WordPress, or one language of it.
_HOLDER = re.compile(r"@?value|rendered|text|(?!id$)[a-z]{2}(?:-[A-Z]{2})?")
_FEW_HITS = 3  # from which a value that never changes tells no records apart
_LEARNED_HITS = 100  # after which the order of the fields stays as it is


class TitleFields:
    """Ranks the fields of one source's hits as titles: by their names, and by how well they tell the hits apart."""

    def __init__(self) -> None:
        self._hits = 0
        self._values: defaultdict[Path, list[str]] = defaultdict(list)
        self._ranked: list[Path] = []

    def learn(self, hits: Iterable[Fields], query: str = "") -> None:
        """A value that holds the query may be the same in all hits of that list, and so is no evidence."""
        if self._hits >= _LEARNED_HITS:
            return
        for hit in hits:
            self._hits += 1
            for path, text in _texts(hit):
                self._values[path] += [] if query and fold(query) in fold(text) else [text]
        self._ranked = sorted((path for path in self._values if _rank(path) is not None), key=self._merit)

    def title_of(self, hit: Fields) -> str:
        """The best named field, or else the first value that reads like a title. A constant is the last resort."""
        for path in self._ranked:
            if len(path) > 1 and isinstance(hit.get("title"), str) and hit["title"]:
                break  # many records may be "Untitled", and are not named for their publisher
            if not self._is_constant(path) and (title := _text_at(hit, path)):
                return title
        texts = dict(_texts(hit))
        varying = {path: text for path, text in texts.items() if not self._is_constant(path)}
        if "title" in hit and not any(_rank(path) is not None and len(path) == 1 for path in varying):
            varying = {path: text for path, text in texts.items() if path == ("title",)} or varying
        for among in (varying, texts):
            if named := [path for path in among if _rank(path) is not None]:
                return among[min(named, key=self._merit)]
            if wordy := next(filter(_is_title_like, among.values()), None):
                return wordy[:TITLE_LENGTH]
        return next(iter((varying or texts).values()), "")[:TITLE_LENGTH]

    def _is_constant(self, path: Path) -> bool:
        values = self._values.get(path, [])
        return len(values) >= _FEW_HITS and values.count(values[0]) == len(values)

    def _merit(self, path: Path) -> tuple[Any, ...]:
        values = self._values.get(path, [])
        repeats = 2 * len(set(values)) <= len(values)
        return _rank(path), repeats, len(path[0])


@lru_cache(maxsize=4096)
def _rank(path: Path) -> tuple[bool, int, int] | None:
    """None unless the field is named like a title. A name inside another object may well be that object's."""
    while len(path) > 1 and _HOLDER.fullmatch(path[-1]):
        path = path[:-1]
    said = spelled_out(path[-1])
    rank = next((rank for rank, name in enumerate(_NAMES) if name.fullmatch(said)), None)
    return None if rank is None else (len(path) > 1, rank, len(path))


def _texts(hit: Fields) -> Iterator[tuple[Path, str]]:
    for path, value in cells_in(hit):
        is_keyword = path[-1].startswith("@") and path[-1] != "@value"
        if not is_keyword and (text := plain(next(strings_in(value), ""))):
            yield path, text


def _text_at(value: Any, path: Path) -> str:
    for name in path:
        value = value[0] if isinstance(value, list) and value else value
        value = value.get(name) if isinstance(value, dict) else None
    return plain(next(strings_in(value), ""))


def _is_title_like(text: str) -> bool:
    """Words, and not a code or a link."""
    return len(text) > 2 and "://" not in text and 2 * sum(map(str.isalpha, text)) > len(text) + 2 * text.count("-")


def names_a_title(fields: Fields) -> bool:
    """Whether one of the object's own members is named like a title and has a text."""
    return any(_rank((name,)) is not None and next(strings_in(value), "") for name, value in fields.items())
