"""Finding the next page of a list, by its link, its number or its button."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from smartcrawler.forms.model import SUBMIT_TYPES, Form, Submission
from smartcrawler.forms.reader import read_forms
from smartcrawler.forms.safety import objection
from smartcrawler.pages.markup import ancestors, attribute
from smartcrawler.pages.page import Page
from smartcrawler.pages.text import clean
from smartcrawler.pages.traps import acts
from smartcrawler.pages.urls import Address, resolve, with_route
from smartcrawler.pages.words import fold, name_words

_NEXT = (
    r"next|older|forward|weiter|n[äa]chste[rs]?|vor(?:wärts)?|ältere|suivante?s?|siguientes?|seguinte|pr[óo]xim[ao]s?|successiv[aoi]"
    r"|avanti|volgende|nästa|neste|næste|seuraava|następn[aey]|dalej|další|ďalši[ae]|következő|următoarea|sonraki|ileri|επόμεν[ηο]"
    r"|след(?:ующ\w+)?|далее|дальше|впер[её]д|наступна|далі|напред|berikutnya|selanjutnya|tiếp|sau|التالي|بعدی|הבא|अगला|ถัดไป"
    r"|下一?[页頁]|后一?页|次(?:へ|の?ページへ?|の\d+件)?|다음"
)
_PAGE_WORDS = (
    r"(?:go|to|the|page|results?|posts|entries|items|records"
    r"|seite|p[áa]gina|страница|strona|sayfa|trang|페이지|[\d\W])*"
)
_NEXT_LABEL = re.compile(rf"{_PAGE_WORDS}(?:{_NEXT}){_PAGE_WORDS}")
_MORE_LABEL = re.compile(r"\W*(?:(?:load|show) more(?: \w+)?|more results|показать ещ[её]|mehr laden)\W*")
_OTHER_LABEL = re.compile(
    rf"{_PAGE_WORDS}(?:prev(?:ious)?|back|newer|first|last|zurück|vorherige|letzte|précédente?|anterior|назад|пред\w*|上一?[页頁]|前へ)?{_PAGE_WORDS}"
)
_ARROW = re.compile(r"[>›→▶►▸❯〉⟩＞⇒]|-+>")
_DOUBLE_ARROW = re.compile(r"»|>>|››|≫")
_PAGER_NAME = re.compile(r"pag(?:e[rs]|in|enav|e-?n|e_n)", re.I)
_NOT_A_PAGER = re.compile(r"carousel|slide|gallery|calendar|month|photo|image|post\b|article|topic|thread|story", re.I)
_POSTBACK = re.compile(r"""__doPostBack\(\s*['"]([^'"]*)['"]\s*,\s*['"]([^'"]*)""")
_LONGEST_LABEL = 40
_NUMBERS = 300
_ENOUGH = 2.0  # the score from which a control turns the page; set by hand on labelled pages
_TRIED = 5  # of the best controls


class _Control(NamedTuple):
    node: LexborNode
    label: str
    address: Address | None


def is_pager_label(text: str) -> bool:
    """
    >>> [is_pager_label(text) for text in ("Next »", "12", "下一页", "Next of kin")]
    [True, True, True, False]
    """
    text = fold(text)
    return 0 < len(text) < _LONGEST_LABEL and bool(_NEXT_LABEL.fullmatch(text) or _OTHER_LABEL.fullmatch(text))


def next_page(page: Page, number: int | None = None, search: Form | None = None) -> Submission | None:
    """The request for the page after this one, whose number may be known.

    A button is pressed only in a form that goes where `search` does, or in a harmless GET form of buttons.
    """
    controls = list(_controls(page))
    numbered = _following_number(controls, number)
    merits = [(_score(control, numbered), -order, control) for order, control in enumerate(controls)]
    for score, _, control in sorted(merits, reverse=True)[:_TRIED]:
        if score < _ENOUGH:
            break
        if submission := Submission("GET", control.address.url) if control.address else _press(control, page, search):
            return submission
    return None


def _controls(page: Page) -> Iterator[_Control]:
    for node in page.document.css("a[href],link[rel~=next i][href],button,input[type=submit i],input[type=image i]")[
        :5000
    ]:
        href = attribute(node, "href").strip()
        image = node.css_first("img")
        label = fold(clean(node.text()[:200] or attribute(node, "value")) or clean(attribute(image or node, "alt")))
        if "disabled" in node.attrs or len(label) > _LONGEST_LABEL:
            continue
        if node.tag in ("button", "input") or _POSTBACK.search(href):
            yield _Control(node, label, None)
        elif address := resolve(href, page.base, page.encoding):
            address = with_route(address, href) if page.rendered else address
            is_elsewhere = (address.key != page.address.key and not href.startswith("#")) or "#" in address.key
            if is_elsewhere and not acts(address):
                yield _Control(node, label, address)


def _following_number(controls: list[_Control], current: int | None) -> _Control | None:
    """In a run of page numbers, the one after the number that is marked or is no link."""
    numbered = [
        (int(digits), control)
        for control in controls
        if (digits := control.label.strip("[]() |")).isdecimal() and len(digits) < 6
    ]
    for number, control in numbered[:_NUMBERS]:
        if (
            number > 1
            and (number == current + 1 if current else True)
            and _follows_current(control, number, numbered, current)
        ):
            return control
    return None


def _follows_current(control: _Control, number: int, numbered: list[tuple[int, _Control]], current: int | None) -> bool:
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
            return is_pager and (current is not None or not linked or _is_marked_current(linked[0].node))
    return False


def _is_marked_current(node: LexborNode) -> bool:
    names = f"{attribute(node, 'class')} {attribute(node.parent or node, 'class')}"
    return "aria-current" in node.attrs or bool(re.search(r"current|active|selected|\bcur\b", names, re.I))


def _score(control: _Control, numbered: _Control | None) -> float:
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
        _NEXT_LABEL.fullmatch(text[:_LONGEST_LABEL]) for text in spoken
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
        (2.0, _MORE_LABEL.fullmatch(label)),
        (2.0, _ARROW.fullmatch(label)),
        (1.2, _DOUBLE_ARROW.fullmatch(label)),
        (1.5, "next" in names),
        (2.0, agrees),
        (0.9, in_pager),
        (-3.0, "last" in names and "next" not in names and not says_next and control is not numbered),
        (-4.0, "disabled" in names or ("prev" in names and not says_next and control is not numbered)),
        (-1.5, not in_pager and _NOT_A_PAGER.search(f"{own} {around}")),
    )
    return sum(weight for weight, holds in signs if holds)


def _press(control: _Control, page: Page, search: Form | None) -> Submission | None:
    postback = _POSTBACK.search(attribute(control.node, "href"))
    name, value = attribute(control.node, "name"), attribute(control.node, "value")
    for form in read_forms(page):
        is_the_search = search is not None and form.target == search.target and (form.wraps_page or not objection(form))
        is_bare_pager = form.method == "GET" and not (objection(form) or any(f.is_text_box for f in form.fields))
        if not (is_the_search or is_bare_pager):
            continue
        if postback and form.wraps_page:
            unpressed = replace(form, fields=[field for field in form.fields if field.type not in SUBMIT_TYPES])
            return unpressed.submit("", {"__EVENTTARGET": postback[1], "__EVENTARGUMENT": postback[2]})
        for field in () if postback else form.fields:
            is_same = (field.name, field.value) == (name, value) and (
                name or value or fold(field.label) == control.label
            )
            if field.type in SUBMIT_TYPES and is_same:
                return form.submit("", button=field)
    return None
