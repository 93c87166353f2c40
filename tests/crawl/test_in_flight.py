"""Each way in which Scrapy reports on a request ends its work exactly once."""

import pytest
from scrapy import Request, signals
from scrapy.exceptions import DownloadTimeoutError
from scrapy.signalmanager import SignalManager
from twisted.python.failure import Failure

from smartcrawler.crawl.feed import Feed
from smartcrawler.crawl.in_flight import InFlight
from smartcrawler.crawl.run_errors import RunErrors
from smartcrawler.crawl.task import Work
from smartcrawler.errors import StoreError, StoreUnavailableError
from smartcrawler.items import PageItem
from smartcrawler.middlewares.refusals import BudgetSpent
from smartcrawler.middlewares.rows import RowCountMiddleware
from tests.crawl.parts import collected, response_to

ROW = PageItem(keyword="bird", url="http://a.org/", site="a.org")


class LoggedWork(Work):
    def __init__(self):
        super().__init__(Request(ROW.url), "a.org")
        self.calls, self.needs_its_rows = [], False

    async def parse(self, response):
        yield ROW
        yield ROW

    def finish(self):
        self.calls.append("finish")

    def fail(self, error):
        self.calls.append("fail")

    def put_back(self):
        self.calls.append("put_back")

    def abandon(self, error):
        self.calls.append("abandon")

    def row_dropped(self, row):
        self.calls.append("row_dropped")

    def is_spoilt_by(self, row):
        return self.needs_its_rows


class Engine:
    """Sends one piece of work, and reports on it as Scrapy's engine would."""

    def __init__(self, slots):
        self.work, self.errors, self.slots, self.ends = LoggedWork(), RunErrors(lambda key: None), slots, []
        self._signals = SignalManager(self)
        self.in_flight = InFlight(self._signals, slots, Feed(["page"]), self.errors, lambda: self.ends.append(True))
        self.request = self.in_flight.send(self.work)
        self.response = response_to(self.request)

    def parse(self):
        return collected(
            RowCountMiddleware(None).process_spider_output(self.response, self.request.callback(self.response))
        )

    def fail(self, error):
        failure = Failure(error)
        failure.request = self.request
        self.request.errback(failure)

    def signal(self, signal, error=None):
        self._signals.send_catch_log(signal, item=ROW, response=self.response, failure=error and Failure(error))

    @property
    def has_ended_once(self):
        return (len(self.in_flight), self.slots.is_idle("a.org"), len(self.ends)) == (0, True, 1)


@pytest.fixture
def engine(slots):
    return Engine(slots)


def test_work_holds_its_slot_until_its_last_row_has_left_the_pipelines(engine):
    assert engine.parse() == [ROW, ROW]
    engine.signal(signals.item_dropped)
    assert (engine.work.calls, engine.slots.is_idle("a.org")) == (["row_dropped"], False)

    engine.signal(signals.item_scraped)
    assert engine.work.calls == ["row_dropped", "finish"]
    assert engine.has_ended_once


@pytest.mark.parametrize(
    ("error", "ending"), [(DownloadTimeoutError(), "fail"), (BudgetSpent(), "put_back"), (KeyError("x"), "abandon")]
)
def test_a_failed_download_ends_its_work_once_and_by_its_cause(engine, error, ending):
    engine.fail(error)
    engine.fail(error)  # for a copy of the request that a middleware has made

    assert engine.work.calls == [ending]
    assert engine.has_ended_once
    assert bool(engine.errors.faults.lines()) == (ending == "abandon")


def test_a_reply_that_a_middleware_keeps_from_the_callback_is_a_failure(engine):
    engine.request.meta["rows"].close()

    assert engine.work.calls == ["fail"]


@pytest.mark.parametrize(
    ("error", "ending", "outcome"),
    [
        (KeyError("x"), "abandon", None),
        (StoreUnavailableError("away"), "put_back", None),
        (StoreError("disk full"), "put_back", "store_failed"),
    ],
)
def test_work_is_done_again_only_if_the_database_has_spoilt_it(engine, error, ending, outcome):
    engine.signal(signals.spider_error, error)

    assert (engine.work.calls, engine.errors.failure_reason) == ([ending], outcome)
    assert engine.has_ended_once


@pytest.mark.parametrize(("needs_its_rows", "ending"), [(True, "abandon"), (False, "finish")])
def test_a_pipelines_exception_is_a_fault_and_the_work_decides_what_it_spoils(engine, needs_its_rows, ending):
    engine.work.needs_its_rows = needs_its_rows
    engine.parse()

    engine.signal(signals.item_error, KeyError("x"))
    engine.signal(signals.item_scraped)

    assert engine.work.calls == [ending]
    assert len(engine.errors.faults.lines()) == 1


def test_an_exception_while_ending_still_frees_the_slot(engine):
    engine.work.fail = lambda error: 1 / 0

    engine.fail(DownloadTimeoutError())

    assert engine.has_ended_once
    assert "ZeroDivisionError" in engine.errors.faults.lines()[0]
