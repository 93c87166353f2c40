"""The seeds in an argument or a file."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from smartcrawler.forms.model import PLACEHOLDER
from smartcrawler.inputs.addresses import HOST, LIKE_URL, SCHEME, as_address
from smartcrawler.inputs.files import Note, Row, Sheet, read_file
from smartcrawler.pages.urls import Address
from smartcrawler.plurals import counted

# A comma separates seeds only where a new URL, or nothing, follows it.
_BETWEEN_SEEDS = re.compile(
    rf"[,;]*\s[\s,;]*|[,;]+(?=https?://|$)|,+(?={HOST}(?:[/,]|$))(?![^/,]*\.(?:html?|php|aspx?)\b)", re.I
)
_URL = re.compile(r"""(?<![\w.+-])[a-z][a-z\d+.-]*://[^\s<>"|]+""", re.I)
_MARKDOWN_LINK = re.compile(r"(!?)\[[^\]]*\]\(<?((?:[^\s()<>]|\([^\s()]*\))+)>?[^)]*\)")
_REMARK = re.compile(r"\s[|#(–—-]|\s\s|\t")
# What a browser's address bar shows with spaces: a file's name, or the words of a query.
_SPACED_URL = re.compile(
    r"https?://[^\s/]+/(?:\S*[^\s/,;] [^:,;/]*\.(?:html?|php|aspx?|jsp|cfm|pdf)\S*|\S*=\w+(?: [^\WA-Z]+)+(?:&\S*)?)"
)
_HEADERS = (
    re.compile(r"(?:(?:seed|search|start|site)[ _]?)?(?:ur[li]s?|seeds?)", re.I),
    re.compile(r"(?:.*[\W_])?(?:ur[li]s?|seeds?|web ?sites?|home ?page|links?|href)(?:[\W_].*)?", re.I),
    re.compile(r"(?:(?:web|start)[ _]?)?(?:sites?|page|address|domains?|host(?:name)?s?)", re.I),
)
"""What a column of URLs is called, the surest names first."""
_NAMED_SKIPS = 10


class Seed(NamedTuple):
    address: Address
    has_scheme: bool = True
    template: str | None = None


class _Entry(NamedTuple):
    number: int
    text: str


def read_seeds(given: str, notes: list[Note] | None = None) -> list[Seed]:
    """The distinct seeds. What the user should know of how a file was read is added to `notes`.

    >>> [seed.address.key for seed in read_seeds("http://a.org/x,1,b.org, c.org")]
    ['a.org/x,1', 'b.org/', 'c.org/']
    """
    sheets = read_file(given)
    if sheets is None:
        return _distinct([_seed(part.strip("\"'<>")) for part in _BETWEEN_SEEDS.split(given.strip(" ,")) if part])
    told: list[Note] = []
    seeds = _distinct([seed for sheet in sheets for seed in _seeds_on(sheet, told)])
    if not seeds:
        raise ValueError(f"the file {given!r} holds no URL" + (f" ({told[0].text})" if told else ""))
    (notes if notes is not None else []).extend(told)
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
                    notes.append(Note(f"{sheet.name}, {sheet.unit} {number}, is read as one URL with spaces: {url}"))
    if len(skipped) > _NAMED_SKIPS:
        skipped[_NAMED_SKIPS:] = [f"{sheet.name}: {len(skipped) - _NAMED_SKIPS:,} more entries are skipped"]
    notes += [Note(text, is_warning=True) for text in skipped]
    if seeds:
        notes.append(Note(f"Took {counted(len(_distinct(seeds)), 'seed')} from {where}{sheet.name}"))
    return seeds


def _entries(sheet: Sheet) -> tuple[list[_Entry], str]:
    """The cell or line that should hold each row's URLs, and which column that is."""
    rows = [_with_links(row) for row in sheet.rows]
    first = next((n for n, row in enumerate(rows) if any(map(_has_url, row.cells))), len(rows))
    header = max(rows[:first], key=lambda row: row.width, default=None)
    body = [row for row in rows if header is None or row.number > header.number]
    is_named = header is not None and any(map(_name_rank, header.cells))
    if header and len(header.cells) > 1 and (is_named or sheet.is_table) and body:
        column = max(range(max(len(row.cells) for row in body)), key=lambda n: _fitness(header, body, n))
        name = repr(header.cell(column)) if header.cell(column) else column + 1
        return [_Entry(row.number, row.cell(column)) for row in body], f"column {name} of "
    is_grid = sheet.is_table and len({len(row.cells) for row in rows}) == 1
    return [entry for row in (body if is_named else rows) for entry in _own_entries(row, is_grid=is_grid)], ""


def _own_entries(row: Row, *, is_grid: bool) -> Iterator[_Entry]:
    """With no header to go by, a row's URLs are those of its cells that look most like one."""
    has_own_commas = row.line and "\t" not in row.line and not row.line.startswith('"') and LIKE_URL.match(row.line)
    if has_own_commas and not is_grid:
        yield _Entry(row.number, row.line)
        return
    cells = list(filter(None, row.cells))
    like = [cell for cell in cells if _has_url(cell)]
    chosen = like if len(like) == len(cells) else [cell for cell in like if _URL.search(cell)] or like[:1]
    yield from (_Entry(row.number, cell) for cell in chosen or [row.line or cells[0]])


def _fitness(header: Row, body: list[Row], column: int) -> tuple[bool, int, int, int]:
    """How surely a column holds the seeds. One of full URLs beats one that is only called 'Site'."""
    cells = [row.cell(column) for row in body]
    like, rank = sum(map(_has_url, cells)), _name_rank(header.cell(column))
    return like > 0, rank if rank > 1 else 0, sum(bool(_URL.search(cell)) for cell in cells), like + rank


def _name_rank(name: str) -> int:
    return next((len(_HEADERS) - n for n, pattern in enumerate(_HEADERS) if pattern.fullmatch(name)), 0)


def _with_links(row: Row) -> Row:
    linked = zip(row.cells, row.links, strict=False)
    return row._replace(cells=[link if SCHEME.match(link) else cell for cell, link in linked]) if row.links else row


def _has_url(text: str) -> bool:
    return bool(_URL.search(text) or LIKE_URL.match(text) or _MARKDOWN_LINK.search(text))


def _urls_in(text: str) -> list[str]:
    """A line's URLs, without its names and remarks. Beside a full URL, a bare host is part of a remark.

    >>> _urls_in("Atlas (https://a.org/x), see data.gov"), _urls_in("a.org b.org"), _urls_in("a.org - like b.org")
    (['https://a.org/x'], ['a.org', 'b.org'], ['a.org'])
    """
    if links := [url for is_image, url in _MARKDOWN_LINK.findall(text) if not is_image]:
        return links
    text = re.sub(r"\s#.*", "", text)
    full = _URL.search(text)
    if full and (spaced := _SPACED_URL.fullmatch(_REMARK.split(text[full.start() :])[0])):
        return [spaced[0]]
    parts = [part.strip("\"'<>`*") for part in _BETWEEN_SEEDS.split(text) if part]
    if all(map(LIKE_URL.match, parts)):
        return parts
    return [_trimmed(url) for url in _URL.findall(text)] or [part for part in parts if LIKE_URL.match(part)][:1]


def _trimmed(url: str) -> str:
    """A URL without the punctuation of the sentence around it."""
    url = url.rstrip(".,;:!'*`")
    return _trimmed(url[:-1]) if url.endswith(")") and url.count(")") > url.count("(") else url


def _seed(url: str) -> Seed:
    return Seed(as_address(url), bool(SCHEME.match(url)), url if PLACEHOLDER in url else None)


def _distinct(seeds: list[Seed]) -> list[Seed]:
    return list({seed.address.key: seed for seed in seeds}.values())
