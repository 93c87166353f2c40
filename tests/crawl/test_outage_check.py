import asyncio

import pytest
from scrapy.exceptions import DownloadTimeoutError

from smartcrawler.crawl.outage_check import NEEDS_BROWSER, Emptied, OutageCheck
from smartcrawler.pages.urls import locate
from tests.crawl.parts import DAY, response_to
from tests.support.reading import read
from tests.support.sites import BIRD_TEXT, SEARCH_FORM, page

URL, OTHER = "http://a.org/birds", "http://a.org/other"
OTHER_PAGE = page("Otters", "<p>Otters swim in rivers, and hunt fish among the reeds at dusk.</p>")
NOTICE = page("Huolto", "<p>Palaamme pian.</p>")  # in a language that no word list has


class Site:
    """Has two stored pages, and answers the check's request for the other one with `reply`."""

    def __init__(self, store, reply=OTHER_PAGE, status=200, stored=BIRD_TEXT, **state):
        store.add_page(URL, page(body=stored), **state)
        store.add_page(OTHER, OTHER_PAGE)
        self.asked, self._reply, self._status = [], reply, status
        self._check = OutageCheck(self._download, store.database, store.topic.id)

    def objection(self, html, url=URL):
        return asyncio.run(self._check.objection(locate(url), read(html, url)))

    async def _download(self, request):
        self.asked.append(request.url)
        if isinstance(self._reply, Exception):
            raise self._reply
        return response_to(request, self._reply, self._status)


def test_an_edited_page_and_a_new_one_pass_without_a_request(store):
    site = Site(store)

    assert site.objection(page(body=BIRD_TEXT.replace("wren", "owl"))) is None
    assert site.objection(NOTICE, "http://a.org/new") is None
    assert site.asked == []


@pytest.mark.parametrize(("reply", "status"), [(NOTICE, 200), ("", 503)])
def test_a_notice_is_an_outage_if_another_page_fails_too_and_is_known_from_then_on(store, reply, status):
    site = Site(store, reply, status)

    assert [site.objection(NOTICE, url).failure for url in (URL, "http://a.org/new")] == ["failed", "failed"]
    assert site.asked == [OTHER]


def test_a_page_that_alone_has_lost_its_content_is_emptied(store):
    objection = Site(store).objection(NOTICE)

    assert isinstance(objection, Emptied)
    assert objection.failure == "missing"


def test_a_brief_page_is_accepted_when_a_second_refresh_finds_it(store):
    assert Site(store, misses=1).objection(NOTICE) is None


@pytest.mark.parametrize(("days", "is_emptied"), [(29, True), (31, False)])
def test_a_page_that_has_lost_its_search_waits_as_long_as_a_notice_may_stand(store, days, is_emptied):
    site = Site(store, stored=BIRD_TEXT + SEARCH_FORM, misses=1, age=days * DAY)

    assert isinstance(site.objection(NOTICE), Emptied) == is_emptied


def test_a_failed_second_request_confirms_nothing(store):
    assert isinstance(Site(store, DownloadTimeoutError(), misses=1).objection(NOTICE), Emptied)


def test_the_crawlers_own_fault_is_not_taken_for_the_sites(store):
    with pytest.raises(KeyError):
        Site(store, KeyError("x")).objection(NOTICE)


def test_a_login_form_never_replaces_a_page(store):
    login = "<form method=post><input name=user><input type=password name=password><button>Log in</button></form>"

    assert Site(store, misses=5).objection(page("Log in", login)).failure == "refused"


def test_an_applications_shell_does_not_replace_its_rendered_page(store):
    shell = page("App", '<div id="root"></div><script src="/app.js"></script>')

    assert Site(store, rendered=True).objection(shell) == NEEDS_BROWSER
