"""Collections of the IIIF Presentation API, versions 2 and 3. A record is a manifest."""

from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import Any

from smartcrawler.forms.model import Submission
from smartcrawler.harvest.listing import Failure, ListPage, ResultList, SourceRequest
from smartcrawler.harvest.paginators import Folder, Tree
from smartcrawler.harvest.platforms.base import Api, Description, Document, Signs, json_in, not_its_own
from smartcrawler.harvest.platforms.json.hits import objects_in
from smartcrawler.harvest.platforms.paths import first_text, in_json, readable
from smartcrawler.harvest.platforms.software import About
from smartcrawler.harvest.platforms.values import page_at, record_of
from smartcrawler.harvest.records.fields import Fields, Pair, as_list, first_string, strings_in
from smartcrawler.harvest.records.record import Record, Result
from smartcrawler.pages.reply import Reply

_MEMBERS = ("members", "items", "collections", "manifests")
_CANVASES = ("sequences", "items", "structures")  # a manifest's pages, of which only the pictures are kept
_PICTURES = 'sequences[].canvases[].images[].resource."@id" || items[].items[].items[].body.id'
_TEXTS = {
    "title": "label",
    "description": "summary || description",
    "attribution": "attribution || requiredStatement.value",
}


class Iiif(Api):
    name, title, rank, has_details = "iiif", "IIIF", 65, True
    about = About(route="a collection and those within it, and then each manifest")
    signs = Signs(
        url=r"/iiif\b[^?]*\b(?:collections?|top)\b(?![^?]*\.html)|/collection/top(?:\.json)?$",
        label="iiif(?: collection)?",
        tag="iiif",
    )
    accept = "application/ld+json,application/json,*/*;q=0.8"

    @classmethod
    def detect(cls, document: Document) -> Description | None:
        answer = document.json
        is_iiif = isinstance(answer, dict) and "iiif.io/api/presentation" in str(answer.get("@context"))
        if not is_iiif:
            return None
        return Description([cls.new_endpoint(document.page_url, document.url)] if _is("Collection", answer) else [])

    def first_request(self, query: str, values: Mapping[str, str], since: datetime | None) -> Submission:
        return self.endpoint.submit("")

    def parse(self, reply: Reply, request: Submission, listing: ResultList) -> ListPage | Failure:
        if not _is("Collection", answer := json_in(reply)) or reply.status >= 300:
            return not_its_own(reply, "a IIIF collection")
        members = list(_members_of(answer))
        pages = (_id_of(answer.get(name)) for name in ("first", "next"))
        inner = (_id_of(each) for each in members if _is("Collection", each) and not any(_members_of(each)))
        tree = (listing.tree or Tree(frozenset([request.url]))).with_folders(
            map(Folder, filter(None, [*pages, *inner])), reply.url
        )
        manifests = [_result(each, reply.url) for each in members if not _is("Collection", each)]
        return ListPage(manifests, next=tree.next_folder(), is_vouched=not tree.waiting)

    def details_request(self, record: Record) -> SourceRequest:
        return SourceRequest(Submission("GET", _id_of(record.data) or record.url), self.headers)

    def read_details(self, reply: Reply, record: Record) -> Result | None:
        if not _is("Manifest", manifest := json_in(reply)):
            return None
        result = _result(manifest, reply.url)
        result.title = result.title or record.title
        return result


def _is(kind: str, resource: Any) -> bool:
    return kind in first_text(in_json('type || "@type"', resource))


def _id_of(link: Any) -> str:
    first = next(iter(as_list(link)), None)
    return first_text(in_json('id || "@id"', first) if isinstance(first, dict) else first)


def _members_of(collection: Fields) -> Iterator[Fields]:
    """Yield a collection's members, with those of the collections that it spells out."""
    for name in _MEMBERS:
        for member in objects_in(collection.get(name)):
            typed = {"@type": "sc:Collection"} | member if name == "collections" else member
            yield typed
            yield from _members_of(typed) if _is("Collection", typed) else ()


def _result(manifest: Fields, base: str) -> Result:
    page = _id_of(manifest.get("homepage") or manifest.get("related")) or _id_of(manifest)
    sent = {name: value for name, value in manifest.items() if name not in _CANVASES}
    return record_of(_values(manifest), _id_of(manifest), page_at(page, base), sent=sent)


def _values(manifest: Fields) -> Iterator[Pair]:
    """A text may be given in several languages. A label is taken in the first."""
    yield from ((name, readable(strings_in(in_json(path, manifest)))) for name, path in _TEXTS.items())
    for pair in objects_in(manifest.get("metadata")):
        yield first_string(pair.get("label")), readable(strings_in(pair.get("value")))
    yield "rights", _id_of(manifest.get("rights") or manifest.get("license"))
    files = [*map(_id_of, as_list(manifest.get("rendering") or [])), *(in_json(_PICTURES, manifest) or ())]
    yield from (("file", url) for url in files)
