"""The hard rule beneath the classifier: forms that are never searchable, whatever it says."""

import re
from urllib.parse import unquote

from smartcrawler.forms.model import SUBMIT_TYPES, Field, Form
from smartcrawler.pages.traps import AGREEING_LABEL, AGREEING_NAME, acts
from smartcrawler.pages.urls import domain_of, locate, resolve
from smartcrawler.pages.words import name_words

SEARCH_WORDS = re.compile(
    r"search|\bfind\b|quer[yi]|keyword|look ?up|\bsuche|suchen|suchbegriff|recherch|chercher|busca|b[uú]squeda"
    r"|cerca|pesquis|zoek|szuk|\bhled|\bsøg|\bsök|\bhaku|keres|поиск|найти|искать|пошук|търс|検索|搜索|搜尋|查询|검색|بحث",
    re.I,
)
_WRITING_WORDS = re.compile(
    r"\b(?:(?:un)?subscribe|sign ?(?:up|in|on)|log ?(?:in|on)|logon|register|join|send|post (?:a )?(?:comment|reply)"
    r"|add ?to ?(?:cart|basket|bag)|buy|order now|place order|check ?out|pay|donate|vote|save|delete|upload"
    r"|book now|reserve|anmelden|abonn\w+|(?:ab)?senden|envoyer|inscri\w+|suscrib\w+|comprar|bestellen"
    r"|подписа\w+|отправить|войти|купить|заказать)\b|登录|注册|購読|送信|订阅"
)
_WRITING_PATH = re.compile(
    r"/(?:[\w-]*[-_])?(?:(?:un)?subscribe|newsletter|sign[-_]?(?:up|in)|log[-_]?in|register|contact(?:[-_]?us)?"
    r"|feedback|comments?[-_]post|send[-_]?mail|formmail|cart|order)(?:\.\w+)?/?$",
    re.I,
)
_PERSONAL = re.compile(r"\b(?:e ?mail|passw(?:or)?d|pwd|card ?number|cvv|captcha|qty|quantity)\b")
_WEB_SEARCH_ENGINES = re.compile(
    r"(?:(?:cse|custom|search|html|lite|[a-z]{2}\.search|m)\.)?"
    r"(?:google|bing|duckduckgo|yahoo|yandex|baidu|ecosia|startpage|qwant|brave|ask|aol|naver|seznam|sogou|mojeek|kagi)"
    r"(?:\.com?)?\.[a-z]{2,3}"
)


def part_to_judge(form: Form) -> list[Field]:
    """The controls that a person would take for this form: of a page-wide one, those at the search box."""
    visible = [field for field in form.fields if field.type != "hidden"]
    boxes = (n for n, field in enumerate(visible) if field.is_text_box and SEARCH_WORDS.search(describe(field)))
    start = next(boxes, None) if form.wraps_page else None
    if start is None:
        return form.fields
    end = next((n for n in range(start, len(visible)) if visible[n].type in SUBMIT_TYPES), start)
    return visible[start : end + 1]


def describe(field: Field) -> str:
    return " ".join(name_words(f"{field.name} {field.label} {field.hints} {field.value[:60]}"))


def is_harmless_button(label: str) -> bool:
    """
    >>> [is_harmless_button(label) for label in ("Go", "Subscribe", "Accept and search")]
    [True, False, False]
    """
    says = " ".join(name_words(label))
    writes = _WRITING_WORDS.search(says) and not SEARCH_WORDS.search(says)
    return not (writes or AGREEING_LABEL.fullmatch(label.strip()))


def objection(form: Form) -> str | None:
    """Why this form must not be submitted, if there is a reason."""
    if any(field.type in ("password", "file") for field in form.fields):
        return "credentials_or_upload"
    page, action = locate(form.url), locate(form.action)
    if _WEB_SEARCH_ENGINES.fullmatch(action.site) and domain_of(action.site) != domain_of(page.site):
        return "web_search_engine"
    fields = part_to_judge(form)
    typed = [field for field in fields if field.editable and field.type in ("text", "search", "email", "number")]
    if any(field.type == "textarea" for field in fields):
        return "message"
    if any(f.type == "email" or _PERSONAL.search(" ".join(name_words(f"{f.name} {f.label}"))) for f in typed):
        return "personal_details"
    if any(map(_agrees, fields)):
        return "accepts_terms"
    button = next((field for field in fields if field.type in SUBMIT_TYPES), None)
    if button and not is_harmless_button(button.label or button.name):
        return "writing_button"
    # Some shops run their search through cart.php, so a GET form that calls itself a search may pass.
    says_search = form.method == "GET" and any(SEARCH_WORDS.search(describe(field)) for field in fields)
    if _WRITING_PATH.search(unquote(action.path)) and not (says_search or form.posts_to_own_page):
        return "writing_action"
    if acts(resolve(form.template or form.action, form.url) or action):
        return "writing_action"
    return None


def _agrees(field: Field) -> bool:
    """Whether submitting could send consent. A checkbox that is not ticked is left so."""
    is_sent = field.type in ("radio", "select", *SUBMIT_TYPES) or (field.type in ("checkbox", "hidden") and field.sent)
    return bool(is_sent and (AGREEING_NAME.fullmatch(field.name) or AGREEING_LABEL.fullmatch(field.label)))
