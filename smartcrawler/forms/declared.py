"""Searches that a site declares without a form: OpenSearch descriptions and schema.org SearchAction."""

import html
import re
from collections.abc import Iterator
from functools import partial
from urllib.parse import urlencode, urljoin

from smartcrawler.forms.model import PLACEHOLDER, Form
from smartcrawler.forms.safety import objection
from smartcrawler.pages.encoding import decode, standard_name
from smartcrawler.pages.markup import attribute
from smartcrawler.pages.page import Page
from smartcrawler.pages.structured import json_ld

_URL_ELEMENT = re.compile(r"<(?:\w+:)?Url\s([^<>]*?)(?:/>|>((?:\s*<(?:\w+:)?Param[^<>]*>)*))", re.I)
_PARAMETER = re.compile(r"<(?:\w+:)?Param(?:eter)?\s([^<>]*)", re.I)
_ATTRIBUTE = re.compile(r"""(?:\w{1,20}:)?(\w{1,20})\s*=\s*("[^"]*"|'[^']*')""")
_INPUT_ENCODING = re.compile(r"<(?:\w+:)?InputEncoding>\s*([\w-]+)")
_DEFAULTS = {"count": "20", "language": "*"}
_DESCRIPTION_BYTES = 65_536


def from_opensearch(content: bytes, description_url: str, page_url: str) -> list[Form]:
    """The description's first GET template for HTML results."""
    text = decode(content[:_DESCRIPTION_BYTES])[0]
    label = _INPUT_ENCODING.search(text)
    encoding = (standard_name(label[1]) if label else None) or "utf-8"

    def fill(defaults: dict[str, str], variable: re.Match[str]) -> str:
        name, is_optional = variable.groups()
        if name == "searchTerms":
            return PLACEHOLDER
        return "" if is_optional else encoding if name.endswith("Encoding") else defaults.get(name, "")

    for element in _URL_ELEMENT.finditer(text):
        given = _attributes(element[1])
        if "html" in given.get("type", "") and given.get("method", "get").lower() == "get":
            template = given.get("template", "")
            extra = [_attributes(parameter) for parameter in _PARAMETER.findall(element[2] or "")]
            if query := urlencode([(p.get("name", ""), p.get("value", "")) for p in extra], safe="{}?"):
                template += ("&" if "?" in template else "?") + query
            firsts = {"startPage": given.get("pageoffset", "1"), "startIndex": given.get("indexoffset", "1")}
            pattern = re.sub(r"\{([\w:]+)(\??)\}", partial(fill, _DEFAULTS | firsts), template)
            if forms := _forms(page_url, description_url, pattern, encoding):
                return forms
    return []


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


def _attributes(source: str) -> dict[str, str]:
    # Not html.unescape() alone: it would read "&copy=" in a sloppy template as a sign.
    found = _ATTRIBUTE.findall(source)
    return {name.lower(): re.sub(r"&#?\w{1,9};", lambda m: html.unescape(m[0]), value[1:-1]) for name, value in found}


def _forms(page_url: str, base: str, pattern: str, encoding: str) -> list[Form]:
    try:
        form = Form.from_pattern(page_url, urljoin(base, pattern), encoding)
        return [] if objection(form) else [form]
    except ValueError:
        return []
