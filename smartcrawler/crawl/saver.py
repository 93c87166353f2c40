"""Committing a crawl's state, as it goes and at its end."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence

from smartcrawler.crawl.context import CrawlContext
from smartcrawler.crawl.coordinator import Coordinator, wait_for
from smartcrawler.crawl.heartbeat import Heartbeat
from smartcrawler.crawl.task import Task
from smartcrawler.errors import StoreError
from smartcrawler.middlewares.warc import WarcMiddleware
from smartcrawler.store.state.common_fields import update_common_fields
from smartcrawler.store.views.top_ten import save_top_ten

REPLIES_PER_SAVE = 12
"""How many replies are committed together. A crash repeats these and the requests in flight."""


class Saver:
    """Saves after each batch of replies, and every so often. A crawl that cannot save stops."""

    def __init__(self, context: CrawlContext, tasks: Sequence[Task], coordinator: Coordinator) -> None:
        self.is_stopped = False
        self._context, self._tasks, self._coordinator = context, tasks, coordinator
        self._archive = context.crawler.get_downloader_middleware(WarcMiddleware)
        self.heartbeat = Heartbeat(context.database, context.run, coordinator.beat)
        self._save_now = asyncio.Event()
        self._saving = asyncio.create_task(self._keep_saving())

    def note_reply(self) -> None:
        if self._context.recorder.unsaved >= REPLIES_PER_SAVE:
            self._save_now.set()

    async def stop(self) -> None:
        """Save all that the tasks have found, and then the aggregates, such as the top ten."""
        if self.is_stopped:
            return
        self.is_stopped = True
        self._save_now.set()
        await self._saving
        await self.save()
        await self.use_database(lambda: asyncio.to_thread(self._store_aggregates))

    async def save(self) -> None:
        context = self._context
        context.run.requests = context.budget.spent
        await self.use_database(self._save_once)
        if self._archive and not context.errors.failure:
            context.errors.failure = self._archive.failure
        if context.errors.failure:
            context.budget.limit = context.budget.spent
        context.wake.set()

    async def use_database(self, action: Callable[[], Awaitable[None]]) -> None:
        """Run the action unless the database has failed already. A failure of the action ends the crawl."""
        errors = self._context.errors
        if isinstance(errors.failure, StoreError):
            return
        try:
            await self._context.waiter.retry(action)
        except StoreError as error:
            errors.failure = error
        except Exception as error:  # noqa: BLE001 - whatever the cause, the crawl must stop
            errors.failure = StoreError(f"cannot save the crawl: {error!r}")

    async def _keep_saving(self) -> None:
        while True:
            await wait_for(self._save_now, self._coordinator.save_seconds)
            self._save_now.clear()
            if self.is_stopped:
                return
            if self._coordinator.is_save_due():
                await self.save()

    async def _save_once(self) -> None:
        await self._context.recorder.flush(self._before_save)
        self.heartbeat.has_saved = True
        if not self.is_stopped:
            await self._coordinator.sync()

    def _before_save(self) -> None:
        for task in self._tasks:
            task.before_save(is_last=self.is_stopped)

    def _store_aggregates(self) -> None:
        update_common_fields(self._context.database, [self._context.topic.id])
        save_top_ten(self._context.database, self._context.topic.id)
        for task in self._tasks:
            task.store_aggregates()
