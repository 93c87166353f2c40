"""The user's verdicts on sites, from a report that has been edited."""

from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal, NamedTuple

from smartcrawler.options.inputs.addresses import as_address
from smartcrawler.options.inputs.files import TITLE_ROWS, Sheet, read_file
from smartcrawler.pages.urls import Address

Word = Literal["accepted", "rejected", "cleared"]

_VERDICT_BY_WORD: dict[str, Word] = {
    **dict.fromkeys(("accepted", "accept", "a", "yes", "y", "keep", "true", "1"), "accepted"),
    **dict.fromkeys(("rejected", "reject", "r", "no", "n", "drop", "false", "0"), "rejected"),
    **dict.fromkeys(("cleared", "clear"), "cleared"),
}
_SITE_COLUMNS = ("site", "url", "search_url")


class Vetting(NamedTuple):
    """What the user says of a site. A part that is None stays as it is."""

    address: Address
    verdict: Word | None = None
    note: str | None = None
    as_of: float | None = None
    """The time up to which the user had seen the site's verdicts. A verdict that was stored later is not replaced."""


def seen_as_of(vetted_at: str) -> float:
    """The time in a report's `vetted_at`, which is empty for a site that had not been vetted."""
    try:
        moment = datetime.fromisoformat(vetted_at or "1970-01-01")
    except ValueError:
        raise ValueError(f"vetted_at must stay as the report wrote it, and not be {vetted_at[:40]!r}") from None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def as_verdict(text: str) -> Word | None:
    """Return the verdict that a word stands for, or None.

    >>> as_verdict(" Yes"), as_verdict("rejected"), as_verdict("maybe")
    ('accepted', 'rejected', None)
    """
    return _VERDICT_BY_WORD.get(text.strip().lower())


def read_vettings(path: Path) -> list[Vetting]:
    """Read a Vetting from each row with a verdict or a note. Raises ValueError, which names the first wrong row."""
    tables = [(sheet, header) for sheet in read_file(path) if (header := _header_of(sheet))]
    if not tables:
        raise ValueError(f"{path} needs the columns site and verdict, as report -O writes them")
    return [vetting for sheet, header in tables for vetting in _vettings_in(sheet, *header, path.stat().st_mtime)]


def _header_of(sheet: Sheet) -> tuple[int, list[str]] | None:
    for at, row in enumerate(sheet.rows[:TITLE_ROWS]):
        names = [cell.lower() for cell in row.cells]
        if "verdict" in names and any(name in names for name in _SITE_COLUMNS):
            return at, names
    return None


def _vettings_in(sheet: Sheet, header_at: int, names: list[str], saved_at: float) -> Iterator[Vetting]:
    """Yield a sheet's vettings. Without a `vetted_at` column, they date from when the file was last saved."""
    site_column = next(name for name in _SITE_COLUMNS if name in names)
    for row in sheet.rows[header_at + 1 :]:
        site, word, note = (row.cell(names.index(n)) if n in names else "" for n in (site_column, "verdict", "note"))
        where = f"{sheet.name}, {sheet.unit} {row.number}"
        if word and not as_verdict(word):
            raise ValueError(f"{where}: the verdict must be accepted, rejected or clear, not {word[:40]!r}")
        if word or note:
            try:
                as_of = seen_as_of(row.cell(names.index("vetted_at"))) if "vetted_at" in names else saved_at
                yield Vetting(as_address(site), as_verdict(word), _unescaped(note) or None, as_of)
            except ValueError as error:
                raise ValueError(f"{where}: {error}") from None


def _unescaped(cell: str) -> str:
    """Remove the apostrophe that an export adds to keep a spreadsheet from running a cell as a formula."""
    return cell[1:] if cell.startswith(("'=", "'+", "'-", "'@")) else cell
