"""Searches that a site declares without a form: OpenSearch descriptions and schema.org SearchAction."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple
from urllib.parse import urlencode, urljoin

from smartcrawler.forms.model import PLACEHOLDER, Form
from smartcrawler.forms.safety import objection
from smartcrawler.pages.encoding import standard_name
from smartcrawler.pages.markup import attribute
from smartcrawler.pages.page import Page, json_ld
from smartcrawler.pages.xml import Element, children, text_at

_VARIABLE = re.compile(r"\{([\w:]+)(\??)\}")
_DEFAULTS = {"count": "20", "language": "*"}


class UrlTemplate(NamedTuple):
    """One of the ways to search that an OpenSearch description names."""

    template: str
    type: str
    encoding: str = "utf-8"
    first_index: int = 1
    first_page: int = 1

    @property
    def variables(self) -> set[str]:
        return {name for name, _ in _VARIABLE.findall(self.template)}

    @property
    def criteria(self) -> list[str]:
        """The parameters for an extension's variables, such as geo:box."""
        return re.findall(r"[?&]([^=&]+)=\{\w+:\w+\??\}(?=&|$)", self.template)

    def expanded(self, values: Mapping[str, str], *, keeps_empty: bool = False) -> str:
        """A browser leaves an optional parameter empty. Servers for programs often fail on that, so it is left out."""
        defaults = _DEFAULTS | {"startIndex": str(self.first_index), "startPage": str(self.first_page)}

        def value(variable: re.Match[str]) -> str:
            name, is_optional = variable.groups()
            required = self.encoding if name.endswith("Encoding") else defaults.get(name, "")
            return values.get(name, "" if is_optional else required)

        def is_wanted(pair: str) -> bool:
            variables = _VARIABLE.findall(pair)
            return (
                keeps_empty
                or not variables
                or any(name in values or not is_optional for name, is_optional in variables)
            )

        start, *rest = re.split(r"\?(?!\})", self.template, maxsplit=1)
        query = "&".join(filter(is_wanted, "".join(rest).split("&")))
        return _VARIABLE.sub(value, f"{start}?{query}" if query else start)

    def as_form(self, page_url: str) -> Form | None:
        pattern = self.expanded({"searchTerms": PLACEHOLDER}, keeps_empty=True)
        return next(iter(_forms(page_url, page_url, pattern, self.encoding)), None)


def url_templates(description: Element, url: str) -> list[UrlTemplate]:
    """Those for results by GET."""
    encoding, found = standard_name(text_at(description, "InputEncoding")) or "utf-8", []
    for element in children(description, "Url"):
        template = element.get("template", "")
        extra = [(parameter.get("name", ""), parameter.get("value", "")) for parameter in children(element)]
        if query := urlencode(extra, safe="{}?"):
            template += ("&" if "?" in template else "?") + query
        firsts = (1 if element.get(name) != "0" else 0 for name in ("indexOffset", "pageOffset"))
        if element.get("method", "get").lower() == "get" and element.get("rel", "results") == "results":
            found.append(UrlTemplate(urljoin(url, template), element.get("type", ""), encoding, *firsts))
    return found


def from_search_actions(page: Page) -> list[Form]:
    if "SearchAction" not in page.source:
        return []
    patterns = (re.sub(r"\{\w+\}", PLACEHOLDER, target) for target in _search_targets(page))
    return [form for pattern in patterns for form in _forms(page.address.url, page.base, pattern, "utf-8")]


def _search_targets(page: Page) -> Iterator[str]:
    for thing in json_ld(page, nested=True):
        if "SearchAction" in str(thing.get("@type")):
            targets = thing.get("target")
            for target in targets if isinstance(targets, list) else [targets]:
                entry = target if isinstance(target, dict) else {"urlTemplate": target}
                if isinstance(url := entry.get("urlTemplate"), str) and entry.get("httpMethod", "GET") == "GET":
                    yield url
    for node in page.document.css("[itemtype$=SearchAction] :is([itemprop=target],[itemprop=urlTemplate])"):
        yield attribute(node, "content") or attribute(node, "href")


def _forms(page_url: str, base: str, pattern: str, encoding: str) -> list[Form]:
    try:
        form = Form.from_pattern(page_url, urljoin(base, pattern), encoding)
        return [] if objection(form) else [form]
    except ValueError:
        return []
