"""Following each piece of work from its request until its rows have left the pipelines."""

import logging
import time
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass, field
from typing import Any

from scrapy import Request, signals
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response
from scrapy.signalmanager import SignalManager
from scrapy.utils.log import failure_to_exc_info
from twisted.python.failure import Failure

from smartcrawler.crawl.feed import Feed
from smartcrawler.crawl.run_errors import RunErrors
from smartcrawler.crawl.slots import Slots
from smartcrawler.crawl.task import Work
from smartcrawler.errors import Stop, StoreError, StoreUnavailableError
from smartcrawler.items import Row
from smartcrawler.middlewares.refusals import NotNow, is_own_fault
from smartcrawler.middlewares.rows import RowCounter

logger = logging.getLogger(__name__)


@dataclass(eq=False)
class _Flight:
    work: Work
    sent_at: float = field(default_factory=time.monotonic)
    is_parsed: bool = False
    error: BaseException | None = None
    """The crawler's own exception that has spoilt the work, if there was one."""


class InFlight:
    """Ends each piece of work exactly once, whichever way Scrapy reports what became of it."""

    def __init__(
        self, signal_manager: SignalManager, slots: Slots, feed: Feed, errors: RunErrors, on_end: Callable[[], None]
    ) -> None:
        self._slots, self._feed, self._errors, self._on_end = slots, feed, errors, on_end
        self._flights: dict[RowCounter, _Flight] = {}
        connect = signal_manager.connect
        connect(self._callback_failed, signals.spider_error)
        connect(self._row_scraped, signals.item_scraped)
        connect(self._row_dropped, signals.item_dropped)
        connect(self._row_failed, signals.item_error)

    def __len__(self) -> int:
        return len(self._flights)

    def sent_since(self, moment: float) -> int:
        """Count the requests in flight that were sent after this time on the monotonic clock."""
        return sum(flight.sent_at > moment for flight in self._flights.values())

    def send(self, work: Work) -> Request:
        """Take the work's slot, and return its request with the callbacks that will end the work."""
        rows, request = RowCounter(self._rows_left), work.request
        self._flights[rows] = _Flight(work)
        self._slots.acquire(work.slot)
        request.meta["rows"], request.dont_filter = rows, True
        request.callback, request.errback = self._parse, self._download_failed
        return request

    async def _parse(self, response: Response) -> AsyncIterator[Row]:
        if flight := self._flights.get(response.meta["rows"]):
            flight.is_parsed = True
            async for row in flight.work.parse(response):
                yield row

    def _rows_left(self, rows: RowCounter) -> None:
        if (flight := self._flights.get(rows)) is None:
            return
        if error := flight.error:
            self._end(rows, lambda work: self._spoil(work, error))
        elif flight.is_parsed:
            self._end(rows, lambda work: work.finish())
        else:
            self._end(rows, lambda work: work.fail(IgnoreRequest("a spider middleware passed its reply over")))

    def _download_failed(self, failure: Failure) -> None:
        request, error = failure.request, failure.value  # type: ignore[attr-defined]
        assert error
        if is_own_fault(error):
            logger.error("Error while requesting %s", request.url, exc_info=failure_to_exc_info(failure))
            self._end(request.meta["rows"], lambda work: self._spoil(work, error))
        else:
            self._end(
                request.meta["rows"], lambda work: work.put_back() if isinstance(error, NotNow) else work.fail(error)
            )

    def _callback_failed(self, failure: Failure, response: object) -> None:
        if response is None:  # in a spider middleware's process_start()
            self._errors.failure = Stop("crashed", f"the crawl crashed: {failure.value!r}")
        elif rows := self._rows_of(response):
            self._flights[rows].error = failure.value
            rows.close()

    def _row_scraped(self, item: Any, response: object) -> None:
        self._feed.count(item)
        if rows := self._rows_of(response):
            rows.remove()

    def _row_dropped(self, item: Any, response: object) -> None:
        if rows := self._rows_of(response):
            self._flights[rows].work.row_dropped(item)
            rows.remove()

    def _row_failed(self, item: Any, response: object, failure: Failure) -> None:
        assert failure.value
        rows = self._rows_of(response)
        if rows and self._flights[rows].work.is_spoilt_by(item):
            self._flights[rows].error = failure.value
        else:
            self._errors.note_fault(failure.value, item.url if isinstance(item, Row) else "a pipeline")
        if rows:
            rows.remove()

    def _rows_of(self, response: object) -> RowCounter | None:
        rows = response.meta.get("rows") if isinstance(response, Response) else None
        return rows if rows in self._flights else None

    def _spoil(self, work: Work, error: BaseException) -> None:
        """End work that an exception has spoilt. It is put back if the database was the cause, and else abandoned."""
        self._note_own(error, work)
        if isinstance(error, StoreError):
            work.put_back()
        else:
            work.abandon(error)

    def _note_own(self, error: BaseException, work: Work) -> None:
        if not isinstance(error, StoreError):
            self._errors.note_fault(error, work.request.url)
        elif not isinstance(error, StoreUnavailableError):
            self._errors.failure = error

    def _end(self, rows: RowCounter, ending: Callable[[Work], None]) -> None:
        if rows not in self._flights:  # a spider middleware has copied its request
            return
        work = self._flights.pop(rows).work
        try:
            ending(work)
        except Exception as error:
            if not isinstance(error, StoreError):
                logger.exception("Error while taking in %s", work.request.url)
            self._note_own(error, work)
        finally:
            self._slots.release(work.slot)
            self._on_end()
