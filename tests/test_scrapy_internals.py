"""What rests on private parts of Scrapy, Twisted and scrapy-playwright. An upgrade that breaks one fails here.

Each scenario runs inside a bare crawl in a process of its own, since a process can start Twisted's reactor only once.
"""

import asyncio
import ssl
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import pytest
import trustme
from scrapy import Request, Spider, signals
from scrapy.crawler import AsyncCrawlerProcess
from scrapy.downloadermiddlewares import cookies
from scrapy.http import Response
from tldextract import TLDExtract

from smartcrawler import settings
from smartcrawler.browser.renderer import Renderer
from smartcrawler.downloader.http import StaleConnectionError
from smartcrawler.downloader.scrapy_internals import ItemSignals, delay_ends_at, send_to_pipelines
from smartcrawler.downloader.tls import CertificateError
from smartcrawler.middlewares.cookies import CookiesMiddleware
from tests.support.reading import read
from tests.support.sites import RESET, Reply

OUR_HANDLERS = ("DOWNLOAD_HANDLERS", "DOWNLOAD_VERIFY_CERTIFICATES", "PLAYWRIGHT_BROWSER_PROVIDER")
SETTINGS = {name: getattr(settings, name) for name in OUR_HANDLERS} | {
    **dict.fromkeys(("RETRY_ENABLED", "HTTPPROXY_ENABLED", "TELNETCONSOLE_ENABLED", "REMOTE_CONTROL_ENABLED"), False),
    "DOWNLOAD_DELAY_JITTER": 0,
    "LOG_LEVEL": "WARNING",
}


def in_a_crawl(scenario, *arguments, **own_settings):
    """Return or raise what `await scenario(crawler, *arguments)` does in a running crawl."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(_crawl, scenario, arguments, own_settings).result()


def _crawl(scenario, arguments, own_settings):
    tasks = []

    class Bare(Spider):
        name = "bare"

        async def start(self):
            tasks.append(asyncio.create_task(asyncio.wait_for(scenario(self.crawler, *arguments), 120)))
            await asyncio.wait(tasks)
            return
            yield

    process = AsyncCrawlerProcess(SETTINGS | own_settings)
    process.crawl(Bare)
    process.start()
    return tasks[0].result()


def test_a_cookie_is_judged_by_the_bundled_suffix_list(monkeypatch):
    middleware, request, extractors = CookiesMiddleware(), Request("http://a.example.org/"), []
    extract = TLDExtract.__call__
    monkeypatch.setattr(TLDExtract, "__call__", lambda own, *given: extractors.append(own) or extract(own, *given))

    middleware.process_response(request, Response(request.url, headers={"Set-Cookie": "a=1; Domain=example.org"}))

    assert [extractor.suffix_list_urls for extractor in extractors] == [()]
    assert extractors == [cookies._split_domain]


class SlowPipeline:
    async def process_item(self, item):
        await asyncio.sleep(0.05)
        return item | {"is_processed": True}


async def send_an_item(crawler):
    scraped = []
    crawler.signals.connect(lambda item: scraped.append(item), signals.item_scraped, weak=False)
    await send_to_pipelines(crawler, {"title": "Owl"})
    return list(scraped)


@pytest.mark.e2e
def test_sending_an_item_returns_once_it_has_passed_the_pipelines():
    assert in_a_crawl(send_an_item, ITEM_PIPELINES={SlowPipeline: 1}) == [{"title": "Owl", "is_processed": True}]


async def tell_all_kinds_of_receiver(crawler):
    told = []

    async def waiting(item, spider):
        await asyncio.sleep(0.01)
        told.append((item, spider.name))

    def failing(response):
        raise ValueError(response)

    for receiver in (waiting, failing, lambda **given: told.append(sorted(given))):
        crawler.signals.connect(receiver, signals.item_scraped, weak=False)
    ItemSignals.install(crawler)
    await send_to_pipelines(crawler, {"title": "Owl"})
    return told


@pytest.mark.e2e
def test_our_signals_reach_the_receivers_in_turn_with_the_arguments_that_each_takes():
    assert in_a_crawl(tell_all_kinds_of_receiver) == [
        ({"title": "Owl"}, "bare"),
        ["item", "response", "sender", "signal", "spider"],
    ]


async def time_a_download(crawler, url):
    unused, before = delay_ends_at(crawler, "slot"), time.monotonic()
    await crawler.engine.download_async(Request(url, meta={"download_slot": "slot"}))
    return unused, before, delay_ends_at(crawler, "slot"), time.monotonic()


@pytest.mark.e2e
def test_a_slots_delay_runs_from_its_last_request_on_the_monotonic_clock(serve):
    unused, before, ends_at, after = in_a_crawl(time_a_download, serve({"/": "ok"}).url, DOWNLOAD_DELAY=5)

    assert unused == 0
    assert before + 5 <= ends_at <= after + 5


async def download(crawler, *requests):
    """The status of each request's reply, or the class of its exception."""
    outcomes = []
    for request in requests:
        try:
            outcomes.append((await crawler.engine.download_async(request)).status)
        except Exception as error:  # noqa: BLE001 - the test judges it
            outcomes.append(type(error))
    return outcomes


@pytest.mark.e2e
def test_a_connection_is_reused_unless_a_request_asks_for_a_new_one(serve):
    site = serve({"/": "ok"})
    requests = [Request(site.url, meta={"new_connection": is_new}) for is_new in (False, False, True, True)]

    assert in_a_crawl(download, *requests) == [200] * 4
    ports = [visit.client_port for visit in site.log]
    assert [ports.index(port) for port in ports] == [0, 0, 2, 3]


@pytest.mark.e2e
def test_a_dropped_pooled_connection_is_named_and_twisted_does_not_repeat_the_request(serve):
    site = serve({"/": "ok", "/dropped": RESET})

    assert in_a_crawl(download, Request(site.url), Request(f"{site.url}/dropped")) == [200, StaleConnectionError]
    assert site.paths == ["/", "/dropped"]


@pytest.mark.e2e
def test_our_parser_reads_a_long_header_and_a_misnamed_one(serve):
    site = serve({"/": Reply("ok", headers={"X-Long": "a" * 200_000, "Powered By": "x"})})

    assert in_a_crawl(download, Request(site.url)) == [200]


async def complete_the_chain(crawler, url, intermediate):
    with pytest.raises(CertificateError) as refusal:
        await crawler.engine.download_async(Request(url))
    return refusal.value.chain.extend(intermediate), await download(crawler, Request(url))


@pytest.mark.e2e
def test_our_tls_policy_sees_a_refused_chain_and_uses_the_certificate_that_completes_it(serve, tmp_path, monkeypatch):
    root, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    intermediate = root.create_child_ca()
    leaf = intermediate.issue_cert("127.0.0.1")
    (tmp_path / "leaf.pem").write_bytes(leaf.private_key_pem.bytes() + leaf.cert_chain_pems[0].bytes())
    tls.load_cert_chain(tmp_path / "leaf.pem")
    root.cert_pem.write_to_path(tmp_path / "root.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "root.pem"))
    site = serve({"/": "ok"}, "127.0.0.1", tls=tls)

    assert in_a_crawl(complete_the_chain, site.url, intermediate.cert_pem.bytes()) == (True, [200])


async def render(crawler, html, url):
    rendering = await Renderer(crawler).render(read(html, url), html.encode())
    return rendering.page.text


def test_the_browser_can_be_launched_after_the_engine_has_started(serve, chromium):
    html = "<body><script>document.write('heron'.toUpperCase())</script>"

    assert in_a_crawl(render, html, serve({}).url, SMARTCRAWLER_BROWSER=chromium) == "HERON"
