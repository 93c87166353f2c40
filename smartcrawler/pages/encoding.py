"""Which bytes are HTML and how they become text (MIME Sniffing and Encoding standards)."""

import codecs
import re

import charset_normalizer
import webencodings

_BOMS = {codecs.BOM_UTF8: "utf-8", codecs.BOM_UTF16_LE: "utf-16le", codecs.BOM_UTF16_BE: "utf-16be"}
# The standard's encodings are supersets of Python's codecs with the same names.
_WIDER_CODECS = {"gbk": "gb18030", "shift_jis": "cp932", "euc-kr": "cp949", "big5": "big5hkscs"}
_CHARSET = re.compile(r"""charset\s*=\s*["']?\s*([\w:.-]+)""", re.I)
_META = re.compile(r"<!--.*?(?:-->|\Z)|<script\b.*?(?:</script|\Z)|<meta[\s/]([^>]{0,1000})", re.I | re.S)
_ATTRIBUTE = re.compile(r"""([\w-]+)\s*=\s*("[^"]*"|'[^']*'|[^\s"']+)""")
_XML_DECLARATION = re.compile(r"""<\?xml[^>]*encoding\s*=\s*["']([\w:.-]+)""")
_HTML_START = re.compile(r"\s*<(?:!doctype\s+html|!--|\?xml[^>]*>\s*<(?:!doctype\s+)?html|[a-z]\w*[\s>/])", re.I)
_FILE_SIGNATURES = (b"%PDF-", b"%!PS", b"\x89PNG", b"GIF8", b"\xff\xd8\xff", b"PK\x03\x04", b"\x1f\x8b", b"RIFF")
_BINARY_BYTE = re.compile(rb"[\x00-\x08\x0b\x0e-\x1a\x1c-\x1f]")
_UTF_16_STARTS = (b"\xff\xfe", b"\xfe\xff", b"<\0", b"\0<")
_UNKNOWN_TYPES = ("", "unknown/unknown", "application/unknown", "*/*")
_PRESCAN_BYTES = 65_536  # browsers prescan 1,024 bytes, but start again on meeting a later <meta>


def media_type(content_type: str) -> str:
    essence = content_type.partition(";")[0].partition(",")[0].strip().lower()
    return essence if "/" in essence else ""


def may_be_html(content_type: str) -> bool:
    return media_type(content_type) in ("text/html", "application/xhtml+xml", *_UNKNOWN_TYPES)


def is_garbled(body: bytes) -> bool:
    """Whether what should be text is binary noise, by the MIME Sniffing Standard's binary bytes.

    >>> is_garbled(bytes(range(256))), is_garbled("<p>héron".encode("utf-16"))
    (True, False)
    """
    start = body[:1445]
    noise = len(_BINARY_BYTE.findall(start))
    return noise > len(start) / 20 and not start.startswith((*_UTF_16_STARTS, *_FILE_SIGNATURES))


def is_html(body: bytes, content_type: str) -> bool:
    """Whether a reply is a page. Only one that declares no type is judged by its first bytes."""
    if not may_be_html(content_type) or body.startswith(_FILE_SIGNATURES):
        return False
    if media_type(content_type) in _UNKNOWN_TYPES:
        return bool(_HTML_START.match(decode(body[:1445], "charset=latin1")[0]))
    return True


def decode(body: bytes, content_type: str = "") -> tuple[str, str]:
    """The text and its encoding's name: by BOM, else header, else <meta>, else a guess.

    >>> decode("<meta charset=latin1>é".encode("cp1252"))
    ('<meta charset=latin1>é', 'windows-1252')
    """
    for bom, name in _BOMS.items():
        if body.startswith(bom):
            return body[len(bom) :].decode(name, "replace"), name
    name = _declared(content_type) or _prescan(body[:_PRESCAN_BYTES].decode("latin-1")) or _guess(body)
    codec = codecs.lookup(_WIDER_CODECS[name]) if name in _WIDER_CODECS else _codec(name)
    return codec.decode(body, "replace")[0], name


def standard_name(label: str) -> str | None:
    encoding = webencodings.lookup(label)
    return str(encoding.name) if encoding and encoding.name != "replacement" else None


def output_encoding(name: str) -> str:
    """The encoding of a page's queries and forms, which is never UTF-16."""
    return "utf-8" if name.startswith("utf-16") else name


def encode_text(text: str, name: str) -> bytes:
    """Encode as a browser does: what the encoding lacks becomes a character reference."""
    codec = codecs.lookup(_WIDER_CODECS[name]) if name in _WIDER_CODECS and name != "gbk" else _codec(name)
    return codec.encode(text, "xmlcharrefreplace")[0]


def _codec(name: str) -> codecs.CodecInfo:
    encoding = webencodings.lookup(name)
    assert encoding
    codec: codecs.CodecInfo = encoding.codec_info
    return codec


def _declared(content_type: str) -> str | None:
    match = _CHARSET.search(content_type)
    return standard_name(match[1]) if match else None


def _prescan(head: str) -> str | None:
    for tag in _META.finditer(head):
        attributes = {name.lower(): value.strip("\"'") for name, value in _ATTRIBUTE.findall(tag[1] or "")}
        name = standard_name(attributes.get("charset", "").rstrip("/"))
        if not name and attributes.get("http-equiv", "").lower() == "content-type":
            name = _declared(attributes.get("content", ""))
        if name:
            return "windows-1252" if name == "x-user-defined" else output_encoding(name)
    declaration = _XML_DECLARATION.match(head)
    name = standard_name(declaration[1]) if declaration else None
    return name and output_encoding(name)


def _guess(body: bytes) -> str:
    try:
        codecs.getincrementaldecoder("utf-8")().decode(body)  # a cut-off last character is no fault
    except UnicodeDecodeError:
        pass
    else:
        return "utf-8"
    # Accents come singly among ASCII letters; other scripts come in runs of high bytes.
    runs = re.findall(rb"[\x80-\xff]+", body[:_PRESCAN_BYTES])
    if sum(map(len, runs)) <= 1.5 * len(runs):
        return "windows-1252"
    names = {"cp1251": "windows-1251", "koi8_r": "koi8-r", "cp1253": "windows-1253", "cp1255": "windows-1255"}
    names |= {"cp1256": "windows-1256", "cp874": "windows-874", "euc_jp": "euc-jp"}
    names |= {codec: name for name, codec in _WIDER_CODECS.items()}
    prose = re.sub(rb"<[^<>]*>", b" ", body[:_PRESCAN_BYTES])
    best = charset_normalizer.from_bytes(prose, cp_isolation=list(names)).best()
    return names.get(best.encoding, "windows-1252") if best else "windows-1252"
