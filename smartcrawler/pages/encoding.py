"""Which bytes are HTML and how they become text (MIME Sniffing and Encoding standards)."""

import re

import webencodings
from w3lib.encoding import html_to_unicode, resolve_encoding
from webencodings.labels import LABELS

_HTML_START = re.compile(r"\s*<(?:!doctype\s+html|!--|\?xml[^>]*>\s*<(?:!doctype\s+)?html|[a-z]\w*[\s>/])", re.I)
_FILE_SIGNATURES = (b"%PDF-", b"%!PS", b"\x89PNG", b"GIF8", b"\xff\xd8\xff", b"PK\x03\x04", b"\x1f\x8b", b"RIFF")
_BINARY_BYTE = re.compile(rb"[\x00-\x08\x0b\x0e-\x1a\x1c-\x1f]")
_UTF_16_STARTS = (b"\xff\xfe", b"\xfe\xff", b"<\0", b"\0<")
_UNKNOWN_TYPES = ("", "unknown/unknown", "application/unknown", "*/*")
_SNIFFED_BYTES = 1445  # the MIME Sniffing Standard's resource header
# w3lib names Python's codecs, but browsers and servers know an encoding by its name in the Encoding Standard.
_STANDARD_NAMES = {resolve_encoding(name): name for name in sorted(set(LABELS.values()), reverse=True)}


def media_type(content_type: str) -> str:
    essence = content_type.partition(";")[0].partition(",")[0].strip().lower()
    return essence if "/" in essence else ""


def may_be_html(content_type: str) -> bool:
    return media_type(content_type) in ("text/html", "application/xhtml+xml", *_UNKNOWN_TYPES)


def is_garbled(body: bytes) -> bool:
    """Return True if what should be text is binary noise, by the MIME Sniffing Standard's binary bytes.

    >>> is_garbled(bytes(range(256))), is_garbled("<p>héron".encode("utf-16"))
    (True, False)
    """
    start = body[:_SNIFFED_BYTES]
    noise = len(_BINARY_BYTE.findall(start))
    return noise > len(start) / 20 and not start.startswith((*_UTF_16_STARTS, *_FILE_SIGNATURES))


def is_html(body: bytes, content_type: str) -> bool:
    """Return True if a reply is a page. Only one that declares no type is judged by its first bytes."""
    if not may_be_html(content_type) or body.startswith(_FILE_SIGNATURES):
        return False
    if media_type(content_type) in _UNKNOWN_TYPES:
        return bool(_HTML_START.match(decode(body[:_SNIFFED_BYTES], "charset=latin1")[0]))
    return True


def decode(body: bytes, content_type: str = "", url: str | None = None) -> tuple[str, str]:
    """Return the text and its codec. w3lib chooses as a browser does, and guesses from the bytes and the URL's domain.

    >>> decode("<meta charset=latin1>é".encode("cp1252"))
    ('<meta charset=latin1>é', 'cp1252')
    """
    codec, text = html_to_unicode(content_type, body, url=url)
    return text, codec


def standard_name(label: str) -> str | None:
    encoding = webencodings.lookup(label)
    return str(encoding.name) if encoding and encoding.name != "replacement" else None


def output_encoding(name: str) -> str:
    """Return the standard name of the encoding in which a page of this encoding sends its queries and forms.

    >>> output_encoding("cp932"), output_encoding("utf-16-le")
    ('shift_jis', 'utf-8')
    """
    standard: str = _STANDARD_NAMES[resolve_encoding(name)]
    return "utf-8" if standard.startswith(("utf-16", "replacement")) else standard


def encode_text(text: str, name: str) -> bytes:
    """Encode text as a browser does: a character that the encoding lacks becomes a character reference."""
    return text.encode(resolve_encoding(name) or name, "xmlcharrefreplace")
