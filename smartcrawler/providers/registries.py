"""Registries, which name databases directly."""

import json
import re
from abc import abstractmethod
from collections.abc import Iterable, Iterator
from io import BytesIO
from itertools import takewhile
from typing import Any

from smartcrawler.compat import zstd
from smartcrawler.pages.text import clean
from smartcrawler.pages.words import STOP_WORDS, fold, is_unspaced, stem, unaccented, without_stop_words, words
from smartcrawler.providers.base import Answer, Hit, Provider, ProviderError, Query, hits_in

_PAGE_SIZE = 100
_MIN_PREFIX_LENGTH = 4  # a shorter one would match unrelated words
_ENDPOINT_TYPES = (
    *("ckan:package-search", "arcgis:rest:services", "csw202", "oaipmh20", "dcatus11", "ogcrecordsapi"),
    *("stacserverapi", "ogc:features", "wms130", "wms111", "sparql", "opensearch", "sru"),
)
_MAX_ENDPOINTS = 2  # tried for one catalogue
_MAX_LIST_BYTES = 512 * 2**20  # unpacked; the list has 39 MB


class DataCite(Provider):
    """Research data repositories, with those of re3data.

    Its index does not stem, so after the words themselves it is asked for their prefixes, as in 'bird*'.
    A cursor is a page's number, with '*' before it in that second list.
    """

    name = "datacite"
    public_url = "https://api.datacite.org/reference-repositories"
    max_calls = 50
    kinds = frozenset({"keyword", "related"})
    describes_sites = True

    def parameters(self, query: Query) -> dict[str, str | int]:
        # Elasticsearch would read any punctuation as an operator, and requires even stop words.
        typed = re.findall(r"[^\s!-/:-@\[-`{-~]+", fold(query.text))
        asked = [word for word in typed if word not in STOP_WORDS] or typed
        text = " ".join(map(_as_prefix, asked) if query.cursor.startswith("*") else asked)
        if query.cursor.startswith("*") and len(asked) == 1:  # a bare query leaves out the keywords, which have a case
            text = " OR ".join(dict.fromkeys([text, f"keyword:{text}", f"keyword:{text.capitalize()}"]))
        return {"query": text, "page[size]": _PAGE_SIZE, "page[number]": query.cursor.lstrip("*") or 1}

    def answer(self, query: Query, reply: Any) -> Answer:
        entries = (entry.get("attributes") or {} for entry in reply["data"])
        hits = hits_in([{**entry, "title": entry.get("name"), "about": _about(entry)} for entry in entries], "about")
        star, page = "*" if query.cursor.startswith("*") else "", int(query.cursor.lstrip("*") or 1)
        if reply["data"] and page < int(reply.get("meta", {}).get("totalPages", 0)):
            return Answer(query, hits, f"{star}{page + 1}")
        has_prefixes = "*" in str(self.parameters(query._replace(cursor="*1"))["query"])
        return Answer(query, hits, "*1" if has_prefixes and not star and query.kind == "keyword" else None)


class BioTools(Provider):
    """The databases of the life sciences in ELIXIR's registry."""

    name = "biotools"
    public_url = "https://bio.tools/api/tool/"
    max_calls = 20
    kinds = frozenset({"keyword", "related"})
    describes_sites = True

    def parameters(self, query: Query) -> dict[str, str | int]:
        # It requires even stop words, reads an apostrophe as a quotation mark, and lists all for an empty query.
        asked = " ".join(without_stop_words(query.text) or words(query.text)) or "none"
        wanted = {"format": "json", "q": asked, "toolType": '"Database portal"', "sort": "score"}
        return {**wanted, "per_page": _PAGE_SIZE, "page": query.cursor or 1}

    def answer(self, query: Query, reply: Any) -> Answer:
        hits = [
            Hit(
                tool.get("homepage"),
                tool.get("name"),
                _described(tool, [x.get("term") for x in tool.get("topic") or ()]),
            )
            for tool in reply["list"]
        ]
        return Answer(query, hits, str(int(query.cursor or 1) + 1) if reply.get("next") else None)


class _FileRegistry(Provider):
    """A registry that is one file, which is downloaded, kept and searched here."""

    public_interval = 0.0
    max_calls = 40
    kinds = frozenset({"keyword", "related"})
    is_download = describes_sites = True

    @property
    def headers(self) -> dict[str, str]:
        return {"Accept": "*/*"}

    def url_for(self, query: Query) -> str:
        return self.url

    def parameters(self, query: Query) -> dict[str, str | int]:
        return {}

    def answer(self, query: Query, reply: Any) -> Answer:
        asked = without_stop_words(query.text) or words(query.text)
        ranked = sorted(_matches(self._entries(reply, asked), asked), key=lambda match: -match[0]) if asked else []
        end = int(query.cursor or 0) + _PAGE_SIZE
        return Answer(
            query, [hit for _, hit in ranked[end - _PAGE_SIZE : end]], str(end) if end < len(ranked) else None
        )

    @abstractmethod
    def _entries(self, reply: Any, asked: list[str]) -> Iterator[tuple[Hit, Iterable[object]]]:
        """Yield the live entries that may have these words, each with its tags."""


class Portals(_FileRegistry):
    """Dateno's list of data catalogues."""

    name = "portals"
    public_url = "https://raw.githubusercontent.com/datenoio/dataportals-registry/main/data/datasets/catalogs.jsonl.zst"

    def is_whole(self, body: bytes) -> bool:
        try:
            return _unpacked(body).startswith(b"{")
        except ProviderError:
            return False

    def _decode(self, body: bytes) -> bytes:
        return _unpacked(body)

    def _entries(self, reply: bytes, asked: list[str]) -> Iterator[tuple[Hit, Iterable[object]]]:
        for entry in map(json.loads, _lines_with(reply, max(map(_root, asked), key=len))):
            if entry.get("status", "active") == "active":
                yield _hit(entry, "link")._replace(endpoints=_endpoints(entry)), entry.get("tags") or ()


class Bioregistry(_FileRegistry):
    """The resources that give out identifiers in the life sciences, without the ontologies."""

    name = "bioregistry"
    public_url = "https://raw.githubusercontent.com/biopragmatics/bioregistry/main/exports/registry/registry.json"

    def is_whole(self, body: bytes) -> bool:
        return body.startswith(b"{") and body.endswith((b"\n}", b"\n}\n"))

    def _entries(self, reply: Any, asked: list[str]) -> Iterator[tuple[Hit, Iterable[object]]]:
        for entry in reply.values():
            if not (entry.get("deprecated") or "obofoundry" in (entry.get("mappings") or ())):
                yield _hit(entry, "homepage"), entry.get("keywords") or ()


def _hit(entry: dict[str, Any], url_field: str) -> Hit:
    url, name, description = (clean(str(entry.get(field) or "")) for field in (url_field, "name", "description"))
    return Hit(url, name, description)


def _described(entry: dict[str, Any], subjects: Iterable[object]) -> str:
    return " ".join(str(text) for text in (entry.get("description"), *subjects) if text)


def _about(entry: dict[str, Any]) -> str:
    """Return a repository's description with its keywords and subjects."""
    terms = (each for name in ("keyword", "subject") if isinstance(listed := entry.get(name), list) for each in listed)
    named = (each.get("text") or each.get("name") if isinstance(each, dict) else each for each in terms)
    return _described(entry, named)


def _root(word: str) -> str:
    """The start that a word shares with its other forms."""
    shared = takewhile(lambda pair: unaccented(pair[0]) == pair[1], zip(word, stem(word), strict=False))
    return word[: len(list(shared))] or word


def _as_prefix(word: str) -> str:
    """Turn a word into a wildcard query for all its forms, unless the prefix would be too short.

    >>> [_as_prefix(word) for word in ("birds", "chemistry", "cat")]
    ['bird*', 'chemistr*', 'cat']
    """
    prefix = _root(word)
    return f"{prefix}*" if len(prefix) >= _MIN_PREFIX_LENGTH and not is_unspaced(word) else word


def _unpacked(body: bytes) -> bytes:
    try:
        with zstd.open(BytesIO(body)) as file:
            return file.read(_MAX_LIST_BYTES)
    except (zstd.ZstdError, EOFError) as error:
        raise ProviderError("its file is not whole, or not Zstandard") from error


def _matches(entries: Iterable[tuple[Hit, Iterable[object]]], asked: list[str]) -> Iterator[tuple[int, Hit]]:
    """Yield the entries that have every word, each with a weight: the name counts most, and then the tags."""
    stems = set(map(stem, asked))
    for hit, listed in entries:
        tags = " ".join(map(str, listed))
        in_name, in_tags, in_description = (set(map(stem, words(text))) for text in (hit.title, tags, hit.snippet))
        if stems <= in_name | in_tags | in_description:
            weight = 3 * len(stems & in_name) + 2 * len(stems & in_tags) + len(stems & in_description)
            yield weight, hit._replace(snippet=f"{hit.snippet} {tags}")


def _endpoints(entry: dict[str, Any]) -> tuple[str, ...]:
    urls = {
        str(each.get("type")): str(each.get("url")) for each in entry.get("endpoints") or () if isinstance(each, dict)
    }
    return tuple(urls[kind] for kind in _ENDPOINT_TYPES if kind in urls)[:_MAX_ENDPOINTS]


def _lines_with(listed: bytes, start: str) -> Iterator[bytes]:
    """Return the lines that contain `start` in any usual case. Parsing all lines would take a second."""
    lowered, spans = listed.lower(), set()
    for spelling in {form.encode().lower() for form in (start, unaccented(start), start.title(), start.upper())}:
        end = 0
        while (at := lowered.find(spelling, end)) >= 0:
            end = lowered.find(b"\n", at) + 1 or len(lowered)
            spans.add((lowered.rfind(b"\n", 0, at) + 1, end))
    return (listed[first:last] for first, last in sorted(spans))
