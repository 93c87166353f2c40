"""Each private part of Scrapy, Twisted or scrapy-playwright that is relied on. An upgrade that moves one fails here."""

import inspect

import pytest
from scrapy import Request
from scrapy.core.downloader import Downloader, Slot
from scrapy.core.downloader.handlers import http11
from scrapy.core.scraper import Scraper
from scrapy.downloadermiddlewares import cookies
from scrapy.http import Response
from scrapy_playwright.handler import ScrapyPlaywrightDownloadHandler
from tldextract import TLDExtract
from twisted.web.client import HTTPConnectionPool

from smartcrawler.middlewares.cookies import CookiesMiddleware


def test_a_cookie_is_judged_by_the_bundled_suffix_list(monkeypatch):
    middleware, request, extractors = CookiesMiddleware(), Request("http://a.example.org/"), []
    extract = TLDExtract.__call__
    monkeypatch.setattr(TLDExtract, "__call__", lambda own, *given: extractors.append(own) or extract(own, *given))

    middleware.process_response(request, Response(request.url, headers={"Set-Cookie": "a=1; Domain=example.org"}))

    assert [extractor.suffix_list_urls for extractor in extractors] == [()]
    assert extractors == [cookies._split_domain]


def test_an_item_can_be_sent_to_the_pipelines():
    assert inspect.iscoroutinefunction(Scraper.start_itemproc_async)
    assert list(inspect.signature(Scraper.start_itemproc_async).parameters) == ["self", "item", "response"]


@pytest.mark.parametrize(
    ("user", "relied_on"),
    [
        (Downloader, "self.slots"),
        (Downloader, "now = monotonic()"),
        (Downloader, "slot.lastseen = now"),
        (Slot, "self.delay"),
        (http11.HTTP11DownloadHandler.download_request, "self._pool"),
        (http11.HTTP11DownloadHandler.download_request, "self._contextFactory"),
        (HTTPConnectionPool, "self._factory("),
        (http11._LenientHTTP11ClientFactory, "self._quiescentCallback"),
        (http11._LenientHTTP11ClientProtocol, "self._parser"),
        (http11._LenientHTTP11ClientProtocol, "_LenientHTTPClientParser"),
        (ScrapyPlaywrightDownloadHandler, "async def _launch(self)"),
    ],
)
def test_a_private_name_is_still_in_use(user, relied_on):
    assert relied_on in inspect.getsource(user)
