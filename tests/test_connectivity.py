"""A failure is held against a site only if a request made after it has been answered."""

import asyncio
from types import SimpleNamespace

import pytest
from scrapy import Request
from scrapy.http import Response

from smartcrawler.middlewares.connectivity import ConnectivityMiddleware
from smartcrawler.middlewares.refusals import NotNow


class Network:
    def __init__(self, delay=0.0):
        self.is_up, self.delay = True, delay
        self.engine = SimpleNamespace(running=False, download_async=self.answer)
        self.middleware = ConnectivityMiddleware(self)
        self.middleware.on_lost = list
        self.middleware.remember("http://witness.test")

    def request(self, url):
        request = Request(url, meta={"proxy": "http://proxy.test"})
        self.middleware.process_request(request)
        return request

    async def answer(self, request):
        request.meta["proxy"], status = "http://proxy.test", 200 if self.is_up else 502
        await asyncio.sleep(self.delay)
        return Response(request.url, status=status)

    async def deliver(self, request, status):
        return await self.middleware.process_response(request, Response(request.url, status=status))


def test_a_late_answer_from_before_the_outage_blames_no_site():
    async def crawl():
        network = Network()
        failed, answered = network.request("http://a.test/"), network.request("http://b.test/")
        network.is_up, network.engine.running = False, True
        checking = asyncio.create_task(network.deliver(failed, 502))
        await asyncio.sleep(0)
        await network.deliver(answered, 200)
        network.engine.running = False
        await checking

    with pytest.raises(NotNow):
        asyncio.run(crawl())


def test_a_witness_that_answered_before_the_outage_blames_no_site():
    async def crawl():
        network = Network(delay=0.05)
        dead = asyncio.create_task(network.deliver(network.request("http://dead.test/"), 502))
        await asyncio.sleep(0.01)
        network.is_up = False
        return await asyncio.gather(
            dead, network.deliver(network.request("http://a.test/"), 502), return_exceptions=True
        )

    assert [type(outcome) for outcome in asyncio.run(crawl())] == [Response, NotNow]
