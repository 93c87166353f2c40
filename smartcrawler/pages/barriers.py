"""Pages that ask for a step which only a person may take: passing a bot challenge, or accepting terms."""

import re
from collections.abc import Container
from typing import Literal

from selectolax.lexbor import LexborNode

from smartcrawler.languages import wording
from smartcrawler.pages.links import label_of
from smartcrawler.pages.markup import ancestors, attribute, wraps_page
from smartcrawler.pages.page import Page
from smartcrawler.pages.text import text_of
from smartcrawler.pages.words import fold

Barrier = Literal["challenge", "terms"]

BARRIERS: dict[Barrier, str] = {"challenge": "it shows a bot challenge", "terms": "it wants its terms accepted"}

_CHALLENGE_HEADERS = ("cf-mitigated", "x-amzn-waf-action", "x-vercel-mitigated")
_VENDOR_MARKUP = (
    "script#anubis_version,script#anubis_challenge,form#challenge-form,#px-captcha,"
    "iframe[src*=_Incapsula_Resource],script[src*='captcha-delivery.com']"
)
_VENDOR_CODE = ("window._cf_chl_opt", "window.gokuProps", "sucuri_cloudproxy_js", "/.well-known/sgcaptcha")
_CHALLENGE_WORDS = re.compile(wording("challenge"))
_TERMS_WORDS = re.compile(wording("terms"))
_TACIT_CONSENT = re.compile(wording("tacit_consent"))
AGREEING_LABEL = re.compile(rf"\W*(?:{wording('yes')}\W+)?{wording('agree')}\W*", re.I)
_AGREEING_OR_ONWARD = re.compile(rf"{AGREEING_LABEL.pattern}|\W*{wording('proceed')}\W*", re.I)
_COOKIE_BANNER = re.compile(r"cookie|gdpr|onetrust|\bcmp\b", re.I)
_BOXES = "textarea,input:is(:not([type]),[type=text i],[type=search i],[type=email i],[type=password i])"
_MAX_BANNER_CHARS = 600
_MAX_CHALLENGE_CHARS = 1500  # a challenge says little
_MAX_CHALLENGE_LINKS = 6  # a challenge links to its vendor at most
_MAX_BARRIER_LINKS = 25  # on a page with more, a request to agree is a remark beside its content


def announces_challenge(headers: Container[str]) -> bool:
    return any(name in headers for name in _CHALLENGE_HEADERS)


def barrier_on(page: Page, echo: str = "") -> Barrier | None:
    """Return the barrier that the page is, if any. `echo` is text that it only repeats, such as the query."""
    return "challenge" if _is_challenge(page, echo) else "terms" if _is_terms_gate(page) else None


def _is_challenge(page: Page, echo: str) -> bool:
    if len(page.text) > 2 * _MAX_CHALLENGE_CHARS or page.has_more_links_than(_MAX_BARRIER_LINKS):
        return False
    if page.document.css_first(_VENDOR_MARKUP) or any(code in page.source for code in _VENDOR_CODE):
        return True
    if _says_challenge(echo):
        return False
    # Beside a box to fill in, the words belong to that form's CAPTCHA, and the page itself is open.
    is_bare = len(page.links) <= _MAX_CHALLENGE_LINKS and not page.document.css_first(_BOXES)
    return _says_challenge(page.headline) or (is_bare and _says_challenge(page.text))


def _is_terms_gate(page: Page) -> bool:
    """Return True if the page's purpose is to have terms accepted, and not only to state them."""
    is_headed = bool(_TERMS_WORDS.search(fold(page.headline)))
    if not is_headed and page.has_more_links_than(_MAX_BARRIER_LINKS):
        return False
    controls = [*page.controls, *page.body.css("label")] if page.controls else []
    labels = [*(link.anchor for link in page.links), *map(_label, controls)]
    may_ask = is_headed or page.refresh or any(_AGREEING_OR_ONWARD.fullmatch(label) for label in labels)
    if not may_ask or not (is_headed or _TERMS_WORDS.search(fold(page.text[:20_000]))):
        return False
    content = _without_banners(page)
    own = [_label(node) for node in content.css("a[href],button,input,label") if not _is_in_form_to_fill(node)]
    content.strip_tags(["nav", "footer"] if is_headed else ["nav", "footer", "a"])
    text = fold(text_of(content))
    if not (is_headed or (_TERMS_WORDS.search(text) and not content.css_first(_BOXES))):
        return False
    is_tacit = _TACIT_CONSENT.search(text) and (page.refresh or any(map(_AGREEING_OR_ONWARD.fullmatch, own)))
    return bool(is_tacit) or any(map(AGREEING_LABEL.fullmatch, own))


def _says_challenge(text: str) -> bool:
    return len(text) < _MAX_CHALLENGE_CHARS and bool(_CHALLENGE_WORDS.search(fold(text)))


def _label(node: LexborNode) -> str:
    return label_of(node) or attribute(node, "value")


def _without_banners(page: Page) -> LexborNode:
    """Return the page's body without its cookie banner, which asks for consent too but holds nothing back."""
    body = page.body.clone()
    for node in reversed(list(filter(_is_cookie_banner, body.css("div,section,aside,dialog,form,p,button")))):
        node.decompose()
    return body


def _is_cookie_banner(node: LexborNode) -> bool:
    is_named = _COOKIE_BANNER.search(f"{attribute(node, 'id')} {attribute(node, 'class')}")
    return bool(is_named) or (len(text := node.text()) < _MAX_BANNER_CHARS and "cookie" in text.lower())


def _is_in_form_to_fill(node: LexborNode) -> bool:
    """Return True for a control in a form with boxes. A registration has terms to accept too, but is no gate."""
    form = next((parent for parent in ancestors(node) if parent.tag == "form"), None)
    return form is not None and bool(form.css_first(_BOXES)) and not wraps_page(form)
