"""Which endpoint a reply comes from, or leads to."""

from smartcrawler.forms.model import Form
from smartcrawler.harvest.platforms.json.hits import parse_json
from smartcrawler.harvest.platforms.protocols import ckan, dcat, json_api, oai_pmh, opds, opensearch, sru, wordpress
from smartcrawler.harvest.platforms.protocols.dialect import Description, Document
from smartcrawler.harvest.platforms.protocols.feeds import feed_in
from smartcrawler.pages.links import Link
from smartcrawler.pages.reply import Reply
from smartcrawler.pages.urls import resolve
from smartcrawler.pages.xml import parse_xml

_DETECTORS = (oai_pmh.detect, sru.detect, opensearch.detect, opds.detect, ckan.detect, wordpress.detect, dcat.detect)


def describe(reply: Reply, page_url: str, key: str, *, takes_any_list: bool = True) -> Description | None:
    """None unless the reply is an endpoint's. Any JSON list is taken for one only where an endpoint was expected.

    `key` is that of the URL which was requested.
    """
    document = _document(reply, page_url)
    detectors = (*_DETECTORS, _searchable_feed, *([json_api.detect] if takes_any_list else []))
    try:
        found = next(filter(None, (detect(document) for detect in detectors)), None) if document else None
    except ValueError:  # it names an address that is none
        return None
    for form in found.forms if found else ():
        form.described_at = key
    return found


def answering(reply: Reply, form: Form) -> Form | None:
    """The endpoint that has answered a form's query in XML."""
    document = _document(reply, form.url) if reply.body.lstrip()[:1] not in b"[{" else None
    if document is None or document.xml is None:
        return None
    if known := oai_pmh.detect(document) or sru.detect(document):
        return known.forms[0]
    return opensearch.answering(document, form.template) if form.template else None


def _document(reply: Reply, page_url: str) -> Document | None:
    """Some servers call their XML or JSON a page."""
    start = reply.body[:1000].lower()
    if reply.page and (b"<html" in start or not start.lstrip().startswith((b"<?xml", b"<opensearch", b"{"))):
        return None
    parsed = parse_json(reply.body)
    root = parse_xml(reply.body, reply.headers.get("content-type", "")) if parsed is None else None
    return None if root is None and parsed is None else Document(reply.url, page_url, root, parsed, reply)


def _searchable_feed(document: Document) -> Description | None:
    feed = feed_in(document.xml)
    searches = (link for link in feed.links if link.rel == "search" and "opensearch" in link.type) if feed else ()
    address = next((resolve(link.href, document.url) for link in searches), None)
    return Description(links=[Link(address, kind="opensearch")]) if address else None
