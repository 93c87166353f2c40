"""The parameter by which a request counts pages or rows, and the same request for a later page."""

import re
from collections.abc import Mapping
from typing import NamedTuple
from urllib.parse import quote_plus, unquote_plus

from smartcrawler.forms.model import Submission
from smartcrawler.pages.urls import parameters
from smartcrawler.pages.words import spelled_out

IN_PATH = "/"
"""Stands for the name of a number that ends the path, as in /page/2."""

_PAGE = re.compile(r"\b(?:p|pg|page(?:no|num|nr|d)?|seite|p[áa]gina|strona|sida|current)\b")
_OFFSET = re.compile(r"\b(?:offset|start|from|first|skip|begin|startrow|desde|debut)\b")
_SIZE = re.compile(r"\b(?:size|limit|per|por|par|pro|count|max|length|rows|total|pages|last|year|date)\b")
_PATH_END = re.compile(r"(?<=/)\d{1,6}(?=/?(?:\?|$))")


class Counter(NamedTuple):
    name: str
    step: int


def step_for(name: str, rows: int) -> int | None:
    """By how much a parameter of this name grows from a page of so many rows to the next.

    >>> [step_for(name, 20) for name in ("pageNo", "start_index", "pageSize", "q")]
    [1, 20, None, None]
    """
    said = spelled_out(name)
    return None if is_size(name) else 1 if _PAGE.search(said) else rows if _OFFSET.search(said) else None


def is_size(name: str) -> bool:
    return _SIZE.search(spelled_out(name)) is not None


def fields_of(request: Submission) -> dict[str, str]:
    """What a request sends in its URL and in a form's body."""
    in_body = parameters(f"?{request.body.decode('latin-1')}") if "urlencoded" in request.content_type else {}
    return parameters(request.url.partition("#")[0]) | in_body


def named_counter(request: Submission, rows: int) -> Counter | None:
    numbers = (name for name, value in fields_of(request).items() if _is_number(value))
    return next((Counter(name, step) for name in numbers if (step := step_for(name, rows))), None)


def counter_between(first: Submission, second: Submission, rows: int) -> Counter | None:
    """The number that tells the request for a list's second page from that for its first."""
    if counter := named_counter(second, rows):
        return counter
    before, in_path = fields_of(first), _PATH_END.search(second.url)
    for name, value in (fields_of(second) | ({IN_PATH: in_path[0]} if in_path else {})).items():
        is_new = _is_number(value) and before.get(name) != value and not is_size(name)
        if is_new and int(value) in (2, rows, rows + 1):
            return Counter(name, 1 if value == "2" else rows)
    return None


def stepped(request: Submission, counter: Counter) -> Submission:
    if counter.name == IN_PATH:
        return request._replace(url=_PATH_END.sub(lambda match: str(int(match[0]) + counter.step), request.url, 1))
    value = fields_of(request).get(counter.name, "")
    return with_fields(request, {counter.name: str(int(value) + counter.step)}) if _is_number(value) else request


def with_fields(request: Submission, values: Mapping[str, str]) -> Submission:
    """The request as written, but for these values. Those that it lacks are added to its URL."""
    left = dict(values)

    def changed(encoded: str) -> str:
        pairs = ((pair, pair.partition("=")[0]) for pair in encoded.split("&") if pair)
        return "&".join(
            f"{name}={quote_plus(left.pop(unquote_plus(name)))}" if unquote_plus(name) in left else pair
            for pair, name in pairs
        )

    body = (
        changed(request.body.decode("latin-1")).encode("latin-1")
        if "urlencoded" in request.content_type
        else request.body
    )
    start, _, query = request.url.partition("#")[0].partition("?")
    query = "&".join(filter(None, [changed(query), *(f"{quote_plus(n)}={quote_plus(v)}" for n, v in left.items())]))
    return request._replace(url=f"{start}?{query}" if query else start, body=body)


def _is_number(value: str) -> bool:
    return value.isascii() and value.isdecimal() and len(value) < 10
