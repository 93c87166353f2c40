"""The contact address in the User-Agent, as Wikimedia reads it."""

import re

_ACCEPTED = re.compile(r"[\w.+-]+@[\w-]+\.[a-z]{2}|https?://[\w.-]|\[\[[Uu]ser:[^\]]+\]\]", re.I)
_EXAMPLE = re.compile(r"(?<![\w-])example\.(?:org|com|net)\b", re.I)


def is_placeholder(contact: str) -> bool:
    """Whether it is an e-mail address from a manual. All who sent that one would share a rate limit."""
    return "@" in contact and bool(_EXAMPLE.search(contact))


def contact_problem(contact: str | None) -> str | None:
    """Why Wikipedia will not take this for a contact, if it will not.

    >>> [contact_problem(text) is None for text in ("https://uni.edu/~me", "www.uni.edu/~me", "you@example.org")]
    [True, False, False]
    """
    if not contact:
        return "is not set"
    if _EXAMPLE.search(contact):
        return "is an example, not your own address"
    return None if _ACCEPTED.search(contact) else "is no e-mail address, http(s):// URL or [[User:Name]]"
