"""What the tasks and the pipelines of one run share."""

import asyncio
import logging
from collections.abc import Sequence
from functools import cached_property

from scrapy.crawler import Crawler

from smartcrawler.browser.renderer import Renderer
from smartcrawler.crawl.database_retry import DatabaseWaiter
from smartcrawler.crawl.encoder import Encoder
from smartcrawler.crawl.feed import Feed
from smartcrawler.crawl.run_errors import RunErrors
from smartcrawler.crawl.slots import Slots
from smartcrawler.errors import SmartCrawlerError
from smartcrawler.forms.model import Form
from smartcrawler.items import Kind
from smartcrawler.middlewares import required
from smartcrawler.middlewares.budget import BudgetMiddleware
from smartcrawler.middlewares.connectivity import ConnectivityMiddleware
from smartcrawler.middlewares.guard import AddressGuardMiddleware
from smartcrawler.middlewares.pacing import PacingMiddleware
from smartcrawler.middlewares.robots import RobotsMiddleware
from smartcrawler.options.arguments import Arguments
from smartcrawler.options.config import Config
from smartcrawler.options.recipes import read_recipes
from smartcrawler.pages.duplicates import SeenPages
from smartcrawler.pages.urls import locate
from smartcrawler.store.db.database import Database
from smartcrawler.store.state.politeness import SharedPace, robots_files
from smartcrawler.store.state.recorder import Recorder
from smartcrawler.store.state.runs import Run, runs_of
from smartcrawler.store.state.sites import database_sites, seed_sites, sites_trusted, trust_sites
from smartcrawler.store.state.topics import Topic, keyword_of
from smartcrawler.store.state.verdicts import verdicts_of
from smartcrawler.topic.interpreter import Interpreter
from smartcrawler.topic.keyword import Keyword
from smartcrawler.topic.sample import Verdict

logger = logging.getLogger(__name__)


class CrawlContext:
    """The settings, database and services that one run's tasks and pipelines share.

    Building it does no I/O. The attributes that need the run or the engine exist from open() on.
    """

    topic: Topic
    run: Run
    verdicts: dict[str, Verdict]
    databases_before: set[str] | None
    """The relevant sites that had a database when the run began. None in the topic's first run."""
    recorder: Recorder
    budget: BudgetMiddleware
    robots: RobotsMiddleware
    guard: AddressGuardMiddleware
    connectivity: ConnectivityMiddleware
    slots: Slots

    def __init__(self, crawler: Crawler, arguments: Arguments, feed_kinds: Sequence[Kind]) -> None:
        settings = crawler.settings
        self.crawler, self.arguments, self.config = crawler, arguments, Config.read(settings)
        self.keyword, self.recipes = Keyword(arguments.keyword), read_recipes(self.config.recipes)
        self.concurrency = settings.getint("CONCURRENT_REQUESTS") or 100
        self.max_depth = arguments.depth_within(settings.getint("DEPTH_LIMIT"))
        self.own_seeds = {seed.address.site for seed in arguments.seeds}
        self._earlier_seeds: set[str] = set()
        self.centre_sites = [locate(self.config.wikipedia.url).site]
        self.seen = SeenPages()
        self.interpreter: Interpreter | None = None
        self.feed = Feed(feed_kinds, settings.getint("CLOSESPIDER_ITEMCOUNT"))
        self.errors = RunErrors(lambda key: crawler.stats.inc_value(key))  # the crawler has no stats yet
        self.waiter = DatabaseWaiter(lambda: crawler.crawling)
        self.renderer = Renderer(crawler, self.errors.obstacles)
        self.wake = asyncio.Event()
        """Setting this event makes the loop look for work at once."""

    @cached_property
    def database(self) -> Database:
        return Database.open(self.config.database_url)

    def open(self, topic: Topic, run: Run) -> None:
        """Attach the context to its run, and to the middlewares of the running engine."""
        self.topic, self.run = topic, run
        self.keyword = keyword_of(self.database, topic)
        self.verdicts = verdicts_of(self.database, topic.id)
        is_first = len(runs_of(self.database, topic.id)) == 1
        self.databases_before = None if is_first else database_sites(self.database, topic.id)
        self.recorder = Recorder(self.database, run)
        self.budget = required(self.crawler, BudgetMiddleware)
        self.budget.limit = run.budget
        self.robots = required(self.crawler, RobotsMiddleware)
        self.robots.on_fetched = self.recorder.robots
        self.guard = required(self.crawler, AddressGuardMiddleware)
        if self.arguments.caller.is_user:
            trust_sites(self.database, topic.id, self.arguments.named_sites)
        pacing = required(self.crawler, PacingMiddleware)
        pacing.shared, self.slots = SharedPace(self.database), Slots(pacing, self.budget.is_spent)
        self.connectivity = required(self.crawler, ConnectivityMiddleware)
        self.connectivity.on_lost = self.errors.note_silence

    @cached_property
    def encoder(self) -> Encoder | None:
        """The embedding model, which blocks as it loads. The crawl goes on without one that the user has not named."""
        try:
            return Encoder(model) if (model := self.config.embedding_model) else None
        except SmartCrawlerError as error:
            if "embedding_model" in self.config.model_fields_set:
                raise
            logger.warning("Judging by words alone, which finds less: %s", error)
            return None

    async def interpret(self) -> None:
        """Have the model read the topic, if there is a model."""
        if self.interpreter is None and (encoder := await asyncio.to_thread(lambda: self.encoder)):
            self.interpreter = await asyncio.to_thread(Interpreter, self.keyword, encoder)

    def load_sites(self, only: list[str] | None = None) -> None:
        """Read what is stored about all sites, or some: whether they are seeds, their robots.txt and their forms."""
        self._earlier_seeds = set(seed_sites(self.database, self.topic.id))
        # Seeds from a web or MCP client are untrusted, even on a site that the user trusts.
        doubted = set() if self.arguments.caller.is_user else self.arguments.named_sites
        self.guard.trusted.update(sites_trusted(self.database, self.topic.id) - doubted)
        for origin, text, fetched_at in robots_files(self.database, self.run.journal, only):
            self.robots.remember(origin, text, fetched_at)
            self.connectivity.remember(origin)
        self.recorder.load_forms(only)

    def is_skipped(self, site: str) -> bool:
        """Whether this run keeps away from a site: by the user's verdict, or else by SMARTCRAWLER_SKIP_SITES."""
        if verdict := self.verdicts.get(site):
            return not verdict.is_accepted
        was_named = site in self._earlier_seeds or site in self.guard.trusted  # the latter has the providers too
        return site not in self.own_seeds and self.config.skips(site, is_seed=was_named)

    def store_form(self, form: Form) -> str:
        """Store a form and return its id. A copy of a known form gets that form's id."""
        url = form.submit("query").url if form.searchable else form.action
        return self.recorder.form(form, self.robots.allows(url))


def context_of(crawler: Crawler) -> CrawlContext | None:
    """Return the context of the crawler's spider, or None if the spider is not one of ours."""
    context = getattr(crawler.spider, "context", None)
    return context if isinstance(context, CrawlContext) else None
