"""Parsing HTML with lexbor, after two passes over the source that the parser cannot make."""

import re
from collections import defaultdict
from collections.abc import Iterator

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode

from smartcrawler import limits

OWNER = "data-form-pointer"

_RAW_TEXT = r"script|style|title|xmp|iframe|noembed|noframes"
_SKIPPED = rf"!--.*?(?:--!?>|\Z)|(?P<raw>{_RAW_TEXT})(?=[\s/>])[^<]*+.*?(?:</(?P=raw)|\Z)"
_TAG_REST = r"""(?P<rest>(?:[^>=]++|=\s*+(?:"[^"]*+"|'[^']*+')?)*+>?)"""
_TAG = re.compile(rf"<(?:{_SKIPPED}|(?P<end>/?)(?P<name>[a-z][^\s/>]*+){_TAG_REST})", re.I | re.S)
_FORM_TAG = re.compile(
    r"<(?=[!stxinfb]|/[fibst][oneu])(?=!-|/?(?:s[cte]|t[ie]|[xinfb]))"  # passes over most tags at once
    rf"(?:{_SKIPPED}|(?P<end>/?)(?P<name>form|input|button|select|textarea|template)(?=[\s/>]){_TAG_REST})",
    re.I | re.S,
)
_FORM_START = re.compile(r"<form[\s/>]", re.I)
_ATTRIBUTE = re.compile(r"""[^\s/>=]+(?:\s*=\s*(?:"[^"]*"|'[^']*'|[^\s>]*))?""")
_NOSCRIPT_FALLBACK = re.compile(r"<noscript\b(?:(?!</?noscript).){0,2000}?<(?:a|form|input)\s", re.I | re.S)
_NEVER_NESTED = frozenset(
    """a area base br col embed hr img input link meta param source track wbr p li dd dt tr td th tbody
    thead tfoot option html head body form select textarea button""".split()
)
_FORMATTING = frozenset("b big code em font i nobr s small strike strong tt u".split())
_MAX_OPEN_FORMATTING_TAGS = 24  # the parser reopens every one of these in each new paragraph
# Markup within all of these goes to the parser as it is. Set by hand.
_MAX_HARMLESS_TAGS = 30_000
_MAX_UNCLOSED_TAGS = 1_500
_MAX_HARMLESS_TAG_CHARS = 20_000


def parse(html: str) -> tuple[LexborHTMLParser, set[str]]:
    """Return the parsed document, and the names of the limits that cut it."""
    cut: set[str] = set()
    if _looks_costly(html):
        html = _tame(html, cut)
    if _FORM_START.search(html):
        html = _mark_form_owners(html)
    # <noscript> is inert, as it is for a person, unless it offers links or a form.
    scripting = not _NOSCRIPT_FALLBACK.search(html)
    return LexborHTMLParser(html, options=LexborDocumentOptions.WO_EVENTS, scripting=scripting), cut


def attribute(node: LexborNode, name: str) -> str:
    return node.attrs.get(name) or ""


def ancestors(node: LexborNode) -> Iterator[LexborNode]:
    parent = node.parent
    while parent is not None and parent.is_element_node:
        yield parent
        parent = parent.parent


def wraps_page(form: LexborNode) -> bool:
    """Return True for the one form into which ASP.NET puts the whole page."""
    return form.css_first("input[name=__VIEWSTATE]") is not None


def _looks_costly(html: str) -> bool:
    tags = html.count("<")
    if tags > _MAX_HARMLESS_TAGS or (tags > _MAX_UNCLOSED_TAGS and tags - 2 * html.count("</") > _MAX_UNCLOSED_TAGS):
        return True
    step = _MAX_HARMLESS_TAG_CHARS
    return any(html.find("</", start, start + step) < 0 for start in range(0, len(html) - step, step))


def _tame(html: str, cut: set[str]) -> str:
    """Drop the tags and attributes on which lexbor takes quadratic time, and keep the text."""
    pieces: list[str] = []
    kept_to = 0
    opened: defaultdict[str, int] = defaultdict(int)
    depth = formatting = 0
    in_definition = False
    for number, tag in enumerate(_TAG.finditer(html)):
        if number > limits.TAGS:
            cut.add("tags")
            return "".join([*pieces, html[kept_to : tag.start()]])
        _, end, name, rest = tag.groups()
        if name is None:
            continue
        replacement = None
        if len(rest) > 4 * limits.ATTRIBUTES and len(found := _ATTRIBUTE.findall(rest)) > limits.ATTRIBUTES:
            cut.add("attributes")
            replacement = f"<{end}{name} {' '.join(found[: limits.ATTRIBUTES])}>"
        if (name := name.lower()) in ("dd", "dt", "dl", "ul", "ol"):
            in_definition = not end and name in ("dd", "dt")
        if name not in _NEVER_NESTED or (name == "li" and in_definition):
            is_formatting = name in _FORMATTING
            step = -bool(opened[name]) if end else 1
            if not end and rest.endswith("/>") and (opened["svg"] or opened["math"]):
                step = 0
            elif not end and (depth >= limits.NESTING or (is_formatting and formatting >= _MAX_OPEN_FORMATTING_TAGS)):
                cut.add("nesting")
                step, replacement = 0, "" if is_formatting or name == "span" else " "
            opened[name] += step
            depth += step
            formatting += step * is_formatting
        if replacement is not None:
            pieces += [html[kept_to : tag.start()], replacement]
            kept_to = tag.end()
    return "".join([*pieces, html[kept_to:]])


def _mark_form_owners(html: str) -> str:
    """Number each form and its controls as the parser's form element pointer pairs them.

    In broken markup a form owns controls that are not its descendants, and lexbor does not say which.
    """
    pieces, kept_to = [], 0
    forms = pointer = templates = position = 0
    while tag := _FORM_TAG.search(html, position):
        position, name = tag.end(), (tag["name"] or "").lower()
        if name == "template":
            templates = max(0, templates + (-1 if tag["end"] else 1))
        elif templates or not name:
            continue
        elif tag["end"]:
            pointer = 0 if name == "form" else pointer
        elif (name == "form") != bool(pointer):
            if name == "form":
                pointer = forms = forms + 1
            pieces += [html[kept_to : tag.end("name")], f' {OWNER}="{pointer}" ']
            kept_to = tag.end("name")
        if name == "textarea" and not tag["end"]:
            closing = re.compile("</textarea", re.I).search(html, position)
            position = closing.end() if closing else len(html)
    return "".join([*pieces, html[kept_to:]])
