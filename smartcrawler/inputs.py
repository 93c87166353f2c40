"""Lists of seeds and queries as people give them: typed in, or saved from an editor or a spreadsheet."""

import csv
import io
import ipaddress
import re
from pathlib import Path
from typing import NamedTuple

from smartcrawler.forms.model import PLACEHOLDER
from smartcrawler.pages.encoding import decode
from smartcrawler.pages.text import clean
from smartcrawler.pages.urls import Address, host_of, resolve

_SCHEME = re.compile(r"[a-z][a-z\d+.-]*://", re.I)
_HOST = r"(?:(?:[\w-]+\.)+(?:[^\W\d][\w-]+)\.?|\d+(?:\.\d+){3}|localhost|\[[\da-f:]+\]|[\w-]+(?=:\d))(?::\d+)?"
_LIKE_URL = re.compile(rf"https?://\S|{_HOST}(?:[/?#]|$)", re.I)
# A comma separates seeds only where a new URL, or nothing, follows it.
_BETWEEN_SEEDS = re.compile(
    rf"[,;]*\s[\s,;]*|[,;]+(?=https?://|$)|,+(?={_HOST}(?:[/,]|$))(?![^/,]*\.(?:html?|php|aspx?)\b)", re.I
)
_LIST_FILE = re.compile(r"[^\s,?]*\.(?:txt|csv|tsv|lst|list|log|xlsx?|ods)|(?:[.~]{0,2}[/\\]|[a-z]:\\).*", re.I)
_URL_HEADER = re.compile(
    r"(?:(?:seed|web|site|home|start)[ _]?)?(?:urls?|seeds?|sites?|links?|page|address|domain|host)", re.I
)
_QUERY_HEADER = re.compile(
    r"(?:search[ _])?(?:quer(?:y|ies)|terms?|keywords?|search(?:es)?|entit(?:y|ies)|names?|q)", re.I
)


class Seed(NamedTuple):
    address: Address
    has_scheme: bool = True
    template: str | None = None


def as_address(text: str) -> Address:
    """The address of a URL or a bare host name, which is tried by HTTPS unless it looks local.

    >>> as_address("example.org/birds").url, as_address("127.0.0.1:8000").url
    ('https://example.org/birds', 'http://127.0.0.1:8000/')
    """
    has_scheme = _SCHEME.match(text)
    address = resolve(text if has_scheme else f"http://{text}", "about:blank")
    if address is None or not (has_scheme or _LIKE_URL.match(text)):
        raise ValueError(f"{re.sub(r'(?<=//)[^/]*@', '', text)!r} is neither an http(s) URL nor a host name")
    if has_scheme or ":" in address.site or _is_local(host_of(address.site)):
        return address
    return with_other_scheme(address)


def with_other_scheme(address: Address) -> Address:
    scheme, _, rest = address.url.partition(":")
    return address._replace(url=f"{'http' if scheme == 'https' else 'https'}:{rest}")


def read_seeds(given: str) -> list[Seed]:
    """
    >>> [seed.address.key for seed in read_seeds("http://a.org/x,1,b.org, c.org")]
    ['a.org/x,1', 'b.org/', 'c.org/']
    """
    text = _file_text(given)
    cells = [given] if text is None else _url_cells(_table(text))
    typed = [part.strip("\"'<>") for cell in cells for part in _BETWEEN_SEEDS.split(cell.strip(" ,")) if part]
    if text is not None and not typed:
        raise ValueError(f"the file {given!r} holds no URL")
    seeds = [Seed(as_address(url), bool(_SCHEME.match(url)), url if PLACEHOLDER in url else None) for url in typed]
    return list({seed.address.key: seed for seed in seeds}.values())


def read_queries(given: str) -> list[str]:
    text = _file_text(given)
    if text is None:
        return _distinct(re.split(r"[,\n]", given))
    rows = _table(text, is_table=given.lower().endswith((".csv", ".tsv")))
    named = next((n for n, cell in enumerate(rows[0]) if _QUERY_HEADER.fullmatch(cell)), None) if rows else None
    worded = (n for n, cell in enumerate(rows[-1] if rows else ()) if re.search(r"[^\W\d]{2}", cell))
    column = next(worded, 0) if named is None else named
    if queries := _distinct([row[column] for row in rows[named is not None :] if len(row) > column]):
        return queries
    raise ValueError(f"the file {given!r} holds no query")


def _distinct(texts: list[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, map(clean, texts))))


def _is_local(host: str) -> bool:
    try:
        return bool(ipaddress.ip_address(host))
    except ValueError:
        return host == "localhost" or host.endswith((".test", ".localhost"))


def _file_text(given: str) -> str | None:
    """The text of the file that `given` names, or None if it is no file name."""
    if not given or _SCHEME.match(given) or "\n" in given or len(given) > 1000:
        return None
    try:
        content = Path(given).expanduser().read_bytes()
    except (OSError, RuntimeError) as error:
        is_on_a_host = "/" in given and _LIKE_URL.match(given)
        if _LIST_FILE.fullmatch(given) and not is_on_a_host:
            raise ValueError(f"cannot read the file {given!r}: {getattr(error, 'strerror', error)}") from None
        return None
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise ValueError(f"{given!r} is a workbook; save it as CSV")
    text = decode(content, "charset=utf-16le" if content[1:2] == b"\0" else "")[0]
    return text.replace("\ufeff", "").replace("\x1a", "")


def _table(text: str, *, is_table: bool | None = None) -> list[list[str]]:
    lines = [line for line in re.split(r"\r\n?|\n", text) if line.strip() and not line.lstrip().startswith("#")]
    delimiter = lines.pop(0)[4] if lines and re.fullmatch(r"sep=.", lines[0].strip()) else None
    if is_table is None:
        is_table = bool(lines) and not _LIKE_URL.match(re.split(r"[\s,;]", lines[0].strip())[0])
    if not (is_table and lines):
        return [[cell.strip() for cell in line.strip().split("\t")] for line in lines]
    delimiter = delimiter or max(",;\t", key=lines[0].count)
    try:
        rows = list(csv.reader(io.StringIO("\n".join(lines)), delimiter=delimiter, skipinitialspace=True))
    except csv.Error as error:
        raise ValueError(f"the file is not CSV: {error}") from None
    return [[cell.strip() for cell in row] for row in rows if any(map(str.strip, row))]


def _url_cells(rows: list[list[str]]) -> list[str]:
    """The column of URLs, or where there is no header, what looks like one in each row."""
    if rows and not any(map(_LIKE_URL.match, rows[0])):
        header, *rows = rows
        if len(header) == 1:
            return [",".join(row) for row in rows]
        named = [n for n, cell in enumerate(header) if _URL_HEADER.fullmatch(cell)] or range(len(header))
        columns = [[row[n] for row in rows if len(row) > n and row[n]] for n in named]
        return max(columns, key=lambda cells: sum(bool(_LIKE_URL.match(cell)) for cell in cells))
    return [_first_urls(next(filter(_LIKE_URL.match, row), row[0])) for row in rows]


def _first_urls(line: str) -> str:
    """A line without the name or remark that follows its URLs."""
    parts = _BETWEEN_SEEDS.split(re.sub(r"\s#.*", "", line))
    return " ".join([parts[0], *filter(_LIKE_URL.match, parts[1:])])
