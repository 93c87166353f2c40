"""Values that a page names for people: under a heading, beside a label or after a colon."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from selectolax.lexbor import LexborNode

from smartcrawler.harvest.platforms.html.layout import HEADINGS, name_of
from smartcrawler.harvest.platforms.html.tables import cells_of
from smartcrawler.pages.markup import attribute
from smartcrawler.pages.text import clean, lines_in, lines_of, text_of

Labelled = tuple[str, list[LexborNode]]
"""A label, and the nodes that hold its value."""

_INLINE = ("b", "strong", "span", "label", "em", "i", "font", "small")
_LABEL_TAGS = (*_INLINE, *HEADINGS[1:], "div", "p", "dt")
_LABEL_CLASS = re.compile(
    r"label|(?<![a-z])(?:key|term|caption)(?![a-z])|(?:field|prop\w*|meta\w*)[-_]*(?:name|title)", re.I
)
_BADGE_CLASS = re.compile(r"label-(?:default|primary|success|info|warning|danger|above|inline|hidden)|badge", re.I)
_LABEL = r"[^\W\d_][^\s:：]{0,30}(?: [^\s:：\d]{1,30}){0,3}"
_LABELLED_LINE = re.compile(rf"({_LABEL}) ?(?:: |：)(.+)")
_NEXT_LABEL = re.compile(r" ?[|;·•] (?=[^\W\d_]+(?: [^\W\d_]+)?: )")
_PICTURES = "img,:is(i,span,svg):is([title],[aria-label]),input[type=checkbox i][disabled]"
_SEPARATORS = " ,;|/·•-–"
# All set by hand.
_MAX_LABEL_CHARS = 40
_MAX_VALUE_SIBLINGS = 40  # the most that hold one value, besides those that are built like its first
_MAX_LINE_CHARS = 1000  # beyond which a line with a colon is prose


def labelled_values(elements: list[LexborNode], title: str) -> Iterator[Labelled]:
    """Yield the labels that are elements of their own, with their values. A heading over other labels is skipped."""
    headings = Counter(node.tag for node in elements if node.tag in HEADINGS)
    labels: dict[int, tuple[LexborNode, str]] = {}
    for node in elements:
        is_nested = node.parent is not None and node.parent.mem_id in labels
        if node.tag in _LABEL_TAGS and not is_nested and (text := _label_text(node, headings)) and text != title:
            labels[node.mem_id] = _outermost(node, text), text
    ends = {node.mem_id for node, _ in labels.values()}
    for node, text in labels.values():
        nodes = list(_value_after(node, ends))
        if not any(part.mem_id in ends for value in nodes if value.is_element_node for part in value.traverse()):
            yield text, nodes


def paired_values(elements: list[LexborNode]) -> Iterator[Labelled]:
    """Yield the labels that only their place marks: the first of two cells, or of two blocks in several rows."""
    blocks: dict[tuple[int, str], list[Labelled]] = {}
    for node in elements:
        if node.tag == "tr":
            yield from _pairs_in_row(node)
        elif node.tag in ("div", "li", "p") and node.parent and not node.text(deep=False).strip():
            children = [child for child in node.iter() if child.text().strip()]
            if len(children) == 2 and _could_be_label(children[0]) and children[0].tag not in ("a", *HEADINGS):
                group = blocks.setdefault((node.parent.mem_id, name_of(node)), [])
                group.append((text_of(children[0]), children[1:]))
    for group in blocks.values():
        yield from group if len({label for label, _ in group}) > 2 else ()


def labelled_lines(lines: list[str], title: str) -> Iterator[tuple[str, str]]:
    """Yield the label and the value of each line, or part of one, that reads 'Label: value'.

    >>> list(labelled_lines(["Owls: a history", "Shelf mark: B 12 | Year: 1901"], "Owls: a history"))
    [('Shelf mark', 'B 12'), ('Year', '1901')]
    """
    brief = (line for line in lines if (":" in line or "：" in line) and len(line) < _MAX_LINE_CHARS)
    parts = (part for line in brief if not (title and line.startswith(title)) for part in _NEXT_LABEL.split(line))
    matches = list(filter(None, map(_LABELLED_LINE.fullmatch, parts)))
    # French labels have a space before the colon, but so does a lone imprint such as "London : Murray".
    if len(matches) > 1 or not any(match[0][match.end(1)] == " " for match in matches):
        yield from ((match[1], match[2].strip()) for match in matches)


def values_in(nodes: list[LexborNode]) -> list[str]:
    """Return the nodes' one value, or several if they are a list, a row of links or blocks of one kind."""
    whole = clean("".join(node.text() for node in nodes)).strip(": ").rstrip(",;|·• ")
    while len(filled := [node for node in nodes if node.text().strip().strip(_SEPARATORS)]) == 1:
        if not filled[0].is_element_node:
            break
        nodes = list(filled[0].iter(include_text=True))
    are_members = len({name_of(node) if node.is_element_node else "" for node in filled}) == 1
    if len(filled) > 1 and are_members and filled[0].tag in ("li", "dd", "div", "a", "span"):
        return [text_of(node).strip(_SEPARATORS) for node in filled]
    lines = lines_in("".join(node.text() for node in nodes))
    is_broken = len(lines) > 1 and any(node.tag == "br" for node in nodes) and max(map(len, lines)) < 100
    return lines if is_broken else [whole] if whole else []


def pictured_values(nodes: list[LexborNode]) -> list[str]:
    """Return what the nodes show without words: a picture's or an icon's description, or a disabled box's state."""
    shown = (part for node in nodes if node.is_element_node for part in node.css(_PICTURES))
    return list(filter(None, map(_description, shown)))


def _description(node: LexborNode) -> str:
    if node.tag == "input":
        return "yes" if "checked" in node.attrs else "no"
    return clean(next(filter(None, (attribute(node, name) for name in ("alt", "aria-label", "title"))), ""))


def _has_value(cell: LexborNode) -> bool:
    return cell.text().strip() not in ("", ":") or bool(pictured_values([cell]))


def _label_text(node: LexborNode, headings: Counter[str]) -> str | None:
    text = node.text().strip()
    if not text or len(text) > 20 * _MAX_LABEL_CHARS or not _could_be_label(node):
        return None
    text, names = clean(text), attribute(node, "class")
    if text.endswith((":", "：")) or node.tag == "dt":
        return text
    after = node.next
    if after and after.is_text_node and after.text().lstrip(" ").startswith((":", "：")):
        return text
    if node.tag in ("b", "strong") and not node.css_first("a"):
        return text if node.parent and lines_of(node.parent)[:1] == [text] and _is_one_of_several(node) else None
    is_named = _LABEL_CLASS.search(names) and not _BADGE_CLASS.search(names)
    is_heading = node.tag in HEADINGS and (headings[node.tag or ""] > 1 or node.tag != "h2")
    return text if (is_named or is_heading) and not node.css_first("a[href]") else None


def _could_be_label(node: LexborNode) -> bool:
    lines = lines_of(node)
    text = lines[0].rstrip(":： ") if len(lines) == 1 else ""
    return 0 < len(text) <= _MAX_LABEL_CHARS and text.count(" ") < 5 and text[0].isalpha() and ": " not in text


def _is_one_of_several(bold: LexborNode) -> bool:
    """Return True if other bold text stands nearby. A single bold line is likelier a title than a label."""
    holder = bold.parent.parent if bold.parent else None
    alike = (node for node in holder.traverse() if node.tag == bold.tag) if holder else ()
    return len(list(islice(alike, 2))) > 1


def _outermost(label: LexborNode, text: str) -> LexborNode:
    while (
        label.parent
        and label.parent.tag not in ("tr", "body")
        and text_of(label.parent).rstrip(": ") == text.rstrip(": ")
    ):
        label = label.parent
    return label


def _value_after(label: LexborNode, labels: set[int]) -> Iterator[LexborNode]:
    """Yield the nodes of a label's value: up to the end of its line, the next label or a change of markup."""
    is_inline, first = label.tag in _INLINE, None
    sibling, others = label.next, 0
    while others < _MAX_VALUE_SIBLINGS:
        if sibling is None or sibling.mem_id in labels or sibling.tag in (*HEADINGS, "hr", "form", "dt"):
            return
        if sibling.text().strip(" \n\t\r:\u2029\xa0") and sibling.tag != "-comment":
            is_block = sibling.tag in ("div", "p", "ul", "ol", "table", "dd", "td", "dl")
            if first and is_block and name_of(sibling) != (name_of(first) if first.is_element_node else ""):
                return
            if first and sibling.tag == "td":
                return
            first = first or sibling
        elif first and is_inline and sibling.tag == "br":
            return
        yield sibling
        others = 0 if first and sibling.is_element_node and sibling.tag == first.tag else others + 1
        sibling = sibling.next


def _pairs_in_row(row: LexborNode) -> Iterator[Labelled]:
    cells = [cell for cell in cells_of(row) if cell.tag == "th" or _has_value(cell)]
    is_marked = len(cells) == 2 or all(cell.tag == "th" for cell in cells[::2])
    if is_marked and len(cells) % 2 == 0 and not row.css_first("table table table"):
        for label, value in zip(cells[::2], cells[1::2], strict=True):
            if value.tag == "td" and _could_be_label(label):
                yield text_of(label), [value]
