"""Everything that can be searched from a page."""

from collections.abc import Callable

from smartcrawler.forms.classifier import FormClassifier
from smartcrawler.forms.declared import from_opensearch, from_search_actions
from smartcrawler.forms.model import Form
from smartcrawler.forms.reader import read_forms
from smartcrawler.forms.role import role_of
from smartcrawler.pages.page import Page

DESCRIPTIONS: dict[str, Callable[[bytes, str, str], list[Form]]] = {"opensearch": from_opensearch}
"""The kinds of link that lead to a description of a search, and not to a page.

Each one's reader is given the reply's body, its URL and the URL of the page that linked to it.
"""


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
