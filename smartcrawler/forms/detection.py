"""Detection of the searches on a page, and of whether each is a database's form or a site's search box."""

import re
from urllib.parse import unquote

from smartcrawler.forms.classifier import FormClassifier
from smartcrawler.forms.declared import from_search_actions
from smartcrawler.forms.model import Form, Role
from smartcrawler.forms.reader import read_forms
from smartcrawler.forms.safety import part_to_judge
from smartcrawler.forms.wording import SEARCH_WORDS, describe
from smartcrawler.languages import wording
from smartcrawler.pages.page import Page
from smartcrawler.pages.urls import locate
from smartcrawler.pages.words import name_words, spelled_out

_COLLECTION = re.compile(wording("collection"))
_WHOLE_SITE = re.compile(wording("whole_site"))


def detect_forms(page: Page) -> list[Form]:
    """Return the page's distinct forms, classified, and the searches that it declares besides."""
    forms: dict[tuple[str, str], Form] = {}
    for form in read_forms(page):
        key = form.id, "" if form.in_frame else repr(form.scope)
        if (twin := forms.get(key)) and twin.searchable:
            continue
        FormClassifier.bundled().classify(form)
        if form.searchable:
            form.role, form.reason, form.database_odds = role_of(form, page)
            forms[key] = form
        else:
            forms.setdefault((form.id, ""), form)
    searches = {form.id for form in forms.values() if form.searchable}
    found = [form for form in forms.values() if form.searchable or form.id not in searches]
    targets = {form.target for form in found if form.searchable}
    return [*found, *(form for form in from_search_actions(page) if form.target not in targets)]


def speaks_of_a_collection(text: str) -> bool:
    return _COLLECTION.search(spelled_out(text)) is not None


def role_of(form: Form, page: Page) -> tuple[Role, str, float]:
    """Guess a form's role from what it asks for, what it says and where it sits. Add the reason and the log odds."""
    fields = [field for field in part_to_judge(form) if field.type != "hidden"]
    boxes = [field for field in fields if field.is_text_box or field.type in ("number", "date")]
    criteria = len(boxes) + (0 if form.wraps_page else sum(len(values) > 2 for values in form.choices.values()))
    action = "" if form.posts_to_own_page else unquote(locate(form.action).path)
    says = " ".join([*map(describe, fields), *name_words(f"{action} {'' if form.wraps_page else form.text}")])
    in_content = not form.in_frame and page.address.path != "/"
    page_says = spelled_out(f"{page.title} {unquote(page.address.path)}")
    signs = (
        (2.0, not boxes, "it offers only choices"),
        (2.5 if criteria >= 3 else 1.0, criteria >= 2, f"it has {criteria} criteria"),
        (1.0, _COLLECTION.search(says), "it speaks of a collection"),
        (0.5, not form.in_frame, "it stands outside the site's menus"),
        (1.0, not form.in_frame and _COLLECTION.search(page_says), "its page is about a collection"),
        (1.0, in_content and (SEARCH_WORDS.search(page_says) or form.in_main), "it has a page of its own"),
        (-1.5, _WHOLE_SITE.search(says), "it speaks of the whole site"),
    )
    found = [(weight, sign) for weight, holds, sign in signs if holds]
    if (odds := sum(weight for weight, _ in found) - 1.5) >= 0:
        return "database", "; ".join(sign for weight, sign in found if weight >= 1), odds
    against = [sign for weight, sign in found if weight < 0]
    return "site_search", against[0] if against else "too little shows a collection behind it", odds
