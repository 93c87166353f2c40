"""The pull loop, which every spider runs over its tasks."""

import asyncio
import time
from collections.abc import AsyncIterator, Sequence

from scrapy import Request, signals

from smartcrawler import limits
from smartcrawler.crawl.context import CrawlContext
from smartcrawler.crawl.coordinator import Coordinator, EndReason, wait_for
from smartcrawler.crawl.in_flight import InFlight
from smartcrawler.crawl.saver import REPLIES_PER_SAVE, Saver
from smartcrawler.crawl.slots import POLL_SECONDS
from smartcrawler.crawl.task import Choice, SourceOutcome, Task, Work
from smartcrawler.downloader.scrapy_internals import send_to_pipelines
from smartcrawler.errors import Stop, StoreError
from smartcrawler.harvest.progress import Outlook
from smartcrawler.signals import crawl_started, feed_ending

_WINDOW_SECONDS = 0.2  # a request that is older no longer counts against the window; guessed


class PullLoop:
    """Asks the tasks for work whenever there is room, so each choice knows what the last replies showed."""

    def __init__(
        self, context: CrawlContext, tasks: Sequence[Task], coordinator: Coordinator, window: int | None = None
    ) -> None:
        """`window` is how many requests may be chosen without waiting for a reply, while replies come quickly."""
        self.end_reason: EndReason | None = None
        self._context, self._tasks, self._coordinator, self._window = context, tasks, coordinator, window
        self._in_flight = InFlight(
            context.crawler.signals, context.slots, context.feed, context.errors, self._work_ended
        )
        self._saver = Saver(context, tasks, coordinator)
        self._last_rows: asyncio.Task[None] | None = None
        context.crawler.signals.connect(self._end_feed, feed_ending)
        context.crawler.signals.connect(self._close, signals.spider_closed)

    async def requests(self) -> AsyncIterator[Request]:
        """Yield requests until the crawl has an end reason or has failed."""
        context = self._context
        context.crawler.signals.send_catch_log(crawl_started, context=context, loop=self)
        context.load_sites()
        for task in self._tasks:
            await task.prepare()
        await self._coordinator.join()
        while not (context.errors.failure or self._saver.is_stopped):
            context.wake.clear()
            if self._has_room() and (work := self._next_work()):
                yield self._in_flight.send(work)
            elif not (self._in_flight or context.waiter.is_waiting) and (reason := self._reason_to_end()):
                self.end_reason = reason
                await self._end_feed()  # while the engine is open, as a pipeline may want to download
                return
            else:
                await wait_for(context.wake, POLL_SECONDS)

    def tally(self) -> dict[str, int]:
        return {name: count for task in self._tasks for name, count in task.tally().items()}

    def outlook(self) -> Outlook | None:
        return next(filter(None, (task.outlook() for task in self._tasks)), None)

    def slowest_site(self) -> tuple[str, float] | None:
        return next(filter(None, (task.slowest_site() for task in self._tasks)), None)

    def sources(self) -> list[SourceOutcome]:
        return [source for task in self._tasks for source in task.sources()]

    def why_nothing(self) -> list[str]:
        """Return sentences on why the run has found nothing, or none if it has found something."""
        if any(task.has_found() for task in self._tasks):
            return []
        return [
            *(line for task in self._tasks for line in task.why_nothing()),
            *self._context.errors.obstacles.lines(),
        ]

    # Choosing.

    def _has_room(self) -> bool:
        context, flying = self._context, len(self._in_flight)
        if context.budget.left <= 0 or context.waiter.is_waiting or not self._coordinator.allows_request():
            return False
        if flying >= context.concurrency or flying + context.recorder.unsaved >= context.concurrency + REPLIES_PER_SAVE:
            return False
        return not self._window or self._in_flight.sent_since(time.monotonic() - _WINDOW_SECONDS) < self._window

    def _best(self, within: float | None = None) -> Choice | None:
        """Return the choice with the highest priority. Of equal choices, the earlier task's wins."""
        choices = (task.best(within) for task in self._tasks)
        return max(filter(None, choices), key=lambda choice: choice.priority, default=None)

    def _next_work(self) -> Work | None:
        choice = self._best()
        return choice.start() if choice else None

    def _work_ended(self) -> None:
        self._context.run.requests = self._context.budget.spent
        self._context.wake.set()
        self._saver.note_reply()

    # Ending.

    def _has_work(self, within: float) -> bool:
        if self._best(within):
            return True
        for task in self._tasks:
            task.reconsider()
        return self._best(within) is not None

    def _reason_to_end(self) -> EndReason | None:
        """Return why the crawl ends, or None if it goes on. The loop asks whenever nothing is in flight."""
        errors = self._context.errors
        reason = self._coordinator.end_reason(self._reason_to_end_alone())
        if reason not in (None, "max_requests"):
            errors.check_contact()
        if reason in ("finished", "max_requests"):
            self._check_reading()
        if reason in ("waiting", "max_requests"):
            for site, seconds in self._context.slots.long_pauses().items():
                errors.obstacles.note("A site asked for a pause", f"{site}, {seconds / 60:,.0f} more minutes")
        return reason

    def _check_reading(self) -> None:
        if why := next(filter(None, (task.why_unread() for task in self._tasks)), None):
            raise Stop("nothing_read", why)

    def _reason_to_end_alone(self) -> EndReason | None:
        has_budget = self._context.budget.left > 0
        if has_budget and self._has_work(limits.WAIT_SECONDS):
            return None
        if not self._has_work(float("inf")):
            return "finished"
        return "waiting" if has_budget else "max_requests"

    async def _end_feed(self) -> None:
        """Send the feed its last rows, once. Shielded, because Ctrl-C cancels the caller and must not cut the feed."""
        self._last_rows = self._last_rows or asyncio.create_task(self._send_last_rows())
        await asyncio.shield(self._last_rows)

    async def _send_last_rows(self) -> None:
        context = self._context
        await self._saver.stop()
        try:
            run, database = context.run, context.database
            for row in context.feed.last_rows(database, context.topic, run.chain, with_withdrawn=run.role == "refresh"):
                await send_to_pipelines(context.crawler, row)
        except StoreError as error:
            context.errors.failure = context.errors.failure or error

    async def _close(self, reason: str) -> None:
        run, errors = self._context.run, self._context.errors
        await self._saver.stop()
        self._saver.heartbeat.stop()
        await self._saver.use_database(self._coordinator.leave)
        reason = self.end_reason or reason  # the work was over, whatever closed the engine during the last rows
        for task in self._tasks:
            task.close(reason)
        run.outcome = errors.failure_reason or reason
        run.detail = " ".join([*([str(errors.failure)] if errors.failure else self.why_nothing()), *errors.lines()])
        await self._saver.save()
        self._context.database.close()
