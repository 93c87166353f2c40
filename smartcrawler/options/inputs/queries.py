"""The queries in an argument or a file."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from smartcrawler.messages import counted
from smartcrawler.options.inputs.files import TITLE_ROWS, Note, Row, Sheet, read_file
from smartcrawler.pages.text import clean

_HEADERS = (
    re.compile(r"(?:search[ _]?)?(?:quer(?:y|ies)|q)", re.I),
    re.compile(r"(?:search[ _]?)?(?:terms?|keywords?|phrases?|search(?:es)?)", re.I),
    re.compile(r"entit(?:y|ies)|names?", re.I),
)
"""The headers that name a column of queries, the surest first."""
_PUNCTUATED = re.compile(r'[^,;\t"]*(?:, [^,;\t"]*)+')  # its commas have a space after them, as in 'Ansty, Jo'
_CODE = re.compile(r"(?:\S*\d\S*(?: [\d:]+)?)?")  # a number, a date or an id; or nothing


def read_queries(given: str | Path, notes: list[Note] | None = None) -> list[str]:
    """Return the distinct queries in a text or a file. Messages on how a file was read are added to `notes`."""
    if isinstance(given, str):
        return _distinct(re.split(r"[,\n]", given))
    notes = [] if notes is None else notes
    filled = [sheet for sheet in read_file(given) if sheet.rows]
    for sheet in sorted(filled, key=lambda sheet: _named_column(sheet, _HEADERS[:2]) is None):
        if queries := _queries_on(sheet, notes):
            if len(filled) > 1:
                notes.append(Note(f"The other sheets of {given} are not read", is_warning=True))
            return queries
    raise ValueError(f"the file {str(given)!r} holds no query")


def _queries_on(sheet: Sheet, notes: list[Note]) -> list[str]:
    named = _named_column(sheet)
    header, column = named or _guessed_column(sheet)
    body = [row for row in sheet.rows if header is None or row.number > header.number]
    is_list = len(header.cells) == 1 if header else not _is_grid(sheet)
    texts = {row.number: _whole(row, sheet) if is_list else row.cell(column) for row in body}
    queries = _distinct(texts.values())
    where = f"column {header.cell(column)!r} of " if header else "" if is_list else f"column {column + 1} of "
    told = f"Took {counted(len(queries), 'query', 'queries')} from {where}{sheet.name}"
    if not named and queries and sheet.rows[0].number and (sheet.is_table or not is_list):
        first = f"{sheet.unit} {(header or body[0]).number}"
        reading = f"{first} as its header" if header else f"{first}, {queries[0]!r}, as a query"
        told += f", and read {reading}. To change that, head the column that you mean with 'query'"
    if empty := [str(number) for number, text in texts.items() if not clean(text)]:
        notes.append(Note(f"{sheet.name} has no query in {sheet.unit} {', '.join(empty[:10])}", is_warning=True))
    notes.append(Note(told))
    return queries


def _named_column(sheet: Sheet, names: Sequence[re.Pattern[str]] = _HEADERS) -> tuple[Row, int] | None:
    """The header that names a column of queries, and that column."""
    for index, row in enumerate(sheet.rows[:TITLE_ROWS]):
        above, below = sheet.rows[:index], sheet.rows[index + 1 : index + 2]
        # Only titles may stand above a header: rows narrower than the table, or a single line that is set apart.
        heads_table = all(title.width < row.width <= len(first.cells) for title in above for first in below or above)
        is_set_apart = len(above) == 1 and row.number > above[0].number + 1
        for pattern in names if heads_table else names[:1] if is_set_apart else ():
            for column, cell in enumerate(row.cells):
                if pattern.fullmatch(cell):
                    return row, column
    return None


def _guessed_column(sheet: Sheet) -> tuple[Row | None, int]:
    """Guess the header and the column of queries, which is the first column that is not all numbers or codes.

    The first row is a header if it has words above a column of codes.
    """
    if not _is_grid(sheet):
        return None, 0
    first, *body = (row for row in sheet.rows if len(row.cells) > 1)
    columns = [[row.cell(n) for row in body or [first]] for n in range(len(first.cells))]
    column = next((n for n, cells in enumerate(columns) if not all(map(_CODE.fullmatch, cells))), 0)
    is_header = first.number == 0 or (column > 0 and not _CODE.fullmatch(first.cells[0]))
    return first if is_header else None, column


def _is_grid(sheet: Sheet) -> bool:
    """Whether most rows have several cells."""
    split = (len(row.cells) > 1 and not _PUNCTUATED.fullmatch(row.line) for row in sheet.rows)
    return sheet.is_table and 2 * sum(split) > len(sheet.rows)


def _whole(row: Row, sheet: Sheet) -> str:
    """Return a whole row as one query, for a list with one column. In plain text, quotes belong to the query."""
    is_as_written = _PUNCTUATED.fullmatch(row.line) or (row.line and not sheet.is_table)
    return row.line if is_as_written else next(filter(None, row.cells))


def _distinct(texts: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, map(clean, texts))))
