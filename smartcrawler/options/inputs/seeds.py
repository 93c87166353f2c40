"""The seeds in an argument or a file."""

import re
from collections.abc import Collection, Iterator
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from smartcrawler.forms.model import PLACEHOLDER
from smartcrawler.messages import counted
from smartcrawler.options.inputs.addresses import HOST, LIKE_URL, SCHEME, as_address, is_known_host
from smartcrawler.options.inputs.files import TITLE_ROWS, Note, Row, Sheet, read_file
from smartcrawler.pages.text import clean
from smartcrawler.pages.urls import Address, locate, without_parameters

# A comma separates seeds only where a new URL, or nothing, follows it.
_BETWEEN_SEEDS = re.compile(
    rf"[,;]*\s[\s,;]*|[,;]+(?=https?://|$)|,+(?={HOST}(?:[/,]|$))(?![^/,]*\.(?:html?|php|aspx?)\b)", re.I
)
_QUOTES = "\"'<>`*“”‘’«»„()[]"
_URL = re.compile(r"""(?<![a-z])[a-z][a-z\d+.-]*://[^\s<>"|“”‘’«»、。，；）」]+""", re.I)
_MARKDOWN_LINK = re.compile(r"(!?)\[[^\]]*\]\(<?((?:[^\s()<>]|\([^\s()]*\))+)>?[^)]*\)")
_STOP_AFTER_HOST = re.compile(r"^((?:https?://)?[^/]*\w)\.$")
_REMARK = re.compile(r"\s[|#(–—-]|\s\s|\t")
# What a browser's address bar shows with spaces: a file's name, or the words of a query.
_SPACED_URL = re.compile(
    r"https?://[^\s/]+/(?:\S*[^\s/,;] [^:,;/]*\.(?:html?|php|aspx?|jsp|cfm|pdf)\S*"
    r"|\S*=[^\W\d]+(?: [^\WA-Z]+)+(?:&\S*)?)"
)
_NAME_CELL = re.compile(r"[^\W\d_][^=/&_.]*")
_HEADERS = (
    re.compile(r"(?:(?:seed|search|start|site)[ _]?)?(?:ur[li]s?|seeds?)", re.I),
    re.compile(r"web ?sites?|home ?page|links?|href|(?:web )?address|domains?|host(?:name)?s?", re.I),
    re.compile(r"sites?|page|(?:.*[\W_])?(?:ur[li]s?|seeds?|web ?sites?|home ?page|links?)(?:[\W_].*)?", re.I),
)
"""The headers that name a column of URLs, the surest first."""
_MAX_SKIP_WARNINGS = 10


class Seed(NamedTuple):
    address: Address
    has_scheme: bool = True
    template: str | None = None

    @property
    def as_given(self) -> str:
        """Text that is read as this seed again."""
        url = self.address.url
        return self.template or (url if self.has_scheme else url.partition("://")[2])

    def without(self, parameters: Collection[str]) -> "Seed":
        if not parameters:
            return self
        address = locate(without_parameters(self.address.url, parameters))
        return Seed(address, self.has_scheme, self.template and without_parameters(self.template, parameters))


class _Entry(NamedTuple):
    number: int
    text: str


def read_seeds(given: str | Path, notes: list[Note] | None = None) -> list[Seed]:
    """Return the distinct seeds in a text or a file. Messages on how a file was read are added to `notes`.

    >>> [seed.address.key for seed in read_seeds("http://a.org/x,1,b.org, c.org:81.")]
    ['a.org/x,1', 'b.org/', 'c.org:81/']
    """
    if isinstance(given, str):
        parts = _BETWEEN_SEEDS.split(given.strip(" ,"))
        return _distinct([_seed(_STOP_AFTER_HOST.sub(r"\1", part.strip("\"'<>"))) for part in parts if part])
    told: list[Note] = []
    seeds = _distinct([seed for sheet in read_file(given) for seed in _seeds_on(sheet, told)])
    if not seeds:
        raise ValueError(f"the file {str(given)!r} holds no URL" + (f" ({told[0].text})" if told else ""))
    if notes is not None:
        notes += told
    return seeds


def _seeds_on(sheet: Sheet, notes: list[Note]) -> list[Seed]:
    entries, where = _entries(sheet)
    seeds: list[Seed] = []
    skipped = []
    for number, text in entries:
        for url in _urls_in(text) or [text]:
            try:
                seeds.append(_seed(url))
            except ValueError as error:
                skipped.append(f"{sheet.name}, {sheet.unit} {number}, is skipped: {error if url else 'it has no URL'}")
            else:
                if " " in url:
                    told = f"{sheet.name}, {sheet.unit} {number}, is read as one URL with spaces: {url}"
                    notes.append(Note(told, is_warning=True))
    if len(skipped) > _MAX_SKIP_WARNINGS:
        skipped[_MAX_SKIP_WARNINGS:] = [f"{sheet.name}: {len(skipped) - _MAX_SKIP_WARNINGS:,} more entries are skipped"]
    notes += [Note(text, is_warning=True) for text in skipped]
    if seeds:
        notes.append(Note(f"Took {counted(len(_distinct(seeds)), 'seed')} from {where}{sheet.name}"))
    return seeds


def _entries(sheet: Sheet) -> tuple[list[_Entry], str]:
    """The cell or line that should hold each row's URLs, and which column that is."""
    rows = [_with_links(row) for row in sheet.rows]
    header = _header_of(rows)
    body = [row for row in rows if header is None or row.number > header.number]
    is_named = header is not None and any(map(_name_rank, header.cells))
    if header and len(header.cells) > 1 and body and (sheet.is_table or (is_named and _fills(header, body))):
        column = _best_column(header, body)
        name = repr(header.cell(column)) if header.cell(column) else column + 1
        return [_Entry(row.number, row.cell(column)) for row in body], f"column {name} of "
    is_grid = sheet.is_table and len({len(row.cells) for row in rows}) == 1
    return [entry for row in (body if is_named else rows) for entry in _own_entries(row, is_grid=is_grid)], ""


def _fills(header: Row, body: list[Row]) -> bool:
    return all(len(row.cells) >= len(header.cells) for row in body)


def _header_of(rows: list[Row]) -> Row | None:
    """The widest row above the URLs. A title may hold a URL too, if a wider row under it names the columns."""
    above: list[Row] = []
    for index, row in enumerate(rows[:TITLE_ROWS]):
        if not any(map(_has_url, row.cells)):
            above.append(row)
        elif row.width > 1 or not any(_names_columns(later) for later in rows[index + 1 : index + 3]):
            break
    return max(above, key=lambda row: row.width, default=None)


def _names_columns(row: Row) -> bool:
    return row.width > 1 and any(map(_name_rank, row.cells)) and not any(map(_has_url, row.cells))


def _best_column(header: Row, body: list[Row]) -> int:
    """Choose the column of URLs: of those with many, by the surest name, then most URLs, then most with a scheme."""
    columns = [[row.cell(n) for row in body] for n in range(max(len(row.cells) for row in body))]
    counts = [sum(map(_has_url, cells)) for cells in columns]

    def fitness(n: int) -> tuple[bool, int, int, int]:
        full = sum(bool(SCHEME.match(cell)) for cell in columns[n])
        return 2 * counts[n] >= max(counts), _name_rank(header.cell(n)), counts[n], full

    return max(range(len(columns)), key=fitness)


def _own_entries(row: Row, *, is_grid: bool) -> Iterator[_Entry]:
    """Yield the cells of a row that look most like URLs, for a sheet with no header to go by."""
    cells = list(filter(None, row.cells))
    is_split = (
        is_grid or not row.line or "\t" in row.line or row.line.startswith('"') or all(map(LIKE_URL.match, cells))
    )
    has_name_after_url = len(cells) > 1 and _NAME_CELL.fullmatch(cells[1])
    if not (is_split or has_name_after_url or (len(cells) > 1 and SCHEME.match(cells[1]))):
        yield _Entry(row.number, row.line)
        return
    whole = [cell for cell in cells if LIKE_URL.match(cell)]
    likeliest = [cell for cell in whole if SCHEME.match(cell)] or whole[:1] or list(filter(_has_url, cells))
    chosen = whole if whole == cells else likeliest
    yield from (_Entry(row.number, cell) for cell in chosen or [row.line or cells[0]])


def _name_rank(name: str) -> int:
    return next((len(_HEADERS) - n for n, pattern in enumerate(_HEADERS) if pattern.fullmatch(name)), 0)


def _with_links(row: Row) -> Row:
    linked = zip(row.cells, row.links, strict=False)
    return (
        row._replace(cells=[link if SCHEME.match(link) and not SCHEME.match(cell) else cell for cell, link in linked])
        if row.links
        else row
    )


def _has_url(text: str) -> bool:
    return bool(_URL.search(text) or LIKE_URL.match(text) or _MARKDOWN_LINK.search(text))


def _urls_in(text: str) -> list[str]:
    """A line's URLs, without its names and remarks.

    >>> _urls_in("Atlas (https://a.org/x), see data.gov"), _urls_in("a.org b.org"), _urls_in("a.org - like b.org")
    (['https://a.org/x'], ['a.org', 'b.org'], ['a.org'])
    """
    if _MARKDOWN_LINK.search(text):
        text = clean(_MARKDOWN_LINK.sub(lambda link: f" {link[2]} " if "://" in link[2] and not link[1] else " ", text))
    text = re.sub(r"\s#.*", "", text)
    full = _URL.search(text)
    if full and (spaced := _SPACED_URL.fullmatch(_REMARK.split(text[full.start() :])[0])):
        return [spaced[0]]
    parts = [part.lstrip(_QUOTES + "-") for part in _BETWEEN_SEEDS.split(text) if part]
    leading = list(takewhile(LIKE_URL.match, parts))
    if len(leading) < len(parts):
        leading = [part for part in leading if SCHEME.match(part) or is_known_host(part)]
    rest = [part for part in parts[len(leading) :] if part.strip("|:–—")]
    if leading and not (rest and SCHEME.match(rest[0])):
        # The line starts with its seeds. Only a full URL before any remark is another.
        return [url for part in leading for url in _full_urls(part) or [part]] + _full_urls(_REMARK.split(text)[0])
    return _full_urls(text) or [host for part in parts if is_known_host(host := _trimmed(part))]


def _full_urls(text: str) -> list[str]:
    return [_trimmed(url) for piece in re.split(r"[,;]+(?=https?://)", text) for url in _URL.findall(piece)]


def _trimmed(url: str) -> str:
    """A URL without the punctuation of the sentence around it."""
    url = url.rstrip(".,;:!'*`")
    is_unopened = any(url.endswith(end) and url.count(end) > url.count(start) for start, end in ("()", "[]"))
    return _trimmed(url[:-1]) if is_unopened else url


def _seed(url: str) -> Seed:
    return Seed(as_address(url), bool(SCHEME.match(url)), url if PLACEHOLDER in url else None)


def _distinct(seeds: list[Seed]) -> list[Seed]:
    return list({seed.address.key: seed for seed in seeds}.values())
