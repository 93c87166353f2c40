import zlib

import pytest
from scrapy import Request
from scrapy.exceptions import DownloadCancelledError, DownloadTimeoutError, IgnoreRequest
from scrapy.http import Response

from smartcrawler.crawl.responses import as_reply, as_request, is_undecodable, page_in, problem_of, reply_of
from smartcrawler.forms.model import Submission
from smartcrawler.harvest.listing import SourceRequest
from smartcrawler.middlewares.refusals import Declined, Forbidden, Unreachable
from smartcrawler.pages.urls import locate
from tests.crawl.parts import response_to
from tests.support.sites import page

URL = "http://a.org/search?q=owl"


def test_only_a_whole_html_body_is_a_page():
    html, address = response_to(Request(URL), page("Owls")), locate(URL)

    assert page_in(html, address).title == "Owls"
    assert page_in(html.replace(flags=["download_stopped"]), address) is None
    assert page_in(response_to(Request(URL), "{}", content_type="application/json"), address) is None
    assert reply_of(html, None).page is None


def test_a_reply_has_its_headers_in_lower_case_with_a_line_for_each_value():
    response = Response(URL, headers={"ETag": "é".encode("latin-1"), "Link": ["<a>; rel=next", "<b>; rel=last"]})

    assert reply_of(response, None).headers == {"etag": "é", "link": "<a>; rel=next\n<b>; rel=last"}


@pytest.mark.parametrize(
    ("error", "problem"),
    [
        (Forbidden("robots.txt forbids it"), ("blocked", "robots.txt forbids it")),
        (Declined("it leaves the site"), ("skipped", "it leaves the site")),
        (DownloadCancelledError(), ("skipped", "too large for DOWNLOAD_MAXSIZE")),
        (Unreachable("it does not answer"), ("failed", "it does not answer")),
        (DownloadTimeoutError(), ("failed", "timed out")),
    ],
)
def test_only_a_sites_own_failure_counts_as_failed(error, problem):
    assert problem_of(error) == problem


def test_broken_compression_is_told_from_other_errors():
    assert [is_undecodable(e) for e in (zlib.error(), IgnoreRequest(), DownloadTimeoutError())] == [True, False, False]


def test_a_query_is_sent_without_its_fragment_and_past_the_cache():
    request = as_request(SourceRequest(Submission("POST", f"{URL}#top", b"page=2"), {"X-Token": "t"}))

    assert (request.method, request.url, request.body, request.headers["X-Token"]) == ("POST", URL, b"page=2", b"t")
    assert request.meta["dont_cache"]


@pytest.mark.parametrize(("is_record_page", "url"), [(True, URL), (False, "http://a.org/moved")])
def test_after_a_redirect_only_a_record_page_keeps_the_address_asked_for(is_record_page, url):
    asked = SourceRequest(Submission("GET", URL), is_record_page=is_record_page)
    response = response_to(Request("http://a.org/moved", meta={"redirect_urls": [URL]}), page())

    assert as_reply(asked, response).page.address.url == url
