"""URLs and host names as people type them."""

import ipaddress
import re

from smartcrawler.pages.urls import Address, has_public_suffix, host_of, resolve

SCHEME = re.compile(r"[a-z][a-z\d+.-]*://", re.I)
HOST = r"(?:(?:[\w-]+\.)+(?:[^\W\d][\w-]+)\.?|\d+(?:\.\d+){3}|localhost|\[[\da-f:]+\]|[\w-]+(?=:\d))(?::\d+)?"
LIKE_URL = re.compile(rf"https?://\S|{HOST}(?:[/?#]|$)", re.I)


def as_address(text: str) -> Address:
    """The address of a URL or a bare host name, which is tried by HTTPS unless it looks local.

    >>> as_address("example.org/birds").url, as_address("127.0.0.1:8000").url
    ('https://example.org/birds', 'http://127.0.0.1:8000/')
    """
    has_scheme = SCHEME.match(text)
    address = resolve(text if has_scheme else f"http://{text}", "about:blank")
    if address is None or not (has_scheme or LIKE_URL.match(text)):
        raise ValueError(f"{re.sub(r'(?<=//)[^/]*@', '', text)[:100]!r} is neither an http(s) URL nor a host name")
    if has_scheme or ":" in address.site or _is_local(host_of(address.site)):
        return address
    return with_other_scheme(address)


def is_known_host(text: str) -> bool:
    """Whether text starts with a host under a real or a local domain, unlike a name that merely has a full stop.

    >>> is_known_host("st-andrews.ac.uk/library"), is_known_host("St.Andrews")
    (True, False)
    """
    address = resolve(f"http://{text}", "about:blank") if LIKE_URL.match(text) else None
    return address is not None and (_is_local(host := host_of(address.site)) or has_public_suffix(host))


def with_other_scheme(address: Address) -> Address:
    scheme, _, rest = address.url.partition(":")
    return address._replace(url=f"{'http' if scheme == 'https' else 'https'}:{rest}")


def _is_local(host: str) -> bool:
    try:
        return bool(ipaddress.ip_address(host))
    except ValueError:
        return host == "localhost" or host.endswith((".test", ".localhost"))
