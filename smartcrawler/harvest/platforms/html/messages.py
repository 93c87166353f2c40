"""What a result page says besides its records: no match, a refusal, a pause, a login or an export."""

import re
from collections.abc import Iterable
from typing import Literal

from selectolax.lexbor import LexborNode

from smartcrawler.forms.reader import read_forms
from smartcrawler.harvest.old_lists.page import Refusal
from smartcrawler.pages.markup import ancestors
from smartcrawler.pages.page import Page
from smartcrawler.pages.urls import extension
from smartcrawler.pages.words import fold

NOTHING_FOUND = re.compile(
    r"\b(?:no|0|zero) (?:\w+ )?(?:results?|match|records?|hits|items?|rows|documents?|entries)"
    r"|nothing (?:was )?(?:found|match)|not (?:match|find) any|keine? (?:treffer|ergebnis)|aucune? \w+"
    r"|(?:kein\w* (?:\w+ ){1,2}|nichts )gefunden|no se (?:han? )?encontr|\bno (?:\w+ ){1,3}found"
    r"|(?:sin|ningún|nenhum|no hay) resultado|nessun risultato|geen (?:resulta|treffers)|niets gevonden"
    r"|inga (?:träffar|resultat)|ingen (?:treff|resultat)|ei (?:haku)?tuloksia|brak wyników|nie znaleziono"
    r"|non ha prodotto|niets opgeleverd|не найдено|見つかりません|該当する\w*ありません|没有找到"
)
_REFUSALS: dict[Refusal, re.Pattern[str]] = {
    "too_many": re.compile(
        r"too (?:many (?!requests|searches|queries|conn)|broad|general|common|large)"
        r"|(?:please|must|to) (?:narrow|refine|restrict)|more specific|exceeds? the (?:limit|maximum)"
        r"|zu viele (?!anfragen)|schränken sie|zu allgemein|trop (?:de (?!requêtes)|large|vague)|affine[rz]"
        r"|demasiad[oa]s (?!solicitudes|peticiones)|demasiado (?:amplia|general)|muitos resultados|troppi risultati"
        r"|te veel (?!verzoeken|aanvragen)|verfijn uw|för många träffar|za dużo wyników|zbyt wiele wyników|zawę[zź]"
        r"|слишком много (?!запросов)|уточните|多すぎ|絞り込んで|结果过多|结果太多"
    ),
    "too_short": re.compile(
        r"too short|(?:least|minimum(?: of)?|mindestens|au moins|al menos|mínimo|almeno|minstens|minimaal|minst"
        r"|co najmniej|не менее|минимум) \w+ (?:char|letter|zeichen|buchstab|cara[ct]"
        r"|letr|lettr|teken|tecken|znak|симв|букв)"
        r"|zu kurz|trop court|demasiado cort|troppo cort|te kort|för kort|za krótk|слишком коротк|文字以上|至少.{1,4}字"
    ),
    "incomplete": re.compile(
        r"(?:please|must) (?:choose|select|enter|specify|fill|provide)|(?:is|are) (?:required|mandatory)"
        r"|bitte (?:\w+ ){0,4}(?:wählen|geben|füllen)|pflichtfeld|veuillez"
        r"|obligato[ir]|seleccione|introduzca|obbligatori"
        r"|selezion|verplicht|wybierz|wymagan|välj |выберите|укажите|選択してください|入力してください"
    ),
}
_SLOW_DOWN = re.compile(
    r"too many (?:requests|searches|queries)|rate.?limit(?:ed| exceeded| reached)|only search (?:once"
    r"|every)|slow down|too (?:fast|quickly|frequent|often|soon)"
    r"|zu viele (?:such)?anfragen|zu schnell|trop de (?:requêtes|recherches|demandes)|trop (?:vite|rapide)"
    r"|demasiadas (?:solicitudes|peticiones|consultas|búsquedas)|muitas (?:requisições|solicitações|consultas)"
    r"|troppe ri(?:chiest|cerch)e|te veel (?:verzoeken|aanvragen|zoekopdrachten)|för många (?:förfrågningar|sökningar)"
    r"|(?:zbyt wiele|za dużo) (?:zapytań|żądań)|слишком (?:много запросов|часто)|アクセスが(?:集中|多)|过于频繁"
)
_WAIT = re.compile(
    r"wait|try again|retry|warte|erneut|patiente|attend|réessa|esper|aguard|int[eé]nt|riprov|wacht|opnieuw|vänta"
    r"|försök|czekaj|ponownie|подожд|повтор|待|再度|稍[后候]"
)
_DURATION = re.compile(r"(\d{1,5}) ?(s(?:e[ck]|eg|\b)|сек|秒|min|мин|分|h(?:our|eure|ora|\b)|stunde|uur|час|時間|小时)")
_UNITS = {"m": 60, "м": 60, "分": 60, "h": 3600, "u": 3600, "ч": 3600, "時": 3600, "小": 3600}
_USUAL_PAUSE = 10.0  # seconds, where the site names none; guessed
_MESSAGE_LENGTH = 400  # characters

_EXPORT_TYPES = ("csv", "tsv", "json", "jsonl", "xlsx")
_EXPORT_PARAMETER = re.compile(rf"(?:format|export|output|type|wt)=(?:{'|'.join(_EXPORT_TYPES)})\b", re.I)
_CAPTCHA = "[class*=captcha i],[id*=captcha i],[name*=captcha i],[src*=captcha i]:not(script),.cf-turnstile"
_WRITING_CONTROLS = "input[type=email i],input[name*=mail i],textarea:not([name*=captcha i])"


def refusal_in(lines: Iterable[str]) -> Refusal | None:
    """Why the site would not list what the query matches.

    >>> refusal_in(["Too many matches. Please narrow your search."]), refusal_in(["Mindestens 3 Zeichen eingeben"])
    ('too_many', 'too_short')
    """
    text = _brief(lines)
    return next((refusal for refusal, wording in _REFUSALS.items() if wording.search(text)), None)


def pause_in(lines: Iterable[str]) -> float | None:
    """The seconds for which the site asks to be left alone, if it does.

    >>> pause_in(["Veuillez patienter 2 minutes."]), pause_in(["Too many requests"]), pause_in(["Found in 2 seconds"])
    (120.0, 10.0, None)
    """
    text = _brief(lines)
    is_strained = _SLOW_DOWN.search(text) is not None
    if (duration := _DURATION.search(text)) and (is_strained or _WAIT.search(text)):
        return float(int(duration[1]) * (3600 if duration[2] == "stunde" else _UNITS.get(duration[2][0], 1)))
    return _USUAL_PAUSE if is_strained else None


def is_message(line: str) -> bool:
    """Whether a line says, in one way or another, that no list follows."""
    return bool(NOTHING_FOUND.search(fold(line)) or refusal_in([line]) in ("too_many", "too_short") or pause_in([line]))


def _brief(lines: Iterable[str]) -> str:
    return fold(" ".join(line for line in lines if len(line) <= _MESSAGE_LENGTH))


def exports(page: Page) -> list[str]:
    """One link for each format in which the results can be downloaded."""
    found: dict[str, str] = {}
    for link in page.links:
        named = _EXPORT_PARAMETER.search(link.address.query)
        kind = named[0].partition("=")[2] if named else extension(link.address)
        if kind.lower() in _EXPORT_TYPES and link.address.site == page.address.site:
            found.setdefault(kind.lower(), link.address.url)
    return list(found.values())


def access_barrier(page: Page) -> Literal["captcha", "login"] | None:
    """Whether the page has a CAPTCHA or a login form, outside its frame and any form that writes."""
    if not all(map(_guards_something_else, page.document.css(_CAPTCHA)[:20])):
        return "captcha"
    asks = (form for form in read_forms(page) if any(field.type == "password" for field in form.fields))
    return "login" if any(not form.in_frame for form in asks) else None


def _guards_something_else(captcha: LexborNode) -> bool:
    """A newsletter's or a comment's CAPTCHA leaves the search open. So does a badge that only names the service."""
    if captcha.tag in ("style", "link", "script") or "badge" in (captcha.attrs.get("class") or ""):
        return True
    for parent in ancestors(captcha):
        if parent.tag in ("footer", "header", "aside", "nav"):
            return True
        if parent.tag == "form":
            return parent.css_first(_WRITING_CONTROLS) is not None
    return False
