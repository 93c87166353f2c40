"""DCAT-US catalogues, which a site offers as data.json."""

from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import Any

from smartcrawler.forms.model import Submission
from smartcrawler.harvest.old_lists.page import ResultPage, Turn
from smartcrawler.harvest.platforms.json.hits import members_of, objects_in, parse_json
from smartcrawler.harvest.platforms.json.paging import next_link
from smartcrawler.harvest.platforms.protocols.dialect import Description, Dialect, Document, endpoint, not_its_own
from smartcrawler.harvest.platforms.protocols.records import files_with_formats, record_of
from smartcrawler.harvest.queries.progress import QueryProgress
from smartcrawler.harvest.records.fields import Pair, plain
from smartcrawler.pages.reply import Reply


def detect(document: Document) -> Description | None:
    return Description([endpoint("dcat", document, document.url)]) if _datasets(document.json) else None


class Dcat(Dialect):
    def request(self, query: str, values: Mapping[str, str], since: datetime | None) -> Submission:
        return self.form.submit("")

    def read(self, reply: Reply, request: Submission, listing: QueryProgress) -> ResultPage:
        catalogue = parse_json(reply.body)
        if (datasets := _datasets(catalogue)) is None:
            raise not_its_own(reply, "a DCAT catalogue")
        results = [
            record_of(_values(each), str(each.get("identifier") or each.get("@id") or ""), sent=each)
            for each in datasets
        ]
        following = next_link(members_of(catalogue), reply, request) if datasets else None
        return ResultPage(results, turn=Turn([following] if following else [], is_stated=True))


def _datasets(catalogue: Any) -> list[dict[str, Any]] | None:
    """Version 1.0 is a bare list."""
    if isinstance(catalogue, list):
        datasets = objects_in(catalogue)
        return datasets if datasets and "accessLevel" in datasets[0] else None
    listed = catalogue.get("dataset", catalogue.get("dcat:dataset")) if isinstance(catalogue, dict) else None
    return objects_in(listed) if isinstance(listed, list) else None


def _values(dataset: dict[str, Any]) -> Iterator[Pair]:
    own = {
        name.rpartition(":")[2]: plain(value) if isinstance(value, str) else value for name, value in dataset.items()
    }
    yield from files_with_formats(
        (file.get("downloadURL") or file.get("accessURL"), file.get("format") or file.get("mediaType"))
        for file in objects_in(own.pop("distribution", None))
    )
    for contact in objects_in([own.pop("contactPoint", None)]):
        yield from (("contact", plain(contact.get("fn"))), ("contact_email", plain(contact.get("hasEmail"))))
    yield from own.items()
