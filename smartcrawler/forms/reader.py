"""The forms of a page: which controls each one owns, and where it sends them."""

import re
from collections import defaultdict

from selectolax.lexbor import LexborNode

from smartcrawler import limits
from smartcrawler.forms.controls import is_disabled, read_field
from smartcrawler.forms.model import SUBMIT_TYPES, Field, Form
from smartcrawler.forms.wording import calls_itself_search
from smartcrawler.pages.clicks import fields_set_by
from smartcrawler.pages.encoding import output_encoding, standard_name
from smartcrawler.pages.links import label_of
from smartcrawler.pages.markup import OWNER, ancestors, attribute
from smartcrawler.pages.page import Page
from smartcrawler.pages.text import clean, lay_out, text_of
from smartcrawler.pages.urls import resolve

_FRAME_TAGS = ("header", "nav", "aside", "footer")
_FRAME_NAMES = re.compile(r"head|nav|menu|side|foot|top|banner|toolbar|widget|related", re.I)
# A class such as "has-sidebar" or "not-footer" marks the content, not the frame.
_MODIFIER = re.compile(r"\b(?:not?|has|with|without)[-_]\S*", re.I)
_MAX_SEARCH_LINK_CHARS = 16  # under which a link says 'Search' and not 'Save this search'


def read_forms(page: Page) -> list[Form]:
    return [form for node, controls in owned_controls(page) if (form := read_form(page, node, controls))]


def owned_controls(page: Page) -> list[tuple[LexborNode, list[LexborNode]]]:
    """Return each form element with its controls, in document order (HTML, form owner)."""
    forms = page.form_elements if page.controls else []
    if len(forms) > limits.FORMS:
        page.cut_by.add("forms")
    by_pointer = {attribute(form, OWNER): form for form in forms if OWNER in form.attrs}
    by_id = {form.id: form for form in reversed(forms) if form.id}
    owned = defaultdict(list)
    for control in page.controls if forms else []:
        if "form" in control.attrs:
            owner = by_id.get(attribute(control, "form"))
        else:
            enclosing = (parent for parent in ancestors(control) if parent.tag == "form")
            owner = by_pointer.get(attribute(control, OWNER)) or next(enclosing, None)
        if owner:
            owned[owner.mem_id].append(control)
    return [(form, owned[form.mem_id]) for form in forms[: limits.FORMS]]


def read_form(page: Page, node: LexborNode, controls: list[LexborNode]) -> Form | None:
    """Return the form, or None if submitting it would make no web request."""
    labels = map(standard_name, re.split(r"[\s,]+", attribute(node, "accept-charset")))
    encoding = output_encoding(next(filter(None, labels), page.encoding))
    controls = [control for control in controls if not is_disabled(control)]
    fields = [read_field(control, page.labels, encoding) for control in controls]
    _keep_last_radio(fields)
    if any(len(field.options) >= limits.OPTIONS for field in fields):
        page.cut_by.add("options")
    default = next((c for c, field in zip(controls, fields, strict=True) if field.type in SUBMIT_TYPES), None)

    def setting(name: str) -> str:
        overrides = default is not None and f"form{name}" in default.attrs
        return attribute(default, f"form{name}") if default and overrides else attribute(node, name)

    method, target = setting("method").upper(), setting("action").strip()
    action = resolve(target, page.base, page.encoding) if target else resolve("", page.address.url)
    if action is None or method == "DIALOG" or not fields:
        return None
    if any(field.name == "__VIEWSTATE" for field in fields):
        _add_search_link(page, node, fields)
    region = _region(next((c for c, field in zip(controls, fields, strict=True) if field.is_text_box), node))
    return Form(
        url=page.address.url,
        method="POST" if method == "POST" else "GET",
        action=action.url,
        fields=fields,
        encoding=encoding,
        multipart=setting("enctype").lower() == "multipart/form-data",
        text=_own_words(node),
        hints=clean(" ".join(attribute(node, name) for name in ("id", "name", "class", "role", "aria-label")))[:200],
        in_frame=region == "frame",
        in_main=region == "main",
    )


def _add_search_link(page: Page, form: LexborNode, fields: list[Field]) -> None:
    """Add ASP.NET's search link, which posts its own name back, to the fields as a button after its box."""
    box = ""
    for node in form.css("input:is(:not([type]),[type=text i],[type=search i]),a[href*=PostBack i]"):
        if node.tag == "input":
            box = attribute(node, "name")
        elif box and calls_itself_search(label := label_of(node)) and len(label) < _MAX_SEARCH_LINK_CHARS:
            place = next((n + 1 for n, field in enumerate(fields) if field.name == box), None)
            target = fields_set_by(node, page).get("__EVENTTARGET")
            if place and target and not any(f.type in SUBMIT_TYPES and calls_itself_search(f.label) for f in fields):
                fields.insert(place, Field("__EVENTTARGET", "submit", label, target))
            return


def _keep_last_radio(fields: list[Field]) -> None:
    checked: dict[str, Field] = {}
    for field in fields:
        if field.type == "radio" and field.sent:
            if field.name in checked:
                checked[field.name].sent = []
            checked[field.name] = field


def _own_words(form: LexborNode) -> str:
    copy = form.clone()
    copy.strip_tags(["select"])
    lay_out(copy)
    return text_of(copy)[:300]


def _region(node: LexborNode) -> str:
    for parent in ancestors(node):
        if parent.tag in ("main", "article") or attribute(parent, "role") == "main":
            return "main"
        names = f"{attribute(parent, 'id')} {attribute(parent, 'class')} {attribute(parent, 'role')}"
        if parent.tag in _FRAME_TAGS or (
            parent.tag not in ("body", "html") and _FRAME_NAMES.search(_MODIFIER.sub("", names))
        ):
            return "frame"
    return ""
