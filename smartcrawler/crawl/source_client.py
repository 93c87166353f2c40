"""A source's requests as Scrapy's, and Scrapy's responses as its replies. The live search uses them too."""

from scrapy import Request
from scrapy.http import Response
from scrapy.http.request import NO_CALLBACK

from smartcrawler.crawl.responses import reply_of, was_redirected
from smartcrawler.pages.reply import Reply
from smartcrawler.pages.urls import locate_with_route
from smartcrawler.surfacing.source import SourceRequest

_LIST_META = {"dont_cache": True, "max_retry_times": 1}  # a list may rest on a session, and its source retries it


def as_request(asked: SourceRequest) -> Request:
    method, url, body, _ = asked.submission
    meta = {"verbatim_url": True, **({"html_only": True} if asked.is_record_page else _LIST_META)}
    return Request(url.partition("#")[0], NO_CALLBACK, method, asked.headers, body, meta=meta)


def as_reply(asked: SourceRequest, response: Response) -> Reply:
    """A page keeps the address that was asked for, with its fragment, unless it is a list that was redirected."""
    has_moved = (was_redirected(response) or "cached" in response.flags) and not asked.is_record_page
    return reply_of(response, locate_with_route(response.url if has_moved else asked.submission.url))
