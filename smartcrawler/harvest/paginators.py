"""The parameter by which a request counts pages or rows, and the same request for a later page."""

import re
from typing import NamedTuple

from smartcrawler.forms.model import Submission
from smartcrawler.forms.parameters import beside, own_name, parameters_of, with_parameters
from smartcrawler.pages.words import spelled_out

IN_PATH = "/"
"""Stands for the name of a number that ends the path, as in /page/2."""

_PAGE = re.compile(r"\b(?:p|pg|page(?:no|num|nr|d)?|seite|p[áa]gina|strona|sida|current)\b")
_OFFSET = re.compile(r"\b(?:offset|start|from|first|skip|begin|startrow|desde|debut)\b")
_SIZE = re.compile(r"\b(?:size|limit|per|por|par|pro|count|max|length|rows|total|pages|last|year|date)\b")
_PAGE_SIZE = re.compile(
    r"(?:page |pagination |i display |result )?(?:size|limit|length|rows)|(?:\w+ )?(?:per ?page|pagesize)"
    r"|max(?:imum)? ?(?:results|records|items|rows|hits)|first|take|top|count|num|rpp"
)
_IN_FILTER = re.compile(r"(?:filter|range|agg|facet|highlight|where|suggest)\w*/", re.I)
_PATH_END = re.compile(r"(?<=/)\d{1,6}(?=/?(?:\?|$))")


class Counter(NamedTuple):
    name: str
    step: int


def step_for(name: str, rows: int) -> int | None:
    """By how much a parameter of this name grows from a page of so many rows to the next.

    >>> [step_for(name, 20) for name in ("pageNo", "start_index", "pageSize", "q")]
    [1, 20, None, None]
    """
    said = spelled_out(own_name(name))
    return None if is_size(name) else 1 if _PAGE.search(said) else rows if _OFFSET.search(said) else None


def is_size(name: str) -> bool:
    return _SIZE.search(spelled_out(own_name(name))) is not None


def size_in(request: Submission) -> str | None:
    """The parameter that says how many rows are wanted. Of several searches in one request, the longest one's."""
    sizes = {name: rows for name, rows in numbers_in(request).items() if is_page_size(own_name(name))}
    return max(sizes, key=lambda name: (sizes[name] > 1, -name.count("/"), sizes[name]), default=None)


def is_page_size(name: str) -> bool:
    return _PAGE_SIZE.fullmatch(spelled_out(name)) is not None


def named_counter(request: Submission, rows: int) -> Counter | None:
    size = size_in(request) if request.body else None
    names = sorted(
        (name for name in numbers_in(request) if name != size), key=lambda n: n != beside(own_name(n), size or n)
    )
    return next((Counter(name, step) for name in names if (step := step_for(name, rows))), None)


def numbers_in(request: Submission) -> dict[str, int]:
    """The parameters that may say which part of a list is wanted, outer ones first. A filter's numbers do not."""
    sent = sorted(parameters_of(request).items(), key=lambda pair: pair[0].count("/"))
    return {name: int(value) for name, value in sent if _is_number(value) and not _IN_FILTER.search(name)}


def counter_between(first: Submission, second: Submission, rows: int) -> Counter | None:
    """The number that tells the request for a list's second page from that for its first."""
    if counter := named_counter(second, rows):
        return counter
    before, in_path = parameters_of(first), _PATH_END.search(second.url)
    for name, value in (parameters_of(second) | ({IN_PATH: in_path[0]} if in_path else {})).items():
        is_new = _is_number(value) and before.get(name) != value and not is_size(name)
        if is_new and int(value) in (2, rows, rows + 1):
            return Counter(name, 1 if value == "2" else rows)
    return None


def stepped(request: Submission, counter: Counter) -> Submission:
    if counter.name == IN_PATH:
        return request._replace(url=_PATH_END.sub(lambda match: str(int(match[0]) + counter.step), request.url, 1))
    value = parameters_of(request).get(counter.name, "")
    return with_parameters(request, {counter.name: str(int(value) + counter.step)}) if _is_number(value) else request


def _is_number(value: str) -> bool:
    return value.isascii() and value.isdecimal() and len(value) < 10
