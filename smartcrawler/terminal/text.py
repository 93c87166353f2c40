"""Text that is safe to print."""

import re

_CONTROLS = re.compile("[\x00-\x08\x0a-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """
    >>> printable("\\x1b[2Jheron")
    '�[2Jheron'
    """
    return _CONTROLS.sub("\ufffd", text)
