"""Text that is safe to print."""

import re

_CONTROLS = re.compile("[\x00-\x08\x0a-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """
    >>> printable("\\x1b[2Jheron")
    '�[2Jheron'
    """
    return _CONTROLS.sub("\ufffd", text)


def counted(number: int, noun: str, plural: str = "") -> str:
    """
    >>> counted(1, "site"), counted(1200, "query", "queries")
    ('1 site', '1,200 queries')
    """
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
