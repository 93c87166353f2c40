"""XML as servers write it, parsed without entities or network."""

import html
import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise

from lxml import etree

from smartcrawler.pages.encoding import decode
from smartcrawler.pages.text import clean

Element = etree._Element  # noqa: SLF001 - lxml has no other name for it

_ILLEGAL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_PROLOGUE = re.compile(r"\A(?:.{0,5000}?<\?xml\s[^>]*>)?", re.S)
_DOCTYPE = re.compile(r"<!DOCTYPE[^\[>]*(?:\[.*?\]\s*)?>", re.S)
_REFERENCE = re.compile(r"<!\[CDATA\[.*?(?:\]\]>|\Z)|&(?:#?\w{1,30};)?", re.S)
_MARKUP = re.compile(
    r"<!\[CDATA\[.*?(?:\]\]>|\Z)|<!--.*?(?:-->|\Z)|<\?[^<>]*\?>|</(?P<end>[\w.:-]+)\s*>"
    r"""|<(?P<start>[^\W\d][\w.:-]*+)(?:\s+[\w.:-]+\s*=\s*(?:"[^"<]*"|'[^'<]*'))*\s*(?P<empty>/)?>|<""",
    re.S,
)
_HTML_NAME = re.compile(r"a|b|br|div|em|font|h[1-6r]|i|img|li|ol|p|span|strong|su[bp]|t[dhr]|u|ul", re.I)


def parse_xml(body: bytes, content_type: str = "") -> Element | None:
    """Return the root, or None for an incomplete document, which must not pass for the end of a list.

    >>> parse_xml(b"<a>Gould &amp; Lear & S&ouml;hne&#11;</a>").text, parse_xml(b"<a><b>Gould</b>")
    ('Gould & Lear & Söhne', None)
    """
    if b"<!DOCTYPE" not in body and (root := _parsed(body, recover=False)) is not None:
        return root
    text = _DOCTYPE.sub("", _PROLOGUE.sub("", decode(body, content_type)[0], 1), 1)
    mended = _balanced(_ILLEGAL.sub("", _REFERENCE.sub(_as_legal, text)).strip())
    return _parsed(mended.encode(), recover=True) if mended else None


def name_of(element: Element) -> str:
    """Return the element's name without the namespace, which servers often get wrong."""
    return _local_name(str(element.tag))


@lru_cache(maxsize=4096)
def _local_name(tag: str) -> str:
    return tag.rpartition("}")[2].rpartition(":")[2]


def children(element: Element | None, name: str = "") -> list[Element]:
    """Return the element's child elements, or those of this name in any case."""
    return [] if element is None else list(_named(element, name) if name else element.iterchildren("*"))


def child(element: Element | None, *path: str) -> Element | None:
    for name in path:
        element = None if element is None else next(_named(element, name), None)
    return element


def _named(element: Element, name: str) -> Iterator[Element]:
    wanted = name.lower()
    return (each for each in element.iterchildren("*") if name_of(each).lower() == wanted or not name)


def descendants(element: Element, name: str) -> Iterator[Element]:
    return element.iterdescendants(f"{{*}}{name}")


def text_at(element: Element | None, *path: str) -> str:
    found = child(element, *path)
    return "" if found is None else clean(text_within(found))


def text_within(element: Element) -> str:
    return "".join(element.itertext()) if len(element) else element.text or ""


def _parsed(body: bytes, *, recover: bool) -> Element | None:
    parser = etree.XMLParser(resolve_entities=False, no_network=True, recover=recover, remove_comments=True)
    try:
        return etree.fromstring(body, parser)
    except etree.XMLSyntaxError:
        return None


def _as_legal(reference: re.Match[str]) -> str:
    return reference[0] if reference[0].startswith("<") else html.escape(html.unescape(reference[0]))


def _balanced(text: str) -> str | None:
    """Turn each tag that has no partner into text. A parser's own recovery would put all that follows inside it.

    Return None if an element of the document itself is left open, as then it is not known where that ends.

    >>> _balanced("<a>x<br>y</i></a>"), _balanced("<list><item><item></item></list>")
    ('<a>x&lt;br>y&lt;/i></a>', None)
    """
    opened: list[re.Match[str]] = []
    depth, closed, loose = Counter[str](), set[str](), list[re.Match[str]]()
    for tag in _MARKUP.finditer(text):
        if tag["start"] and not tag["empty"]:
            opened.append(tag)
            depth[tag["start"]] += 1
        elif depth[name := tag["end"]]:
            while (inner := opened.pop())["start"] != name:
                depth[inner["start"]] -= 1
                loose.append(inner)
            depth[name] -= 1
            closed.add(name)
            if not opened:
                break
        elif name or tag[0] == "<":
            loose.append(tag)
    else:
        return None
    if any(each["start"] in closed and not _HTML_NAME.fullmatch(each["start"]) for each in loose):
        return None
    cuts = [-1, *sorted(each.start() for each in loose), tag.end()]
    return "&lt;".join(text[start + 1 : end] for start, end in pairwise(cuts))
