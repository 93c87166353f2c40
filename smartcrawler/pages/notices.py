"""Soft errors: pages that come with status 200 and only say that something is wrong."""

import re
from typing import Literal

from smartcrawler import languages
from smartcrawler.pages.markup import wraps_page
from smartcrawler.pages.page import Page
from smartcrawler.pages.text import text_of
from smartcrawler.pages.urls import host_of
from smartcrawler.pages.words import fold, words

Notice = Literal["outage", "not_found"]

NOTICES: dict[Notice, str] = {"outage": "it shows an error page", "not_found": "it says that the page is not found"}
EMPTIED = "it has lost its content"
LONGEST_NOTICE = 30 * 86_400
"""The seconds since a page was last read, for which what stands in its place may only be a notice. Guessed."""

_OUTAGE = re.compile(languages.wording("outage"))
_NOT_FOUND = re.compile(languages.wording("not_found"))
_OUTAGE_TITLE, _NOT_FOUND_TITLE = map(languages.wording, ("outage_title", "not_found_title"))
_BARE_HEADLINE = re.compile(rf"\W*(?:({_OUTAGE_TITLE}|50[0-4])|({_NOT_FOUND_TITLE}|404))\W*")
_BOILERPLATE = "nav,aside,footer,select,form,[role=navigation],[role=banner],[role=contentinfo],body > header,a[href]"
_MAX_NOTICE_CHARS = 1000  # besides its site's menus
_MAX_CHARS_WITH_MENUS = 6000
# A page with so little of its own needs no headline to be a notice. Set by hand.
_MAX_BARE_CHARS = 300
_MAX_BARE_LINKS = 3
_CONTENT = "a[href],form,input,dl,th"
# A text has lost much if both so many and this share of its distinct words are gone. Set by hand.
_MIN_LOST_WORDS = 8
_MIN_LOST_SHARE = 0.3

PARKED = "it is a parked domain"

# What the pages of the large parking services load.
_VENDOR_MARKUP = (
    "html[data-adblockkey],script:is([src*='adsense/domains/'],[src*='parking-lander'],[src*='sedoparking.com'],"
    "[src*='parkingcrew.net'],[src*='bodis.com']),:is(frame,iframe)[src*='sedoparking.com']"
)
_DOMAIN, _FOR_SALE, _BUY, _THIS, _PARKED = map(languages.wording, ("domain", "for_sale", "buy", "this", "parked"))
_SAYS_PARKED = re.compile(rf"\b{_DOMAIN}\b[^.!?]{{0,40}}?\b{_FOR_SALE}|\b{_BUY} {_THIS} {_DOMAIN}|{_PARKED}")
_MAX_PARKED_PAGES = 8  # a site that links to more of its own is a site, whatever it says of domains


def notice_on(page: Page) -> Notice | None:
    """Return what the page says is wrong, if that is all it says. A banner on a working page does not count."""
    if len(page.text) > _MAX_CHARS_WITH_MENUS:
        return None
    bare = _BARE_HEADLINE.fullmatch(fold(page.title))
    if bare and bare[2]:
        notice: Notice | None = "not_found"
    else:
        notice = notice_in(page.headline)
    if notice:
        return notice if len(_own_text(page)) <= _MAX_NOTICE_CHARS else None
    if not is_brief(page) or not (bare or notice_in(page.text)):
        return None
    return (notice_in(_own_text(page)) or ("outage" if bare else None)) if is_bare(page) else None


def notice_in(text: str) -> Notice | None:
    text = fold(text)
    return "not_found" if _NOT_FOUND.search(text) else "outage" if _OUTAGE.search(text) else None


def is_brief(page: Page) -> bool:
    """Return True if the page says, besides its links, no more than a notice could."""
    return len(page.text) - sum(len(link.anchor) for link in page.links) <= _MAX_NOTICE_CHARS


def is_bare(page: Page) -> bool:
    """Return True if the page, besides its menus, has only a few words: no form, no fields and hardly a link."""
    framed = {node.mem_id for part in page.body.css("nav,aside,header,footer") for node in part.css(_CONTENT)}
    own = [node.tag for node in page.body.css(_CONTENT) if node.mem_id not in framed]
    return own == ["a"] * len(own) and len(own) <= _MAX_BARE_LINKS and len(_own_text(page)) <= _MAX_BARE_CHARS


def has_lost_much(stored: str, text: str) -> bool:
    """Return True if a text lacks more of the words of its stored version than an edit would take away."""
    before = set(words(stored))
    return len(before - set(words(text))) >= max(_MIN_LOST_WORDS, _MIN_LOST_SHARE * len(before))


def is_replaced(stored: str, text: str) -> bool:
    """Return True if a text lacks half of the words of its stored version, however short that was."""
    before = set(words(stored))
    return 2 * len(before - set(words(text))) >= len(before) > 0


def wording(page: Page) -> frozenset[str]:
    """Return the page's words without the times, numbers and own URL by which two copies of a notice differ."""
    return frozenset(word for word in words(page.text) if word.isalpha()).difference(words(page.address.key))


def _own_text(page: Page) -> str:
    """Return the page's text without menus, forms and links."""
    body = page.body.clone()
    for node in reversed(body.css(_BOILERPLATE)):
        if node.tag != "form" or not wraps_page(node):
            node.decompose()
    return text_of(body)


def is_parked(page: Page) -> bool:
    if page.address.path.count("/") > 1 or not is_brief(page):
        return False
    if page.document.css_first(_VENDOR_MARKUP):
        return True
    site = page.address.site
    own = {link.address.path for link in page.links if link.address.site == site and not link.address.query}
    text = fold(f"{page.title}. {page.text}").replace(host_of(site), "domain")
    return len(own) <= _MAX_PARKED_PAGES and _SAYS_PARKED.search(text) is not None
