"""What all spiders share: checked arguments, a recorded run, and requests released just in time."""

import asyncio
import logging
import time
from abc import abstractmethod
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import suppress
from typing import Any, ClassVar, Self

from scrapy import Request, Spider, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import CloseSpider
from scrapy.utils.log import failure_to_exc_info
from twisted.python.failure import Failure

from smartcrawler import limits
from smartcrawler.errors import SmartCrawlerError, StoreError, StoreUnavailableError
from smartcrawler.items import ITEM_CLASSES, Kind
from smartcrawler.middlewares import required
from smartcrawler.middlewares.budget import BudgetMiddleware
from smartcrawler.middlewares.guard import AddressGuardMiddleware
from smartcrawler.middlewares.pacing import PacingMiddleware
from smartcrawler.middlewares.refusals import NotNow, describe_fault, is_own_fault
from smartcrawler.middlewares.robots import RobotsMiddleware
from smartcrawler.middlewares.warc import WarcMiddleware
from smartcrawler.obstacles import Obstacles
from smartcrawler.options.arguments import Arguments
from smartcrawler.options.config import Config
from smartcrawler.store.db.database import Database
from smartcrawler.store.state import runs
from smartcrawler.store.state.recorder import Recorder
from smartcrawler.store.state.robots import robots_files
from smartcrawler.store.state.sites import seed_sites
from smartcrawler.store.state.topics import open_topic
from smartcrawler.store.views.top_ten import save_top_ten
from smartcrawler.topic.keyword import Keyword

_POLL = 0.05
_BATCH = 12
_FRESH_SECONDS = 0.2
_RECONNECT_SECONDS = 1.0


class Stop(SmartCrawlerError):
    """A named reason for which a crawl cannot do its job."""

    def __init__(self, reason: str, message: str) -> None:
        super().__init__(message)
        self.reason = reason


class PullSpider(Spider):
    """Asks next_request() whenever there is room, so each choice knows what the last replies showed."""

    arguments_model: ClassVar[type[Arguments]] = Arguments
    save_seconds = 1.0
    window: ClassVar[int | None] = None
    """How many requests may be chosen without waiting for an answer, while answers come quickly."""

    def __init__(self, arguments: Arguments, config: Config, job: str | None = None) -> None:
        super().__init__()
        self.arguments, self.config, self._job = arguments, config, job
        self.database = Database.open(config.database_url)
        self.topic = open_topic(self.database, arguments.keyword)
        self.keyword = self.topic.keyword
        self.matcher = Keyword(self.keyword)
        self.feed_kinds = [kind for kind in self.kinds_made() if kind in (arguments.kinds or ITEM_CLASSES)]
        self.run = self.begin_run(runs.Run(self.topic.id, self.name, arguments.signature, arguments.max_requests, job))
        self.recorder = Recorder(self.database, self.run)
        self.failure: SmartCrawlerError | None = None
        self.obstacles = Obstacles()
        self.faults = Obstacles()
        """The crawler's own exceptions, which are never held against a site."""
        self.in_flight: dict[object, tuple[str, float]] = {}
        self._busy: Counter[str] = Counter()
        self._wake, self._save_now = asyncio.Event(), asyncio.Event()
        self._saver: asyncio.Task[None] | None = None
        self._unreached: dict[str, str] | None = {}
        self.own_seeds = {seed.address.site for seed in arguments.seeds}
        self._is_closing = self._is_waiting = False

    @classmethod
    def check(cls, given: Mapping[str, Any]) -> Arguments:
        return cls.arguments_model.read({name: value for name, value in given.items() if name != "_job"})

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **given: Any) -> Self:
        arguments = args[0] if args else cls.check(given)
        spider = super().from_crawler(crawler, arguments, Config.read(crawler.settings), given.get("_job"))
        settings = crawler.settings
        if spider.config.user_agent:
            settings.set("USER_AGENT", spider.config.user_agent, "spider")
        if arguments.kinds:
            only = {"item_classes": [ITEM_CLASSES[kind] for kind in arguments.kinds]}
            feeds = {uri: {**only, **options} for uri, options in settings.getdict("FEEDS").items()}
            settings.set("FEEDS", feeds, "cmdline")
        crawler.signals.connect(spider.open, signals.spider_opened)
        crawler.signals.connect(spider._callback_failed, signals.spider_error)
        return spider

    # What a spider fills in.

    def kinds_made(self) -> list[Kind]:
        return ["site", "page", "form", "document"] if self.arguments.file_types else ["site", "page", "form"]

    def begin_run(self, run: runs.Run) -> runs.Run:
        return runs.begin(self.database, run, self.arguments.resume)

    @abstractmethod
    async def prepare(self) -> None:
        """Load what the crawl starts from. Raises Stop if there is nothing."""

    @abstractmethod
    def next_request(self) -> Request | None:
        """The best request that can leave now, passed through send()."""

    @abstractmethod
    def has_work(self, within: float) -> bool:
        """Whether a request could leave within so many seconds."""

    @abstractmethod
    def fail(self, work: Any, error: BaseException) -> None:
        """Take in that a request brought no reply, and release its work."""

    @abstractmethod
    def abandon(self, work: Any, error: BaseException) -> None:
        """Release work that the crawler's own exception has spoilt. It leaves no trace, so a resume tries it again."""

    def why_nothing(self) -> list[str]:
        """Why the run has found nothing, in sentences. Empty if it has found something."""
        return []

    def tally(self) -> dict[str, int]:
        """The counts that show progress."""
        return {}

    def before_save(self) -> None:
        """Write the state that is not written as it changes."""

    def save_rankings(self) -> None:
        """Work out what depends on all that is stored. It runs in a thread, at the end."""
        save_top_ten(self.database, self.topic.id)

    async def after_save(self) -> None:
        """Catch up with other processes."""

    def stop_reason(self) -> str | None:
        """Why the crawl ends, if it does. Asked whenever nothing is in flight."""
        if self.budget.left > 0 and self.has_work(limits.WAIT_SECONDS):
            return None
        if self.budget.left > 0:
            self.check_contact()
        if not self.has_work(float("inf")):
            return "finished"
        for slot, seconds in self.pacing.long_pauses().items():
            self.obstacles.note("A site asked for a pause", f"{slot}, {seconds / 60:,.0f} more minutes")
        return "waiting" if self.budget.left > 0 else "max_requests"

    # The loop.

    def open(self) -> None:
        for note in self.arguments.notes:
            self.logger.log(logging.WARNING if note.is_warning else logging.INFO, "%s", note.text)
        self.budget = required(self.crawler, BudgetMiddleware)
        self.pacing = required(self.crawler, PacingMiddleware)
        self.robots = required(self.crawler, RobotsMiddleware)
        self.guard = required(self.crawler, AddressGuardMiddleware)
        self.budget.limit = self.run.budget
        self.robots.on_fetched = self.recorder.robots
        self._archive = self.crawler.get_downloader_middleware(WarcMiddleware)
        self.concurrency = self.settings.getint("CONCURRENT_REQUESTS") or 100
        self._saver = asyncio.create_task(self._keep_saving())

    async def start(self) -> AsyncIterator[Request]:
        try:
            self.guard.trusted.update(seed_sites(self.database, self.topic.id))
            self.guard.trusted.update(self.own_seeds)
            for origin, text, fetched_at in robots_files(self.database, self.run.journal):
                self.robots.remember(origin, text, fetched_at)
            await self.prepare()
            while not (self.failure or self._is_closing):
                self._wake.clear()
                if self._has_room() and (request := self.next_request()):
                    yield request
                elif not (self.in_flight or self._is_waiting) and (reason := self.stop_reason()):
                    raise CloseSpider(reason)
                else:
                    await _wait(self._wake, _POLL)
        except SmartCrawlerError as error:
            self.failure = error
        if self.failure:
            raise CloseSpider(_reason_for(self.failure))

    def send(self, work: object, slot: str, request: Request) -> Request:
        """Count the work as in flight until release()."""
        self.in_flight[work] = (slot, time.monotonic())
        self._busy[slot] += 1
        request.meta["work"], request.errback, request.dont_filter = work, self._download_failed, True
        return request

    def release(self, work: object) -> None:
        self._busy[self.in_flight.pop(work)[0]] -= 1
        self.run.requests = self.budget.spent
        self._wake.set()
        if self.recorder.unsaved >= _BATCH:
            self._save_now.set()

    def note_contact(self, name: str, problem: str | None = None) -> None:
        """A crawl that reaches nothing at all has failed."""
        if problem is None:
            self._unreached = None
        elif self._unreached is not None:
            self._unreached[name] = problem

    def check_contact(self) -> None:
        if self._unreached is not None and (faults := self.faults.lines()):
            raise Stop("crashed", f"nothing was read. {faults[0]}")
        if self._unreached:
            tried = "; ".join(f"{name}: {problem}" for name, problem in list(self._unreached.items())[:8])
            advice = "Try again later, check the network and the proxy with the doctor command, or give other seeds."
            raise Stop("unreachable", f"nothing to start from could be reached ({tried}). {advice}")

    def note_fault(self, error: BaseException, where: str) -> None:
        self.crawler.stats.inc_value("faults")
        self.faults.note(describe_fault(error), where)

    def is_skipped(self, site: str) -> bool:
        """Whether SMARTCRAWLER_SKIP_SITES keeps this run from a site. Its own seeds are never skipped."""
        return site not in self.own_seeds and self.config.skips(site, is_seed=site in self.guard.trusted)

    def is_idle(self, slot: str) -> bool:
        return not self._busy.get(slot)

    def is_open(self, site: str, within: float | None = None) -> bool:
        """Whether the site's domain can take another request now, or within so many seconds."""
        slot = self.pacing.slot_of(site)
        return self._busy.get(slot, 0) < self.pacing.concurrency(slot) and self.pacing.wait(slot) <= (within or _POLL)

    def _has_room(self) -> bool:
        # What is in flight or unsaved is what a crash would repeat.
        flying = len(self.in_flight)
        if (
            self.budget.left <= 0
            or self._is_waiting
            or flying >= self.concurrency
            or flying + self.recorder.unsaved >= self.concurrency + _BATCH
        ):
            return False
        since = time.monotonic() - _FRESH_SECONDS
        return not self.window or sum(sent > since for _, sent in self.in_flight.values()) < self.window

    def _download_failed(self, failure: Failure) -> None:
        request, error = failure.request, failure.value  # type: ignore[attr-defined]
        assert error
        if is_own_fault(error):
            self.logger.error("Error while requesting %s", request.url, exc_info=failure_to_exc_info(failure))
            self.spoil(request.meta["work"], error, request.url)
        else:
            self.fail(request.meta["work"], error)

    def _callback_failed(self, failure: Failure, response: Any) -> None:
        assert failure.value
        if response is None:
            self.failure = Stop("crashed", f"the crawl crashed: {failure.value!r}")
        elif (work := response.request.meta.get("work")) in self.in_flight:
            self.spoil(work, failure.value, response.request.url)

    def spoil(self, work: Any, error: BaseException, url: str) -> None:
        """Take in an exception of the crawler's own. If the database was its cause, the work is done again."""
        if isinstance(error, StoreError):
            self.failure = self.failure if isinstance(error, StoreUnavailableError) else error
            self.fail(work, NotNow(str(error)))
        else:
            self.note_fault(error, url)
            self.abandon(work, error)

    # Saving and closing.

    async def save(self) -> None:
        if isinstance(self.failure, StoreError):
            return
        self.run.requests = self.budget.spent
        try:
            await self.patiently(self._save_once)
        except Exception as error:  # noqa: BLE001 - a crawl that cannot save must stop, whatever the cause
            self.failure = error if isinstance(error, StoreError) else StoreError(f"cannot save the crawl: {error!r}")
        self.failure = self.failure or (self._archive.failure if self._archive else None)
        if self.failure:
            self.budget.limit = self.budget.spent
        self._wake.set()

    async def _save_once(self) -> None:
        await self.recorder.flush(self.before_save)
        if not self._is_closing:
            await self.after_save()

    async def patiently(self, use_database: Callable[[], Awaitable[None]]) -> None:
        """Try until the database server is back. Meanwhile no request leaves."""
        deadline = None
        while True:
            try:
                await use_database()
            except StoreUnavailableError as error:
                if deadline is None:
                    self.logger.warning("Waiting up to %d seconds: %s", limits.DATABASE_AWAY_SECONDS, error)
                    deadline, self._is_waiting = time.monotonic() + limits.DATABASE_AWAY_SECONDS, True
                if time.monotonic() > deadline or not self.crawler.crawling:
                    raise
                await asyncio.sleep(_RECONNECT_SECONDS)
            else:
                if deadline is not None:
                    self.logger.info("The database is back")
                self._is_waiting = False
                return

    async def _keep_saving(self) -> None:
        while not self._is_closing:
            await _wait(self._save_now, self.save_seconds)
            self._save_now.clear()
            await self.save()

    async def wrap_up(self) -> None:
        """Save everything. Called before the feeds close."""
        if self._is_closing:
            return
        self._is_closing = True
        self._save_now.set()
        if self._saver:
            await self._saver
        await self.save()
        if not isinstance(self.failure, StoreError):
            try:
                await self.patiently(lambda: asyncio.to_thread(self.save_rankings))
            except StoreError as error:
                self.failure = error

    async def closed(self, reason: str) -> None:
        await self.wrap_up()
        self.run.outcome = _reason_for(self.failure) if self.failure else reason
        self.run.detail = str(self.failure or " ".join([*self.why_nothing(), *self.faults.lines()]))
        await self.save()
        self.database.close()


def _reason_for(failure: SmartCrawlerError) -> str:
    return failure.reason if isinstance(failure, Stop) else "store_failed"


async def _wait(event: asyncio.Event, seconds: float) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()
