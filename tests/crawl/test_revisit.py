"""Revisit with its PageFetcher, in a context that has no engine. A test answers the requests itself."""

import asyncio
from types import SimpleNamespace

import pytest
from scrapy import Spider
from scrapy.crawler import Crawler
from scrapy.exceptions import DownloadTimeoutError
from scrapy.statscollectors import StatsCollector

from smartcrawler.crawl.context import CrawlContext
from smartcrawler.crawl.revisit import Revisit
from smartcrawler.errors import Stop
from smartcrawler.options.arguments import Arguments
from smartcrawler.ranking.site import CHALLENGES_IN_A_ROW
from smartcrawler.store.db.schema import digest
from tests.crawl.parts import DAY, collected, response_to
from tests.support.sites import BIRD_TEXT, SEARCH_FORM, page

HOME = "http://a.org/"


@pytest.fixture
def revisit(store, slots):
    def revisit(**arguments):
        crawler = Crawler(Spider)
        crawler.stats, crawler.engine = StatsCollector(crawler), SimpleNamespace(download_async=None)
        context = CrawlContext(crawler, Arguments.read({"keyword": "bird", "render": "never"} | arguments), [])
        context.database, context.topic, context.slots = store.database, store.topic, slots
        context.recorder, context.run, context.store_form = store.recorder, store.recorder.run, store.store_form
        context.verdicts, context.guard = {}, SimpleNamespace(trusted=set())
        task = Revisit(context, is_all_to_do=True)
        asyncio.run(task.prepare())
        return task

    return revisit


def visited(task, pages=None, status=304, headers=()):
    """Do all the task's work, and return its URLs. A URL that is not in `pages` gets this status."""
    urls = []
    while choice := task.best():
        work = choice.start()
        urls.append(url := work.request.url)
        body = (pages or {}).get(url, "")
        response = response_to(work.request, body, 200 if body else status)
        response.headers.update(headers)
        for item in collected(work.parse(response)):  # as the pipelines would
            item.reading.links, item.reading.stored_as = item.reading.page.links, digest(url)
        work.finish()
    return urls


def test_without_stored_pages_there_is_nothing_to_do(revisit):
    with pytest.raises(Stop, match="no page is stored for 'bird'"):
        revisit()


def test_each_page_is_asked_for_once_and_one_with_a_search_first(revisit, store):
    store.add_page(f"{HOME}plain", page())
    store.add_page(f"{HOME}catalogue", page(body=BIRD_TEXT + SEARCH_FORM))
    task = revisit()

    assert visited(task) == [f"{HOME}catalogue", f"{HOME}plain"]
    assert (task.tally()["unchanged"], task.has_found()) == (2, True)


def test_a_request_is_conditional_and_comes_again_if_it_is_put_back(revisit, store):
    store.add_page(HOME, page(), etag='"v1"')
    task = revisit()

    (work := task.best().start()).put_back()

    assert work.request.headers["If-None-Match"] == b'"v1"'
    assert visited(task) == [HOME]


def test_seeds_limit_the_sites(revisit, store):
    store.add_page(HOME, page())
    store.add_page("http://b.org/", page())

    assert visited(revisit(seeds="b.org")) == ["http://b.org/"]


def test_a_resumed_run_leaves_out_what_its_chain_has_checked(revisit, store):
    for name in ("done", "due"):
        store.add_page(HOME + name, page())
    store.recorder.include("page", store.pages()[f"{HOME}done"].key)
    store.save()

    assert visited(revisit()) == [f"{HOME}due"]


@pytest.mark.parametrize(
    ("bounds", "followed"), [({}, ["owls", "terns"]), ({"max_pages": 1}, ["owls"]), ({"max_depth": 0}, [])]
)
def test_only_the_links_that_a_page_has_gained_on_its_site_are_followed(revisit, store, bounds, followed):
    store.add_page(HOME, page("Birds", BIRD_TEXT, "/old"))
    changed = page("Birds", BIRD_TEXT, "/old", "/owls", "/terns", "/logout", "http://b.org/")

    assert visited(revisit(**bounds), {HOME: changed}, 404) == [HOME, *(HOME + name for name in followed)]


@pytest.mark.parametrize(("misses", "days", "urls"), [(5, 40, [HOME]), (6, 20, [HOME]), (6, 40, [])])
def test_a_dead_page_is_asked_for_until_it_is_both_often_missed_and_long_gone(revisit, store, misses, days, urls):
    store.add_page(HOME, page(), misses=misses, age=days * DAY)
    store.recorder.page_died(store.pages()[HOME].key)
    store.save()
    store.add_page("http://b.org/", page())

    assert [url for url in visited(revisit()) if url == HOME] == urls


@pytest.mark.parametrize(("reply", "count"), [(page("Huolto", "<p>Palaamme pian.</p>"), "missing"), ("", "dead")])
def test_an_emptied_page_outlives_one_that_is_gone(revisit, store, reply, count):
    store.add_page(HOME, page(), misses=2)
    task = revisit()

    visited(task, {HOME: reply}, 404)

    assert task.tally()[count] == 1


def test_a_site_that_keeps_challenging_is_left(revisit, store):
    for n in range(CHALLENGES_IN_A_ROW + 2):
        store.add_page(f"{HOME}{n}", page())

    assert len(visited(revisit(), status=403, headers={"cf-mitigated": "challenge"})) == CHALLENGES_IN_A_ROW


def test_a_run_that_reads_no_page_says_why(revisit, store):
    store.add_page(HOME, page())
    task = revisit()

    task.best().start().fail(DownloadTimeoutError())

    assert task.why_unread() == "no page could be read (timed out)."
