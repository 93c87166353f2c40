"""What a result page says besides its records: an export, or a demand to log in or pass a CAPTCHA."""

import re
from typing import Literal

from selectolax.lexbor import LexborNode

from smartcrawler.forms.reader import read_forms
from smartcrawler.pages.markup import ancestors
from smartcrawler.pages.page import Page
from smartcrawler.pages.urls import extension

_EXPORT_TYPES = ("csv", "tsv", "json", "jsonl", "xlsx")
_EXPORT_PARAMETER = re.compile(rf"(?:format|export|output|type|wt)=(?:{'|'.join(_EXPORT_TYPES)})\b", re.I)
_CAPTCHA = "[class*=captcha i],[id*=captcha i],[name*=captcha i],[src*=captcha i]:not(script),.cf-turnstile"
_WRITING_CONTROLS = "input[type=email i],input[name*=mail i],textarea:not([name*=captcha i])"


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
    """Whether the page has a CAPTCHA or a login form, outside its frame and any form that writes."""
    if not all(map(_guards_something_else, page.document.css(_CAPTCHA)[:20])):
        return "captcha"
    asks = (form for form in read_forms(page) if any(field.type == "password" for field in form.fields))
    return "login" if any(not form.in_frame for form in asks) else None


def _guards_something_else(captcha: LexborNode) -> bool:
    """A newsletter's or a comment's CAPTCHA leaves the search open. So does a badge that only names the service."""
    if captcha.tag in ("style", "link", "script") or "badge" in (captcha.attrs.get("class") or ""):
        return True
    for parent in ancestors(captcha):
        if parent.tag in ("footer", "header", "aside", "nav"):
            return True
        if parent.tag == "form":
            return parent.css_first(_WRITING_CONTROLS) is not None
    return False
