"""Finds the links by which a page leads to endpoints, by the signs that the platforms declare."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from smartcrawler import limits
from smartcrawler.harvest.platforms.registry import platforms
from smartcrawler.languages import wording
from smartcrawler.pages.links import Link, LinkKind, header_links
from smartcrawler.pages.markup import attribute
from smartcrawler.pages.page import Page
from smartcrawler.pages.urls import Address, domain_of, resolve

_PLATFORMS = platforms().values()
_ENDPOINT_URL = re.compile("|".join(filter(None, (each.signs.url for each in _PLATFORMS))), re.I)
_ENDPOINT_LABEL = re.compile(rf"\b(?:{'|'.join(filter(None, (each.signs.label for each in _PLATFORMS)))})\b", re.I)
_ENDPOINT_TAG = re.compile("|".join(filter(None, (each.signs.tag for each in _PLATFORMS))), re.I)
_NAMES_PROTOCOL = re.compile(rf"\b(?:{_ENDPOINT_TAG.pattern})\b[^/]*$", re.I)
_URL_IN_TEXT = re.compile(r"""https?://[^\s<>"'()]+[\w/]|/(?<=\s/)[\w-][^\s<>"'(),]+[\w/]""")
_SPEAKS_OF_ENDPOINTS = re.compile(wording("link_to_api_page"), re.I)
_LABEL = 40  # characters before a URL, which may say what it is
_FOOTER = 300  # characters at the end of a page's text
_RECENT_LINKS = 4096  # whose verdicts are kept, since a site's pages repeat their links


def endpoint_links(page: Page, *, may_guess: bool) -> list[Link]:
    """Return the endpoints that the page declares, links to or spells out. Only if there are none, guess."""
    found = [*_declared(page), *_linked(page), *_spelled_out(page)]
    links = {link.address.key: link for link in found[: limits.ENDPOINTS]}
    return list(links.values()) or (_guesses(page) if may_guess else [])


def as_endpoints(urls: Iterable[str], base: str, kind: LinkKind = "endpoint") -> list[Link]:
    return [Link(address, kind=kind) for url in urls if (address := resolve(_to_description(url), base))]


def may_name_endpoints(link: Link) -> bool:
    """Whether it leads to an About page or to one for developers."""
    says = f"{link.anchor[:40]} {re.sub(r'[-_/.]', ' ', link.address.path[-30:])}"
    return link.kind in ("body", "menu") and _SPEAKS_OF_ENDPOINTS.search(says) is not None


def _declared(page: Page) -> Iterator[Link]:
    tags = page.metadata.css("link[href]:not([rel~=stylesheet],[rel~=icon],[rel~=canonical],[rel~=preload],[hreflang])")
    in_tags = (
        (attribute(tag, "href"), {name: attribute(tag, name) for name in ("rel", "type", "title")}) for tag in tags
    )
    for href, given in (*in_tags, *header_links(page.headers.get("link", ""))):
        rel, kind = given.get("rel", "").lower(), given.get("type", "").lower()
        if "opensearch" in kind:
            yield from as_endpoints([href], page.base, "opensearch")
        elif _ENDPOINT_TAG.search(f"{rel} {kind} {given.get('title', '')}") or _ENDPOINT_URL.search(href):
            yield from as_endpoints([href], page.base)


def _linked(page: Page) -> Iterator[Link]:
    for link in page.links:
        if link.kind in ("body", "menu") and _names_endpoint(link.address, link.anchor) and _is_own(link.address, page):
            yield from (found._replace(anchor=link.anchor) for found in as_endpoints([link.address.url], page.base))


@lru_cache(maxsize=_RECENT_LINKS)
def _names_endpoint(address: Address, anchor: str) -> bool:
    if _ENDPOINT_URL.search(address.url):
        return True
    # A manual has many links that say 'JSON', and they lead to its pages.
    return len(anchor) < 30 and not address.path.endswith((".html", ".htm")) and bool(_ENDPOINT_LABEL.search(anchor))


def _spelled_out(page: Page) -> Iterator[Link]:
    if "://" in (text := page.text) or " /" in text:
        found = ((url[0], text[max(url.start() - _LABEL, 0) : url.start()]) for url in _URL_IN_TEXT.finditer(page.text))
        urls = (url for url, label in found if _ENDPOINT_URL.search(url) or _NAMES_PROTOCOL.search(label))
        yield from (link for link in as_endpoints(urls, page.base) if _is_own(link.address, page))


def _is_own(address: Address, page: Page) -> bool:
    return domain_of(address.site) == domain_of(page.address.site)


def _to_description(url: str) -> str:
    for platform in _PLATFORMS:
        url = platform.to_description(url)
    return url


def _guesses(page: Page) -> list[Link]:
    """Return the usual paths of the software that the page's generator, files or footer name."""
    tags = page.document.css("meta[name=generator i],script[src],link[rel~=stylesheet]")
    named = [attribute(tag, "content") or attribute(tag, "src") or attribute(tag, "href") for tag in tags]
    credit = re.search(r"(?:powered|built|run) (?:by|with|on) .{0,40}|.{0,20} software", page.text[-_FOOTER:], re.I)
    signs = " ".join([*named, page.headers.get("x-powered-by", ""), credit[0] if credit else ""]).lower()
    known = (each for platform in _PLATFORMS for each in platform.signs.software.items())
    paths = [path for software, paths in known if re.search(software, signs) for path in paths]
    folder = "/".join(page.address.path.split("/")[:2]) + "/"
    root = folder if page.address.path.count("/") > 1 and any(name.startswith(folder) for name in named) else "/"
    return as_endpoints((root + path for path in paths), page.base, "guess")
