"""Finds the software that a page shows, and its links to endpoints, by the signs that the platforms declare."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import islice
from typing import NamedTuple
from urllib.parse import urljoin

from smartcrawler import limits
from smartcrawler.forms.endpoint import Endpoint
from smartcrawler.forms.model import Form
from smartcrawler.harvest.platforms.bundled.sitemap import Sitemap
from smartcrawler.harvest.platforms.registry import platform_at, platforms, profiles
from smartcrawler.harvest.platforms.software import Profile, Traces
from smartcrawler.languages import wording
from smartcrawler.pages.links import Link, LinkKind, header_links
from smartcrawler.pages.markup import attribute
from smartcrawler.pages.page import Page
from smartcrawler.pages.urls import Address, domain_of, locate, resolve

_URL_IN_TEXT = re.compile(r"""https?://[^\s<>"'()]+[\w/]|/(?<=\s/)[\w-][^\s<>"'(),]+[\w/]""")
_SPEAKS_OF_ENDPOINTS = re.compile(wording("link_to_api_page"), re.I)
_RDF_ENDING = re.compile(r"\.(?:ttl|n3|rdf|jsonld)$")  # one catalogue is often linked in each
_LABEL = 40  # characters before a URL, which may say what it is
_RECENT_LINKS = 4096  # whose verdicts are kept, since a site's pages repeat their links
_KNOWN_CATALOGUE_ODDS = 8.0  # the log odds of a database, which no sign from a form's place outweighs


class _Patterns(NamedTuple):
    url: re.Pattern[str]
    label: re.Pattern[str]
    tag: re.Pattern[str]
    before_url: re.Pattern[str]


@cache
def _patterns() -> _Patterns:
    """Return the signs of all platforms as one pattern of each kind. A link to a sitemap shows no database."""
    signs = [platform.signs for platform in platforms().values() if not issubclass(platform, Sitemap)]
    url, label, tag = (
        "|".join(filter(None, (getattr(each, kind) for each in signs))) for kind in ("url", "label", "tag")
    )
    return _Patterns(*(re.compile(each, re.I) for each in (url, rf"\b(?:{label})\b", tag, rf"\b(?:{tag})\b[^/]*$")))


class Installation(NamedTuple):
    """A platform's software on a site."""

    name: str
    profile: Profile
    root: str
    language: str


def installations_on(page: Page) -> list[Installation]:
    """Return the known software that a page shows. Catalogues come first."""
    traces = Traces(page)
    shown = {
        name
        for kind, lines in (("name", traces.names), ("file", traces.files), ("mark", traces.marks))
        for line in lines.splitlines()
        for name in _software_in(kind, line)
    }
    found = [
        Installation(name, each, traces.root_of(each.software), page.language or "en")
        for name, each in profiles().items()
        if name in shown
    ]
    return sorted(found, key=lambda each: not each.profile.software.is_catalogue)


def mark_as_catalogue(form: Form, installation: Installation) -> None:
    """Take a site's search for that of its catalogue, which no trial query has to show."""
    if form.searchable and (isinstance(form, Endpoint) or locate(form.action).site == locate(form.url).site):
        form.platform, form.role, form.database_odds = installation.name, "database", _KNOWN_CATALOGUE_ODDS
        form.reason = f"its site runs {installation.profile.title}"


def endpoint_links(page: Page, installations: Sequence[Installation] = (), *, may_guess: bool) -> list[Link]:
    """Return the endpoints that the page declares, links to or spells out, and then those that its software has."""
    is_quiet = any(each.profile.software.links_to_parts for each in installations)
    found = [] if is_quiet or "nofollow" in page.directives else [*_declared(page), *_linked(page), *_spelled_out(page)]
    if may_guess and not is_quiet:
        found += asking_again(page.address.url)
    name = installations[0].name if installations else ""
    links = {_RDF_ENDING.sub("", link.address.key): link._replace(context=name) for link in found}
    links = dict(islice(links.items(), limits.ENDPOINTS))
    linked = {platform_at(link.address.url) for link in links.values() if link.kind == "endpoint"}
    guesses = (link for each in installations if may_guess for link in _guesses(each))
    return [*links.values(), *(link for link in guesses if platform_at(link.address.url) not in linked)]


def asking_again(url: str) -> list[Link]:
    """Return the request that describes an endpoint, if the URL looks like one's but asks for something else."""
    return [link for link in as_endpoints([url], url) if link.address.key != locate(url).key]


def accept_for(url: str) -> dict[str, str]:
    """Return the header for a URL that looks like an endpoint's. Some answer a request for HTML with a page."""
    return {"Accept": platform.accept} if (platform := platform_at(url)) else {}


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
        elif _declares_endpoint(href, f"{rel} {kind} {given.get('title', '')}"):
            yield from as_endpoints([href], page.base)


@lru_cache(maxsize=_RECENT_LINKS)
def _declares_endpoint(href: str, said: str) -> bool:
    return bool(_patterns().tag.search(said) or _patterns().url.search(href))


def _linked(page: Page) -> Iterator[Link]:
    for link in page.links:
        if link.kind in ("body", "menu") and _names_endpoint(link.address, link.anchor) and _is_own(link.address, page):
            yield from (found._replace(anchor=link.anchor) for found in as_endpoints([link.address.url], page.base))


@lru_cache(maxsize=_RECENT_LINKS)
def _names_endpoint(address: Address, anchor: str) -> bool:
    if _patterns().url.search(address.url):
        return True
    # A manual has many links that say 'JSON', and they lead to its pages.
    return len(anchor) < 30 and not address.path.endswith((".html", ".htm")) and bool(_patterns().label.search(anchor))


def _spelled_out(page: Page) -> Iterator[Link]:
    if "://" in (text := page.text) or " /" in text:
        found = ((url[0], text[max(url.start() - _LABEL, 0) : url.start()]) for url in _URL_IN_TEXT.finditer(page.text))
        urls = (url for url, label in found if _patterns().url.search(url) or _patterns().before_url.search(label))
        yield from (link for link in as_endpoints(urls, page.base) if _is_own(link.address, page))


def _is_own(address: Address, page: Page) -> bool:
    """Whether a link stays with the page's owner. Under a host of many catalogues, each site is its own."""
    domain = domain_of(page.address.site)
    is_shared = any(domain in each.software.hosted_at for each in profiles().values())
    return address.site == page.address.site or (domain_of(address.site) == domain and not is_shared)


def _to_description(url: str) -> str:
    return platform.to_description(url) if (platform := platform_at(url)) else url


@lru_cache(maxsize=_RECENT_LINKS)
def _software_in(kind: str, trace: str) -> tuple[str, ...]:
    patterns = ((name, each.software.patterns[kind]) for name, each in profiles().items())
    return tuple(name for name, pattern in patterns if pattern and re.search(pattern, trace, re.I))


def _guesses(installation: Installation) -> Iterator[Link]:
    software = installation.profile.software
    kinds: tuple[tuple[LinkKind, list[str]], ...] = (("guess", software.paths), ("fallback", software.fallbacks))
    for kind, paths in kinds:
        found = (
            resolve(
                _to_description(urljoin(installation.root, path.format(language=installation.language))),
                installation.root,
            )
            for path in paths
        )
        yield from (Link(address, context=installation.name, kind=kind) for address in found if address)
