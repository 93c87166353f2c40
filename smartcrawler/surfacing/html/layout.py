"""The repeated structures of a page: links in like places, and the rows around them."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import islice, takewhile
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from smartcrawler import limits
from smartcrawler.pages.markup import ancestors, attribute
from smartcrawler.pages.page import Page
from smartcrawler.pages.urls import Address, resolve, with_route

Signature = tuple[str, ...]
Row = list[LexborNode]
"""One element, or a heading or term with the siblings that follow it."""

ROW_TAGS = ("li", "tr", "article")

_NAMED_TAGS = ("div", "section", "ul", "ol", "table", "dl", "p")
_LEADING_TAGS = ("dt", "a", "b", "strong", "h2", "h3", "h4", "h5")
_FRAME_TAGS = ("nav", "aside", "select")
_FRAME_DEPTH = 5
_VARYING = re.compile(r"\d+|[-_]?(?:odd|even|first|last|alt|active|selected)\b", re.I)


class Anchor(NamedTuple):
    node: LexborNode
    address: Address


class Signatures:
    """Names each element by the path to it, so that the same part of two rows, or of two pages, has one name."""

    def __init__(self) -> None:
        self._known: dict[int, Signature] = {}

    def of(self, node: LexborNode) -> Signature:
        unknown = list(takewhile(lambda step: step.mem_id not in self._known, (node, *ancestors(node))))
        for step in reversed(unknown):
            above = self._known.get(step.parent.mem_id, ()) if step.parent else ()
            self._known[step.mem_id] = (*above, _label(step))
        return self._known[node.mem_id]


def is_in_frame(signature: Signature) -> bool:
    """A header or footer inside a row, or deep in the page, is not the site's."""
    outer = takewhile(lambda label: label not in (*ROW_TAGS, "main"), signature[:_FRAME_DEPTH])
    return any(label in _FRAME_TAGS for label in signature) or any(label in ("header", "footer") for label in outer)


def link_groups(page: Page) -> dict[Signature, list[Anchor]]:
    signatures, groups = Signatures(), defaultdict(list)
    for node in page.body.css("a[href]")[: limits.LINKS]:
        href = attribute(node, "href").strip()
        is_route = page.rendered and href.startswith(("#/", "#!"))
        if (is_route or href.partition("#")[0]) and (address := resolve(href, page.base, page.encoding)):
            groups[signatures.of(node)].append(Anchor(node, with_route(address, href) if page.rendered else address))
    return groups


def rows_around(anchors: list[Anchor]) -> list[tuple[Anchor, Row]]:
    """Each link's row: the largest element around it that holds no other link of its group."""
    targets: defaultdict[int, set[str]] = defaultdict(set)
    for anchor in anchors:
        for parent in ancestors(anchor.node):
            targets[parent.mem_id].add(anchor.address.key)
    is_alone = len({anchor.address.key for anchor in anchors}) == 1
    tops: dict[int, tuple[Anchor, LexborNode]] = {}
    for anchor in anchors:
        own = [anchor.node, *takewhile(lambda parent: len(targets[parent.mem_id]) == 1, ancestors(anchor.node))]
        top = _lone_row(own) if is_alone else next((node for node in reversed(own) if node.tag in ROW_TAGS), own[-1])
        tops.setdefault(top.mem_id, (anchor, top))
    return [(anchor, _with_followers(top, tops)) for anchor, top in tops.values()]


def sibling_groups(page: Page) -> dict[Signature, list[LexborNode]]:
    """The elements that could be rows, by their place."""
    signatures, groups = Signatures(), defaultdict(list)
    for node in page.body.css("li,tr,article,div,p,dl")[: limits.LINKS]:
        groups[signatures.of(node)].append(node)
    return groups


def like_siblings(rows: list[Row]) -> Iterator[LexborNode]:
    """The elements beside these rows that are built like them."""
    own = {row[0].mem_id for row in rows}
    first = rows[0][0]
    if first.parent and len(rows[0]) == 1 and (first.tag in ROW_TAGS or "." in _label(first)):
        shape = Counter(child.tag for child in first.iter())
        for sibling in first.parent.iter():
            is_alike = sibling.tag != "tr" or Counter(child.tag for child in sibling.iter()) == shape
            if sibling.mem_id not in own and _label(sibling) == _label(first) and is_alike:
                yield sibling


def _label(node: LexborNode) -> str:
    tag = node.tag or ""
    if tag == "td":
        return f"td{sum(sibling.tag == 'td' for sibling in islice(_before(node), 60))}"
    if tag == "a" and node.parent and _is_rowlike(node.parent):
        return f"a{sum(sibling.tag == 'a' for sibling in islice(_before(node), 60))}"
    names = _VARYING.sub("", attribute(node, "class") or attribute(node, "id")).split() if tag in _NAMED_TAGS else ()
    return f"{tag}.{names[0]}" if names else tag


def _is_rowlike(node: LexborNode) -> bool:
    """In a row, each link has a role of its own. Elsewhere, links side by side may be the rows."""
    if node.tag in ("li", "dt", "dd", "article") or (node.tag == "td" and len(node.css("br")) < 3):
        return True
    around = (node.prev, node.prev and node.prev.prev, node.next, node.next and node.next.next)
    return node.tag in ("div", "p") and any(other and _label(other) == _label(node) != "div" for other in around)


def _before(node: LexborNode) -> Iterator[LexborNode]:
    sibling = node.prev
    while sibling:
        yield sibling
        sibling = sibling.prev


def _lone_row(chain: list[LexborNode]) -> LexborNode:
    """With a single result there is no neighbour to show where its row ends."""
    inner = list(
        takewhile(lambda node: node.tag not in ("body", "main", "form") and not node.css_first("form,h1"), chain)
    )[:5]
    marked = next((node for node in inner if node.tag in (*ROW_TAGS, "dt")), None)
    return marked or next((node for node in inner if node.tag in ("div", "p")), inner[-1] if inner else chain[0])


def _with_followers(top: LexborNode, tops: dict[int, tuple[Anchor, LexborNode]]) -> Row:
    row, sibling = [top], top.next if top.tag in _LEADING_TAGS else None
    while (
        sibling and sibling.mem_id not in tops and sibling.tag not in (top.tag, "nav", "form", "hr") and len(row) < 30
    ):
        row.append(sibling)
        sibling = sibling.next
    return row
