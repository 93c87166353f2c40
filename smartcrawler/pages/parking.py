"""Parked domains: those that only show advertising, or that they are for sale."""

import re

from smartcrawler.pages.notices import is_brief
from smartcrawler.pages.page import Page
from smartcrawler.pages.urls import host_of
from smartcrawler.pages.words import fold

PARKED = "it is a parked domain"

# What the pages of the large parking services load.
_VENDOR_MARKUP = (
    "html[data-adblockkey],script:is([src*='adsense/domains/'],[src*='parking-lander'],[src*='sedoparking.com'],"
    "[src*='parkingcrew.net'],[src*='bodis.com']),:is(frame,iframe)[src*='sedoparking.com']"
)
_DOMAIN = r"(?:domain(?: ?name)?|domaine|dom[ií]nio|domein(?:naam)?|domen[ay]|домен\w*)"
_STATE = (
    r"for sale|parked|(?:has|is) expired|is available|(?:recently|just) (?:been )?registered|zum verkauf|zu verkaufen"
    r"|kaufen|geparkt|à vendre|en vente|en venta|à venda|in vendita|te koop|geparkeerd|na sprzedaż|прода[её]тся"
)
_SAYS_SO = re.compile(
    rf"\b{_DOMAIN}\b[^.!?]{{0,40}}?\b(?:{_STATE})|\b(?:buy|purchase|inquire about|acheter|comprar?|acquista|купить)"
    rf" (?:this|the|ce|este|questo|этот) {_DOMAIN}|\bparked (?:domain|free)|domain parking"
    r"|域名.{0,10}(?:出售|转让)|ドメイン.{0,15}(?:販売|売り出|有効期限)"
)
_OWN_PAGES = 8  # a site that links to more of its own is a site, whatever it says of domains


def is_parked(page: Page) -> bool:
    if page.address.path.count("/") > 1 or not is_brief(page):
        return False
    if page.document.css_first(_VENDOR_MARKUP):
        return True
    site = page.address.site
    own = {link.address.path for link in page.links if link.address.site == site and not link.address.query}
    text = fold(f"{page.title}. {page.text}").replace(host_of(site), "domain")
    return len(own) <= _OWN_PAGES and _SAYS_SO.search(text) is not None
