"""XML as servers write it, parsed without entities or network."""

import html
import re
from collections.abc import Iterator

from lxml import etree

from smartcrawler.pages.encoding import decode
from smartcrawler.pages.text import clean

Element = etree._Element  # noqa: SLF001 - lxml has no other name for it

_ILLEGAL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_PROLOGUE = re.compile(r"\A(?:.{0,5000}?<\?xml\s[^>]*>)?", re.S)
_DOCTYPE = re.compile(r"<!DOCTYPE[^\[>]*(?:\[.*?\]\s*)?>", re.S)
_REFERENCE = re.compile(r"<!\[CDATA\[.*?(?:\]\]>|\Z)|&(?:#?\w{1,30};)?", re.S)


def parse_xml(body: bytes, content_type: str = "") -> Element | None:
    """The root, or None unless it is a whole document. What was cut off must not pass for the end of a list.

    >>> parse_xml(b"<a>Gould &amp; Lear & S&ouml;hne&#11;</a>").text, parse_xml(b"<a><b>Gould</b>")
    ('Gould & Lear & Söhne', None)
    """
    if b"<!DOCTYPE" not in body and (root := _parsed(body, recover=False)) is not None:
        return root
    text = _DOCTYPE.sub("", _PROLOGUE.sub("", decode(body, content_type)[0], 1), 1)
    mended = _ILLEGAL.sub("", _REFERENCE.sub(_as_legal, text)).strip().encode()
    root = _parsed(mended, recover=True)
    is_closed = root is not None and re.search(
        rf"</(?:[\w.-]+:)?{re.escape(name_of(root))}\s*>".encode(), mended[-2000:]
    )
    return root if is_closed else None


def name_of(element: Element) -> str:
    """Its name without the namespace, which servers often get wrong."""
    return str(element.tag).rpartition("}")[2].rpartition(":")[2]


def children(element: Element | None, name: str = "") -> list[Element]:
    """Its child elements, or those of this name in any case."""
    found = () if element is None else element.iterchildren("*")
    return [each for each in found if not name or name_of(each).lower() == name.lower()]


def child(element: Element | None, *path: str) -> Element | None:
    for name in path:
        element = next(iter(children(element, name)), None)
    return element


def descendants(element: Element, name: str) -> Iterator[Element]:
    return element.iterdescendants(f"{{*}}{name}")


def text_at(element: Element | None, *path: str) -> str:
    found = child(element, *path)
    return "" if found is None else clean("".join(found.itertext()))


def _parsed(body: bytes, *, recover: bool) -> Element | None:
    parser = etree.XMLParser(resolve_entities=False, no_network=True, recover=recover, remove_comments=True)
    try:
        return etree.fromstring(body, parser)
    except etree.XMLSyntaxError:
        return None


def _as_legal(reference: re.Match[str]) -> str:
    return reference[0] if reference[0].startswith("<") else html.escape(html.unescape(reference[0]))
