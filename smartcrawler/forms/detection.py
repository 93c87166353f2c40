"""Everything that can be searched from a page."""

from smartcrawler.forms.classifier import FormClassifier
from smartcrawler.forms.declared import from_search_actions
from smartcrawler.forms.model import Form
from smartcrawler.forms.reader import read_forms
from smartcrawler.forms.role import role_of
from smartcrawler.pages.page import Page


def detect_forms(page: Page) -> list[Form]:
    """The page's distinct forms, classified, and the searches that it declares besides."""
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
