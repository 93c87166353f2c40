"""A record from named values, and the named values in XML of any schema."""

import re
from collections.abc import Iterable, Iterator

from smartcrawler.harvest.platforms.marc import marc_values
from smartcrawler.harvest.records.fields import Fields, Pair, as_list, gathered, text_in, with_tidied
from smartcrawler.harvest.records.record import Result
from smartcrawler.pages.text import plain
from smartcrawler.pages.urls import Address, extension, resolve, with_route
from smartcrawler.pages.xml import Element, children, name_of, text_within

# Elements that only hold their parent's value, as in MODS and ISO 19139.
_HOLDERS = {"namePart", "CharacterString", "Anchor", "value", "Date", "DateTime", "Decimal", "URL", "placeTerm"}
_TITLES = ("title", "titel", "titre", "unittitle", "name", "label")
_LINKS = ("identifier", "url", "uri", "link", "landingpage")
_PAGE_EXTENSIONS = re.compile(r"|html?|php|aspx?|jsp|pl|cgi|.*\d.*|.{5,}")


def record_of(
    values: Iterable[Pair], identifier: str = "", address: Address | None = None, *, sent: Fields | None = None
) -> Result:
    """Make a record of named values. If these were picked from an object that was `sent`, they stand beside it.

    Its title is the first value so named. Without an address, it takes a page that the values name.
    """
    named = gathered(values, keeps_repeats=True)
    links = (page_at(url, "about:blank") for url in _named(named, _LINKS))
    address = address or next((link for link in links if link and _PAGE_EXTENSIONS.fullmatch(extension(link))), None)
    data = with_tidied(named) if sent is None else with_tidied(sent, named)
    return Result(address, plain(next(_named(named, _TITLES), "")), text_in(named), data, identifier=identifier)


def page_at(url: str, base: str) -> Address | None:
    """Return the address of a record's page, which may be a route of a single-page application."""
    address = resolve(url, base) if url else None
    return address and with_route(address, url)


def values_in(element: Element, name: str = "") -> Iterator[Pair]:
    """The text of each innermost element under its name, and each attribute under a name such as 'title@lang'."""
    own = name_of(element)
    if not (len(element) or element.keys()):  # as most are
        yield name if name and own in _HOLDERS else own, (element.text or "").strip()
        return
    inner = children(element)
    if "datafield" in map(name_of, inner):
        yield from marc_values(element)
        return
    attributes = {key.rpartition("}")[2]: value for key, value in element.items()}
    if own == "field":  # as in DSpace's own schemas
        own = attributes.pop("element", "") or attributes.pop("name", "") or own
    name = name if name and own in _HOLDERS else own
    if inner and not (element.text or "").strip():
        for part in inner:
            yield from values_in(part, name)
    else:
        text = text_within(element).strip()
        yield name, text or attributes.pop("resource", "") or attributes.pop("href", "")
    yield from ((f"{name}@{key}", value) for key, value in attributes.items() if key != "schemaLocation")


def _named(data: dict[str, object], names: Iterable[str]) -> Iterator[str]:
    lowered = {name.lower(): value for name, value in reversed(data.items())}
    for value in filter(None, map(lowered.get, names)):
        yield from (text for text in as_list(value) if isinstance(text, str))
