"""The fields that a page gives to machines: schema.org, Dublin Core and citation tags."""

import re
from collections.abc import Container, Iterator

from selectolax.lexbor import LexborNode

from smartcrawler.harvest.records.fields import Fields, Pair, first_string, with_tidied
from smartcrawler.pages.markup import ancestors, attribute
from smartcrawler.pages.page import Page, json_ld
from smartcrawler.pages.text import clean, text_of

_ABOUT_THE_SITE = re.compile(
    r"WebSite|WebPage|BreadcrumbList|SearchAction|ListItem|SiteNavigationElement|WPHeader|WPFooter"
)
_POSTS = re.compile(r"\b(?:Article|\w*NewsArticle|\w*Posting)\b")
_NO_RECORDS = re.compile(r"Page\b|Organization|Person|ImageObject|ItemList|DataCatalog|Event\b")
_RECORD_TAG = re.compile(r"(?:\w+_)?citation_|(?:dc|dcterms|prism|eprints|dwc)[.:]|(?:article|book):", re.I)
_MAX_ITEMS = 20  # of microdata, which are looked at on a page
_VALUE_ATTRIBUTES = ("content", "datetime", "href", "src", "value")


def linked_data(page: Page, of_site: Container[str]) -> Iterator[Pair]:
    """Yield the values of the thing that a page describes. `of_site` names those that any page of its site may."""
    typed = (thing for thing in json_ld(page) if "@type" in thing and _name_of(thing) not in of_site)
    things = [thing for thing in typed if not _ABOUT_THE_SITE.search(str(thing["@type"]))]
    # An organisation beside another thing is its publisher, and an image its picture.
    for thing in sorted(things, key=lambda thing: bool(_NO_RECORDS.search(str(thing["@type"]))))[:1]:
        yield from with_tidied({name: value for name, value in thing.items() if name != "@context"}).items()


def marked_name(page: Page, of_site: Container[str] = ()) -> str | None:
    """Return the name of the record that a page describes for machines, or None if it describes none.

    Many sites give Dublin Core's title and date on every page, so that takes a creator or an identifier too.
    """
    tags = {
        re.sub(r"^(?:\w+_(?=citation)|dc(?:terms)?[.:]|eprints\.)", "", name.lower()): x for name, x in meta_tags(page)
    }
    if title := tags.get("citation_title"):
        return str(title)
    if is_post(page):
        return None
    is_other = re.compile(f"{_ABOUT_THE_SITE.pattern}|{_NO_RECORDS.pattern}").search
    names = (name for kind, name in things_on(page) if kind and name not in of_site and not is_other(kind))
    is_credited = not tags.keys().isdisjoint(("creator", "identifier", "creators_name"))
    return next(filter(None, names), None) or (tags.get("title") if is_credited else None)


def is_post(page: Page) -> bool:
    """Whether a page says that it is a piece of news or a blog's post."""
    return any(_POSTS.search(kind) for kind, _ in things_on(page))


def things_on(page: Page) -> Iterator[tuple[str, str]]:
    """Yield the type and the name of each thing in the page's JSON-LD and microdata."""
    yield from ((str(thing.get("@type", "")), _name_of(thing)) for thing in json_ld(page))
    for node in page.document.css("[itemscope][itemtype]:not([itemprop])")[:_MAX_ITEMS]:
        named = node.css_first("[itemprop=name]")
        yield attribute(node, "itemtype"), clean(attribute(named, "content")) or text_of(named) if named else ""


def _name_of(thing: Fields) -> str:
    return clean(first_string(thing.get("name") or thing.get("headline")))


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
