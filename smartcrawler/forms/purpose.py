"""Harmless forms that are no searches: they change a setting, sort a list or go to one of its pages."""

import re

from smartcrawler.forms.model import SUBMIT_TYPES, Field, Form
from smartcrawler.forms.wording import calls_itself_search
from smartcrawler.languages import wording
from smartcrawler.pages.words import spelled_out

_SETTING = re.compile(rf"\b(?:lng|hl)\b|{wording('site_setting')}")
_LOCALE = re.compile(r"(?:.*[/=])?[a-z]{2}(?:[-_][A-Za-z]{2,4})?/?")
_ARRANGEMENT = re.compile(rf"\brpp\b|{wording('arrangement')}")
_PAGE = re.compile(rf"\b(?:p|pg|page(?:no|num\w*|d))\b|{wording('page_box')}")


def other_purpose(form: Form) -> str | None:
    """Return what the form is for, in words, if that is plainly not searching."""
    inputs = [field for field in form.fields if field.type not in ("hidden", "button", "reset", *SUBMIT_TYPES)]
    buttons = [field for field in form.fields if field.type in SUBMIT_TYPES]
    if not inputs or any(calls_itself_search(button.label) for button in buttons):
        return None
    if all(map(is_setting, inputs)):
        return "it switches a setting of the site, such as its language"
    others = [field for field in inputs if not arranges(field)]
    if not others:
        return "it only sorts or lays out a list"
    return "it only goes to a page of a list" if all(map(is_page_number, others)) else None


def is_setting(field: Field) -> bool:
    """Return True for a choice of how the site is shown. A book's language is none, since it can be left open."""
    if field.type not in ("select", "radio"):
        return False
    offered = field.options or [field.value]
    are_locales = "en" in (value.strip("/")[:2] for value in offered) and all(map(_LOCALE.fullmatch, offered))
    return are_locales or (bool(_SETTING.search(_says(field))) and all(offered))


def arranges(field: Field) -> bool:
    return field.type in ("select", "radio") and bool(_ARRANGEMENT.search(_says(field)))


def is_page_number(field: Field) -> bool:
    if calls_itself_search(f"{field.name} {field.label} {field.hints}"):
        return False
    is_named = _PAGE.search(_says(field)) is not None
    if field.type == "select":
        return is_named and all(map(str.isdecimal, field.options))
    # Some search boxes are named "p" too.
    is_numeric = field.type == "number" or field.value.isdecimal()
    return is_named and (is_numeric or _PAGE.search(field.label.lower()) is not None)


def _says(field: Field) -> str:
    return spelled_out(f"{field.name} {field.label}")
