"""The features of a form and of a text box that the classifier sees. Training and crawling share this code."""

from collections import Counter
from collections.abc import Iterator
from urllib.parse import unquote

from smartcrawler.forms.model import SUBMIT_TYPES, Field, Form
from smartcrawler.forms.safety import part_to_judge
from smartcrawler.forms.wording import SEARCH_WORDS, describe
from smartcrawler.pages.urls import locate
from smartcrawler.pages.words import name_words, words

_MAX_FIELDS = 25
_QUERY_NAMES = frozenset("q s k kw qs qt query term terms keys keyword keywords text word words phrase".split())


def form_features(form: Form) -> set[str]:
    fields = part_to_judge(form)
    counts = Counter(field.type if field.type != "search" else "text" for field in fields)
    found = {f"method:{form.method}", f"method+boxes:{form.method}{min(counts['text'], 3)}"}
    found.update(f"count:{kind}{min(counts[kind], 3)}" for kind in ("text", "select", "radio", "checkbox", "hidden"))
    path = "" if form.posts_to_own_page else unquote(locate(form.action).path)
    for place, text in (("action", path), ("form", form.hints), ("text", "" if form.wraps_page else form.text)):
        found.update(f"{place}:{word}" for word in _spelled(text)[:30])
        if SEARCH_WORDS.search(text):
            found.update((f"says-search:{place}", "says-search"))
    for field in [field for field in fields if field.type != "hidden"][:_MAX_FIELDS]:
        found.update(_control_features(field))
    if not any(field.is_text_box for field in fields):
        found.add("no-box")
    return found


def box_features(form: Form, box: Field) -> set[str]:
    boxes = [field for field in form.fields if field.is_text_box]
    position = next(n for n, field in enumerate(boxes) if field is box)
    return {f"position:{min(position, 3)}", f"boxes:{min(len(boxes), 4)}", *_control_features(box)}


def _control_features(field: Field) -> Iterator[str]:
    group = "button" if field.type in (*SUBMIT_TYPES, "button") else "box" if field.is_text_box else "choice"
    yield f"type:{field.type}"
    yield from (f"{group}-name:{word}" for word in _spelled(field.name))
    yield from (f"{group}-hint:{word}" for word in _spelled(field.hints)[:8])
    said = field.label if group != "box" else f"{field.label} {field.value[:60]}"
    yield from (f"{group}-label:{word}" for word in words(said)[:8] if word.isalpha())
    if SEARCH_WORDS.search(describe(field)):
        yield from (f"says-search:{group}", "says-search")
    if group == "box":
        name = field.name.lower()[-24:]
        yield from (f"box-letters:{name[start : start + 4]}" for start in range(len(name) - 3))
        if _QUERY_NAMES.intersection(_spelled(field.name)[-1:]):
            yield "box-named-query"


def _spelled(text: str) -> list[str]:
    return [word for word in name_words(text) if word.isalpha()]
