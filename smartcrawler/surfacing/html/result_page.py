"""One page of a result list, and how it moves its query on."""

import hashlib
from typing import NamedTuple
from urllib.parse import unquote_plus

from smartcrawler.forms.model import Form, Submission
from smartcrawler.pages.words import fold
from smartcrawler.surfacing.html.rows import Result
from smartcrawler.surfacing.json_results import read_json
from smartcrawler.surfacing.queries.progress import QueryProgress


class ResultPage(NamedTuple):
    results: list[Result]
    total: int | None = None
    """The size of the whole list, if the page states it."""
    following: Submission | None = None
    """The request for the next page."""


def read_data(content: bytes, url: str) -> ResultPage | None:
    """The page that a JSON reply is, or None if it is no JSON."""
    found = read_json(content, url)
    return found and ResultPage(found[0], found[1], found[2] and Submission("GET", found[2].url))


def record_id(site: str, result: Result) -> str:
    """By its URL, or else by its text."""
    return _digest(site, result.address.key if result.address else fold(result.text))


def advance(listing: QueryProgress, page: ResultPage, ids: list[str], form: Form) -> None:
    """Count the page, whose records have these ids. One that repeats the first or the last ends the list."""
    mark = _digest(*ids)
    is_repeat = listing.pages > 0 and mark in (listing.first_page, listing.last_page)
    listing.pages += 1
    listing.first_page, listing.last_page = listing.first_page or mark, mark
    listing.rows += 0 if is_repeat else len(ids)
    listing.total = page.total if page.total and page.total >= listing.rows else listing.total
    listing.following = following = None if is_repeat else page.following
    if following:
        asked = fold(unquote_plus(f"{following.url} {following.body.decode('latin-1')}"))
        names_query = fold(listing.query) in asked
        listing.needs_session = following.method == "POST" or (form.method == "POST" and not names_query)


def _digest(*parts: str) -> str:
    return hashlib.blake2b("\n".join(parts).encode(), digest_size=10).hexdigest()
