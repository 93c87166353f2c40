"""SRU 1.1, 1.2 and 2.0, with queries in CQL."""

import re
from collections.abc import Mapping
from datetime import datetime

from smartcrawler.forms.model import PLACEHOLDER, Submission
from smartcrawler.forms.parameters import with_parameters
from smartcrawler.harvest.old_lists.page import ResultPage, Turn
from smartcrawler.harvest.platforms.json.hits import whole_number
from smartcrawler.harvest.platforms.protocols.dialect import (
    Cause,
    Description,
    Dialect,
    Document,
    ReplyError,
    collection_in,
    endpoint,
    not_its_own,
)
from smartcrawler.harvest.platforms.protocols.records import record_of, values_in
from smartcrawler.harvest.queries.progress import QueryProgress
from smartcrawler.harvest.records.record import Result, Total
from smartcrawler.pages.reply import Reply
from smartcrawler.pages.urls import parameters, without_parameters
from smartcrawler.pages.xml import Element, child, children, descendants, name_of, parse_xml, text_at

_ARGUMENTS = ("operation", "version", "query", "startRecord", "maximumRecords", "recordPacking", "stylesheet")
_ALL_RECORDS = "cql.allRecords=1"
_OPERATORS = ("and", "or", "not", "prox", "sortby", "any", "all", "adj", "within", "encloses")
_IDENTIFIERS = ("identifier", "999", "035")  # MARC without a 001 may have a local or a system control number
_CAUSES: dict[str, Cause] = {"1": "broken", "2": "broken", "3": "login"}  # by a diagnostic's number


def detect(document: Document) -> Description | None:
    root = document.xml
    if root is None or name_of(root) not in ("explainResponse", "searchRetrieveResponse"):
        return None
    base = without_parameters(document.url, _ARGUMENTS)
    version = text_at(root, "version") or parameters(document.url).get("version") or "2.0"
    url = with_parameters(Submission("GET", base), {"version": version, "operation": "searchRetrieve"}).url
    names = (name for index in descendants(root, "index") for name in children(child(index, "map"))[:1])
    indexes = dict.fromkeys(f"{name.get('set')}.{text_at(name)}" for name in names if name.get("set"))
    form = endpoint("sru", document, f"{url}&query={PLACEHOLDER}", criteria=indexes)
    form.collection = collection_in(without_parameters(base, ["recordSchema"]))
    form.text = text_at(next(descendants(root, "databaseInfo"), None), "title")
    return Description([form])


class Sru(Dialect):
    page_sizes = (500, 50)
    # Many servers lack the standard's index for all records, but compare text or take a bare mask.
    queries_for_all = (_ALL_RECORDS, "*", 'rec.id>"0"', 'dc.title>"0"')

    def request(self, query: str, values: Mapping[str, str], since: datetime | None) -> Submission:
        clauses = [*map(_term, query.split()), *(f"{index}={_term(value)}" for index, value in values.items())]
        asked = {"query": " and ".join(clauses) or self._queries_for_all[0], "maximumRecords": str(self._page_sizes[0])}
        return with_parameters(self.form.submit(""), asked | {"startRecord": "1"})

    def read(self, reply: Reply, request: Submission, listing: QueryProgress) -> ResultPage:
        root = parse_xml(reply.body, reply.headers.get("content-type", ""))
        if root is None or name_of(root) != "searchRetrieveResponse":
            raise not_its_own(reply, "SRU")
        records = children(child(root, "records")) or children(root, "record")
        if not records and (diagnostic := next(descendants(root, "diagnostic"), None)) is not None:
            detail = text_at(diagnostic, "message") or text_at(diagnostic, "uri")
            raise ReplyError(_CAUSES.get(text_at(diagnostic, "uri").rpartition("/")[2], "refused"), detail)
        sent, total = parameters(request.url), whole_number(text_at(root, "numberOfRecords"))
        listing.notes["is_whole"] = sent["query"] == _ALL_RECORDS or bool(listing.values)
        position = int(sent["startRecord"]) + len(records)
        goes_on = records and (position <= total if total else text_at(root, "nextRecordPosition") not in ("", "0"))
        following = [with_parameters(request, {"startRecord": str(position)})] if goes_on else []
        results = list(filter(None, map(_result, records)))
        listing.may_lack |= len(results) < len(records)
        return ResultPage(results, Total(total) if total else None, Turn(following, is_stated=True))

    def is_whole(self, listing: QueryProgress) -> bool:
        return bool(listing.notes.get("is_whole"))

    def retry_otherwise(self, listing: QueryProgress, error: ReplyError) -> bool:
        """A diagnostic is about the query, unless it names the number of records."""
        if error.cause == "refused" and not re.search(r"(?i)maximum|too many|status", str(error)):
            return not (listing.pages or listing.query or listing.values) and self.try_next_query_for_all()
        return super().retry_otherwise(listing, error)


def _term(text: str) -> str:
    """
    >>> [_term(text) for text in ("owl", "not", 'a" or b*')]
    ['owl', '"not"', '"a\\\\" or b\\\\*"']
    """
    escaped = re.sub(r'(["\\*?^])', r"\\\1", text)
    return text if text.isalnum() and text.lower() not in _OPERATORS else f'"{escaped}"'


def _result(record: Element) -> Result | None:
    """None for a diagnostic in a record's place."""
    packed = child(record, "recordData")
    content = next(iter(children(packed)), None)
    if content is None and packed is not None:
        content = parse_xml((packed.text or "").strip().encode())
    if content is None or name_of(content) in ("diagnostic", "diagnostics"):
        return None
    result = record_of(values_in(content), text_at(record, "recordIdentifier"))
    own = (repr(result.data[name]) for name in _IDENTIFIERS if name in result.data)
    result.identifier = result.identifier or next(own, "")
    return result
