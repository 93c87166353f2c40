"""OpenSearch 1.1, with results in Atom or RSS."""

from collections.abc import Mapping
from datetime import datetime
from urllib.parse import urljoin

from smartcrawler.forms.declared import UrlTemplate, url_templates
from smartcrawler.forms.detection import speaks_of_a_collection
from smartcrawler.forms.model import PLACEHOLDER, Form, Submission
from smartcrawler.forms.parameters import with_parameters
from smartcrawler.forms.safety import objection
from smartcrawler.harvest.old_lists.page import ResultPage, Turn
from smartcrawler.harvest.paginators import named_counter, stepped
from smartcrawler.harvest.platforms.protocols.dialect import (
    Description,
    Dialect,
    Document,
    ReplyError,
    endpoint,
    not_its_own,
    turn_to,
)
from smartcrawler.harvest.platforms.protocols.feeds import entry_result, feed_in
from smartcrawler.harvest.queries.progress import QueryProgress
from smartcrawler.pages.reply import Reply
from smartcrawler.pages.xml import name_of, parse_xml, text_at


def detect(document: Document) -> Description | None:
    """A description gives its search for people, and the first of those for programs, Atom before RSS."""
    root = document.xml
    if root is None or name_of(root) not in ("OpenSearchDescription", "SearchPlugin"):
        return None
    templates = url_templates(root, document.url)
    for_people = (template.as_form(document.page_url) for template in templates if "html" in template.type)
    feeds = (template for kind in ("atom", "rss") for template in templates if kind in template.type)
    says = f"{text_at(root, 'ShortName')} {text_at(root, 'Description')}"
    for_programs = (_form(document, template, says) for template in feeds)
    forms = [form for found in (for_people, for_programs) if (form := next(filter(None, found), None))]
    return Description(forms)


def answering(document: Document, pattern: str) -> Form | None:
    """The endpoint behind a URL with a place for the query, if it has answered with a feed."""
    feed = feed_in(document.xml)
    template = UrlTemplate(urljoin(document.url, pattern).replace(PLACEHOLDER, "{searchTerms}"), "")
    return _form(document, template, feed.title) if feed else None


def _form(document: Document, template: UrlTemplate, says: str) -> Form | None:
    is_database = template.criteria or "opds" in template.type or speaks_of_a_collection(says)
    try:
        form = endpoint(
            "opensearch",
            document,
            template.expanded({"searchTerms": PLACEHOLDER}),
            criteria=template.criteria,
            role="database" if is_database else "site_search",
            template=list(template),
        )
    except ValueError:
        return None
    form.encoding = template.encoding
    return form if form.query_field and not objection(form) else None


class OpenSearch(Dialect):
    page_sizes = (500, 50)
    queries_for_all = ("", "*")

    def __init__(self, form: Form) -> None:
        super().__init__(form)
        self._template = UrlTemplate(*form.interface["template"])

    def request(self, query: str, values: Mapping[str, str], since: datetime | None) -> Submission:
        return with_parameters(self._page(query, self._page_sizes[0], rows=0, pages=0), values)

    def read(self, reply: Reply, request: Submission, listing: QueryProgress) -> ResultPage:
        root = parse_xml(reply.body, reply.headers.get("content-type", ""))
        if (feed := feed_in(root)) is None or reply.status >= 300:
            is_refusal = root is not None and reply.page is None and reply.status < 300
            raise ReplyError("refused", text_at(root)) if is_refusal else not_its_own(reply, "a feed")
        found = ResultPage([entry_result(entry, reply.url) for entry in feed.entries], feed.total)
        rows = len(found.results)
        is_short = rows * listing.pages < listing.rows
        if rows and (following := feed.link("next")):
            found.turn = turn_to(following, reply.url)._replace(is_stated=False)
        elif rows and found.has_more(listing) is not False and not (is_short and not feed.total):
            found.turn = Turn(self._following(request, listing, rows))
        return found

    def is_whole(self, listing: QueryProgress) -> bool:
        """The standard does not say what the empty query lists."""
        return False

    def retry_otherwise(self, listing: QueryProgress, error: ReplyError) -> bool:
        if "count" not in self._template.variables:
            del self._page_sizes[1:]
        return super().retry_otherwise(listing, error)

    def _following(self, request: Submission, listing: QueryProgress, rows: int) -> list[Submission]:
        """A server may give fewer rows than it was asked for, and so later pages ask for as many as the first had."""
        if self._template.variables.isdisjoint(("startIndex", "startPage")):
            counter = named_counter(request, rows)
            return [stepped(request, counter)] if counter else []
        size = listing.notes.setdefault("page_size", rows)
        following = self._page(listing.query, size, listing.rows + rows, listing.pages + 1)
        return [with_parameters(following, listing.notes.get("values", {}))]

    def _page(self, query: str, size: int, rows: int, pages: int) -> Submission:
        template = self._template
        place = {"startIndex": str(template.first_index + rows)}
        if "startIndex" not in template.variables:
            place = {"startPage": str(template.first_page + pages)}
        pattern = template.expanded({"searchTerms": PLACEHOLDER, "count": str(size), **place})
        return Form.from_pattern(self.form.url, pattern, template.encoding).submit(query or self._queries_for_all[0])
