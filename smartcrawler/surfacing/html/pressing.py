"""The request that a pager's button or script link makes, worked out from its form."""

from dataclasses import replace

from selectolax.lexbor import LexborNode

from smartcrawler.forms.model import SUBMIT_TYPES, Field, Form, Submission
from smartcrawler.forms.purpose import is_page_number
from smartcrawler.forms.reader import owned_controls, read_form, read_forms
from smartcrawler.forms.safety import changes_setting, objection
from smartcrawler.pages.clicks import fields_set_by
from smartcrawler.pages.markup import attribute
from smartcrawler.pages.page import Page
from smartcrawler.pages.urls import locate


def press(control: LexborNode, page: Page, search: Form | None) -> Submission | None:
    """None unless the control submits a form that only searches or turns pages, with values that its markup shows."""
    values = fields_set_by(control, page)
    for node, controls in owned_controls(page):
        is_own = any(other.mem_id == control.mem_id for other in controls)
        if not (is_own or values) or (form := read_form(page, node, controls)) is None:
            continue
        button = _field_of(control, form) if is_own and not values else None
        named = {_name_in(controls, key): value for key, value in values.items()}
        if form.wraps_page:  # ASP.NET's script adds its two fields if they are missing
            form.fields += [Field(name, "hidden") for name in named.keys() - {field.name for field in form.fields}]
        is_usable = button or (named and named.keys() <= {field.name for field in form.fields})
        if is_usable and _only_turns_pages(form, button, page, search):
            unpressed = [field for field in form.fields if field is button or field.type not in SUBMIT_TYPES]
            return replace(form, fields=unpressed).submit("", named, button)
    return None


def _field_of(control: LexborNode, form: Form) -> Field | None:
    name, value = attribute(control, "name"), attribute(control, "value")
    is_submit = attribute(control, "type").lower() not in ("button", "reset")
    buttons = (field for field in form.fields if field.type in SUBMIT_TYPES and field.name == name)
    return next((field for field in buttons if field.value in (value, value or "Submit")), None) if is_submit else None


def _name_in(controls: list[LexborNode], key: str) -> str:
    """A script may call a field by its id."""
    return next((attribute(control, "name") for control in controls if control.id == key), key)


def _only_turns_pages(form: Form, button: Field | None, page: Page, search: Form | None) -> bool:
    """It goes where the search or the page came from, or it is a GET form with nothing to fill in."""
    goes_back = search is not None and form.target in (search.target, page.address.site + page.address.path)
    if goes_back and form.wraps_page:
        return True
    if changes_setting(locate(form.action)):
        return False
    is_bare = not any(field.is_text_box for field in form.fields)
    is_the_search = search is not None and form.target == search.target
    is_harmless = not objection(form, button or Field("", "submit"))
    return is_harmless and (is_the_search or (is_bare and (goes_back or form.method == "GET")))


def go_to_page(page: Page, number: int, search: Form) -> Submission | None:
    """The request of a 'go to page' box or select, set to this number."""
    for form in read_forms(page):
        boxes = (field for field in form.fields if field.type in ("text", "number", "select") and is_page_number(field))
        box = next((box for box in boxes if box.type != "select" or str(number) in box.options), None)
        if (
            box
            and not form.wraps_page
            and _only_turns_pages(replace(form, fields=[f for f in form.fields if f is not box]), None, page, search)
        ):
            return form.submit("", {box.name: str(number)})
    return None
