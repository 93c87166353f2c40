"""A record's common fields, which have the same names for every database, worked out from its own."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import islice
from operator import attrgetter
from typing import Any, TypeVar

from smartcrawler.languages import entries_by_language
from smartcrawler.pages.words import fold
from smartcrawler.table.conventions import Conventions
from smartcrawler.table.creators import creators_in
from smartcrawler.table.dates import agreed_part, iso_date, readings_of_date
from smartcrawler.table.files import File, files_in
from smartcrawler.table.identifiers import SCHEMES, identifiers_in
from smartcrawler.table.names import LOOSE, WEAK, Meaning, kind_of, listed, meanings_of, says
from smartcrawler.table.places import Point, point_in, point_of
from smartcrawler.table.texts import first_text, is_url, texts_in

Common = dict[str, Any]
"""What is known of a record under the names in METADATA and CITATION, its `files`, and whether it `is_object`."""
Declared = Mapping[str, Sequence[str]]
"""For a common field, the fields of `data` that a platform gives it in, the best first."""
Found = TypeVar("Found")

METADATA = (
    *("creators", "date", "year", "identifiers", "description", "subjects", "publisher", "type", "language"),
    *("licence", "place", "latitude", "longitude"),
)
LISTS = ("creators", "identifiers", "subjects")
CITATION = ("published_in", "volume", "issue", "pages", "edition", "catalogue_number")
DECLARABLE = (*(name for name in METADATA if name != "year"), *CITATION)

_TEXTS = ("description", "publisher", "type", "language", "licence", "place", *CITATION)
_UNKNOWN_FILE = dict.fromkeys(File.__annotations__)
_TIDIED = " text"
_RANK = attrgetter("rank")
_NESTED = 200  # what a level of nesting adds to a name's rank
_MAX_DEPTH = 4
_MAX_SHORT_TEXT = 500
_MAX_DATES = 10  # that are read of a list
_MAX_LOOSE_DATE = 40  # characters, beyond which a value whose name says little is a text
_PAIR_NAMES, _PAIR_VALUES = ("key", "label", "name", "typeName", "field"), ("value", "values", "text")
_DATE_PARTS = ("date-parts", "date", "value", "text", "displaydate", "begin", "start", "earliest", "from")
_DAY = re.compile(r"\d{4}([-/.])\d\d?\1\d\d?|\d\d?([-/.])\d\d?\2\d{4}|\d\d?\.? \w{3,12}\.? \d{4}|\w{3,9} \d\d?, \d{4}")
_NO_TYPE = re.compile(r"Feature|Point|\w+/\w+")


@dataclass(slots=True)
class _Candidate:
    rank: int
    column: str
    value: Any
    named: int
    """Its name's own rank."""


def metadata_of(common: Common) -> dict[str, Any]:
    """Return a record's `metadata`, in which what is unknown is null or empty."""
    metadata = dict(zip(METADATA, map(common.get, METADATA), strict=True))
    for name in LISTS:
        metadata[name] = list(metadata[name] or ())
    return metadata


def files_of(common: Common, saved: Mapping[str, Mapping[str, Any]] = {}) -> list[File]:
    """Return a record's `files`. `saved` has the path, size and checksum of the downloaded ones, by URL."""
    return [{**_UNKNOWN_FILE, **file, **saved.get(file["url"], {})} for file in common.get("files", ())]  # type: ignore[typeddict-item]


class CommonFields:
    """Reads the records of one source, and learns its columns' conventions from them.

    >>> CommonFields().read("http://a.org/1", {"Verfasser": "Gould, John", "Erschienen": "Mai 1837", "Sprache": "ger"})
    {'creators': ['Gould, John'], 'date': '1837-05', 'year': 1837, 'language': 'de'}
    """

    def __init__(self, declared: Declared | None = None, conventions: Conventions | None = None) -> None:
        self.declared, self.conventions = declared or {}, conventions or Conventions()
        self._meanings = {
            column: Meaning(field, rank - len(columns))
            for field, columns in self.declared.items()
            for rank, column in enumerate(columns)
        }

    def read_all(self, records: Sequence[tuple[str, Mapping[str, Any]]]) -> list[Common]:
        """Read records, each given by its URL and data, with the conventions that any of them shows."""
        before, found = self.conventions.decided(), [self.read(*record) for record in records]
        return found if self.conventions.decided() == before else [self.read(*record) for record in records]

    def read(self, url: str, data: Mapping[str, Any]) -> Common:
        found: defaultdict[str, list[_Candidate]] = defaultdict(list)
        self._gather(data, "", 0, found)
        for candidates in found.values():
            candidates.sort(key=_RANK)
        date, point = self._date(found), _point(found)
        common: Common = {
            "creators": self._best(found, "creators", self._creators),
            "date": date,
            "year": int(date[:4]) if date else None,
            "identifiers": list(dict.fromkeys(_identifiers(url, found))),
            "subjects": self._best(found, "subjects", _subjects),
            **{name: next(_texts(name, found[name]), None) for name in _TEXTS if name in found},
            "files": files_in(data, url),
        }
        if (pages := common.get("pages", "")) and pages.isalnum() and (last := _first(found, "last_page")):
            common["pages"] = f"{pages}-{last}"
        if "catalogue_number" in found or "observed" in found:
            common["is_object"] = True
        known = {name: value for name, value in common.items() if value}
        return known | {"latitude": point[0], "longitude": point[1]} if point else known

    def _gather(self, data: Mapping[str, Any], above: str, depth: int, found: dict[str, list[_Candidate]]) -> None:
        """Find the values whose names say what they are, also in nested objects and in lists of names with values."""
        for name, value in data.items():
            if not (value or value == 0) or type(name) is not str:
                continue
            bare = name.removesuffix(_TIDIED)
            declared = self._meanings.get(above + bare)
            meanings = (declared,) if declared else meanings_of(bare)
            if not (meanings or depth) and isinstance(value, str) and _looks_like_date(bare, value):
                meanings = (Meaning("date", LOOSE),)
            for field, rank in meanings:
                found[field].append(
                    _Candidate(2 * (rank + depth * _NESTED) + (bare == name), above + name, value, rank)
                )
            if depth < _MAX_DEPTH and isinstance(value, (dict, list)) and _is_about_record(name):
                self._gather(_as_object(value), f"{above}{name}.", depth + 1, found)

    def _best(
        self, found: Mapping[str, list[_Candidate]], field: str, read: Callable[[_Candidate], Found]
    ) -> Found | None:
        """Return the best named value that can be read. A source that has a proper column gets no fallback."""
        candidates = found.get(field, [])
        for candidate in sorted(candidates, key=lambda each: each.named >= WEAK) if candidates[1:] else candidates:
            if candidate.named >= WEAK and self.conventions.of(f"<{field}>"):
                break
            if value := read(candidate):
                if candidate.named < WEAK:
                    self.conventions.note(f"<{field}>", "named")
                return value
        return None

    def _creators(self, candidate: _Candidate) -> list[str]:
        return creators_in(candidate.value, candidate.column, self.conventions)

    def _date(self, found: Mapping[str, list[_Candidate]]) -> str | None:
        """Of dates whose names say little, the earliest is the thing's own. It goes before a record's stamps."""
        if "observed" in found or "catalogue_number" in found:  # an object is older than any stamp of its record
            found = {**found, "date": [each for each in found.get("date", ()) if not WEAK <= each.named < LOOSE]}
        candidates = found.get("date", [])
        loose = [date for each in candidates if each.named == LOOSE and (date := self._read_date(each))]
        is_named = any(each.named < WEAK for each in candidates)
        date = self._best(found, "date", self._read_date) if is_named or not loose else None
        if loose and not (date or self.conventions.of("<date>")):
            return min(loose, key=_age)
        if date and len(date) == 4 and "month" in found:
            month = _first(found, "month")
            named = readings_of_date(f"{month} {date}").get("", "")[5:] if month.isalpha() else month
            return iso_date(date, named, _first(found, "day"))
        return date

    def _read_date(self, candidate: _Candidate) -> str | None:
        """Of a date that may be read in two ways, what both agree on is known."""
        value = candidate.value
        values = [value] if isinstance(value, str) else list(islice(_dates_in(value, 0), _MAX_DATES))
        if candidate.named == LOOSE and any(len(str(value)) > _MAX_LOOSE_DATE for value in values):
            return None
        if candidate.column.lower() in listed("date", "doubtful"):
            values = [value for value in values if _is_bare_date(str(value), candidate.column)]
        dates = []
        for readings in filter(None, map(readings_of_date, values)):
            dates.append(self.conventions.choose(candidate.column, readings) or agreed_part(list(readings.values())))
        # Dublin Core lists a work's own date among those of its deposit, which come later.
        return dates[0] if len(dates) == 1 else min(dates, key=_age, default=None)


def _dates_in(value: Any, depth: int) -> Iterator[Any]:
    """Yield each date in a value, as a text, a number or a list of its parts. One that is marked as a stamp is none."""
    if isinstance(value, dict) and depth < _MAX_DEPTH:
        parts = {str(name).lower().strip("@#$"): member for name, member in value.items()}
        if not any(says(str(parts[name]), "date", "unless") for name in parts if name.endswith(("type", "status"))):
            inner = next((parts[name] for name in _DATE_PARTS if parts.get(name)), None)
            yield from _dates_in(inner or [parts.get(name) for name in ("year", "month", "day")], depth + 1)
    elif isinstance(value, list) and depth < _MAX_DEPTH:
        if len(value) > 1 and all(part is None or len(str(part)) <= 2 for part in value[1:]):
            yield value
        else:
            yield from (date for member in value for date in _dates_in(member, depth + 1))
    else:
        yield value


def _age(date: str) -> tuple[str, int, str]:
    return date[:4], -len(date), date


def _is_bare_date(text: str, name: str) -> bool:
    """Whether a value is a date and nothing else. Four digits under "time" are a time of day."""
    dates = readings_of_date(int(text) if text.isascii() and text.isdecimal() else text).values()
    return any(len(date) > 4 or (date == text.strip("[]?ca. ") and name.lower() != "time") for date in dates)


def _looks_like_date(name: str, text: str) -> bool:
    """Whether a value is a day and nothing else, and its name is not that of a stamp."""
    return _DAY.fullmatch(text) is not None and not says(name, "date", "unless")


@lru_cache(maxsize=4096)
def _is_about_record(name: str) -> bool:
    fields = {each.field for each in meanings_of(name)}
    return not says(name, "elsewhere") and fields.isdisjoint(("creators", "publisher", "subjects", "licence", "files"))


def _as_object(value: dict[str, Any] | list[Any]) -> Mapping[str, Any]:
    """Return a value's members by name. A list of several other things has none, as each has its own date and maker."""
    if isinstance(value, dict):
        return value
    members = [each for each in value if isinstance(each, dict)]
    gathered: defaultdict[str, list[Any]] = defaultdict(list)
    for name, member in (pair for each in members for pair in _as_pairs(each)):
        gathered[name].append(member)
    named = {name: values if len(values) > 1 else values[0] for name, values in gathered.items()}
    return named or (members[0] if len(members) == 1 else {})


def _as_pairs(member: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    """Yield what a list's member says as a name with a value, or as a field of MARC with its subfields."""
    name, value = (next((member[key] for key in keys if key in member), None) for keys in (_PAIR_NAMES, _PAIR_VALUES))
    if name and value:
        yield first_text(name), value
    for tag, field in member.items() if len(member) == 1 else ():
        subfields = field.get("subfields") if isinstance(field, dict) else None
        for part in subfields if isinstance(subfields, list) else ():
            yield from ((f"{tag}${code}", text) for code, text in part.items()) if isinstance(part, dict) else ()


def _first(found: Mapping[str, list[_Candidate]], field: str) -> str:
    return next(filter(None, (first_text(each.value) for each in found.get(field, ()))), "")


def _identifiers(url: str, found: Mapping[str, list[_Candidate]]) -> Iterator[str]:
    for scheme in filter(found.__contains__, (*SCHEMES, "identifiers")):
        for candidate in found.get(scheme, ()):
            is_own = scheme in SCHEMES or candidate.column.count(".") < 2 or candidate.rank < 2 * _NESTED
            yield from identifiers_in(candidate.value, scheme if scheme in SCHEMES else "") if is_own else ()
    yield from identifiers_in(url)
    if (
        "institution" in found
        and (institution := _first(found, "institution"))
        and (number := _first(found, "catalogue_number"))
    ):
        yield f"specimen:{fold(institution)}:{fold(number)}"


def _subjects(candidate: _Candidate) -> list[str]:
    texts = list(texts_in(candidate.value))
    if isinstance(candidate.value, str) and texts:
        # A heading has commas of its own, but keywords stand between them.
        is_heading = re.search(r"[;|；؛]|--", texts[0]) or says(candidate.column, "subjects", "headings")
        texts = re.split(r"[;|；؛]" if is_heading else "[,，、،]", texts[0])
    return list(dict.fromkeys(filter(None, (text.strip(" .") for text in texts if not text.isdecimal()))))


def _texts(field: str, candidates: list[_Candidate]) -> Iterator[str]:
    for candidate in candidates:
        if field == "description":
            yield from filter(None, [max(texts_in(candidate.value), key=len, default="")])
            continue
        text = first_text(candidate.value) if field in CITATION else next(texts_in(candidate.value), "")
        if not text or len(text) > _MAX_SHORT_TEXT or (is_url(text) and field not in ("licence", "language", "type")):
            continue
        if field in ("volume", "issue"):
            yield re.sub(r"^[^\W\d]+\.? (?=\d+$)", "", text)
        elif field == "language":
            yield language_code(text)
        elif field == "type":
            is_own = candidate.rank < 2 * _NESTED or "resource" in candidate.column.lower()
            is_own &= candidate.named < WEAK or bool(kind_of(text))
            yield from [text.rpartition("/")[2]] if is_own and not _NO_TYPE.fullmatch(text) else ()
        elif field != "place" or (re.search(r"[^\W\d]{2}", text) and not text.startswith(("{", "POLYGON", "POINT"))):
            yield text.strip(" ,;:/")


def _point(found: Mapping[str, list[_Candidate]]) -> Point | None:
    if found.keys().isdisjoint(("latitude", "point", "place")):
        return None
    pairs = zip(found.get("latitude", ()), found.get("longitude", ()), strict=False)
    points = [point_of(north.value, east.value) for north, east in pairs]
    points += (point_in(each.value) for field in ("point", "place") for each in found.get(field, ()))
    return next(filter(None, points), None)


@lru_cache(maxsize=1024)
def language_code(text: str) -> str:
    """Return a language's shortest ISO 639 code, or the text if it names none.

    >>> list(map(language_code, ["en_US", "fre", "Deutsch", "Middle High Klingon"]))
    ['en', 'fr', 'de', 'Middle High Klingon']
    """
    from babel.core import get_global

    said = fold(text.rpartition("/")[2] if text.startswith(("http", "/")) else text)
    if code := re.fullmatch(r"([a-z]{2,3})(?:[-_]\w{2,4})?", said):
        return code[1] if len(code[1]) == 2 else str(get_global("language_aliases").get(code[1], code[1])).split("_")[0]
    return _languages().get(said, text)


@cache
def _languages() -> dict[str, str]:
    from babel import Locale

    spoken = [*entries_by_language(), "en"]
    return {
        fold(name): code for each in spoken for code, name in Locale.parse(each).languages.items() if len(code) == 2
    }
