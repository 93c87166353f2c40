"""Telling private addresses from public ones."""

from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

_HOLD_IPV4 = (ip_network("64:ff9b::/96"), ip_network("::ffff:0:0/96"), ip_network("::/96"))


def is_private(host: str) -> bool:
    """Whether a host is known to be private without asking DNS.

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
