"""The text that a person sees on a page (HTML, rendering and innerText)."""

import re
from collections.abc import Callable
from typing import Any

from selectolax.lexbor import LexborHTMLParser, LexborNode

from smartcrawler.pages.markup import parse

_BREAK = "\u2029"
_NOT_RENDERED = frozenset(
    "script style template noscript noembed noframes title datalist rp iframe audio video canvas textarea desc".split()
)
_MAYBE_HIDDEN = "dialog:not([open]),[hidden],[style]"
_HIDING_STYLE = re.compile(r"(?:^|;)\s*(?:display\s*:\s*none|visibility\s*:\s*hidden)", re.I)
_BLOCKS = frozenset(
    """address article aside blockquote br button caption center dd details dialog dir div dl dt fieldset
    figcaption figure footer form h1 h2 h3 h4 h5 h6 header hgroup hr img input legend li listing main menu
    nav ol optgroup option p pre rt search section select summary table td th tr ul xmp""".split()
)
# A node tells its tag's id in half the time of its name. Standard tags have the same id in every document.
_NOT_RENDERED_IDS = frozenset(LexborHTMLParser("").create_node(tag).tag_id for tag in _NOT_RENDERED)
_NOTABLE_IDS = _NOT_RENDERED_IDS.union(LexborHTMLParser("").create_node(tag).tag_id for tag in _BLOCKS)
_MARKUP = re.compile(r"</[a-z]\w*>|<(?:br|hr|img|p|input)\b[^<>]*>|&#?\w{2,8};", re.I)
_UNPRINTABLE = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\xad\u200b\u202a-\u202e\u2060\u2066-\u2069\ud800-\udfff\ufeff]")


def clean(text: str) -> str:
    """Return the text as one line, with no control characters.

    >>> clean(" grey\\n he\\xadron\\x1b ")
    'grey heron'
    """
    if text.isprintable() and "  " not in text:  # as most are, which is quicker to see than to split them into words
        return text.strip()
    return " ".join(_UNPRINTABLE.sub("", " ".join(text.split())).split())


def lay_out(root: LexborNode) -> None:
    """Remove what is not rendered and mark where lines break, for lines_of() and text_of()."""
    root_id, line_break = root.mem_id, _BREAK.encode()
    insert_before, insert_after = _for_bytes(LexborNode.insert_before), _for_bytes(LexborNode.insert_after)
    for node in reversed(root.css(_MAYBE_HIDDEN)):
        if node.mem_id != root_id and _is_hidden(node):
            node.decompose()
    for node in reversed([node for node in root.traverse() if node.tag_id in _NOTABLE_IDS]):
        if node.tag_id in _NOT_RENDERED_IDS:
            node.decompose()
        elif node.mem_id != root_id:
            insert_before(node, line_break)
            insert_after(node, line_break)


def break_preformatted(root: LexborNode) -> None:
    """Mark the line breaks in <pre> too, which matter where each line is a field."""
    for node in [node for pre in root.css("pre") for node in pre.traverse(include_text=True) if node.is_text_node]:
        node.replace_with((node.text_content or "").replace("\n", _BREAK))


def lines_of(node: LexborNode) -> list[str]:
    return lines_in(node.text_lexbor() if node.is_element_node else node.text())


def lines_in(laid_out: str) -> list[str]:
    blocks = filter(None, map(str.strip, laid_out.replace("\n", " ").split(_BREAK)))
    return list(filter(None, map(clean, blocks)))


def has_markup(text: str) -> bool:
    """Return True if a value holds HTML tags or character references."""
    return ("<" in text or "&" in text) and _MARKUP.search(text) is not None


def plain(value: object) -> str:
    """Return a text on one line and without markup. Anything else gives the empty string."""
    if not isinstance(value, str):
        return ""
    return " ".join(lines_in_markup(value)) if ("<" in value or "&" in value) and has_markup(value) else clean(value)


def lines_in_markup(markup: str) -> list[str]:
    """Return the lines of text in a value that may be HTML, even if that was escaped twice.

    >>> lines_in_markup("Owls<br>&lt;p&gt;of <b>Kent</b>&lt;/p&gt;"), lines_in_markup("wing < 20 cm")
    (['Owls', 'of Kent'], ['wing < 20 cm'])
    """
    lines = [markup]
    for _ in range(2):
        if any(map(has_markup, lines)) and (body := parse(f"<body>{'<br>'.join(lines)}")[0].body):
            lay_out(body)
            lines = lines_of(body)
    return list(filter(None, map(clean, lines)))


def first_line_of(node: LexborNode) -> str:
    return clean(node.text().lstrip().partition(_BREAK)[0])


def text_of(node: LexborNode) -> str:
    return clean(node.text())


def _for_bytes(method: Any) -> Callable[[LexborNode, bytes], None]:
    """Return the variant of a Cython method that takes bytes. Choosing it at each call takes longer than the call."""
    variant: Callable[[LexborNode, bytes], None] = getattr(method, "__signatures__", {}).get("bytes", method)
    return variant


def _is_hidden(node: LexborNode) -> bool:
    attributes = node.attributes
    is_closed = node.tag == "dialog" and "open" not in attributes
    return is_closed or "hidden" in attributes or bool(_HIDING_STYLE.search(attributes.get("style") or ""))
