"""What a result page says besides its records: their total, an export, or a demand to log in or pass a CAPTCHA."""

import re
from collections.abc import Iterable
from typing import Literal

from smartcrawler.forms.reader import read_forms
from smartcrawler.pages.page import Page
from smartcrawler.pages.urls import extension

_NUMBER = r"(\d{1,3}(?:[,. ]\d{3})+|\d{1,9})"
_RANGE_OF = re.compile(
    rf"\d\s*(?:[-–—]|to|bis|à|a)\s*\d[\d,.]*\s+(?:[^\W\d]+\s+){{0,2}}?(?:of|von|sur|de|di|van|av|af|z|из)\s+(?:[^\W\d]+\s+){{0,2}}{_NUMBER}",
    re.I,
)
_COUNTED = re.compile(
    rf"(?<![\d,.-]){_NUMBER}\s+(?:matching\s+|search\s+)?(?:results?|match(?:es)?|records?|rows?|items?|entries|documents?|treffer|ergebnisse?"
    rf"|résultats?|resultados?|risultati|resultaten|результат\w*)\b|(?:found|найдено|total:?)\s+{_NUMBER}|{_NUMBER}\s*(?:件|条)",
    re.I,
)
_PER_PAGE = re.compile(r"per page|pro seite|par page|por página", re.I)
_EXPORT_TYPES = ("csv", "tsv", "json", "jsonl", "xlsx")
_EXPORT_PARAMETER = re.compile(rf"(?:format|export|output|type|wt)=(?:{'|'.join(_EXPORT_TYPES)})\b", re.I)
_CAPTCHA = "[class*=captcha i],[id*=captcha i],[name*=captcha i],[src*=captcha i]:not(script),.cf-turnstile"


def stated_total(lines: Iterable[str]) -> int | None:
    """
    >>> stated_total(["Herons", "1-10 of about 1,290 matches"]), stated_total(["13 Treffer"])
    (1290, 13)
    """
    short = [line for line in lines if len(line) < 200]
    counts = (_COUNTED.search(line) for line in short if not _PER_PAGE.search(line))
    match = next(filter(None, map(_RANGE_OF.search, short)), None) or next(filter(None, counts), None)
    return int(re.sub(r"\D", "", next(filter(None, match.groups())))) if match else None


def exports(page: Page) -> list[str]:
    """One link for each format in which the results can be downloaded."""
    found: dict[str, str] = {}
    for link in page.links:
        named = _EXPORT_PARAMETER.search(link.address.query)
        kind = named[0].partition("=")[2] if named else extension(link.address)
        if kind.lower() in _EXPORT_TYPES and link.address.site == page.address.site:
            found.setdefault(kind.lower(), link.address.url)
    return list(found.values())


def access_barrier(page: Page) -> Literal["captcha", "login"] | None:
    """Whether the page has a CAPTCHA, or a login form outside its header and menus."""
    if page.document.css_first(_CAPTCHA):
        return "captcha"
    asks = (form for form in read_forms(page) if any(field.type == "password" for field in form.fields))
    return "login" if any(not form.in_frame for form in asks) else None
