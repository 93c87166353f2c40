"""The hard rule beneath the classifier: forms that are never searchable, whatever it says."""

import re
from itertools import chain
from urllib.parse import unquote

from smartcrawler.forms.model import SUBMIT_TYPES, Field, Form
from smartcrawler.pages.traps import AGREEING_LABEL, AGREEING_NAME, acts
from smartcrawler.pages.urls import domain_of, locate, resolve
from smartcrawler.pages.words import name_words, spelled_out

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
_KEEPS_SEARCH = re.compile(r"\b(?:(?:un)?subscribe|alerts?|notify|remember|save|e ?mail|send|speichern|abonn\w+)\b")
# These name a search, but keep one, forget one or ask a person for one.
_ACTS_ON_SEARCH = re.compile(
    r"\b(?:save|create|delete|remove|subscribe|notify|speichern|anlegen|erstellen|löschen|abonn\w+|créer|enregistrer"
    r"|sauvegarder|supprimer|guardar|crear|borrar|salvar?|crea|opslaan|zapisz|сохранить|создать|удалить)\b|保存"
    r"|^(?:request|order|add|set up|send me|e ?mail)\b.*\b(?:search|alerts?)\b|\b(?:search|new) alert\b|\balert me"
    r"|\bclear\b.*\b(?:history|searches)|such(?:auftrag|agent|abo)"
)
_LOOK_ALIKES = re.compile(r"\bresearch\w*|quer[yi]\w*|keyword\w*")
# In many languages the word for "Submit" is the one for "Send".
_PLAIN_SUBMIT = re.compile(r"\W*(?:send|(?:ab)?senden|envoyer|отправить|送信)\W*", re.I)
_MESSAGE = re.compile(
    r"\b(?:messages?|msg|body|comment\w*|feedback|remarks?|question|[ei]nquiry|request|report|problem|reply|review|suggestion"
    r"|details|notes?|description|attach\w*|nachricht|kommentar|anfrage|mensa[jg]e\w*|messaggio|bericht"
    r"|wiadomość|сообщение|комментарий)\b|コメント|メッセージ|留言"
)
_SENDER = re.compile(r"\b(?:your (?:\w+ )?name|ihr name|votre nom|(?:tele)?phone|telefon\w*|sender)\b")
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
    buttons = (n for n, field in enumerate(visible) if field.type in SUBMIT_TYPES and calls_itself_search(field.label))
    before_buttons = (n - 1 for n in buttons if n and visible[n - 1].is_text_box)
    start = next(chain(boxes, before_buttons), None) if form.wraps_page else None
    if start is None:
        return form.fields
    end = next((n for n in range(start, len(visible)) if visible[n].type in SUBMIT_TYPES), start)
    return visible[start : end + 1]


def describe(field: Field) -> str:
    return spelled_out(f"{field.name} {field.label} {field.hints} {field.value[:60]}")


def is_harmless_button(label: str) -> bool:
    """
    >>> [is_harmless_button(label) for label in ("Go", "Subscribe", "Accept and search", "Save search")]
    [True, False, False, False]
    """
    says = spelled_out(label)
    writes = _ACTS_ON_SEARCH.search(says) or (_WRITING_WORDS.search(says) and not SEARCH_WORDS.search(says))
    return not (writes or AGREEING_LABEL.fullmatch(label.strip()))


def could_write(field: Field) -> bool:
    """Whether a choice would save the search or have its results sent. A select's options may be any words."""
    said = f"{field.name} {field.label} {field.value if field.type != 'select' else ''}"
    return _KEEPS_SEARCH.search(spelled_out(said)) is not None


def calls_itself_search(text: str) -> bool:
    """Stricter than SEARCH_WORDS: a query may be a question to a person, and research is no search.

    >>> [calls_itself_search(text) for text in ("btnSearch", "Send your query", "Submit research")]
    [True, False, False]
    """
    return bool(SEARCH_WORDS.search(_LOOK_ALIKES.sub("", spelled_out(text))))


def objection(form: Form, button: Field | None = None) -> str | None:
    """Why this form must not be submitted, by Enter or by the given button, if there is a reason."""
    if any(field.type == "password" for field in form.fields):
        return "it asks for a password"
    page, action = locate(form.url), locate(form.action)
    if _WEB_SEARCH_ENGINES.fullmatch(action.site) and domain_of(action.site) != domain_of(page.site):
        return "it goes to a web search engine"
    fields = part_to_judge(form)
    button = button or next((field for field in fields if field.type in SUBMIT_TYPES), None)
    uploads = [field for field in form.fields if field.type == "file"]
    open_ended = [*uploads, *(field for field in fields if field.type == "textarea")]
    if open_ended and not _are_optional_criteria(open_ended, form, button):
        return "it takes a file" if uploads else "it takes a message"
    typed = [field for field in fields if field.editable and field.type in ("text", "search", "email", "number")]
    if any(f.type == "email" or _PERSONAL.search(spelled_out(f"{f.name} {f.label}")) for f in typed):
        return "it asks for personal details"
    if any(map(_agrees, fields)):
        return "it accepts terms"
    label = button.label or button.name if button else ""
    if not (is_harmless_button(label) or (_PLAIN_SUBMIT.fullmatch(label) and _is_declared_search(form))):
        return "its button could write, send or log in"
    # Some shops run their search through cart.php, so a GET form that calls itself a search may pass.
    says_search = form.method == "GET" and any(SEARCH_WORDS.search(describe(field)) for field in fields)
    says_search |= form.wraps_page and calls_itself_search(label)
    writes = _WRITING_PATH.search(unquote(action.path)) and not (says_search or form.posts_to_own_page)
    if writes or acts(resolve(form.template or form.action, form.url) or action):
        return "its address could write, send or log in"
    return None


def _is_declared_search(form: Form) -> bool:
    """Whether the markup says that the form searches, whatever its button says."""
    path = "" if form.posts_to_own_page else unquote(locate(form.action).path)
    names = [form.hints, path if form.method == "GET" else path.rstrip("/").rpartition("/")[2]]
    if form.method == "GET":
        names += [form.text, *(describe(field) for field in form.fields if field.is_text_box)]
    return any(field.type == "search" for field in form.fields) or any(map(calls_itself_search, names))


def _are_optional_criteria(open_ended: list[Field], form: Form, button: Field | None) -> bool:
    """Whether text areas and file boxes are only further criteria of a search, which can be left empty."""
    if any(field.required or field.value.strip() or _MESSAGE.search(describe(field)) for field in open_ended):
        return False
    boxes = [field for field in form.fields if field.is_text_box]
    asks_who = any(f.type == "tel" or _SENDER.search(spelled_out(f"{f.name} {f.label}")) for f in form.fields)
    label = button.label if button else ""
    if asks_who or not (boxes or form.choices) or _WRITING_WORDS.search(spelled_out(label)):
        return False
    # "Search specimens" and "Start search" say so, but "Request a search" and "Report search problem" do not.
    said = name_words(label)
    is_search_button = calls_itself_search(" ".join(said if len(said) < 3 else said[:1]))
    if _MESSAGE.search(" ".join(said)):
        return False
    return is_search_button or (bool(boxes) and len(said) < 3 and _is_declared_search(form))


def _agrees(field: Field) -> bool:
    """Whether submitting could send consent. A checkbox that is not ticked is left so."""
    is_sent = field.type in ("radio", "select", *SUBMIT_TYPES) or (field.type in ("checkbox", "hidden") and field.sent)
    return bool(is_sent and (AGREEING_NAME.fullmatch(field.name) or AGREEING_LABEL.fullmatch(field.label)))
