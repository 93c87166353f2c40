"""The fields that a page gives to machines: schema.org, Dublin Core and citation tags."""

import re
from collections.abc import Iterator

from selectolax.lexbor import LexborNode

from smartcrawler.harvest.records.fields import Pair, with_tidied
from smartcrawler.pages.markup import ancestors, attribute
from smartcrawler.pages.page import Page, json_ld
from smartcrawler.pages.text import clean, text_of

_ABOUT_THE_SITE = re.compile(
    r"WebSite|WebPage|BreadcrumbList|SearchAction|ListItem|SiteNavigationElement|WPHeader|WPFooter"
)
_RECORD_TAG = re.compile(r"(?:\w+_)?citation_|(?:dc|dcterms|prism|eprints|dwc)[.:]|(?:article|book):", re.I)
_VALUE_ATTRIBUTES = ("content", "datetime", "href", "src", "value")


def linked_data(page: Page) -> Iterator[Pair]:
    things = [thing for thing in json_ld(page) if "@type" in thing and not _ABOUT_THE_SITE.search(str(thing["@type"]))]
    # An organisation beside another thing is its publisher.
    for thing in sorted(things, key=lambda thing: "Organization" in str(thing["@type"]))[:1]:
        yield from with_tidied({name: value for name, value in thing.items() if name != "@context"}).items()


def meta_tags(page: Page) -> Iterator[Pair]:
    for tag in page.document.css("meta[content]"):
        name = (attribute(tag, "name") or attribute(tag, "property")).strip()
        if _RECORD_TAG.match(name):
            yield name, clean(attribute(tag, "content"))


def item_property(node: LexborNode) -> Pair | None:
    """Return the element's microdata or RDFa property, unless it describes the site or is part of another."""
    own, scope, kind = (
        ("itemprop", "itemscope", "itemtype") if "itemprop" in node.attrs else ("property", "typeof", "typeof")
    )
    holder = next((parent for parent in ancestors(node) if scope in parent.attrs), None)
    if holder and (
        attribute(holder, own) not in ("", "mainEntity", "itemListElement", "item")
        or _ABOUT_THE_SITE.search(attribute(holder, kind))
    ):
        return None
    if scope in node.attrs:
        named = next((part for part in node.css(f"[{own}=name]") if part.mem_id != node.mem_id), None)
        return attribute(node, own), clean(attribute(named or node, "content")) or text_of(named or node)
    is_link_on_text = node.tag == "a" and attribute(node, own) not in ("url", "sameAs") and text_of(node)
    given = "" if is_link_on_text else next(filter(None, (attribute(node, name) for name in _VALUE_ATTRIBUTES)), "")
    return attribute(node, own), clean(given) or text_of(node)
