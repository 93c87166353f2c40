"""A record's structured fields: JSON-LD, microdata, definition lists and tables."""

from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

from selectolax.lexbor import LexborNode

from smartcrawler.pages.markup import ancestors, attribute
from smartcrawler.pages.page import Page
from smartcrawler.pages.structured import json_ld
from smartcrawler.pages.text import clean, text_of

Fields = dict[str, Any]
_Pairs = Iterator[tuple[str, Any]]

_ABOUT_THE_SITE = (
    "WebSite",
    "WebPage",
    "BreadcrumbList",
    "SearchAction",
    "ListItem",
    "SiteNavigationElement",
    "WPHeader",
    "WPFooter",
)
_LABELS = 2000
_FIELDS = 200  # the most for a record
_NAME_LENGTH = 80  # characters, beyond which a label is prose
_DEPTH = 4  # of nested values


def page_fields(page: Page, main: LexborNode) -> Fields:
    things = [thing for thing in json_ld(page) if "@type" in thing and not _is_about_the_site(str(thing["@type"]))]
    # An organisation beside another thing is its publisher.
    described = sorted(things, key=lambda thing: "Organization" in str(thing["@type"]))[:1]
    linked = (pair for thing in described for pair in flattened(thing).items())
    return _gathered(chain(linked, _microdata(main), _definitions(main), _tables(main), _labelled(main)))


def row_fields(row: list[LexborNode]) -> Fields:
    elements = [node for node in row if node.is_element_node]
    if elements[0].tag == "tr":
        return _gathered(chain(_under_headers(elements[0]), _labelled(elements[0])))
    return _gathered(pair for node in elements for pair in chain(_microdata(node), _definitions(node), _labelled(node)))


def is_header(row: LexborNode) -> bool:
    """Old tables have no <th>, but a first row of bold words."""
    if row.tag != "tr" or not row.css_first("td"):
        return row.tag == "tr"
    is_first = row.parent is not None and next(row.parent.iter()).mem_id == row.mem_id
    cells = [cell for cell in _cells(row) if text_of(cell)] if is_first else []
    is_bold = all((bold := cell.css_first("b,strong")) and text_of(bold) == text_of(cell) for cell in cells)
    return len(cells) > 1 and (is_bold or "head" in attribute(row, "class").lower())


def flattened(thing: Fields) -> Fields:
    """JSON without its JSON-LD keywords, where an object that has a name is that name."""
    return _gathered((name, _plain(value, _DEPTH)) for name, value in thing.items() if not name.startswith("@"))


def _plain(value: Any, depth: int) -> Any:
    if isinstance(value, str):
        return clean(value)
    if isinstance(value, list) and depth:
        return [_plain(member, depth - 1) for member in value[:_FIELDS]]
    if isinstance(value, dict) and depth:
        rest = {clean(name): _plain(member, depth - 1) for name, member in value.items() if not name.startswith("@")}
        return rest["name"] if "name" in rest and "value" not in rest else rest
    return value if isinstance(value, int) or (isinstance(value, float) and abs(value) < float("inf")) else None


def _gathered(pairs: _Pairs) -> Fields:
    found: Fields = {}
    for name, value in islice(pairs, 5 * _FIELDS):
        name = clean(name).rstrip(":： ")
        if name and len(name) <= _NAME_LENGTH and value not in ("", None, [], {}) and len(found) < _FIELDS:
            found.setdefault(name, value)
    return found


def _is_about_the_site(kind: str) -> bool:
    return any(name in kind for name in _ABOUT_THE_SITE)


def _microdata(root: LexborNode) -> _Pairs:
    for node in root.css("[itemprop]"):
        scope = next((parent for parent in ancestors(node) if "itemscope" in parent.attrs), None)
        is_nested = scope is not None and attribute(scope, "itemprop") not in ("", "mainEntity", "itemListElement")
        if not is_nested and not (scope and _is_about_the_site(attribute(scope, "itemtype"))):
            given = next(
                filter(None, (attribute(node, name) for name in ("content", "datetime", "href", "src", "value"))), ""
            )
            yield attribute(node, "itemprop"), clean(given) or text_of(node)


def _definitions(root: LexborNode) -> _Pairs:
    name, values = "", list[str]()
    for node in root.css("dl dt,dl dd") if root.css_first("dl") else ():
        if node.tag == "dt":
            yield name, "; ".join(values)
            name, values = text_of(node), []
        else:
            values.append(text_of(node))
    yield name, "; ".join(values)


def _labelled(root: LexborNode) -> _Pairs:
    """A label that ends in a colon, and what follows it up to the next."""
    labels = [node for node in root.css("b,strong,span,label,div")[:_LABELS] if _is_label(node)]
    ends = {label.mem_id for label in labels}
    for label in labels:
        parts: list[str] = []
        sibling = label.next
        while sibling and sibling.mem_id not in ends and sibling.tag != "br" and len(parts) < 10:
            parts.append(sibling.text())
            sibling = sibling.next
        yield text_of(label), clean("".join(parts))[:1000]


def _is_label(node: LexborNode) -> bool:
    own = clean(node.text(deep=False)[:200])
    return own.endswith((":", "：")) and own.count(" ") < 4 and not any(node.iter())


def _tables(root: LexborNode) -> _Pairs:
    for table in root.css("table")[:20]:
        rows = [] if table.css_first("table table") else table.css("tr")
        if len(rows) == 2 and is_header(rows[0]):
            yield from _under_headers(rows[1])
            continue
        for cells in map(_cells, rows):
            if len(cells) == 2 and cells[1].tag == "td":
                yield text_of(cells[0]), text_of(cells[1])


def _under_headers(row: LexborNode) -> _Pairs:
    table = next((parent for parent in ancestors(row) if parent.tag == "table"), None)
    header = table.css_first("tr") if table else None
    if header and is_header(header) and len(_cells(header)) == len(_cells(row)):
        names = (text_of(cell).strip("▼▲↑↓ ") for cell in _cells(header))
        yield from zip(names, map(text_of, _cells(row)), strict=True)


def _cells(row: LexborNode) -> list[LexborNode]:
    return [cell for cell in row.iter() if cell.tag in ("td", "th")]
