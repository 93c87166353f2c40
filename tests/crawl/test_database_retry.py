import asyncio

import pytest

from smartcrawler.crawl.database_retry import DatabaseWaiter
from smartcrawler.errors import StoreError, StoreUnavailableError

AWAY = StoreUnavailableError("the server is away")


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.setattr("smartcrawler.crawl.database_retry._RECONNECT_SECONDS", 0)


def retry(waiter, *errors):
    """Fail with each error in turn, then succeed. Returns whether the waiter was waiting at each try."""
    waiting = []

    async def use_database():
        waiting.append(waiter.is_waiting)
        if len(waiting) <= len(errors):
            raise errors[len(waiting) - 1]

    asyncio.run(waiter.retry(use_database))
    return waiting


def test_it_waits_until_the_server_is_back_and_warns_once(caplog):
    waiter = DatabaseWaiter(lambda: True)

    assert retry(waiter, AWAY, AWAY) == [False, True, True]
    assert not waiter.is_waiting
    assert caplog.text.count("the server is away") == 1


def test_a_lasting_error_is_not_retried():
    with pytest.raises(StoreError, match="disk full"):
        retry(DatabaseWaiter(lambda: True), StoreError("disk full"))


def test_a_stopping_crawl_does_not_wait():
    with pytest.raises(StoreUnavailableError):
        retry(DatabaseWaiter(lambda: False), AWAY)


def test_it_gives_up_at_the_time_limit(monkeypatch):
    monkeypatch.setattr("smartcrawler.limits.DATABASE_AWAY_SECONDS", -1)

    with pytest.raises(StoreUnavailableError):
        retry(DatabaseWaiter(lambda: True), AWAY)
