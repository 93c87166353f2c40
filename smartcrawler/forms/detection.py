"""Everything that can be searched from a page."""

from smartcrawler.forms.classifier import FormClassifier
from smartcrawler.forms.declared import from_search_actions
from smartcrawler.forms.model import Form
from smartcrawler.forms.reader import read_forms
from smartcrawler.forms.role import role_of
from smartcrawler.pages.page import Page


def detect_forms(page: Page) -> list[Form]:
    """The page's distinct forms, classified, and the searches that it declares besides."""
    forms: dict[str, Form] = {}
    for form in read_forms(page):
        if (twin := forms.get(form.id)) and twin.searchable:
            continue
        FormClassifier.bundled().classify(form)
        if form.searchable:
            form.role = role_of(form, page)
        if form.searchable or form.id not in forms:
            forms[form.id] = form
    targets = {form.target for form in forms.values() if form.searchable}
    return [*forms.values(), *(form for form in from_search_actions(page) if form.target not in targets)]
