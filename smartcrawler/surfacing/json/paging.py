"""The next page of a JSON list: by its link, its cursor, its number or its offset."""

import re
from collections.abc import Iterator

from smartcrawler.forms.model import Submission
from smartcrawler.pages.traps import is_harmless
from smartcrawler.pages.urls import resolve
from smartcrawler.pages.words import name_words, spelled_out
from smartcrawler.surfacing.counters import fields_of, named_counter, step_for, stepped, with_fields
from smartcrawler.surfacing.json.hits import Member, whole_number

_NEXT = re.compile(r"\bnext\b")
_CURSOR = re.compile(r"cursor|token|\bafter\b|\bmark(?:er)?\b|continu|scroll")
_NO_CURSOR = re.compile(r"\b(?:prev\w*|start|first|before|csrf|access|auth|params|request)\b")
_HAS_MORE = re.compile(r"(?:has )?more(?: \w+)?|has next(?: page)?")
_IS_LAST = re.compile(r"(?:is )?last(?: page)?|end of records")
_USUAL_NAMES = ("page", "offset", "start", "from")


def next_requests(members: list[Member], request: Submission, hits: int, *, has_more: bool | None) -> list[Submission]:
    """The requests that may bring the next page, the likeliest first. `has_more` is what the total says."""
    flags = {spelled_out(member.key): member.value for member in members if type(member.value) is bool}
    says_more = next((flag for said, flag in flags.items() if _HAS_MORE.fullmatch(said)), None)
    says_more = next((not flag for said, flag in flags.items() if _IS_LAST.fullmatch(said)), says_more)
    if says_more is False or not hits:
        return []
    if linked := next(_linked(members, request), None):
        return [linked]
    if has_more is False and not says_more:
        return []
    if by_cursor := list(_by_cursor(members, request)):
        return by_cursor
    is_ended = any(member.value in (None, "", False) and _NEXT.search(member.path) for member in members)
    if is_ended and not (has_more or says_more):
        return []
    if counter := named_counter(request, hits):
        return [stepped(request, counter)]
    guesses = [*_by_own_numbers(members, hits)]
    if has_more or says_more:
        guesses += [(name, 2 if name == "page" else hits) for name in _USUAL_NAMES]
    return [with_fields(request, {name: str(number)}) for name, number in dict.fromkeys(guesses)]


def _linked(members: list[Member], request: Submission) -> Iterator[Submission]:
    for member in members:
        links = member.value if isinstance(member.value, list) and "link" in member.path else []
        related = (
            link.get("href") or link.get("url")
            for link in links
            if isinstance(link, dict) and link.get("rel") == "next"
        )
        for href in [member.value] if _NEXT.search(member.path) else related:
            is_url = isinstance(href, str) and (href.startswith(("/", "http")) or "?" in href)
            if is_url and (address := resolve(str(href), request.url)) and is_harmless(address):
                yield Submission("GET", address.url)


def _by_cursor(members: list[Member], request: Submission) -> Iterator[Submission]:
    """The request's own name for its cursor, or else the reply's without 'next', or else the usual ones."""
    offered = (
        member
        for member in sorted(members, key=lambda member: not _NEXT.search(member.path))
        if type(member.value) in (str, int) and member.value != "" and not _NO_CURSOR.search(member.path)
    )
    member = next(
        (m for m in offered if _CURSOR.search(m.path) or (m.key == "next" and whole_number(m.value) is None)), None
    )
    if member is None:
        return
    sent = fields_of(request)
    own = [name for name in sent if _CURSOR.search(said := spelled_out(name)) and not _NO_CURSOR.search(said)]
    bare = re.sub(r"^(?:next|end)[-_]?(.)", lambda match: match[1].lower(), member.key)
    for name in own[:1] or dict.fromkeys([bare if bare != "next" else "cursor", "cursor", "after", member.key]):
        if sent.get(name) != str(member.value):
            yield with_fields(request, {name: str(member.value)})


def _by_own_numbers(members: list[Member], hits: int) -> Iterator[tuple[str, int]]:
    """A reply often says where it stands, or where the next page starts, under the name that a request would use."""
    for member in sorted(members, key=lambda member: not _NEXT.search(member.path)):
        if (number := whole_number(member.value)) is not None and (step := step_for(member.key, hits)):
            said = [word for word in name_words(member.key) if word not in ("next", "current", "index", "number")]
            names = [member.key] if "next" not in name_words(member.key) else []
            for name in dict.fromkeys([*names, said[0] if said else "page"]):
                yield name, number if _NEXT.search(member.path) else number + step
