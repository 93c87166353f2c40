"""What all spiders share: checked arguments, a recorded run, and the pull loop."""

import asyncio
import logging
from abc import abstractmethod
from collections.abc import AsyncIterator, Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any, ClassVar, NamedTuple, Self

from scrapy import Request, Spider
from scrapy.crawler import Crawler
from scrapy.exceptions import CloseSpider
from scrapy.settings import Settings

from smartcrawler import __version__
from smartcrawler.addon import Addon
from smartcrawler.crawl.context import CrawlContext
from smartcrawler.crawl.coordinator import Coordinator, Solo
from smartcrawler.crawl.loop import PullLoop
from smartcrawler.crawl.task import Task
from smartcrawler.errors import BadInputError, SmartCrawlerError, Stop
from smartcrawler.items import ITEM_CLASSES, Kind
from smartcrawler.options.arguments import Arguments
from smartcrawler.options.callers import Caller
from smartcrawler.options.config import Config
from smartcrawler.options.scrapy_settings import check_scrapy_settings
from smartcrawler.pages.urls import host_of
from smartcrawler.store.db.database import Database
from smartcrawler.store.state import runs
from smartcrawler.store.state.topics import Topic, description_of, find_topic, open_topic, store_description
from smartcrawler.topic.keyword import Description, Keyword


class Plan(NamedTuple):
    tasks: Sequence[Task]
    coordinator: Coordinator = Solo()


class PullSpider(Spider):
    """The base of all spiders. Building one only checks its arguments; the database opens when the crawl starts."""

    role: ClassVar[runs.Role]
    arguments_model: ClassVar[type[Arguments]] = Arguments
    window: ClassVar[int | None] = None
    """See PullLoop."""
    context: CrawlContext

    def __init__(self, arguments: Arguments | None = None, **given: Any) -> None:
        super().__init__()
        self.arguments = arguments or self.check(given)
        self.loop: PullLoop | None = None
        self._job: str | None = given.get("_job")  # Scrapyd's

    @classmethod
    def check(cls, given: Mapping[str, Any], caller: Caller = Caller.COMMAND_LINE) -> Arguments:
        return cls.arguments_model.read({name: value for name, value in given.items() if name != "_job"}, caller)

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **given: Any) -> Self:
        spider = super().from_crawler(crawler, *args, **given)
        crawler.settings.setdefault_in_component_priority_dict("ADDONS", Addon, 0)
        check_scrapy_settings(crawler.settings)
        spider.take_keys(crawler.settings)
        credentials = Config.read(crawler.settings).credentials
        spider.arguments = spider.arguments.without_parameters(
            {site: each.params for site, each in credentials.items()}
        )
        for site in {seed.address.site for seed in spider.arguments.seeds} - credentials.keys():
            if (host := host_of(site)) in credentials:
                spider.logger.warning("The credentials for %s are not sent to %s, as the port differs", host, site)
        wanted = spider.arguments.kinds or ITEM_CLASSES
        spider.context = CrawlContext(crawler, spider.arguments, [k for k in spider.kinds_made() if k in wanted])
        return spider

    def take_keys(self, settings: Settings) -> None:
        """Turn the API keys in seeds into credentials for this run only, so that they are stored nowhere."""
        keys = self.arguments.keys_in_seeds()
        on_file = Config.read(settings).credentials if keys else {}
        for site in keys.keys() - on_file.keys():
            advice = "later runs need the same seed, or the key in SMARTCRAWLER_CREDENTIALS"
            self.logger.warning("The %s in the seed is sent to %s, but not stored; %s", min(keys[site]), site, advice)
        settings.set("SMARTCRAWLER_SEED_KEYS", keys, "cmdline")

    def kinds_made(self) -> list[Kind]:
        """Return the kinds of row that the spider can yield."""
        return ["site", "page", "form", "document"] if self.arguments.file_types else ["site", "page", "form"]

    def prepare_topic(self, database: Database, topic: Topic) -> None:
        """Store what the arguments say of the topic, for this run and later ones."""
        if self.arguments.description:
            store_description(database, topic.id, self._description(database, topic))

    async def begin_run(self, database: Database, run: runs.Run) -> runs.Run:
        """Record the run, as one that is new, resumes another or joins one."""
        return runs.begin(database, run, self.arguments.resume)

    async def read_topic(self) -> None:
        """Find out what the keyword means, as far as the run needs that."""
        if self.role in ("locate", "explore"):
            await self.context.interpret()

    @abstractmethod
    def plan(self, context: CrawlContext) -> Plan: ...

    async def start(self) -> AsyncIterator[Request]:
        errors = self.context.errors
        for note in self.arguments.notes:
            self.logger.log(logging.WARNING if note.is_warning else logging.INFO, "%s", note.text)
        try:
            await self._open_context()
            await self.read_topic()
            self.loop = PullLoop(self.context, *self.plan(self.context), self.window)
            async for request in self.loop.requests():
                yield request
        except SmartCrawlerError as error:
            errors.failure = error
        except Exception as error:
            self.logger.exception("Error in the crawl's loop")
            errors.failure = Stop("crashed", f"the crawl crashed: {error!r}")
        if reason := errors.failure_reason or (self.loop and self.loop.end_reason):
            raise CloseSpider(reason)

    def _description(self, database: Database, topic: Topic | None) -> Description:
        return replace(description_of(database, topic.id) if topic else Description(), **self.arguments.description)

    async def _open_context(self) -> None:
        arguments, database = self.arguments, self.context.database
        description = self._description(database, find_topic(database, arguments.keyword))
        if term := Keyword(arguments.keyword, description).excluded_own_term():
            raise BadInputError(f"bad argument exclude: {term!r} would exclude every page on the topic")
        if self.role in ("locate", "explore"):
            await asyncio.to_thread(lambda: self.context.encoder)  # a model that cannot be loaded begins no topic
        topic = open_topic(database, arguments.keyword)
        self.prepare_topic(database, topic)
        run = runs.Run(topic.id, self.name, self.role, arguments.signature, arguments.max_requests, self._job)
        run.call = {"arguments": arguments.to_repeat(), "is_users": arguments.caller.is_user}
        run.call |= {"version": __version__, "settings": self.context.config.to_repeat(self.role)}
        if self.role in ("locate", "explore"):
            # Sites that were read under another description have to be read again, so that is another crawl.
            parts = asdict(description).items()
            run.arguments |= {name: part if name == "about" else sorted(part) for name, part in parts if part}
        while runs.is_one_stopping(database, run):  # it can be resumed once it has ended
            await asyncio.sleep(0.2)
        self.context.open(topic, await self.begin_run(database, run))
        for site in sorted(filter(self.context.is_skipped, self.context.own_seeds)):
            self.logger.warning("The seed %s is left out, as you have rejected it; vet --clear undoes that", site)
