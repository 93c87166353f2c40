"""The next page of a JSON list: by its link, its cursor, its number or its offset."""

import re
from collections.abc import Iterator
from itertools import chain
from typing import Any, TypeGuard

from smartcrawler.forms.model import Submission
from smartcrawler.forms.parameters import beside, own_name, parameters_of, with_parameters
from smartcrawler.forms.safety import is_harmless
from smartcrawler.harvest.old_lists.page import ResultPage, Turn
from smartcrawler.harvest.paginators import named_counter, size_in, step_for, stepped
from smartcrawler.harvest.platforms.json.hits import Member, total_in, whole_number
from smartcrawler.harvest.queries.progress import QueryProgress
from smartcrawler.harvest.records.record import Result, Total
from smartcrawler.pages.links import header_links
from smartcrawler.pages.reply import Reply
from smartcrawler.pages.urls import locate, resolve
from smartcrawler.pages.words import name_words, spelled_out

_NEXT = re.compile(r"\bnext\b")
_CURSOR = re.compile(r"cursor|token|\bafter\b|\bmark(?:er)?\b|continu|scroll")
_NO_CURSOR = re.compile(r"\b(?:prev\w*|start|first|before|csrf|access|auth|params|request)\b")
_HAS_MORE = re.compile(r"(?:has )?more(?: \w+)?|has next(?: page)?")
_IS_LAST = re.compile(r"(?:is )?last(?: page)?|end of records")
_PAGE_COUNT = re.compile(r"(?:total|nb|num(?:ber of)?) pages|pages|page count|last page")
_AFTER_VARIABLE = re.compile(rb"\b(?:after|cursor)\s*:\s*\$(\w+)")  # in GraphQL; a first call leaves it out
_USUAL_NAMES = ("page", "offset", "start", "from")


def page_of(
    results: list[Result], members: list[Member], reply: Reply, request: Submission, listing: QueryProgress
) -> ResultPage:
    """A JSON reply's hits, with its total and the requests that may bring the next page."""
    in_header = whole_number(reply.headers.get("x-total-count") or reply.headers.get("x-total"))
    found = ResultPage(results, Total(in_header) if in_header else total_in(members, len(results)))
    if found.total and not found.total.number:
        return ResultPage()
    found.reports_error = not results and any(m.path in ("error", "errors") and m.value for m in members)
    has_more = found.has_more(listing)
    pages = next((whole_number(m.value) for m in members if _PAGE_COUNT.fullmatch(spelled_out(m.key))), None)
    if has_more is None and pages:
        has_more = listing.pages + 1 < pages
    if has_more is None and len(results) * listing.pages < listing.rows:
        has_more = False  # a short page is the last
    if results and (linked := next_link(members, reply, request)):
        requests = [linked]
    else:
        requests = _next_requests(members, request, len(results), has_more=has_more)
    found.turn = Turn(requests, named_counter(requests[0], len(results)) if requests else None)
    return found


def next_link(members: list[Member], reply: Reply, request: Submission) -> Submission | None:
    """The next page that the reply or its Link header names."""
    in_header = (url for url, given in header_links(reply.headers.get("link", "")) if given.get("rel") == "next")
    for href in chain(_linked(members), in_header):
        if (address := resolve(href, request.url)) and is_harmless(address):
            is_same_call = request.method == "POST" and address.path == locate(request.url).path
            return request._replace(url=address.url) if is_same_call else Submission("GET", address.url)
    return None


def _next_requests(members: list[Member], request: Submission, hits: int, *, has_more: bool | None) -> list[Submission]:
    """The requests that may bring the next page, the likeliest first. `has_more` is what the total says."""
    flags = {spelled_out(member.key): member.value for member in members if type(member.value) is bool}
    says_more = next((flag for said, flag in flags.items() if _HAS_MORE.fullmatch(said)), None)
    says_more = next((not flag for said, flag in flags.items() if _IS_LAST.fullmatch(said)), says_more)
    if says_more is False or not hits:
        return []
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
    return [
        with_parameters(request, {_place_of(name, request): str(number)}) for name, number in dict.fromkeys(guesses)
    ]


def _linked(members: list[Member]) -> Iterator[str]:
    for member in members:
        links = member.value if isinstance(member.value, list) and "link" in member.path else []
        related = (
            link.get("href") or link.get("url")
            for link in links
            if isinstance(link, dict) and link.get("rel") == "next"
        )
        yield from filter(_is_url, [member.value] if _NEXT.search(member.path) else related)


def _is_url(value: Any) -> TypeGuard[str]:
    return isinstance(value, str) and (value.startswith(("/", "http")) or "?" in value)


def _place_of(name: str, request: Submission) -> str:
    """A parameter that a request lacks belongs beside its page size, or else among its JSON."""
    nested = sorted((other for other in parameters_of(request) if "/" in other), key=lambda other: other.count("/"))
    return (
        f"/variables/{name}"
        if b'"variables"' in request.body
        else beside(name, size_in(request) or next(iter(nested), ""))
    )


def _by_cursor(members: list[Member], request: Submission) -> Iterator[Submission]:
    """The request's own name for its cursor, or else the reply's without 'next', or else the usual ones."""
    offered = (
        member
        for member in sorted(members, key=lambda member: not _NEXT.search(member.path))
        if type(member.value) in (str, int)
        and member.value != ""
        and not _is_url(member.value)
        and not _NO_CURSOR.search(member.path)
    )
    member = next(
        (m for m in offered if _CURSOR.search(m.path) or (m.key == "next" and whole_number(m.value) is None)), None
    )
    if member is None:
        return
    sent = parameters_of(request)
    own = [
        name
        for name in sent
        if not name.startswith("/query/")
        and _CURSOR.search(said := spelled_out(own_name(name)))
        and not _NO_CURSOR.search(said)
    ]
    bare = re.sub(r"^(?:next|end)[-_]?(.)", lambda match: match[1].lower(), member.key)
    declared = [name.decode() for name in _AFTER_VARIABLE.findall(request.body)]
    usual = dict.fromkeys(declared or [bare if bare != "next" else "cursor", "cursor", "after", member.key])
    for name in own[:1] or [_place_of(name, request) for name in usual]:
        if sent.get(name) != str(member.value):
            yield with_parameters(request, {name: str(member.value)})


def _by_own_numbers(members: list[Member], hits: int) -> Iterator[tuple[str, int]]:
    """A reply often says where it stands, or where the next page starts, under the name that a request would use."""
    for member in sorted(members, key=lambda member: not _NEXT.search(member.path)):
        if (number := whole_number(member.value)) is not None and (step := step_for(member.key, hits)):
            said = [word for word in name_words(member.key) if word not in ("next", "current", "index", "number")]
            names = [member.key] if "next" not in name_words(member.key) else []
            for name in dict.fromkeys([*names, said[0] if said else "page"]):
                yield name, number if _NEXT.search(member.path) else number + step
