"""Sitemaps: XML, plain text or either of them gzipped."""

import html
import re
import zlib
from itertools import islice

from smartcrawler import limits
from smartcrawler.pages.links import Link, LinkKind
from smartcrawler.pages.urls import Address, resolve

# A pattern, not an XML parser: real sitemaps are often malformed, and entities stay unexpanded.
_LOCATION = re.compile(r"<(?!image|video)(?:\w+:)?loc>\s*+(?:<!\[CDATA\[)?([^<]*?)(?:\]\]>\s*)?<")
_LINE = re.compile(r"^(https?://\S+)", re.M)


def read_sitemap(address: Address, content: bytes) -> list[Link]:
    """The site's pages that a sitemap lists, or the further sitemaps that an index does."""
    if content.startswith(b"\x1f\x8b"):
        try:
            content = zlib.decompressobj(zlib.MAX_WBITS | 16).decompress(content, limits.SITEMAP_BYTES)
        except zlib.error:
            return []
    text = content.decode("utf-8-sig", "replace").lstrip()
    kind: LinkKind = "sitemap" if "sitemapindex" in text[:2000] else "listed"
    matches = islice((_LOCATION if text.startswith("<") else _LINE).finditer(text), limits.SITEMAP_URLS)
    found = (resolve(html.unescape(match[1]), address.url) for match in matches)
    return [Link(target, kind=kind) for target in found if target and target.site == address.site]
