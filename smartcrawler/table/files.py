"""The files that a record's fields name, with what they say of each."""

import re
from collections.abc import Iterator, Mapping
from functools import cache, lru_cache
from mimetypes import MimeTypes
from typing import Any, TypedDict
from urllib.parse import unquote

from smartcrawler.pages.text import clean
from smartcrawler.pages.urls import resolve, without_keys
from smartcrawler.table.names import meanings_of, says, words_of
from smartcrawler.table.texts import first_text, is_url


class File(TypedDict, total=False):
    url: str
    name: str | None
    media_type: str | None
    size: int | None
    checksum: str | None
    """The algorithm and the digest, such as md5:9e10...."""
    path: str | None


_ENDINGS = (
    "pdf|epub|djvu|docx?|odt|rtf|txt|csv|tsv|xlsx?|ods|pptx?|zip|gz|7z|tar|parquet|geojson|gpkg|kmz|nc|tiff?|mp3|wav"
)
_DOCUMENT = re.compile(rf"(?:https?:/)?/[^\s?#]*/?[^/?#]+\.(?:{_ENDINGS})(?:[?#]\S*)?", re.I)
_ENDING = re.compile(rf"\.(?:{_ENDINGS})(?:[?#]|$)", re.I)
_PUBLICATION = re.compile(r"[^?#]+\.(?:pdf|epub|djvu|docx?|odt)(?:[?#]|$)", re.I)
"""A record's own address that ends so is its file. One that ends like a table may be that of its list."""
_MEDIA_TYPE = re.compile(r"\b(?:application|text|image|audio|video)/[\w.+-]+", re.I)
_ALGORITHMS = {32: "md5", 40: "sha1", 64: "sha256", 128: "sha512"}
_DIGEST = re.compile(r"(?:(md5|sha-?(?:1|256|512))[:=])?([\da-f]{32,128})", re.I)
_MEMBERS = {
    "url": ("downloadurl", "contenturl", "fileurl", "pdfurl", "url", "href", "link", "uri"),
    "name": ("filename", "originalfilename", "key", "name"),
    "media_type": ("mediatype", "mimetype", "contenttype", "encodingformat", "mime", "format", "type"),
    "size": ("bytesize", "sizebytes", "filesize", "size", "contentsize", "bytes", "length"),
    "checksum": ("checksum", "sha256", "sha1", "md5", "computedmd5", "hash"),
}
# The columns that a platform sets beside `file`, with one value for each file.
_BESIDE = {"name": "file name", "media_type": "format", "size": "file size", "checksum": "file checksum"}
_MAX_DEPTH = 6


def files_in(data: Mapping[str, Any], base: str) -> list[File]:
    """Return the files of a record whose address is `base`. Only what is known of each is given.

    >>> files_in({"files": [{"url": "/a/1", "size": 9, "mimetype": "text/csv"}], "logo": "/l.tif"}, "http://a.org/")
    [{'url': 'http://a.org/a/1', 'media_type': 'text/csv', 'size': 9}]
    """
    found: dict[str, File] = {}
    named: dict[str, dict[str, Any]] = {}
    if _PUBLICATION.match(base):
        found[base] = File(url=base)
    for given in (*_in_columns(data), *_within(data, is_named=False, depth=0)):
        if "url" not in given:  # some APIs describe a file in one place, and give its address in another
            named[given["name"]] = given
        elif (address := resolve(given["url"], base)) and address.url != base:
            url = without_keys(address.url)
            found[url] = _described(url, given) | found.get(url, {})
    for url, file in found.items() if named else ():
        found[url] = _described(url, named.get(unquote(url.rpartition("/")[2]), {})) | file
    return [_with_guesses(file) for file in found.values()]


def is_document(url: str) -> bool:
    """Whether an address ends like a document's or a data file's."""
    return _ENDING.search(url := url[:2100]) is not None and _DOCUMENT.fullmatch(url) is not None


def name_in(url: str) -> str:
    """Return the file name in a URL's path, or the empty string if no part of the path looks like one."""
    parts = reversed(url.partition("?")[0].split("/")[3:][-2:])
    names = (clean(unquote(part)) for part in parts)
    return next((name for name in names if re.search(r".\.(?!php|aspx?|jsp|cgi|do$)[a-z]\w{0,7}$", name, re.I)), "")


def media_type_of(name: str) -> str | None:
    return _known_types().guess_type(f"file.{name.rpartition('.')[2].lower()}", strict=False)[0]


def is_known_ending(ending: str) -> bool:
    """Whether an ending, with its dot, is that of a kind of file, and not that of a script such as get.action."""
    return bool(ending) and (media_type_of(ending) is not None or is_document(f"/file{ending}"))


def ending_of(media_type: str) -> str:
    """Return the usual ending for a media type, with its dot, or the empty string."""
    is_vague = media_type == "application/octet-stream"
    return "" if is_vague else _known_types().guess_extension(media_type, strict=False) or ""


@cache
def _known_types() -> MimeTypes:
    """Python's own table, which unlike the system's is the same everywhere."""
    types, office = MimeTypes(), "application/vnd.openxmlformats-officedocument"
    types.add_type(f"{office}.spreadsheetml.sheet", ".xlsx")
    types.add_type(f"{office}.wordprocessingml.document", ".docx")
    types.add_type("application/epub+zip", ".epub")
    types.add_type("application/geo+json", ".geojson")
    return types


def _in_columns(data: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    if not (urls := _as_list(data.get("file text") or data.get("file"))):
        return
    beside = {part: _as_list(data.get(f"{name} text") or data.get(name)) for part, name in _BESIDE.items()}
    for number, url in enumerate(urls):
        if isinstance(url, str) and is_url(url):
            yield {"url": url} | {part: values[number] for part, values in beside.items() if len(values) == len(urls)}


def _within(value: Any, *, is_named: bool, depth: int) -> Iterator[dict[str, Any]]:
    """Yield the files in a value: any address under a name for files, and elsewhere those that end like a document."""
    if isinstance(value, str):
        if (is_named and is_url(value) and " " not in value) or ("/" in value and is_document(value)):
            yield {"url": value}
    elif isinstance(value, list) and depth < _MAX_DEPTH:
        for member in value:
            yield from _within(member, is_named=is_named, depth=depth + 1)
    elif isinstance(value, dict) and depth < _MAX_DEPTH:
        if depth and (file := _as_file(value, is_named=is_named)):
            yield file
            return
        for name, member in value.items():
            may_hold = member.startswith(("http", "/")) if isinstance(member, str) else isinstance(member, (list, dict))
            if may_hold and (names_files := _names_files(name)) is not None:
                is_inside = is_named and not isinstance(member, str) and name in ("entries", "data")
                for file in _within(member, is_named=names_files or is_inside, depth=depth + 1):
                    yield {"media_type": "application/pdf"} | file if "pdf" in name.lower() else file


@lru_cache(maxsize=4096)
def _names_files(name: str) -> bool | None:
    """Whether a field is for files. None if it is for pictures, terms or other records."""
    if says(str(name), "files", "unless"):
        return None
    return any(each.field == "files" for each in meanings_of(str(name).removesuffix(" URL")))


def _as_file(described: dict[str, Any], *, is_named: bool) -> dict[str, Any] | None:
    members = {_joined(name): value for name, value in described.items() if value}
    file = {part: members[x] for part, names in _MEMBERS.items() if (x := next(filter(members.get, names), None))}
    links = described.get("links") if is_named and "size" in file else None
    address = file.get("url") or (isinstance(links, dict) and (links.get("content") or links.get("self")))
    url = file["url"] = first_text(address)
    if not url.startswith(("http", "/")):
        is_described = isinstance(file.get("name"), str) and "checksum" in file
        return {part: value for part, value in file.items() if part != "url"} if is_described else None
    is_pdf = file.get("media_type") == "application/pdf"
    return file if is_named or is_pdf or is_document(url) or members.get("rel") == "enclosure" else None


@lru_cache(maxsize=4096)
def _joined(name: str) -> str:
    return "".join(words_of(str(name)))


def _described(url: str, given: Mapping[str, Any]) -> File:
    file, kind = File(url=url), first_text(given.get("media_type"))
    if (name := first_text(given.get("name"))) and name_in(f"//x/{name}"):
        file["name"] = name
    if media_type := stated[0].lower() if (stated := _MEDIA_TYPE.search(kind)) else media_type_of(kind):
        file["media_type"] = media_type
    if (size := first_text(given.get("size"))).isdecimal() and 0 < len(size) < 16 and int(size):
        file["size"] = int(size)
    digest = _DIGEST.fullmatch(first_text(given.get("checksum")))
    if digest and len(digest[2]) in _ALGORITHMS:
        file["checksum"] = f"{_ALGORITHMS[len(digest[2])]}:{digest[2].lower()}"
    return file


def _with_guesses(file: File) -> File:
    if name := file.get("name") or name_in(file["url"]):
        file["name"] = name
        if media_type := file.get("media_type") or media_type_of(name):
            file["media_type"] = media_type
    return file


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]
