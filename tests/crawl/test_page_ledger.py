import pytest

from smartcrawler.crawl.page_fetcher import Fetched
from smartcrawler.crawl.page_ledger import PageLedger
from smartcrawler.pages.notices import EMPTIED
from smartcrawler.pages.urls import locate
from smartcrawler.ranking.events import Candidate, FetchResult
from tests.crawl.parts import DAY, reading_of
from tests.support.sites import BIRD_TEXT, SEARCH_FORM, page

URL, OTHER = "http://a.org/birds", "http://a.org/other"
WITH_FORM = page(body=BIRD_TEXT + SEARCH_FORM)


def fetched(url=URL, html=None, *, final_url=None, is_emptied=False, **outcome):
    candidate = Candidate(locate(url))
    reading = reading_of(final_url or url, html) if html else None
    forms = {form.id: form for form in reading.forms} if reading else {}
    result = FetchResult(url, final_url or url, **{"status": 200} | outcome)
    return Fetched(candidate, result, reading, forms, is_emptied)


GONE = fetched(failure="missing", status=404)
SITE_ANSWERS = fetched(OTHER, failure="missing", status=304)


@pytest.fixture
def refresh(store):
    def refresh(*fetches, **stored):
        """Store two pages, note these fetches, and return the counts that are not 0."""
        store.add_page(URL, WITH_FORM, **stored)
        store.add_page(OTHER, page("Other"))
        ledger, pages = PageLedger(store.recorder, store.forms(), store.store_form), store.pages()
        for each in fetches:
            ledger.note(each, pages.get(each.candidate.address.url))
        return dict(+ledger.counts)

    return refresh


def live_forms(store):
    return [entry.form.url for entry in store.forms() if entry.is_live]


@pytest.mark.parametrize("fetch", [fetched(html=WITH_FORM), fetched(failure="missing", status=304)])
def test_an_unchanged_page_keeps_its_form_and_forgets_its_misses(refresh, store, fetch):
    assert refresh(fetch, misses=1) == {"unchanged": 1}
    assert (store.pages()[URL].misses, live_forms(store)) == (0, [URL])


def test_a_changed_page_loses_the_form_that_has_left_it(refresh, store):
    assert refresh(fetched(html=page(body="<p>Owls only.</p>"))) == {"changed": 1}
    assert live_forms(store) == []


def test_a_form_that_was_seen_on_another_page_moves_there(refresh, store):
    counts = refresh(fetched("http://a.org/new", WITH_FORM), fetched(html=page(body="<p>Owls only.</p>")))

    assert counts == {"new": 1, "changed": 1}
    assert live_forms(store) == ["http://a.org/new"]


@pytest.mark.parametrize(
    ("earlier_misses", "fetches", "counts"),
    [
        (0, [SITE_ANSWERS, GONE], {"missing": 1, "unchanged": 1}),
        (1, [GONE], {"missing": 1}),
        (1, [SITE_ANSWERS, GONE], {"dead": 1, "unchanged": 1}),
        (1, [GONE, SITE_ANSWERS], {"dead": 1, "unchanged": 1}),
        (2, [GONE], {"dead": 1}),
    ],
)
def test_a_page_dies_at_its_third_miss_or_at_its_second_if_its_site_answers(
    refresh, store, earlier_misses, fetches, counts
):
    assert refresh(*fetches, misses=earlier_misses) == counts
    assert (store.pages()[URL].state, live_forms(store)) == (("dead", []) if "dead" in counts else ("live", [URL]))


def test_a_redirect_to_another_page_is_a_miss(refresh):
    assert refresh(fetched(html=WITH_FORM, final_url="http://a.org/")) == {"missing": 1}


@pytest.mark.parametrize(("failure", "status"), [("failed", 503), ("refused", 403), ("missing", 400), ("failed", 0)])
def test_an_error_is_no_miss(refresh, store, failure, status):
    assert refresh(fetched(failure=failure, status=status), misses=2) == {}
    assert store.pages()[URL].misses == 2


@pytest.mark.parametrize(("days", "state"), [(29, "missing"), (31, "dead")])
def test_an_emptied_page_lives_as_long_as_a_notice_may_stand(refresh, days, state):
    assert refresh(fetched(failure="missing", is_emptied=True), misses=5, age=days * DAY) == {state: 1}


def test_the_wording_of_a_failure_decides_nothing(refresh):
    assert refresh(fetched(failure="missing", detail=EMPTIED), misses=5) == {"dead": 1}
