"""URLs by the URL Standard, their sites, and the keys that tell duplicates apart."""

import re
from collections.abc import Collection
from functools import cache, lru_cache
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import unquote_plus

import ada_url
from w3lib.url import canonicalize_url

from smartcrawler import limits
from smartcrawler.pages.encoding import encode_text

if TYPE_CHECKING:
    from tldextract import TLDExtract

_OUTER_SPACE = "".join(map(chr, range(0x21)))
_NON_ASCII = re.compile(r"[^\x00-\x7f]+")
_NOT_PLAIN = re.compile(r"[?%;(]")
# These have nothing to escape or unescape, so that sorting the parameters is all there is to do.
_SIMPLE_PATH = re.compile(r"(?:/[\w-][\w.-]*)*/?", re.A)
_PLAIN_URL = re.compile(r"(?P<origin>https?://[\w.:-]++/)(?P<path>(?:[\w-][\w.-]*+/?)*+)", re.A)
_SIMPLE_PAIR = re.compile(r"[\w.-]+=[\w.+-]*", re.A)
_TRACKING = re.compile(
    r"(?:utm|mtm|hsa)_\w+|pk_(?:campaign|kwd|keyword|source|medium|content|[cv]id)"
    r"|(?:fb|g|d|y|ms|tt|tw)clid|[gw]braid|gclsrc|gad_source|srsltid|igshid"
    r"|mc_[ce]id|_g[al]|_hs(?:enc|mi)|mkt_tok|vero_id|_openstat",
    re.I,
)
_SESSION = re.compile(r"(?:j|php|asp|bv_)sess(?:ion)?_?id\w*|cfid|cftoken|oscsid|zenid|cakephp|sesskey", re.I)
# These names mean other things too, so the value has to look like a token.
_MAYBE_SESSION = re.compile(
    r"(?:sid|s|sess|session)=(?=.*\d)(?=.*[a-z])[\w-]{16,}|sess(?:ion)?_?id=(?:(?=.*[a-z])[^&]{6,}|\d{9,})?", re.I
)
_KEY = re.compile(
    r"(?:[\w-]*(?:api|app|access|auth|subscription|user|ws)[-_]?(?:key|token)|[\w-]*secret|passw(?:or)?d|auth)=.*"
    r"|token=.{6,}|key=.{10,}|(?:app|client)_?id=.{16,}",
    re.I,
)
_PATH_SESSION = re.compile(r";(?:j|php)?(?:sess(?:ion)?_?id|sid)=[^/?;]*|/\((?:[A-Z]\([\w-]+\))+\)", re.I)

_HOLD_IPV4 = (ip_network("64:ff9b::/96"), ip_network("::ffff:0:0/96"), ip_network("::/96"))


class Address(NamedTuple):
    """An http(s) URL as a browser would request it, with its duplicate key and its site."""

    url: str
    key: str
    site: str

    @property
    def path(self) -> str:
        return self.key[len(self.site) :].partition("?")[0]

    @property
    def query(self) -> str:
        return self.key.partition("?")[2]

    @property
    def origin(self) -> str:
        return self.url[: self.url.index("/", 8)]


def locate(url: str) -> Address:
    """Return the address of an absolute URL. Raise ValueError unless it is a usable http(s) one.

    >>> locate("HTTPS://www.Example.org:443/a?b=2&utm_source=x&a=1#top").key
    'example.org/a?a=1&b=2'
    """
    if address := resolve(url, "about:blank"):
        return address
    raise ValueError(f"not an http(s) URL: {url!r}")


def resolve(href: str, base: str, encoding: str = "utf-8") -> Address | None:
    """Return the address that a link leads to, or None if that is nowhere on the web."""
    href = href.strip(_OUTER_SPACE).partition("#")[0]
    if (plain := _PLAIN_URL.fullmatch(href)) and len(href) <= limits.URL_LENGTH:
        # The records of a source differ only in their paths, so only the origin goes to the parser.
        origin = _resolve(plain["origin"], "about:blank", "utf-8")
        return origin and Address(origin.url + plain["path"], origin.key + plain["path"], origin.site)
    if href[:1] not in ("", "?") and base.startswith("http"):
        # Pages of one directory repeat their links, so the cache is keyed by the directory.
        base = base[: base.partition("?")[0].rfind("/") + 1]
    return _resolve(href, base, encoding) if len(href) <= limits.URL_LENGTH else None


def in_full(address: Address) -> Address:
    """Return the address with a key that also has the parameters which only look like a session's."""
    doubtful = [pair for pair in address.url.partition("?")[2].split("&") if _MAYBE_SESSION.fullmatch(pair)]
    return address._replace(key="&".join([address.key + "?" * (not address.query), *doubtful])) if doubtful else address


def locate_with_route(url: str) -> Address:
    return with_route(locate(url), url)


def with_route(address: Address, href: str) -> Address:
    """Keep a fragment such as '#/birds', which names a page of a single-page application."""
    route = href.partition("#")[2].strip()
    if route.startswith(("/", "!")) and route.strip("/!"):
        url = ada_url.join_url(address.url, f"#{route}")
        return Address(url, f"{address.key}#{url.partition('#')[2]}", address.site)
    return address


@lru_cache(maxsize=30_000)
def _resolve(href: str, base: str, encoding: str) -> Address | None:
    if encoding != "utf-8" and not href.isascii():
        path, mark, query = href.partition("?")
        href = path + mark + _NON_ASCII.sub(lambda run: _escape(run[0], encoding), query)
    try:
        url = ada_url.join_url(base, href)
        if not url.startswith(("http://", "https://")) or len(url) > limits.URL_LENGTH:
            return None
        scheme, _, rest = url.partition("://")
        authority, _, target = rest.partition("/")
        host = authority.rpartition("@")[2]
        site = host.removeprefix("www.").removesuffix(".").replace(".:", ":")
        return Address(f"{scheme}://{host}/{target}", site + _canonical(f"/{target}"), site)
    except ValueError:
        return None


def _escape(text: str, encoding: str) -> str:
    return "".join(
        chr(byte) if chr(byte).isalnum() and byte < 0x80 else f"%{byte:02X}" for byte in encode_text(text, encoding)
    )


def _canonical(target: str) -> str:
    if not _NOT_PLAIN.search(target):
        return target
    path, _, query = target.partition("?")
    kept = [pair for pair in query.split("&") if pair and not _is_noise(pair)]
    if kept and _SIMPLE_PATH.fullmatch(path) and all(map(_SIMPLE_PAIR.fullmatch, kept)):
        return f"{path}?{'&'.join(sorted(kept, key=lambda pair: pair.split('=')))}"
    return canonicalize_url(f"http://x{_PATH_SESSION.sub('', path) or '/'}?{'&'.join(kept)}").removeprefix("http://x")


def _is_noise(pair: str) -> bool:
    name = pair.partition("=")[0]
    return bool(_TRACKING.fullmatch(name) or _SESSION.fullmatch(name) or _MAYBE_SESSION.fullmatch(pair))


def parameters(url: str) -> dict[str, str]:
    """Return the query's decoded parameters. The values of a repeated one are joined by commas."""
    found: dict[str, str] = {}
    for pair in filter(None, url.partition("?")[2].split("&")):
        name, _, value = (unquote_plus(part, errors="backslashreplace") for part in pair.partition("="))
        found[name] = f"{found[name]},{value}" if name in found else value
    return found


def without_parameters(url: str, names: Collection[str]) -> str:
    """Return the URL as written, without the named parameters."""
    start, _, query = url.partition("?")
    kept = [pair for pair in query.split("&") if pair and unquote_plus(pair.partition("=")[0]) not in names]
    return f"{start}?{'&'.join(kept)}" if kept else start


def with_place(url: str, value: str, place: str) -> str:
    """Return the URL with a mark in the last place where it has this value as a whole, or else the empty string.

    >>> with_place("http://a.org/7/item?id=7", "7", "*"), with_place("http://a.org/17", "7", "*")
    ('http://a.org/7/item?id=*', '')
    """
    found = list(re.compile(rf"(?<![^\W_]){re.escape(value)}(?![^\W_])").finditer(url, url.index("/", 8)))
    return url[: found[-1].start()] + place + url[found[-1].end() :] if found else ""


def keys_in(url: str) -> dict[str, str]:
    """Return the parameters that are named like an API's key. A bare 'key' may name a record, so it has to be long."""
    given = ((name, value) for name, value in parameters(url).items() if value and "{" not in value)
    return {name: value for name, value in given if _KEY.fullmatch(f"{name}={value}")}


def without_keys(url: str) -> str:
    """Return the URL without the parameters that are named like an API's key.

    >>> without_keys("http://example.org/find?api_key=7f3a&q=owl")
    'http://example.org/find?q=owl'
    """
    return without_parameters(url, keys) if (keys := keys_in(url)) else url


def parents(address: Address) -> list[Address]:
    """Return the directories above a URL, nearest first.

    >>> [parent.path for parent in parents(locate("http://example.org/a/b/x.html"))]
    ['/a/b/', '/a/', '/']
    """
    path = address.url[len(address.origin) :].partition("?")[0]
    ends = [end for end in range(len(path), 0, -1) if path[end - 1] == "/"]
    found = (locate(address.origin + path[:end]) for end in ends)
    return [parent for parent in found if parent.key != address.key]


def extension(address: Address) -> str:
    name = address.path.rpartition("/")[2]
    return name.rpartition(".")[2].lower() if "." in name else ""


def host_of(site: str) -> str:
    return re.sub(r":\d+$", "", site).strip("[]")


def is_within(site: str, parent: str) -> bool:
    """Return True if a site is another one or a subdomain of it."""
    return site == parent or site.endswith(f".{parent}")


def is_listed(site: str, names: Collection[str]) -> bool:
    """Return True if a site, or a domain above it, is among the names."""
    labels = host_of(site).split(".")
    return site in names or any(".".join(labels[start:]) in names for start in range(len(labels)))


@lru_cache(maxsize=30_000)
def domain_of(site: str) -> str:
    """Return the registrable domain, or the host where there is none. Delays between requests apply to it.

    >>> domain_of("data.museum.ac.uk"), domain_of("127.0.0.1:8000")
    ('museum.ac.uk', '127.0.0.1')
    """
    host = host_of(site)
    return _public_suffixes()(host).top_domain_under_public_suffix or host


def has_public_suffix(host: str) -> bool:
    return bool(_public_suffixes()(host).suffix)


@cache
def _public_suffixes() -> "TLDExtract":
    from tldextract import TLDExtract  # it loads a whole HTTP client, and reading a database needs none

    return TLDExtract(suffix_list_urls=(), cache_dir=None)


def is_private(host: str) -> bool:
    """Return True if a host is known to be private without asking DNS.

    >>> [is_private(host) for host in ("10.0.0.1", "::ffff:127.0.0.1", "db.localhost", "example.org")]
    [True, True, True, False]
    """
    try:
        address = ip_address(host.partition("%")[0])
    except ValueError:
        return f".{host.rstrip('.')}".endswith(".localhost")
    if isinstance(address, IPv6Address):
        holds_ipv4 = any(address in network for network in _HOLD_IPV4)
        address = IPv4Address(address.packed[-4:]) if holds_ipv4 else address.sixtofour or address
    return not address.is_global or address.is_multicast or getattr(address, "is_site_local", False)


def site_of(given: str) -> str | None:
    """Return the site of a URL or a bare host name, or None if it is neither."""
    address = resolve(given if re.match("https?://", given) else f"http://{given}", "about:blank")
    return address and address.site
