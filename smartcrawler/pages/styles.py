"""Removal of text that a page's style sheets hide beside a value, such as a sort key or another status."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

import cssselect
import tinycss2
from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

# Linked style sheets are not fetched, but the common frameworks agree on these classes.
_USUAL = """
    .d-none, .hidden, .hide, .is-hidden, .ng-hide, .u-hidden, .sortkey { display: none }
    [class*="d-sm-"], [class*="d-md-"], [class*="d-lg-"], [class*="d-xl-"], [class*="d-xxl-"],
    [class*="sm:"], [class*="md:"], [class*="lg:"], [class*="xl:"] { display: inline }
"""
_MAY_HIDE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.I)
_OTHER_MEDIA = re.compile(r"print|max-(?:device-)?width|width\s*<", re.I)
_HIDING = {"display": "none", "visibility": "hidden"}
_CONTENT = "td,th,tr,li,dt,dd,a[href],h2,h3,h4"
# All guessed.
_MAX_ALTERNATIVE_CHARS = 60  # beyond which hidden text is content that a click unfolds
_MAX_ALTERNATIVES = 3  # the most for one value; more are the rest of a list
_MAX_VALUE_CHARS = 200


class _Rule(NamedTuple):
    weight: tuple[bool, tuple[int, int, int]]
    """The rule's importance and specificity."""
    selector: str
    property: str
    hides: bool


def remove_hidden_alternatives(body: LexborNode, document: LexborHTMLParser) -> None:
    """Remove short hidden text that stands beside visible content, as on a wide screen.

    Hidden cells, tabs, links and long texts stay, since they hold values of their own.
    """
    own = (node.text() for node in document.css("style") if not _OTHER_MEDIA.search(node.attrs.get("media") or ""))
    rules = _rules_in("\n".join([_USUAL, *filter(_MAY_HIDE.search, own)]))
    hidden = {node.mem_id: node for rule in rules if rule.hides for node in _matches(body, rule.selector)}
    hidden = {key: node for key, node in hidden.items() if _may_be_alternative(node)}
    if not hidden:
        return
    state = {(node.mem_id, r.property): r.hides for r in rules for node in _matches(body, r.selector)}
    by_parent = defaultdict(list)
    for node in hidden.values():
        if node.parent and _is_hidden(node, state):
            by_parent[node.parent.mem_id].append(node)
    for node in [node for alike in by_parent.values() if _stand_beside_a_value(alike) for node in alike]:
        node.remove()


def _may_be_alternative(node: LexborNode) -> bool:
    """Return True for short text that is neither a label for screen readers nor the rest of a list."""
    text = node.text().strip()
    is_more = text.endswith((":", "：")) or text.startswith((",", ";"))
    return 0 < len(text) <= _MAX_ALTERNATIVE_CHARS and not is_more and node.css_first(_CONTENT) is None


def _is_hidden(node: LexborNode, state: dict[tuple[int, str], bool]) -> bool:
    """Return True if the style sheets hide the element, and its own style does not override them."""
    style = (node.attrs.get("style") or "").lower()
    return any(state.get((node.mem_id, name)) and name not in style for name in _HIDING)


def _stand_beside_a_value(hidden: list[LexborNode]) -> bool:
    """Return True if the hidden children of one element are few, and it shows something brief in their place."""
    parent, keys = hidden[0].parent, {node.mem_id for node in hidden}
    if parent is None or len(hidden) > _MAX_ALTERNATIVES:
        return False
    shown = [node for node in parent.iter(include_text=True) if node.mem_id not in keys]
    text = "".join(node.text() for node in shown).strip()
    return len(text) <= _MAX_VALUE_CHARS and (bool(text) or any(node.tag in ("img", "i", "svg") for node in shown))


def _matches(body: LexborNode, selector: str) -> list[LexborNode]:
    with suppress(SelectolaxError):
        return body.css(selector)
    return []


@lru_cache(maxsize=32)  # a site's pages repeat their style
def _rules_in(css: str) -> list[_Rule]:
    """Return the rules that hide or show, in the order of the cascade, so that the last one that matches holds."""
    parsed = tinycss2.parse_stylesheet(css, skip_comments=True, skip_whitespace=True)
    return sorted(_rules(parsed, is_outermost=True), key=lambda rule: rule.weight)


def _rules(parsed: list[Any], *, is_outermost: bool) -> Iterator[_Rule]:
    for rule in parsed:
        if rule.type == "qualified-rule":
            yield from _declared(rule)
        elif is_outermost and rule.type == "at-rule" and rule.lower_at_keyword in ("media", "layer") and rule.content:
            applies = not _OTHER_MEDIA.search(tinycss2.serialize(rule.prelude))
            yield from _rules(tinycss2.parse_rule_list(rule.content) if applies else [], is_outermost=False)


def _declared(rule: Any) -> Iterator[_Rule]:
    for each in tinycss2.parse_blocks_contents(rule.content):
        if each.type == "declaration" and each.lower_name in _HIDING:
            hides = tinycss2.serialize(each.value).strip().lower() == _HIDING[each.lower_name]
            with suppress(cssselect.SelectorError):
                selectors = cssselect.parse(tinycss2.serialize(rule.prelude))
                for selector in (selector for selector in selectors if not selector.pseudo_element):
                    yield _Rule((each.important, selector.specificity()), selector.canonical(), each.lower_name, hides)
