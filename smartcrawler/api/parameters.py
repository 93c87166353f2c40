"""Checking what the library's methods are given. Each function raises BadInputError."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from smartcrawler.errors import BadInputError
from smartcrawler.items import ITEM_CLASSES, Kind, columns_of
from smartcrawler.options.inputs import Vetting, as_address, read_vettings
from smartcrawler.options.inputs.verdicts import Word
from smartcrawler.options.validation import Moment, as_timestamp
from smartcrawler.pages.text import clean
from smartcrawler.pages.urls import Address
from smartcrawler.store.views.rows import Selection
from smartcrawler.table.conditions import NAMES, known_name, read_conditions
from smartcrawler.table.merging import MERGED
from smartcrawler.table.question import Order, Question

Names = str | Iterable[str] | None
"""One name, or several."""


def crawl_arguments(given: Mapping[str, Any]) -> dict[str, Any]:
    """Drop the arguments that are None, and turn collections, such as a table's column, into lists."""
    arguments = {name: _as_plain(value) for name, value in given.items() if value is not None}
    if arguments.get("sites") == []:
        raise BadInputError("bad argument sites: it is empty; leave it out to have all")
    return arguments


def selection(site: Names, form: Names, since: Moment | None) -> Selection:
    with _as_bad_argument("since"):
        moment = None if since is None else as_timestamp(since)
    return Selection(site_names(site), _filter_names(form, "form"), moment)


def question(where: Names = None, columns: Names = None, sort: str | None = None, merge: bool = False) -> Question:
    """Columns may stand between commas. A minus before the name to sort by reverses the order."""
    conditions = read_conditions(_listed(where, "where"))
    parts = _filter_names(columns, "columns")
    given = [
        name for part in parts for name in (part.split(",") if isinstance(columns, str) else [part]) if name.strip()
    ]
    own = MERGED if merge else (*NAMES, *columns_of(["record"]), "same_as")
    with _as_bad_argument("columns"):
        chosen = list(dict.fromkeys(known_name(name, dict.fromkeys(own)) for name in given))
    with _as_bad_argument("sort"):
        by = words(sort, "sort") if sort else ""
        order = Order(by and known_name(by.removeprefix("-")), by.startswith("-"))
    return Question(tuple(conditions), tuple(chosen), order, bool(merge))


def site_names(given: Names) -> list[str]:
    return [address.site for address in _addresses(_filter_names(given, "site"), "site")]


def row_kinds(given: Names) -> list[Kind]:
    named = {kind for name in _listed(given, "kinds") for kind in name.lower().replace(",", " ").split()}
    if unknown := sorted(named - set(ITEM_CLASSES)):
        raise BadInputError(f"bad argument kinds: {unknown[0]!r} is none of {', '.join(ITEM_CLASSES)}")
    return [kind for kind in ITEM_CLASSES if kind in named]


def words(given: str, name: str) -> str:
    if not (isinstance(given, str) and (text := clean(given))):
        raise BadInputError(f"bad argument {name}: it must be text, and not empty")
    return text


def positive(given: int, name: str) -> int:
    if not (isinstance(given, int) and given > 0):
        raise BadInputError(f"bad argument {name}: it must be a whole number above 0 (got {given!r})")
    return given


def vettings(by_verdict: Mapping[Word | None, Names], note: str | None, file: Path | None) -> list[Vetting]:
    """Combine the given verdicts with the file's, which they override. Clearing a verdict clears its note."""
    note = None if note is None else clean(str(note))
    given = [
        Vetting(address, verdict, (note or "") if verdict == "cleared" else note)
        for verdict, names in by_verdict.items()
        for address in _addresses(_listed(names, "site"), "site")
    ]
    if note is not None and not given:
        raise BadInputError("a note needs a site to accept, reject or clear")
    verdicts = {vetting.address.site: vetting.verdict for vetting in given}
    if twice := [vetting.address.site for vetting in given if vetting.verdict != verdicts[vetting.address.site]]:
        raise BadInputError(f"{twice[0]} is given two different verdicts")
    try:
        from_file = read_vettings(file) if file else []
    except ValueError as error:
        raise BadInputError(str(error)) from None
    return [*(vetting for vetting in from_file if vetting.address.site not in verdicts), *given]


def _as_plain(value: Any) -> Any:
    return list(value) if isinstance(value, Iterable) and not isinstance(value, (str, bytes, Mapping)) else value


def _listed(given: Names, name: str) -> list[str]:
    names = [] if given is None else plain if isinstance(plain := _as_plain(given), list) else [plain]
    if odd := [each for each in names if not isinstance(each, str)]:
        raise BadInputError(f"bad argument {name}: it must be text or a list of texts, which {odd[0]!r} is not")
    return [each.strip() for each in names]


def _filter_names(given: Names, name: str) -> list[str]:
    """Return a filter's names. Refuse an empty list, which may come from a match of nothing and must not mean all."""
    if not (names := _listed(given, name)) and given is not None:
        raise BadInputError(f"bad argument {name}: it is empty; leave it out to have all")
    return names


def _addresses(names: list[str], name: str) -> list[Address]:
    with _as_bad_argument(name):
        return list(map(as_address, names))


@contextmanager
def _as_bad_argument(name: str) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise BadInputError(f"bad argument {name}: {error}") from None
