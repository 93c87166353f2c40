"""The links by which a page leads to endpoints, and where its software usually has them."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from smartcrawler import limits
from smartcrawler.pages.links import Link, LinkKind, header_links
from smartcrawler.pages.markup import attribute
from smartcrawler.pages.page import Page
from smartcrawler.pages.urls import Address, domain_of, resolve, without_parameters

GUESSES = 3
"""The most for a site. With its sitemap, that leaves room under five."""

_SIGNS = ("oai", "sru", "opds", "api", "json", "verb=", "operation=", "opensearch", "dcat", "ckan", "ogc", "/items")
_ENDPOINT_URL = re.compile(
    r"[?&](?:verb=(?:Identify|List\w+)|operation=(?:explain|searchRetrieve)|mode=(?:sru|oaipmh|opensearch)|rest_route=)"
    r"|/(?:oai(?:-?pmh|2d?)?(?:/request|/server)?|sru|opds[\w./]*|data\.json|dcat-us/[\d.]+json|wp-json|opensearch\w*"
    r"|api(?:/3)?/action/package_(?:search|list)|api/3|collections/[^/?]+/items)(?:\.\w{2,4})?/?(?:\?|$)",
    re.I,
)
_ENDPOINT_ANCHOR = re.compile(r"\b(?:oai(?:-?pmh)?|sru|opds|opensearch|dcat|ckan api|ogc api|json(?: api)?)\b", re.I)
_LISTING_ARGUMENTS = ("verb", "metadataPrefix", "set", "from", "until", "resumptionToken", "identifier")
_URL_IN_TEXT = re.compile(r"""https?://[^\s<>"'()]+[\w/]|/(?<=\s/)[\w-][^\s<>"'(),]+[\w/]""")
_SPEAKS_OF_ENDPOINTS = re.compile(
    r"\b(?:apis?|developers?|entwickler|développeurs|harvest\w*|interoperab\w+|schnittstellen?|web ?services?"
    r"|open data|data access|metadata|oai|about|über|à propos|acerca|chi siamo)\b",
    re.I,
)
# What each one's pages name, and the paths under its root.
_SOFTWARE = {
    r"\bckan\b": ["api/3/action/package_search?rows=0"],
    r"\bdspace\b": ["server/oai/request?verb=Identify", "oai/request?verb=Identify"],
    r"\beprints\b": ["cgi/oai2?verb=Identify"],
    r"open (?:journal|monograph|preprint) (?:systems|press)": ["index.php/index/oai?verb=Identify"],
    r"\bomeka\b": ["oai?verb=Identify", "oai-pmh-repository/request?verb=Identify", "api/items"],
    r"\bkoha\b": ["cgi-bin/koha/oai.pl?verb=Identify"],
    r"\bvufind\b": ["OAI/Server?verb=Identify"],
    r"\binvenio": ["oai2d?verb=Identify"],
    r"\bdataverse\b|\bopus ?4": ["oai?verb=Identify"],
    r"\bislandora\b": ["oai2?verb=Identify", "oai/request?verb=Identify"],
    r"\bbepress\b|digital commons": ["do/oai/?verb=Identify"],
    r"\bcontentdm\b": ["oai/oai.php?verb=Identify"],
    r"\bhyrax\b|\bblacklight\b": ["catalog/oai?verb=Identify"],
    r"\bgeonetwork\b": ["srv/eng/oaipmh?verb=Identify"],
    r"\bpygeoapi\b|\bpycsw\b": ["collections?f=json"],
    r"\bdkan\b|\bjkan\b|\bsocrata\b|\bopendatasoft\b|arcgis hub|hubcdn\.arcgis": ["data.json"],
    r"\bcalibre\b|/js/libs/intention\.min\.js.*/js/uploadprogress\.js": ["opds"],
    r"\bwordpress\b|/wp-content/": ["?rest_route=/wp/v2/types"],
}
_NAMES_PROTOCOL = re.compile(r"\b(?:oai|sru|opds)\b[^/]*$")
_LABEL = 40  # characters before a URL, which may say what it is
_FOOTER = 300  # characters at the end of a page's text
_RECENT_LINKS = 4096  # whose verdicts are kept, since a site's pages repeat their links


def endpoint_links(page: Page, *, may_guess: bool) -> list[Link]:
    """Those that the page declares, links to or spells out. Only if there are none, guesses."""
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
    tags = page.metadata.css("link[href]:is([rel*='api.w.org'],[type*=opds],[type*=json],[rel*=oai i],[rel~=search])")
    in_tags = (
        (attribute(tag, "href"), {name: attribute(tag, name) for name in ("rel", "type", "title")}) for tag in tags
    )
    for href, given in (*in_tags, *header_links(page.headers.get("link", ""))):
        rel, kind = given.get("rel", "").lower(), given.get("type", "").lower()
        if "api.w.org" in rel:
            yield from as_endpoints([f"{href.rstrip('/')}/wp/v2/types"], page.base)
        elif "opensearch" in kind:
            yield from as_endpoints([href], page.base, "opensearch")
        elif re.search(r"opds|oai|sru|dcat", f"{rel} {kind} {given.get('title', '')}", re.I) or _ENDPOINT_URL.search(
            href
        ):
            yield from as_endpoints([href], page.base)


def _linked(page: Page) -> Iterator[Link]:
    links = set(page.links)
    said = "\n".join([f"{link.address.key} {link.anchor}" for link in links]).lower()
    if not any(sign in said for sign in _SIGNS):
        return
    named = {link for link in links if _names_endpoint(link.address, link.anchor)}
    for link in page.links if named else ():
        if link in named and link.kind in ("body", "menu") and _is_own(link.address, page):
            yield from (found._replace(anchor=link.anchor) for found in as_endpoints([link.address.url], page.base))


@lru_cache(maxsize=_RECENT_LINKS)
def _names_endpoint(address: Address, anchor: str) -> bool:
    if _ENDPOINT_URL.search(address.url):
        return True
    # A manual has many links that say 'JSON', and they lead to its pages.
    return len(anchor) < 30 and not address.path.endswith((".html", ".htm")) and bool(_ENDPOINT_ANCHOR.search(anchor))


def _spelled_out(page: Page) -> Iterator[Link]:
    text = page.text.lower()
    if "/" in text and any(sign in text for sign in ("oai", "sru", "opds", "/api/", ".json", "/items")):
        found = ((url[0], text[max(url.start() - _LABEL, 0) : url.start()]) for url in _URL_IN_TEXT.finditer(page.text))
        urls = (url for url, label in found if _ENDPOINT_URL.search(url) or _NAMES_PROTOCOL.search(label))
        yield from (link for link in as_endpoints(urls, page.base) if _is_own(link.address, page))


def _is_own(address: Address, page: Page) -> bool:
    return domain_of(address.site) == domain_of(page.address.site)


def _to_description(url: str) -> str:
    """The request that only describes the endpoint, in place of one for its records."""
    if re.search(r"[?&]verb=", url):
        base = without_parameters(url, _LISTING_ARGUMENTS)
        return f"{base}{'&' if '?' in base else '?'}verb=Identify"
    return re.sub(
        r"/api(?:/3/?$|(?:/3)?/action/package_(?:search|list)\b.*)", "/api/3/action/package_search?rows=0", url
    )


def _guesses(page: Page) -> list[Link]:
    """Software shows in the generator's name, the files that a page loads, and its footer."""
    tags = page.document.css("meta[name=generator i],script[src],link[rel~=stylesheet]")
    named = [attribute(tag, "content") or attribute(tag, "src") or attribute(tag, "href") for tag in tags]
    credit = re.search(r"(?:powered|built|run) (?:by|with|on) .{0,40}|.{0,20} software", page.text[-_FOOTER:], re.I)
    signs = " ".join([*named, page.headers.get("x-powered-by", ""), credit[0] if credit else ""]).lower()
    paths = next((paths for software, paths in _SOFTWARE.items() if re.search(software, signs)), [])
    folder = "/".join(page.address.path.split("/")[:2]) + "/"
    root = folder if page.address.path.count("/") > 1 and any(name.startswith(folder) for name in named) else "/"
    return as_endpoints((root + path for path in paths), page.base, "guess")
