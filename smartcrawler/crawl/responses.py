"""Converts between Scrapy's requests, responses and exceptions and the project's own."""

from scrapy import Request
from scrapy.exceptions import DownloadCancelledError, IgnoreRequest
from scrapy.http import Response
from scrapy.http.request import NO_CALLBACK

from smartcrawler.harvest.source import SourceRequest
from smartcrawler.middlewares.refusals import DECOMPRESSION_ERRORS, Blocked, Unreachable, explain, is_too_large
from smartcrawler.pages.barriers import announces_challenge
from smartcrawler.pages.encoding import is_html
from smartcrawler.pages.page import Page
from smartcrawler.pages.reply import Problem, Reply
from smartcrawler.pages.urls import Address, locate_with_route

_KEPT_HEADERS = ("content-type", "refresh", "etag", "last-modified", "date", "x-powered-by")
_REPEATED = ("x-robots-tag", "link", "set-cookie", "content-security-policy")
_TOTALS = ("x-total-count", "x-total", "x-wp-total", "x-wp-totalpages")

_LIST_META = {"dont_cache": True, "max_retry_times": 1}  # a list may rest on a session, and its source retries it


def header(response: Response, name: str) -> str:
    return (response.headers.get(name) or b"").decode("latin-1")


def was_redirected(response: Response) -> bool:
    return "redirect_urls" in response.meta


def reply_of(response: Response, address: Address | None) -> Reply:
    """Convert a response. An HTML body is parsed as the page at `address`, if that is given."""
    page = page_in(response, address) if address else None
    headers = page.headers if page else _headers_of(response)
    return Reply(response.url, response.status, response.body, page, announces_challenge(response.headers), headers)


def page_in(response: Response, address: Address) -> Page | None:
    """Parse a response as a page, or return None if it is not HTML."""
    if "download_stopped" in response.flags or not is_html(response.body, header(response, "content-type")):
        return None
    return Page(address, response.body, _headers_of(response))


def _headers_of(response: Response) -> dict[str, str]:
    """Of a header that may be repeated, each value has a line."""
    given = response.headers
    once = {name: header(response, name) for name in (*_KEPT_HEADERS, *_TOTALS) if name in given}
    return once | {name: b"\n".join(given.getlist(name)).decode("latin-1") for name in _REPEATED if name in given}


def is_undecodable(error: BaseException) -> bool:
    """Whether a body's compression was broken, or hid more than the size limit."""
    return isinstance(error, DECOMPRESSION_ERRORS) or (isinstance(error, IgnoreRequest) and is_too_large(error))


def problem_of(error: BaseException) -> Problem:
    if isinstance(error, Blocked):
        return Problem("blocked", explain(error))
    is_by_choice = isinstance(error, (IgnoreRequest, DownloadCancelledError)) and not isinstance(error, Unreachable)
    return Problem("skipped" if is_by_choice else "failed", explain(error))


def as_request(asked: SourceRequest) -> Request:
    method, url, body, _ = asked.submission
    meta = {"verbatim_url": True, **({"html_only": True} if asked.is_record_page else _LIST_META)}
    return Request(url.partition("#")[0], NO_CALLBACK, method, asked.headers, body, meta=meta)


def as_reply(asked: SourceRequest, response: Response) -> Reply:
    """Convert a source's response. Its page keeps the asked address with its fragment, unless a list was redirected."""
    has_moved = (was_redirected(response) or "cached" in response.flags) and not asked.is_record_page
    return reply_of(response, locate_with_route(response.url if has_moved else asked.submission.url))
