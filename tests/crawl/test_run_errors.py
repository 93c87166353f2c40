import pytest

from smartcrawler.crawl.run_errors import RunErrors
from smartcrawler.errors import Stop, StoreError


@pytest.fixture
def stats():
    return []


@pytest.fixture
def errors(stats):
    return RunErrors(stats.append)


def stop_of(errors):
    try:
        errors.check_contact()
    except Stop as stop:
        return stop
    return None


def test_a_run_that_reaches_nothing_stops_and_names_what_it_tried(errors):
    errors.note_unreached("http://a.org/", "timed out")

    assert stop_of(errors).reason == "unreachable"
    assert "http://a.org/: timed out" in str(stop_of(errors))


def test_one_answer_outweighs_all_failures(errors):
    errors.note_unreached("http://a.org/", "timed out")
    errors.note_fault(KeyError("x"), "http://b.org/")
    errors.note_contact()

    assert stop_of(errors) is None


def test_a_url_that_gets_another_try_does_not_count_as_unreached(errors):
    errors.note_unreached("https://a.org/", "TLS failed")
    errors.forget_unreached("https://a.org/")

    assert stop_of(errors) is None


def test_the_crawlers_own_fault_is_blamed_before_the_network(errors, stats):
    errors.note_unreached("http://a.org/", "timed out")
    errors.note_fault(KeyError("x"), "http://b.org/")

    assert (stop_of(errors).reason, stats) == ("crashed", ["faults"])
    assert errors.lines() == ["SmartCrawler itself failed with KeyError: 'x' (http://b.org/)."]


def test_every_limit_is_counted_but_only_one_that_costs_values_is_told(errors, stats):
    errors.note_limit("links", "http://a.org/")
    errors.note_limit("table_columns", "http://b.org/", costs_values=True)

    [line] = errors.lines()
    assert "limit on table columns" in line
    assert stats == ["limits/links", "limits/table_columns"]


def test_silence_ends_the_run_and_names_each_witness_once(errors):
    assert errors.failure_reason is None

    errors.note_silence(["a.org", "b.org", "a.org"])

    assert errors.failure_reason == "offline"
    assert "not even a.org, b.org." in str(errors.failure)


def test_silence_does_not_hide_an_earlier_failure(errors):
    errors.failure = StoreError("disk full")
    errors.note_silence(["a.org"])

    assert errors.failure_reason == "store_failed"
