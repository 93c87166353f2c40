import pytest

from smartcrawler.harvest.listing import Failure
from tests.support.harvesting import ScriptedHarvest
from tests.support.sites import RESET, Reply, page
from tests.support.webs import Catalogue

LOGIN = page("Members", "<main><form method=post><input name=u><input type=password name=p></form></main>")


def is_record_page(url):
    return "/record/" in url


@pytest.mark.parametrize(("details", "first_record_page"), [("true", 4), ("auto", -35)])
def test_each_record_is_given_once_more_with_its_own_page(details, first_record_page):
    harvest = ScriptedHarvest(Catalogue().pages, details=details).run()

    assert sorted(record.data["Ring"] for record in harvest.records.values()) == sorted(f"R{n}" for n in range(35))
    assert all(record.is_whole and record.is_final for record in harvest.records.values())
    assert is_record_page(harvest.urls[first_record_page])
    assert not any(map(is_record_page, harvest.urls[:first_record_page]))


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        (Reply("", 401), "login"),
        (Reply(LOGIN, 403), "login"),
        (Reply("", 500), "errors"),
        (RESET, "errors"),
        (page("Search", "<p>Welcome to our museum.</p>"), "ignores_query"),
        (page("Search", "<p>No results found.</p>"), "no_results"),
    ],
)
def test_a_form_that_gives_nothing_says_why(reply, reason):
    harvest = ScriptedHarvest(Catalogue().pages | {"/search": reply}).run()

    assert (harvest.source.progress().stop_reason, harvest.records) == (reason, {})
    assert len(harvest.urls) < 50


@pytest.mark.parametrize(("cause", "reason"), [("robots", "robots"), ("own_fault", "unreadable")])
def test_a_failure_that_is_not_the_sites_is_not_called_its_error(cause, reason):
    source = ScriptedHarvest(Catalogue().pages).run(1).source

    while source.next_request():
        source.fail(Failure(cause, "why"))

    assert source.progress().stop_reason == reason


@pytest.mark.parametrize("cut", [5, 12, 40])
def test_a_restored_source_repeats_no_record_and_only_the_last_page_of_an_open_list(cut):
    pages = Catalogue().pages
    first = ScriptedHarvest(pages).run(cut)

    second = ScriptedHarvest(pages).resuming(first).run()

    again = set(second.urls) & set(first.urls[3:])  # after the form's page and two nonsense queries
    assert again <= {listing.last_request.url for listing in first.checkpoints.values() if listing.following}
    assert [record.is_whole for record in (first.records | second.records).values()] == [True] * 35


def test_a_search_gets_only_the_first_page_for_its_query():
    harvest = ScriptedHarvest(Catalogue(page_size=5).pages, details="false")

    for query in ("owl", "tern"):
        harvest.source.search(query)
        harvest.run()

    assert [url.partition("?")[2] for url in harvest.urls[2:]] == ["q=owl", "q=tern"]
    assert [record.query for record in harvest.records.values()] == ["owl"] * 5 + ["tern"] * 5


def test_with_requests_to_spare_records_are_final_while_lists_are_still_read():
    harvest = ScriptedHarvest(Catalogue(size=100).pages, fair_share=lambda: 5000).run(10)

    assert [is_record_page(url) for url in harvest.urls[4:]] == [True, False] * 3
    assert sum(record.is_final for record in harvest.records.values()) == 3


def test_a_record_does_not_wait_for_a_page_that_the_budget_will_not_reach():
    harvest = ScriptedHarvest(Catalogue(size=100).pages, requests_left=lambda: 15).run(8)

    assert [record.is_final for record in harvest.records.values()] == [False] * 15 + [True] * 25


def test_waiting_records_are_given_once_their_pages_prove_to_add_nothing():
    catalogue = Catalogue()
    pages = catalogue.pages | {"*": lambda visit: page(body=catalogue.rows([int(visit.path.rpartition("/")[2])]))}

    harvest = ScriptedHarvest(pages).run()

    assert sum(map(is_record_page, harvest.urls)) == 3
    assert [record.is_final for record in harvest.records.values()] == [True] * 35
