"""The pauses that a site asks for: Crawl-delay, Retry-After and backing off when it is strained."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC
from email.utils import parsedate_to_datetime
from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from smartcrawler import limits
from smartcrawler.downloader.scrapy_internals import delay_ends_at
from smartcrawler.errors import StoreError
from smartcrawler.middlewares.refusals import NotNow, Unreachable
from smartcrawler.pages.urls import domain_of, host_of, locate
from smartcrawler.store.state.politeness import SharedPace

_MAX_HOLD_SECONDS = 10.0  # the longest that a request waits here before it is put off
_FIRST_BACKOFF_SECONDS = 1.0  # doubled at each refusal
_MAX_PAUSE_SECONDS = 86_400.0  # the most that a site can ask for
_MAX_REFUSALS = 7  # 429s and 503s in a row, after which a paused domain counts as unreachable
_POLL_SECONDS = 0.25
_FOLLOW_UP_META_KEYS = ("redirect_urls", "retry_times", "is_repeat", "dont_obey_robotstxt")


@dataclass(slots=True)
class _Domain:
    permits: asyncio.Semaphore
    crawl_delay: float = 0.0
    last_contact: float = float("-inf")
    paused_until: float = 0.0
    refusals: int = 0

    @property
    def ready_at(self) -> float:
        return max(self.paused_until, self.last_contact + self.crawl_delay)


class PacingMiddleware:
    """Holds a request until its domain's pause is over. Scrapy's delays apply too, a slot per registrable domain."""

    def __init__(self, crawler: Crawler) -> None:
        self.shared: SharedPace | None = None
        """The pace that this crawl shares with the other jobs of its database."""
        self._crawler, self._delay = crawler, crawler.settings.getfloat("DOWNLOAD_DELAY")
        self._concurrency = crawler.settings.getint("CONCURRENT_REQUESTS_PER_DOMAIN")
        self._named_slots = crawler.settings.getdict("DOWNLOAD_SLOTS")
        self._domains: dict[str, _Domain] = {}

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def slot_of(self, site: str) -> str:
        return host_of(site) if self._named_slots and host_of(site) in self._named_slots else domain_of(site)

    def concurrency(self, slot: str) -> int:
        return int(self._named_slots.get(slot, {}).get("concurrency", self._concurrency))

    def wait(self, slot: str) -> float:
        """The seconds until a request could leave."""
        domain = self._domains.get(slot)
        if domain is None or domain.refusals >= _MAX_REFUSALS:
            return 0.0
        return max(domain.ready_at, delay_ends_at(self._crawler, slot)) - time.monotonic()

    def pause(self, slot: str, seconds: float) -> None:
        """Pause a domain for `seconds` from the last contact, as when its page asks for that in words."""
        if domain := self._domains.get(slot):
            domain.paused_until = max(domain.paused_until, domain.last_contact + seconds)

    def long_pauses(self) -> dict[str, float]:
        """The seconds that are left for each domain whose pause is too long to wait for."""
        return {slot: wait for slot in self._domains if (wait := self.wait(slot)) > limits.WAIT_SECONDS}

    async def process_request(self, request: Request) -> None:
        if request.meta.get("playwright"):
            return
        slot = request.meta["download_slot"] = self.slot_of(locate(request.url).site)
        if slot not in self._domains:
            self._domains[slot] = _Domain(asyncio.Semaphore(self.concurrency(slot)))
        domain = self._domains[slot]
        domain.crawl_delay = max(domain.crawl_delay, min(request.meta.get("crawl_delay", 0.0), _MAX_PAUSE_SECONDS))
        await domain.permits.acquire()
        request.meta["has_permit"] = True
        if domain.refusals >= _MAX_REFUSALS and domain.paused_until > time.monotonic():
            raise Unreachable("it keeps asking the crawler to stay away")
        # A follow-up, such as a redirect or a retry, waits longer, as giving it up would repeat the first request.
        is_follow_up = not request.meta.keys().isdisjoint(_FOLLOW_UP_META_KEYS)
        longest = _MAX_HOLD_SECONDS + (min(domain.crawl_delay, limits.WAIT_SECONDS) if is_follow_up else 0)
        await self._wait_until(lambda: domain.ready_at, slot, longest)
        await self._take_shared_turn(slot, domain, longest)
        domain.last_contact = time.monotonic()

    async def process_response(self, request: Request, response: Response) -> Response:
        if domain := self._release(request):
            domain.last_contact = time.monotonic()
            if response.status in (429, 503) and not request.meta.get("is_api_call"):
                domain.refusals += 1
                asked = retry_after(response)
                pause = _FIRST_BACKOFF_SECONDS * 2 ** (domain.refusals - 1) if asked is None else asked
                domain.paused_until = domain.last_contact + pause
                self._crawler.stats.inc_value("pacing/pauses")
                if self.shared and self._interval(slot := request.meta["download_slot"], domain):
                    with suppress(StoreError):
                        await asyncio.to_thread(self.shared.pause, slot, pause)
            else:
                domain.refusals = 0
        return response

    def process_exception(self, request: Request, exception: Exception) -> None:
        if (domain := self._release(request)) and not isinstance(exception, NotNow):
            domain.last_contact = time.monotonic()

    def _interval(self, slot: str, domain: _Domain) -> float:
        return max(float(self._named_slots.get(slot, {}).get("delay", self._delay)), domain.crawl_delay)

    async def _wait_until(self, moment: Callable[[], float], slot: str, longest: float) -> None:
        while (wait := moment() - time.monotonic()) > 0:
            if wait > longest or not self._crawler.engine.running:
                raise NotNow(f"{slot} asks for a pause")
            await asyncio.sleep(min(wait, _POLL_SECONDS))

    async def _take_shared_turn(self, slot: str, domain: _Domain, longest: float) -> None:
        """Wait for a turn among the database's jobs. It is taken after Scrapy's delay, so it can be used at once."""
        if not (self.shared and (interval := self._interval(slot, domain))):
            return
        await asyncio.sleep(delay_ends_at(self._crawler, slot) - time.monotonic())
        with suppress(StoreError):  # the crawl's own writes report a database failure
            wait = await asyncio.to_thread(self.shared.take_turn, slot, interval, longest)
            domain.paused_until = max(domain.paused_until, time.monotonic() + wait)
            if wait > longest:
                raise NotNow(f"{slot} is busy with another job")
            await self._wait_until(lambda: domain.paused_until, slot, float("inf"))

    def _release(self, request: Request) -> _Domain | None:
        if not request.meta.pop("has_permit", False):
            return None
        domain = self._domains[request.meta["download_slot"]]
        domain.permits.release()
        return domain


def retry_after(response: Response) -> float | None:
    """The seconds that Retry-After asks for, given as a number or a date (RFC 9110, 10.2.3)."""
    value = (response.headers.get("Retry-After") or b"").decode("latin-1").strip()
    try:
        seconds = float(value) if value[:1].isdigit() else _seconds_until(value)
    except (ValueError, OverflowError):
        return None
    return min(max(seconds, 0.0), _MAX_PAUSE_SECONDS)


def _seconds_until(date: str) -> float:
    """HTTP dates are in GMT, also in the asctime form, which does not say so."""
    moment = parsedate_to_datetime(date)
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() - time.time()
