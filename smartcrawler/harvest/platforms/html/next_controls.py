"""Finding the control that leads to a list's next page, and the request that it makes."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from smartcrawler.forms.model import SUBMIT_TYPES, Field, Form, Submission
from smartcrawler.forms.purpose import is_page_number
from smartcrawler.forms.reader import owned_controls, read_form, read_forms
from smartcrawler.forms.safety import acts, changes_setting, is_harmless_button, objection
from smartcrawler.languages import wording
from smartcrawler.pages.clicks import code_of, destination, fields_set_by
from smartcrawler.pages.markup import ancestors, attribute
from smartcrawler.pages.page import Page
from smartcrawler.pages.text import clean
from smartcrawler.pages.urls import Address, locate, resolve
from smartcrawler.pages.words import fold, name_words

_NEXT = wording("next_page")
_PAGE_WORDS = rf"(?:{wording('pager_filler')}|[\d\W])*"
_NEXT_LABEL = re.compile(rf"{_PAGE_WORDS}{_NEXT}{_PAGE_WORDS}")
_MORE_LABEL = re.compile(rf"\W*{wording('load_more')}[\W\d]*")
_MORE_WORD = re.compile(wording("more"))
_MORE_OF_ANOTHER_KIND = re.compile(wording("more_of_another_kind"))
_MAY_SAY_NEXT = re.compile(rf"{_NEXT}|more", re.I)
_OTHER_LABEL = re.compile(rf"{_PAGE_WORDS}{wording('other_page')}?{_PAGE_WORDS}")
_CODE = re.compile(r"\d{6}|\d[./:]\d|\d-\d+-\d")
_ARROW = re.compile(r"[>›→▶►▸❯〉⟩＞⇒]|-+>")
_DOUBLE_ARROW = re.compile(r"»|>>|››|≫")
_PAGER_NAME = re.compile(r"pag(?:e[rs]|in|enav|e-?n|e_n)", re.I)
_NOT_A_PAGER = re.compile(r"carousel|slide|gallery|calendar|month|photo|image|post\b|article|topic|thread|story", re.I)
_CONTROLS = (
    "a[href],a[data-page],link[rel~=next i][href],button,input:is([type=submit i],[type=image i],[type=button i]),"
    "[onclick]:is(a,span,li,td,img,div),[role=button]"
)
_MAX_CONTROLS = 5000
_MAX_LABEL_CHARS = 40
_MAX_PAGE_NUMBERS = 300
_MIN_SCORE = 2.0  # the score from which a control turns the page; set by hand on labelled pages
_MAX_TRIED_CONTROLS = 5


class Control(NamedTuple):
    node: LexborNode
    label: str
    address: Address | None

    @property
    def may_run_script(self) -> bool:
        """Whether a browser should click the control. A picture's or a calendar's 'next' turns no page."""
        around = " ".join(attribute(node, "class") for node in (self.node, *islice(ancestors(self.node), 3)))
        return self.address is None and bool(_PAGER_NAME.search(around) or not _NOT_A_PAGER.search(around))


@lru_cache(maxsize=1024)
def is_pager_label(text: str) -> bool:
    """Return True if the text is a page number, an arrow or a word such as 'Next'.

    >>> [is_pager_label(text) for text in ("Next »", "12", "下一页", "Next of kin")]
    [True, True, True, False]
    >>> is_pager_label("1923.45.6"), is_pager_label("978-0-14-044913-6")
    (False, False)
    """
    text = fold(text)
    is_label = 0 < len(text) < _MAX_LABEL_CHARS and (_NEXT_LABEL.fullmatch(text) or _OTHER_LABEL.fullmatch(text))
    return bool(is_label) and not _CODE.search(text)


def next_controls(page: Page, number: int | None = None) -> list[Control]:
    """Return the controls that may lead to the next page, the likeliest first."""
    controls = list(_controls(page))
    numbered = _following_number(controls, number) or _ellipsis_after(controls, number)
    merits = [(_score(control, numbered), -order, control) for order, control in enumerate(controls)]
    return [control for score, _, control in sorted(merits, reverse=True)[:_MAX_TRIED_CONTROLS] if score >= _MIN_SCORE]


def request_by(control: Control, page: Page, search: Form | None) -> Submission | None:
    request = Submission("GET", control.address.url) if control.address else press(control.node, page, search)
    address = request and resolve(request.url, "about:blank")
    return request if address and not (acts(address) or changes_setting(address)) else None


def _controls(page: Page) -> Iterator[Control]:
    for node in page.document.css(_CONTROLS)[:_MAX_CONTROLS]:
        attributes, text = node.attributes, clean(node.text()[:200])
        if "disabled" in attributes or attributes.get("aria-disabled") == "true" or len(text) > _MAX_LABEL_CHARS:
            continue
        label = fold(text or attributes.get("value") or clean(attribute(node.css_first("img") or node, "alt")))
        is_worded = len(label) > 3 and not (is_pager_label(label) or _MORE_WORD.search(label))
        if is_worded and not any(
            name != "href" and value and _MAY_SAY_NEXT.search(value) for name, value in attributes.items()
        ):
            continue
        if not is_harmless_button(label):
            continue
        address, is_link = destination(node, page), node.tag in ("a", "link")
        if address and (address.key != page.address.key or "#" in address.key) and not acts(address):
            yield Control(node, label, address)
        elif not (address and is_link and "onclick" not in attributes) and not (address and acts(address)):
            yield Control(node, label, None)


def _ellipsis_after(controls: list[Control], current: int | None) -> Control | None:
    """Return the '...' that stands for the next run of page numbers, right after the last of this one."""
    for control in reversed(controls) if current else ():
        for holder in islice(ancestors(control.node), 3) if control.label in ("...", "…") else ():
            if re.search(rf"(?<!\d){current}\W*(?:\.\.\.|…)\D*$", holder.text(separator=" ")[-200:]):
                return control
    return None


def _following_number(controls: list[Control], current: int | None) -> Control | None:
    """Return the control for the page after the current one, whose number is known, is marked or is no link."""
    numbered = [
        (int(digits), control)
        for control in controls
        if (digits := control.label.strip("[]() |")).isdecimal() and len(digits) < 6
    ]
    # A calendar's days are numbered links too, but have no address and no script of their own.
    telling_first = sorted(
        numbered[:_MAX_PAGE_NUMBERS], key=lambda pair: not (pair[1].address or code_of(pair[1].node))
    )
    for number, control in telling_first:
        if (
            number > 1
            and (number == current + 1 if current else True)
            and _follows_current(control, number, numbered, current)
        ):
            return control
    return None


def _follows_current(control: Control, number: int, numbered: list[tuple[int, Control]], current: int | None) -> bool:
    for holder in islice(ancestors(control.node), 4):
        text = holder.text(separator=" ")
        if len(text) > 600 and holder.css_first("p,h2,h3,table"):
            return False
        shown = [
            *re.findall(r"\d+", text),
            *(attribute(button, "value") for button in holder.css("input[type=submit i]")),
        ]
        if str(number - 1) in shown:
            linked = [
                other
                for n, other in numbered
                if n == number - 1 and any(p.mem_id == holder.mem_id for p in islice(ancestors(other.node), 4))
            ]
            is_pager = len(re.findall(r"[^\W\d]{3,}", text)) <= 12
            return is_pager and (bool(current) or not linked or _is_marked_current(linked[0].node))
    return False


def _is_marked_current(node: LexborNode) -> bool:
    names = f"{attribute(node, 'class')} {attribute(node.parent or node, 'class')}"
    return "aria-current" in node.attrs or bool(re.search(r"current|active|selected|\bcur\b", names, re.I))


def _score(control: Control, numbered: Control | None) -> float:
    node, label = control.node, control.label
    if control is not numbered and label.isdigit():
        return 0.0
    image = node.css_first("img,i,span")
    own = " ".join(attribute(part, name) for part in (node, image) if part for name in ("class", "id", "src", "name"))
    around = " ".join(
        f"{attribute(parent, 'class')} {attribute(parent, 'id')}" for parent in islice(ancestors(node), 3)
    )
    names = name_words(f"{own} {attribute(node.parent or node, 'class')}")
    spoken = (fold(attribute(node, name)) for name in ("title", "aria-label"))
    says_next = bool(_NEXT_LABEL.fullmatch(label)) or any(
        _NEXT_LABEL.fullmatch(text[:_MAX_LABEL_CHARS]) for text in spoken
    )
    in_pager = bool(_PAGER_NAME.search(f"{own} {around}"))
    agrees = (
        numbered is not None
        and numbered is not control
        and control.address is not None
        and control.address == numbered.address
    )
    signs = (
        (3.0, "next" in attribute(node, "rel").lower()),
        (3.0, says_next),
        (2.5, control is numbered),
        (2.0, _MORE_LABEL.fullmatch(label) and (control.address is None or any(map(str.isdigit, control.address.key)))),
        (2.0, node.tag == "button" and _MORE_WORD.search(label) and not _MORE_OF_ANOTHER_KIND.search(label)),
        (2.0, _ARROW.fullmatch(label)),
        (1.2, _DOUBLE_ARROW.fullmatch(label)),
        (1.5, "next" in names or ("load" in names and "more" in names)),
        (1.0, "more" in names and control.address is None and any(name.startswith("data-") for name in node.attrs)),
        (2.0, agrees),
        (0.9, in_pager),
        (-3.0, "last" in names and "next" not in names and not says_next and control is not numbered),
        (-4.0, "disabled" in names or ("prev" in names and not says_next and control is not numbered)),
        (-1.5, not in_pager and _NOT_A_PAGER.search(f"{attribute(node, 'class')} {attribute(node, 'id')} {around}")),
    )
    return sum(weight for weight, holds in signs if holds)


def press(control: LexborNode, page: Page, search: Form | None) -> Submission | None:
    """Return the request that a control submits, if its form only searches or turns pages and the markup shows it."""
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
    """Return the name of the field that a script calls `key`, which may be its id."""
    return next((attribute(control, "name") for control in controls if control.id == key), key)


def _only_turns_pages(form: Form, button: Field | None, page: Page, search: Form | None) -> bool:
    """Return True if the form goes where the search or the page came from, or is a GET with nothing to fill in."""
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
    """Return the request of a 'go to page' box or select, set to this number."""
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
