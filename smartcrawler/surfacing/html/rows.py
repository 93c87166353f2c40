"""One row of a result list: its title, text and fields."""

import re
from dataclasses import dataclass, field
from typing import Any

from smartcrawler.pages.links import label_of
from smartcrawler.pages.markup import attribute
from smartcrawler.pages.text import clean, lines_of, text_of
from smartcrawler.pages.urls import Address
from smartcrawler.surfacing.html.fields import row_fields
from smartcrawler.surfacing.html.layout import Anchor, Row

NO_TITLE = re.compile(
    r"[\W\d]*|(?:https?://|/)\S*|(?:view|show|read|see|select|full|more|details?|open|link|here|record|pdf|\W)+", re.I
)
_CONTROL = re.compile(
    r"(?:select|edit|cite|share|save|print|bookmark|place hold|(?:add|save) to \w+|(?:view |more )?details|read more"
    r"|continue reading|leave a comment)\W*",
    re.I,
)
_TITLE_FIELD = re.compile(r"title|name|titel|titre|t[ií]tulo|nombre|nom|название", re.I)
_ORDINAL = re.compile(r"^\d{1,4}[.)] ")


@dataclass(slots=True)
class Result:
    address: Address | None
    title: str
    text: str
    data: dict[str, Any] = field(default_factory=dict)


def read_row(anchor: Anchor | None, address: Address | None, row: Row) -> Result:
    data = row_fields(row)
    links = [link for part in row if part.is_element_node for link in part.css("a[href]")]
    href = attribute(anchor.node, "href") if anchor else None
    titles = (
        *(text_of(link) for link in links if attribute(link, "href") == href),
        *(str(value) for name, value in data.items() if _TITLE_FIELD.fullmatch(name)),
        *(text_of(node) for part in row if part.is_element_node for node in part.css("h2,h3,h4,h5")),
        *(line for part in row for line in lines_of(part)),
        label_of(anchor.node) if anchor else "",
    )
    title = next((title for title in titles if not NO_TITLE.fullmatch(title)), next(filter(None, titles), ""))
    text = _ORDINAL.sub("", row_text(row))
    for label in (text_of(node) for part in row if part.is_element_node for node in part.css("a,button")):
        if _CONTROL.fullmatch(label):
            text = clean(" ".join(text.rsplit(label, 1)))
    return Result(address, title[:300], text, data)


def row_text(row: Row) -> str:
    return clean("".join(node.text() for node in row))
