"""What a text box asks for, by which the query goes into the one that finds most."""

import re

from smartcrawler.forms.model import Field
from smartcrawler.pages.words import spelled_out

_GENERAL = re.compile(
    r"\b(?:q|query|key ?words?|anywhere|(?:all|any) (?:fields?|words?)|(?:full|free) ?text|search ?terms?|words"
    r"|stichw\w+|suchbegriffe?|suchw\w+|(?:voll|frei)text|freie suche|alle felder|mots?|tous les champs|palabras?"
    r"|palavras?|parol[ae]|trefwoord\w*|zoekterm\w*|alle velden|fritext|sökord|słow[ao]|ключев\w+)\b"
    r"|キーワード|フリーワード|关键[词字]|關鍵[詞字]|키워드"
)
_WORDED = re.compile(
    r"\b(?:titles?|titel|titre|t[ií]tulo|titolo|tytuł|subject|text|description|names?|nom|nombre|naam|species|taxon"
    r"|назван\w+|заглав\w+)\b|タイトル|書名|题名"
)
_NARROW = re.compile(
    r"\b(?:dates?|datum|fecha|years?|jahr|\w+jahr|jaar|år|année|año|anno|rok|год|дата|day|month|since|until"
    r"|shelf ?mark|call ?(?:no|number)|signatur\w*|sygnatura|segnatura|cote|шифр|is[bs]n|doi|barcode|id|identifier"
    r"|number|num|nr|\w*nummer|n[úu]m[eé]ro|accession|inventory|zip|post ?code|min|max|price|lat\w*tude|longitude"
    r"|without|none of|exclud\w+|ohne|sans)\b|\b(?:yyyy|jjjj|aaaa)\b|年|番号|日期"
)


def breadth(box: Field) -> int:
    """2 for a box that takes any word, 1 for titles or names, -1 for a date or a code, and else 0.

    >>> [breadth(Field(name, "text")) for name in ("keywords", "txtTitle", "f7", "shelfMark", "q_year")]
    [2, 1, 0, -1, -1]
    """
    label, name = spelled_out(box.label), spelled_out(box.name)
    if _GENERAL.search(label) and not re.search(r"without|none of|exclud", label):
        return 2
    if _NARROW.search(f"{label} {name}"):
        return -1
    return 2 if _GENERAL.search(name) else 1 if _WORDED.search(f"{label} {name}") else 0
