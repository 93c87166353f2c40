"""OPDS catalogues: version 1 in Atom, and version 2 in JSON."""

import re
from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import Any, NamedTuple
from urllib.parse import quote, urljoin

from smartcrawler.forms.model import PLACEHOLDER, Form, Submission
from smartcrawler.forms.safety import is_harmless
from smartcrawler.harvest.old_lists.page import ResultPage
from smartcrawler.harvest.platforms.json.hits import objects_in, parse_json, whole_number
from smartcrawler.harvest.platforms.protocols.dialect import (
    Description,
    Dialect,
    Document,
    ReplyError,
    endpoint,
    not_its_own,
    turn_to,
)
from smartcrawler.harvest.platforms.protocols.feeds import FeedLink, entry_result, feed_in, links_of
from smartcrawler.harvest.platforms.protocols.records import record_of
from smartcrawler.harvest.queries.progress import QueryProgress
from smartcrawler.harvest.records.fields import plain
from smartcrawler.harvest.records.record import Result, Total
from smartcrawler.pages.links import Link
from smartcrawler.pages.reply import Reply
from smartcrawler.pages.urls import locate, resolve
from smartcrawler.pages.xml import Element, parse_xml, text_at

_CRAWLABLE = "http://opds-spec.org/crawlable"
_ALL = re.compile(
    r"(?:all|alle|tous|toutes|todos|tutti|wszystkie|все)(?: (?:les |los |i )?(?:books|publications|titles|bücher|livres"
    r"|libros|libri|boeken|книги))?|全部|すべて",
    re.I,
)
_BY_TITLE = re.compile(r"alphabet|\b(?:titles?|books|catalog(?:ue)?|publications)$|a-z", re.I)
_FEEDS = 20_000  # that may wait to be read


class _Catalogue(NamedTuple):
    """One feed, of either version."""

    title: str
    publications: list[Result]
    sections: list[FeedLink]
    links: list[FeedLink]
    total: Total | None

    def link(self, rel: str) -> FeedLink | None:
        return next((link for link in self.links if link.rel == rel), None)


def detect(document: Document) -> Description | None:
    catalogue = _catalogue(document.xml, document.json, document.url)
    if catalogue is None or not any("opds" in link.type + link.rel for link in catalogue.links + catalogue.sections):
        return None
    searches = [
        link._replace(href=urljoin(document.url, link.href)) for link in catalogue.links if link.rel == "search"
    ]
    patterns = (re.sub(r"\{\?query\b[^}]*\}", "?query={query}", link.href) for link in searches)
    pattern = next((p for p in (p.replace("{searchTerms}", PLACEHOLDER) for p in patterns) if PLACEHOLDER in p), None)
    form = endpoint("opds", document, pattern or document.url, root=document.url)
    form.action, form.text = document.url.partition("?")[0], catalogue.title
    described = (resolve(link.href, document.url) for link in searches if "opensearch" in link.type and not pattern)
    return Description([form], [Link(address, kind="opensearch") for address in described if address])


class Opds(Dialect):
    """Reads the feed that has every publication, or else all the feeds that the root leads to."""

    may_repeat = True

    def __init__(self, form: Form) -> None:
        super().__init__(form)
        self.headers = {"Accept": "application/atom+xml,application/opds+json,*/*;q=0.8"}

    def request(self, query: str, values: Mapping[str, str], since: datetime | None) -> Submission:
        if query and self.form.pattern:
            return Submission("GET", self.form.pattern.replace(PLACEHOLDER, quote(query, safe="")))
        return Submission("GET", self.form.interface["root"])

    def read(self, reply: Reply, request: Submission, listing: QueryProgress) -> ResultPage:
        catalogue = _catalogue(parse_xml(reply.body), parse_json(reply.body), reply.url)
        notes = listing.notes
        if not listing.pages:
            notes |= {"seen": [request.url], "waiting": [], "rank": "general", "is_whole": False}
        if catalogue is None or reply.status >= 300:
            raise not_its_own(reply, "an OPDS feed")
        notes["is_whole"] |= notes["rank"] == "all" and bool(catalogue.publications)
        if notes["is_whole"] or listing.query:
            notes["waiting"] = []
        else:
            self._queue(self._sections(catalogue, notes["rank"]), reply.url, notes)
        if following := catalogue.link("next"):
            self._queue([(following.href, notes["rank"])], reply.url, notes)
        total = catalogue.total if notes["is_whole"] or listing.query else None
        return ResultPage(catalogue.publications, total, turn_to(self._next_feed(notes), reply.url))

    def is_whole(self, listing: QueryProgress) -> bool:
        return bool(listing.notes.get("is_whole"))

    def retry_otherwise(self, listing: QueryProgress, error: ReplyError) -> bool:
        """A section that is closed to guests, such as a reader's own shelf, is passed over."""
        if not listing.pages or listing.notes["is_whole"] or error.cause == "broken" or not listing.notes["waiting"]:
            return False
        listing.following = Submission("GET", self._next_feed(listing.notes) or "")
        return True

    def _sections(self, catalogue: _Catalogue, rank: str) -> list[tuple[str, str]]:
        """Those that may have everything come first. Under an author or a subject, 'All' does not mean that."""
        ranked = [(link.href, "all") for link in catalogue.links if link.rel == _CRAWLABLE]
        for link in catalogue.sections:
            own = "all" if _ALL.fullmatch(link.title) else "general" if _BY_TITLE.search(link.title) else "part"
            is_general = own != "general" or not re.search(
                r"recent|new|popular|hot|read|random|rated", link.title, re.I
            )
            ranked.append((link.href, own if rank != "part" and is_general else "part"))
        return sorted(ranked, key=lambda section: ("all", "general", "part").index(section[1]))

    def _queue(self, sections: list[tuple[str, str]], base: str, notes: dict[str, Any]) -> None:
        seen, site, fresh = set(notes["seen"]), locate(base).site, []
        for href, rank in sections:
            address = resolve(href, base)
            if address and address.url not in seen and address.site == site and is_harmless(address):
                seen.add(address.url)
                fresh.append([address.url, rank])
        notes["seen"], notes["waiting"] = sorted(seen), [*fresh, *notes["waiting"]][:_FEEDS]

    def _next_feed(self, notes: dict[str, Any]) -> str | None:
        url, notes["rank"] = notes["waiting"].pop(0) if notes["waiting"] else (None, "part")
        return url


def _catalogue(root: Element | None, parsed: Any, url: str) -> _Catalogue | None:
    if feed := feed_in(root):
        sections = [_as_section(entry) for entry in feed.entries]
        publications = [entry_result(e, url) for e, section in zip(feed.entries, sections, strict=True) if not section]
        return _Catalogue(feed.title, publications, list(filter(None, sections)), feed.links, feed.total)
    if not (isinstance(parsed, dict) and isinstance(about := parsed.get("metadata"), dict) and "links" in parsed):
        return None
    groups = [parsed, *objects_in(parsed.get("groups"))]
    publications = [_publication(each, url) for group in groups for each in objects_in(group.get("publications"))]
    sections_ = [link for group in groups for link in _json_links(group.get("navigation"))]
    sections_ += [link for group in groups[1:] for link in _json_links(group.get("links")) if link.rel == "self"]
    total = whole_number(about.get("numberOfItems"))
    links = list(_json_links(parsed["links"]))
    return _Catalogue(plain(about.get("title")), publications, sections_, links, Total(total) if total else None)


def _as_section(entry: Element) -> FeedLink | None:
    """An entry that leads to another feed. A publication may link to related feeds too."""
    links = links_of(entry)
    if any("/acquisition" in link.rel for link in links):
        return None
    feeds = (x for x in links if "atom" in x.type and "type=entry" not in x.type and x.rel != "related")
    return next((link._replace(title=text_at(entry, "title")) for link in feeds), None)


def _json_links(links: Any) -> Iterator[FeedLink]:
    for link in objects_in(links):
        for rel in link["rel"] if isinstance(link.get("rel"), list) else [link.get("rel", "")]:
            yield FeedLink(*(str(part or "") for part in (link.get("href"), rel, link.get("type"), link.get("title"))))


def _publication(publication: dict[str, Any], base: str) -> Result:
    about, links = (
        next(iter(objects_in([publication.get("metadata")])), {}),
        list(_json_links(publication.get("links"))),
    )
    sent = {name: value for name, value in publication.items() if name != "metadata"} | about
    files = (resolve(link.href, base) for link in links if "/acquisition" in link.rel)
    page = next((resolve(link.href, base) for link in links if link.rel == "alternate" and "html" in link.type), None)
    identifier = str(about.get("identifier") or next((link.href for link in links if link.rel == "self"), ""))
    return record_of([*about.items(), *(("file", file.url) for file in files if file)], identifier, page, sent=sent)
