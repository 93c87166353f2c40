"""OAI-PMH 2.0."""

from collections.abc import Mapping
from datetime import datetime
from itertools import chain

from smartcrawler.forms.model import Form, Submission
from smartcrawler.forms.parameters import with_parameters
from smartcrawler.harvest.old_lists.page import ResultPage, Turn
from smartcrawler.harvest.platforms.json.hits import whole_number
from smartcrawler.harvest.platforms.protocols.dialect import (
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
from smartcrawler.pages.urls import parameters, resolve, without_parameters
from smartcrawler.pages.xml import Element, child, children, name_of, parse_xml, text_at

_SELECTORS = ("set", "from", "until", "metadataPrefix")
_ARGUMENTS = ("verb", "identifier", "resumptionToken", *_SELECTORS)


def detect(document: Document) -> Description | None:
    """Any of its replies will do, even an error. A set or a format that the URL names is kept."""
    if document.xml is None or name_of(document.xml) != "OAI-PMH":
        return None
    base, about = without_parameters(document.url, _ARGUMENTS), child(document.xml, "Identify")
    chosen = {name: value for name, value in parameters(document.url).items() if name in ("set", "metadataPrefix")}
    url = with_parameters(Submission("GET", base), {"verb": "ListRecords", "metadataPrefix": "oai_dc"} | chosen).url
    form = endpoint(
        "oai-pmh",
        document,
        url,
        criteria=_SELECTORS,
        has_seconds="hh" in text_at(about, "granularity"),
        tells_deletions=text_at(about, "deletedRecord") in ("persistent", "transient"),
    )
    form.collection, form.text = collection_in(url), text_at(about, "repositoryName")
    return Description([form])


class OaiPmh(Dialect):
    def __init__(self, form: Form) -> None:
        super().__init__(form)
        self.lists_changes, self.tells_deletions = True, form.interface["tells_deletions"]
        self._listing = form.submit("")
        self._base = Submission("GET", without_parameters(self._listing.url, _ARGUMENTS))

    def request(self, query: str, values: Mapping[str, str], since: datetime | None) -> Submission:
        granularity = "%Y-%m-%dT%H:%M:%SZ" if self.form.interface["has_seconds"] else "%Y-%m-%d"
        return with_parameters(self._listing, {**values, **({"from": since.strftime(granularity)} if since else {})})

    def read(self, reply: Reply, request: Submission, listing: QueryProgress) -> ResultPage:
        root = parse_xml(reply.body, reply.headers.get("content-type", ""))
        if root is None or name_of(root) != "OAI-PMH":
            raise not_its_own(reply, "OAI-PMH")
        if (error := child(root, "error")) is not None:
            if (code := error.get("code")) == "noRecordsMatch":
                listing.may_lack = listing.pages > 0 and listing.exact_total != listing.rows  # no answer to a token
                return ResultPage(turn=Turn(is_stated=True))
            raise ReplyError("expired" if code == "badResumptionToken" else "refused", f"{code}: {text_at(error)}")
        if (listed := child(root, "ListRecords")) is None:
            raise ReplyError("broken", "its reply has neither records nor an error")
        if not listing.pages:
            sent = parameters(request.url)
            listing.notes |= {"asked": {name: sent[name] for name in _SELECTORS if name in sent}, "deleted": 0}
        found = ResultPage(turn=Turn(is_stated=True))
        for record in children(listed, "record"):
            header = child(record, "header")
            if header is not None and header.get("status") == "deleted":
                found.withdrawn.append(text_at(header, "identifier"))
            else:
                found.results.append(self._result(record, listing))
        listing.notes["deleted"] += len(found.withdrawn)
        if (token := child(listed, "resumptionToken")) is not None:
            self._take_token(token, found, listing)
        return found

    def time_of(self, reply: Reply) -> str:
        return text_at(parse_xml(reply.body), "responseDate")

    def retry_otherwise(self, listing: QueryProgress, error: ReplyError) -> bool:
        """Against the standard, some servers want the list's arguments again beside its token."""
        if not str(error).startswith("badArgument") or not listing.following or listing.notes.get("repeats_arguments"):
            return False
        listing.notes["repeats_arguments"] = True
        listing.following = with_parameters(listing.following, listing.notes["asked"])
        return True

    def _take_token(self, token: Element, found: ResultPage, listing: QueryProgress) -> None:
        size = whole_number(token.get("completeListSize"))
        if size:
            found.total = Total(max(size - listing.notes["deleted"], 0))
        if (text := (token.text or "").strip()) and (size != 0 or found.results or found.withdrawn):
            asked = listing.notes["asked"] if listing.notes.get("repeats_arguments") else {}
            following = with_parameters(self._base, {"verb": "ListRecords", "resumptionToken": text, **asked})
            found.turn = Turn([following], is_stated=True)

    def _result(self, record: Element, listing: QueryProgress) -> Result:
        header, metadata = child(record, "header"), children(child(record, "metadata"))
        identifier = text_at(header, "identifier")
        own = [("oai_identifier", identifier), *(("set", text_at(spec)) for spec in children(header, "setSpec"))]
        result = record_of(chain(*map(values_in, metadata), own), identifier)
        if result.address is None:
            asked = {"metadataPrefix": listing.notes["asked"]["metadataPrefix"], "identifier": identifier}
            result.address = resolve(with_parameters(self._base, {"verb": "GetRecord", **asked}).url, "about:blank")
        return result
