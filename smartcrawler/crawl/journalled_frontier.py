"""A frontier that outlives its process: each event is journalled, and a snapshot is taken now and then."""

import asyncio
import logging
import time
from collections.abc import Callable
from functools import partial

from smartcrawler.crawl.context import CrawlContext
from smartcrawler.messages import counted
from smartcrawler.pages.duplicates import SeenPages
from smartcrawler.pages.urls import locate_with_route
from smartcrawler.providers.base import Answer
from smartcrawler.ranking.events import Event, FetchResult, ProbeResult
from smartcrawler.ranking.frontier import Frontier
from smartcrawler.store.state.journal import Entry, read_entries
from smartcrawler.store.state.snapshots import Snapshot, encode_snapshot, load_snapshot, signature_of
from smartcrawler.store.state.topics import learned_for
from smartcrawler.topic.interpreter import OwnWords

logger = logging.getLogger(__name__)

_EVENTS_PER_REPLAY_BATCH = 500  # before the event loop gets its turn
# Set by hand against the resume benchmark.
_MIN_EVENTS_FOR_LAST_SNAPSHOT = 500  # a run with fewer new events ends without a snapshot
_MIN_EVENTS_BETWEEN_SNAPSHOTS = 1200  # while the run goes on
_MIN_GROWTH_BETWEEN_SNAPSHOTS = 0.08  # as a share of all events, which keeps the cost in proportion
_MAX_SNAPSHOT_SECONDS = 5  # a snapshot holds up downloads and heartbeats, so after a slower one only the last is taken


class JournalledFrontier:
    """Applies events to a frontier and stores them, so that a later run or a worker can rebuild the frontier."""

    def __init__(self, context: CrawlContext, frontier: Frontier, *, takes_snapshots: bool = True) -> None:
        self.frontier = frontier
        self.replayed_from_peers = 0
        """How many events other running processes have added."""
        self._context, self._takes_snapshots = context, takes_snapshots
        self._applied: dict[int, int] = {}
        """The number of the last event that has been replayed, for each other run."""
        self._seen = SeenPages()
        """The journalled pages. The context's set also has the pages that are still in the pipelines."""
        self._events_at_snapshot = 0
        self._snapshot_seconds = 0.0
        self._is_restored = False

    async def restore(self) -> None:
        """Load the snapshot and replay what came after it. A new crawl starts from what a similar one learned."""
        context, run = self._context, self._context.run
        if run.journal == run.id and (learned := learned_for(context.database, context.keyword.text)):
            self._apply_stored(partial(self.frontier.adopt, learned))
        if run.is_resumed and (snapshot := load_snapshot(context.database, run.chain, self.frontier)):
            self._load(snapshot)
        for count, entry in enumerate(read_entries(context.database, run, self._applied)):
            self._replay(entry)
            if count % _EVENTS_PER_REPLAY_BATCH == 0:
                await asyncio.sleep(0)
        self._is_restored = True
        self._take_meaning()
        if skipped := context.crawler.stats.get_value("journal/skipped"):
            logger.warning("Skipped %s that could not be applied", counted(skipped, "stored step"))

    async def catch_up(self) -> None:
        """Replay what the other processes of the crawl have saved."""
        unread = read_entries(self._context.database, self._context.run, self._applied)
        entries = await asyncio.to_thread(list, unread)
        for entry in entries:
            self._replay(entry)
        self.replayed_from_peers += len(entries)

    def apply(self, event: Event, *, page_key: str | None = None, stored_as: Event | None = None) -> None:
        """Learn from an event, and then journal it. One that raises an exception is not journalled."""
        self._apply(event)
        self._context.recorder.event(stored_as or event, page_key)

    def learn(self, words: OwnWords) -> None:
        """Apply those of the topic's own words that are new."""
        known = self.frontier.locator.assessor.own_words
        if new := {word: affinity for word, affinity in words.affinities.items() if word not in known}:
            self.apply(OwnWords(new))

    def save(self, *, is_last: bool) -> None:
        """Record the sites that have changed, and a snapshot if one is due."""
        context, changed = self._context, self.frontier.changed
        for site in sorted(changed, key=lambda site: site.name):
            if not site.centre_only:
                context.recorder.site(site, context.arguments.max_pages, self.frontier.locator.assessor.reasons(site))
                if site.is_deep:
                    context.recorder.discovery(site.name, context.run.requests + self.replayed_from_peers)
        changed.clear()
        if self._is_snapshot_due(is_last=is_last):
            self._take_snapshot()

    def _take_meaning(self) -> None:
        """Journal what the model makes of the topic, so that a replay needs no model. A worker keeps the locator's."""
        if interpreter := self._context.interpreter:
            meaning, is_locator = self.frontier.locator.assessor.meaning, self._context.run.role == "locate"
            is_usable = meaning and meaning.closeness(interpreter.topic.embedding)
            if not (meaning and is_usable) or (is_locator and meaning.topic != interpreter.topic):
                self.apply(interpreter.topic)
            self.learn(interpreter.first_words)

    def _count_events(self) -> int:
        return sum(self._applied.values()) + self._context.recorder.events

    def _is_snapshot_due(self, *, is_last: bool) -> bool:
        if not self._takes_snapshots:
            return False
        events = self._count_events()
        new = events - self._events_at_snapshot
        if is_last:
            return new >= _MIN_EVENTS_FOR_LAST_SNAPSHOT
        may_take = self._is_restored and self._snapshot_seconds < _MAX_SNAPSHOT_SECONDS
        return may_take and new >= max(_MIN_EVENTS_BETWEEN_SNAPSHOTS, _MIN_GROWTH_BETWEEN_SNAPSHOTS * events)

    def _take_snapshot(self) -> None:
        recorder, began = self._context.recorder, time.process_time()
        snapshot = Snapshot(self.frontier.state(), self._seen, self._applied | {recorder.run.id: recorder.events})
        try:
            recorder.snapshot(signature_of(self.frontier), encode_snapshot(snapshot, self.frontier))
        except Exception:
            logger.exception("Going on without snapshots")  # they only save time
            self._takes_snapshots = False
        self._events_at_snapshot, self._snapshot_seconds = self._count_events(), time.process_time() - began

    def _load(self, snapshot: Snapshot) -> None:
        self.frontier.restore(snapshot.frontier)
        self._seen, self._applied = snapshot.seen, snapshot.applied
        self._events_at_snapshot = self._count_events()
        self._context.seen.update(self._seen)
        if any(site.pages for site in self.frontier.sites.values()):
            self._context.errors.note_contact()

    def _apply(self, event: Event) -> None:
        self.frontier.apply(event)
        if isinstance(event, FetchResult) and event.fingerprint:
            address = locate_with_route(event.final_url)
            self._seen.add(address, event.fingerprint)
            self._context.seen.add(address, event.fingerprint)
        if isinstance(event, (Answer, ProbeResult)) or (isinstance(event, FetchResult) and event.failure != "failed"):
            self._context.errors.note_contact()

    def _replay(self, entry: Entry) -> None:
        self._applied[entry.run] = max(entry.number, self._applied.get(entry.run, 0))
        self._context.crawler.stats.inc_value("journal/replayed" if entry.event else "journal/skipped")
        if entry.event:
            self._apply_stored(partial(self._apply, entry.event))

    def _apply_stored(self, apply: Callable[[], None]) -> None:
        """Apply something stored, and skip and count it if that fails, so that nothing can block a resume."""
        try:
            apply()
        except Exception:
            self._context.crawler.stats.inc_value("journal/skipped")
            logger.debug("A stored event could not be applied", exc_info=True)
