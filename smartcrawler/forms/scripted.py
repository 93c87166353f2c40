"""Signs that a page's content or search box exists only once its scripts have run."""

import re

from selectolax.lexbor import LexborNode

from smartcrawler.forms.safety import is_harmless_button
from smartcrawler.forms.wording import SEARCH_WORDS, calls_itself_search
from smartcrawler.languages import wording
from smartcrawler.pages.markup import OWNER, ancestors, attribute
from smartcrawler.pages.page import Page
from smartcrawler.pages.text import clean
from smartcrawler.pages.urls import resolve

OPENERS = "button,[role=button],summary,a[href^='#'],a[href^=javascript]"
"""What may open a search box."""

_OPENER_NAMES = ("aria-label", "title", "class", "id")
_MAX_OPENER_CHARS = 40
_LIST_NAME = re.compile(r"results?|hits|records|items|catalog|collection|list|grid|table|cards", re.I)
_SCRIPTS = "script:not([type]),script[type=''],script[type*=script i],script[type=module]"
_APP_ROOTS = "#app,#root,#__next,#__nuxt,#___gatsby,app-root,[ng-app],[ng-view],[data-reactroot],main"
_SEARCH_SLOTS = "div[id*=search i],div[class*=search i],[role=search],search"
_LOADING = re.compile(wording("loading"))
_MAKES_BOX = re.compile(r"""createElement\(\s*["'](?:input|form)|<(?:input|form)\s""", re.I)
# A page with no more than these may be an application's empty shell. Guessed.
_MAX_SHELL_CHARS = 200
_MAX_SHELL_LINKS = 2


def has_scripts(page: Page) -> bool:
    return page.document.css_first(_SCRIPTS) is not None


def needs_rendering(page: Page) -> bool:
    return has_scripts(page) and (is_shell(page) or has_loose_box(page) or _may_make_box(page) or _awaits_list(page))


def awaits_scripts(page: Page) -> bool:
    """Return True for a shell that has not been rendered. Its text may be an error message, ready to be shown."""
    return not page.rendered and has_scripts(page) and is_shell(page)


def is_shell(page: Page) -> bool:
    """Return True for an application's shell: next to no text or links, and an empty element for a script to fill."""
    if len(page.text) > 5 * _MAX_SHELL_CHARS:
        return False
    is_bare = len(page.text) < _MAX_SHELL_CHARS and len(page.links) <= _MAX_SHELL_LINKS and not page.controls
    slots = page.body.css(f"{_APP_ROOTS},div[id]" if is_bare else _APP_ROOTS)
    return any(map(_is_empty, slots)) or (is_bare and not page.links and len(page.text) < 60)


def has_scripted_search(page: Page) -> bool:
    """Return True if a rendered page may have a search that its markup does not show."""
    return has_loose_box(page) or _has_opener(page) or page.document.css_first("form:not([action]) input") is not None


def opens_search(text: str, *names: str) -> bool:
    """Return True if a button with this text, and these names and classes, may bring up a search box."""
    return len(text) < _MAX_OPENER_CHARS and calls_itself_search(" ".join([text, *names])) and is_harmless_button(text)


def has_loose_box(page: Page) -> bool:
    """Return True if a search box has no name, no form or no real action, so that only a script can submit it."""
    for box in page.controls:
        if box.tag == "input" and attribute(box, "type").lower() in ("", "text", "search"):
            form = next((parent for parent in ancestors(box) if parent.tag == "form"), None)
            action = attribute(form, "action").strip() if form else ""
            is_owned = form or OWNER in box.attrs or "form" in box.attrs
            if is_owned and attribute(box, "name") and (not action or resolve(action, page.base)):
                continue
            if SEARCH_WORDS.search(" ".join(filter(None, box.attributes.values()))):
                return True
    return False


def _may_make_box(page: Page) -> bool:
    if any(attribute(box, "name") and SEARCH_WORDS.search(box.html or "") for box in page.controls[:50]):
        return False
    sources = (script.text() for script in page.document.css(_SCRIPTS))
    return (
        any(_MAKES_BOX.search(source) and SEARCH_WORDS.search(source) for source in sources)
        or (not page.controls and any(map(_is_empty, page.body.css(_SEARCH_SLOTS))))
        or _has_opener(page)
    )


def _has_opener(page: Page) -> bool:
    buttons = (node for node in page.document.css(OPENERS)[:100] if not any(a.tag == "form" for a in ancestors(node)))
    return any(opens_search(clean(node.text()), *(attribute(node, name) for name in _OPENER_NAMES)) for node in buttons)


def _awaits_list(page: Page) -> bool:
    """Return True if a table has headings and no rows, or a page that says little has an empty place for a list."""
    if any(table.css_first("td") is None for table in page.document.css("table:has(th)")[:5]):
        return True
    return len(page.text) < 10 * _MAX_SHELL_CHARS and any(
        _LIST_NAME.search(f"{node.id} {attribute(node, 'class')}") and _is_empty(node)
        for node in page.body.css(":is(div,ul,ol,section,table,tbody):is([id],[class])")[:300]
    )


def _is_empty(node: LexborNode) -> bool:
    text = node.text().strip().lower()
    return bool(not text or _LOADING.match(text)) and node.css_first("a,input,img") is None
