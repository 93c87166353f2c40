"""A record from named values, and the named values in XML of any schema."""

import re
from collections.abc import Iterable, Iterator

from smartcrawler.pages.text import clean, lines_in_markup
from smartcrawler.pages.urls import Address, extension, resolve
from smartcrawler.pages.xml import Element, children, name_of
from smartcrawler.surfacing.field_values import Pair, gathered
from smartcrawler.surfacing.json.hit import text_of_hit
from smartcrawler.surfacing.protocols.marc import marc_values
from smartcrawler.surfacing.result import TITLE_LENGTH, Result

# Elements that only hold their parent's value, as in MODS and ISO 19139.
_HOLDERS = {"namePart", "CharacterString", "Anchor", "value", "Date", "DateTime", "Decimal", "URL", "placeTerm"}
_TITLES = ("title", "titel", "titre", "unittitle", "name", "label")
_LINKS = ("identifier", "url", "uri", "link", "landingpage")
_PAGE_EXTENSIONS = re.compile(r"|html?|php|aspx?|jsp|pl|cgi|.*\d.*|.{5,}")


def record_of(values: Iterable[Pair], identifier: str = "", address: Address | None = None) -> Result:
    """Its title is the first value so named. Without an address, it takes a page that the values name."""
    data = gathered(values)
    title = next(_named(data, _TITLES), "")
    links = (resolve(url, "about:blank") for url in _named(data, _LINKS))
    address = address or next((link for link in links if link and _PAGE_EXTENSIONS.fullmatch(extension(link))), None)
    return Result(address, title[:TITLE_LENGTH], text_of_hit(data), data, identifier=identifier)


def values_in(element: Element, name: str = "") -> Iterator[Pair]:
    """The text of each innermost element, under its name."""
    inner = children(element)
    if any(name_of(part) == "datafield" for part in inner):
        yield from marc_values(element)
        return
    own = name_of(element)
    if own == "field":  # as in DSpace's own schemas
        own = element.get("element") or element.get("name") or own
    name = name if name and own in _HOLDERS else own
    if inner and not (element.text or "").strip():
        for part in inner:
            yield from values_in(part, name)
    else:
        linked = (value for key, value in element.items() if key.endswith(("}resource", "href")))
        yield name, plain("".join(element.itertext())) or clean(next(linked, ""))


def plain(markup: object) -> str:
    return " ".join(lines_in_markup(markup)) if isinstance(markup, str) else ""


def _named(data: dict[str, object], names: Iterable[str]) -> Iterator[str]:
    lowered = {name.lower(): value for name, value in reversed(data.items())}
    for value in map(lowered.get, names):
        yield from (text for text in (value if isinstance(value, list) else [value]) if isinstance(text, str))
