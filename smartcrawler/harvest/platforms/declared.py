"""Runs a platform that is declared in a TOML file."""

import re
from collections.abc import Iterator, Mapping
from datetime import datetime, timedelta
from typing import Any, ClassVar
from urllib.parse import quote

from lxml import etree

from smartcrawler.forms.detection import speaks_of_a_collection
from smartcrawler.forms.endpoint import Endpoint
from smartcrawler.forms.model import PLACEHOLDER, Submission
from smartcrawler.forms.parameters import parameters_of, with_parameters
from smartcrawler.harvest.listing import Failure, ListPage, ResultList, is_usual_limit
from smartcrawler.harvest.paginators import Offset, PageNumber, Place
from smartcrawler.harvest.platforms.base import Api, Description, Document, not_its_own, xml_in
from smartcrawler.harvest.platforms.declaration import Declaration, Detection, read_declaration
from smartcrawler.harvest.platforms.json.hits import members_of, objects_in, parse_json, whole_number
from smartcrawler.harvest.platforms.json.paging import next_url
from smartcrawler.harvest.platforms.values import record_of, values_in
from smartcrawler.harvest.records.fields import Pair, as_list, plain
from smartcrawler.harvest.records.record import Result, Total
from smartcrawler.pages.links import Link
from smartcrawler.pages.reply import Reply
from smartcrawler.pages.urls import locate, resolve
from smartcrawler.pages.xml import text_at

_LUCENE_SIGNS = re.compile(r'([-+&|!(){}\[\]^"~*?:\\/]|\b(?=(?:AND|OR|NOT)\b))')


def declared_platform(file_name: str, text: str) -> type[Api]:
    """Make the platform that a file declares, under the file's name. Raises BadInputError."""
    read = read_declaration(file_name, text)

    class Platform(Declared):
        declaration, name, title, rank, signs = read, file_name.removesuffix(".toml"), read.title, read.rank, read.signs
        page_sizes = read.request.page_size.sizes if read.request.page_size else ()
        lists_changes = read.request.changes is not None

    return Platform


class Declared(Api):
    declaration: ClassVar[Declaration]

    @classmethod
    def detect(cls, document: Document) -> Description | None:
        root = document.xml if cls.declaration.format == "xml" else document.json
        for rule in cls.declaration.detect if root is not None and document.reply.status == 200 else ():
            match = re.search(rule.url, re.sub("%2F", "/", document.url, flags=re.I), re.I)
            if match and (not rule.when or cls.declaration.select(rule.when, root)):
                found = list(cls._variables(rule, root, {"url": document.url, **match.groupdict("")}))
                if rule.next:
                    return Description(links=[Link(locate(rule.next.format_map(v)), kind="endpoint") for v in found])
                return Description([cls._endpoint(document, variables) for variables in found])
        return None

    @classmethod
    def _variables(cls, rule: Detection, root: Any, of_url: dict[str, str]) -> Iterator[dict[str, str]]:
        select = cls.declaration.select
        for node in as_list(select(rule.each, root) or []) if rule.each else [root]:
            yield of_url | {name: _text(select(path, node)) for name, path in rule.variables.items()}

    @classmethod
    def _endpoint(cls, document: Document, variables: dict[str, str]) -> Endpoint:
        request = cls.declaration.request
        url, collection = request.url.format_map(variables), request.collection.format_map(variables)
        url += f"{'&' if '?' in url else '?'}{request.query}={PLACEHOLDER}" if request.query else ""
        is_database = not cls.declaration.lists_pages or speaks_of_a_collection(collection)
        found = cls.new_endpoint(document, url, request.filters.names, "database" if is_database else "site_search")
        found.collection, found.variables = collection, variables
        return found

    def size_param(self, request: Submission) -> str | None:
        return size.param if (size := self.declaration.request.page_size) else None

    def first_request(self, query: str, values: Mapping[str, str], since: datetime | None) -> Submission:
        request, paginator = self.declaration.request, self.declaration.paginator
        pairs = [(request.page_size.param, str(self.sizes_left[0]))] if request.page_size else []
        pairs += [(paginator.param, str(paginator.first))] if isinstance(paginator, Offset | PageNumber) else []
        pairs += (request.params | ({} if query else request.params_for_all)).items()
        for name, value in values.items():
            pairs.append(
                (request.filters.param or name, request.filters.value.format(name=name, value=self._safe(value)))
            )
        if since and (changes := request.changes):
            pairs.append((changes.param, changes.value.format(since=since - timedelta(hours=changes.overlap_hours))))
        joined = {name: " ".join(value for other, value in pairs if other == name) for name, _ in pairs}
        return with_parameters(self.endpoint.submit(self._safe(query)), joined)

    def parse(self, reply: Reply, request: Submission, listing: ResultList) -> ListPage | Failure:
        declaration, parts = self.declaration, self.declaration.reply
        is_xml = declaration.format == "xml"
        root = xml_in(reply) if is_xml else parse_json(reply.body)
        if root is not None and declaration.select(parts.is_past_the_end, root):
            return ListPage(is_vouched=True)
        listed = None if root is None or reply.status >= 300 else declaration.select(parts.records, root)
        stated = _text(declaration.select(parts.total, root)) if isinstance(listed, list) else ""
        total = whole_number(stated or reply.headers.get(parts.total_header.lower()))
        # XPath selects an empty list in any document, so a declared total has to show that the reply is a page.
        if not isinstance(listed, list) or (is_xml and parts.total and total is None and not listed):
            return not_its_own(reply, f"a list of {self.title} (with records at {parts.records!r})")
        if total and not (listed or listing.pages):
            return Failure("own_fault", f"it counts {total:,} records, but {parts.records!r} selects none")
        page = ListPage(list(map(self._result, listed if is_xml else objects_in(listed))))
        page.total = None if total is None else Total(total)
        page.is_vouched = total is not None or not (self.page_sizes and is_usual_limit(listing.rows + len(listed)))
        if paginator := declaration.paginator:
            has_more = page.has_more(listing) if page.results else False
            pages = whole_number(reply.headers.get(parts.page_count_header.lower()))
            if pages is not None and isinstance(paginator, PageNumber):
                has_more = int(parameters_of(request)[paginator.param]) - paginator.first + 1 < pages

            def select(path: str) -> Any:
                return _text(declaration.select(path, root)) if path else next_url(members_of(root), reply)

            page.next = paginator.after(Place(request, len(listed), has_more, select))._replace(is_stated=True)
        return page

    def _safe(self, text: str) -> str:
        return _LUCENE_SIGNS.sub(r"\\\1", text) if self.declaration.request.syntax == "lucene" else text

    def _result(self, node: Any) -> Result:
        select, parts = self.declaration.select, self.declaration.record
        link = _text(select(parts.url, node))
        if link and parts.url_template:
            link = parts.url_template.format_map(self.endpoint.variables | {"value": quote(link, safe="")})
        address = resolve(link, self.endpoint.action) if link else None
        sent = node if isinstance(node, dict) else None
        return record_of(self._values(node), _text(select(parts.id, node)), address, sent=sent)

    def _values(self, node: Any) -> Iterator[Pair]:
        """Yield what a person reads of a record: the declared fields, and then the others that are not hidden."""
        select, parts = self.declaration.select, self.declaration.record
        declared = {name: _readable(select(path, node)) for name, path in parts.fields.items()}
        yield from declared.items()
        for found in [node] if parts.more is None else [select(path, node) for path in parts.more]:
            for each in as_list(found):
                if isinstance(each, list) and len(each) == 2:
                    yield str(each[0]), plain(each[1])
                named = each.items() if isinstance(each, dict) else values_in(each) if etree.iselement(each) else ()
                for name, value in named:
                    tidied = plain(value) if isinstance(value, str) else value
                    # An object is kept whole beside these values, but of an element they are all that is kept.
                    is_declared = name in declared and (isinstance(node, dict) or tidied in as_list(declared[name]))
                    if not (is_declared or re.fullmatch(parts.hidden, name)):
                        yield name, tidied


def _text(selected: Any) -> str:
    """Return the first of the selected values as a text, or the empty string for none."""
    value = next(iter(as_list(selected)), None)
    if isinstance(value, float) and value.is_integer():  # as XPath counts
        return str(int(value))
    return text_at(value) if etree.iselement(value) else str(value).strip() if isinstance(value, str | int) else ""


def _readable(selected: Any) -> Any:
    """Return a field's values without markup. A missing one stays as the empty text, so that lists keep in line."""
    values = [text_at(each) if etree.iselement(each) else each for each in as_list(selected)]
    values = [plain(value) if value is None or isinstance(value, str) else value for value in values]
    return values[0] if len(values) == 1 else values
