"""The task of asking the providers for sites."""

import asyncio
import logging
from collections.abc import AsyncIterator
from dataclasses import replace
from functools import partial

from scrapy.http import Response

from smartcrawler.crawl.context import CrawlContext
from smartcrawler.crawl.journalled_frontier import JournalledFrontier
from smartcrawler.crawl.provider_client import ProviderClient
from smartcrawler.crawl.task import Choice, Task, Work
from smartcrawler.items import Row
from smartcrawler.pages.urls import locate
from smartcrawler.providers.base import Answer, Hit, Query, contact_problem
from smartcrawler.store.state.topics import store_terms
from smartcrawler.topic.interpreter import OwnWords

logger = logging.getLogger(__name__)


class AskProviders(Task):
    """The task that sends the frontier's best query to a provider, and gives the hits to the frontier."""

    def __init__(self, context: CrawlContext, journalled: JournalledFrontier, client: ProviderClient) -> None:
        self.client = client
        self._context, self._journalled, self._frontier = context, journalled, journalled.frontier

    async def prepare(self) -> None:
        self._context.guard.trusted.update(self.client.sites.values())
        contact = self._context.config.contact
        if "wikipedia" in self.client.gates and contact and (problem := contact_problem(contact)):
            logger.warning("SMARTCRAWLER_CONTACT %s, so Wikipedia is asked slowly", problem)

    def best(self, within: float | None = None) -> Choice | None:
        best = self._frontier.best_query(lambda name: self.client.can_ask(name, within))
        return Choice(best[0], partial(self._ask, best[1])) if best else None

    async def words_in(self, answer: Answer) -> OwnWords:
        """Return the topic's own words in the hits that name new sites."""
        interpreter, known = self._context.interpreter, self._frontier.sites
        if interpreter is None or not self.client.gates[answer.query.provider].provider.may_store_text:
            return OwnWords({})
        snippets = [f"{hit.title}. {hit.snippet}" for hit in answer.hits if locate(hit.url).site not in known]
        return await asyncio.to_thread(interpreter.read_snippets, snippets)

    def take_answer(self, answer: Answer, words: OwnWords) -> None:
        name, kind = answer.query.provider, answer.query.kind
        self._context.errors.note_contact()
        self._context.crawler.stats.inc_value(f"providers/{name}/{kind}")
        may_store_text = self.client.gates[name].provider.may_store_text
        stored_as = answer if may_store_text else replace(answer, hits=[Hit(hit.url) for hit in answer.hits])
        self._journalled.learn(words)
        self._journalled.apply(answer, stored_as=stored_as)

    def ask_later(self, query: Query) -> None:
        """Queue an unanswered query again, unless it has failed too often."""
        name, gate = query.provider, self.client.gates[query.provider]
        if gate.problem:
            self._context.crawler.stats.inc_value(f"providers/{name}/failed")
            self._context.errors.note_unreached(f"{name} at {self.client.sites[name]}", gate.problem)
        if not gate.has_given_up(query):
            self._frontier.put_back(query)

    def close(self, reason: str) -> None:
        """Store the learned models for later crawls. An interrupted crawl learns them again when it resumes."""
        if reason in ("finished", "max_requests") and self._frontier.has_deep_site:
            self._context.recorder.learned(self._frontier.export())

    def store_aggregates(self) -> None:
        if learned := self._frontier.locator.learned_terms():
            store_terms(self._context.database, self._context.topic.id, learned=learned)

    def why_nothing(self) -> list[str]:
        return list(self.client.fruitless())

    def _ask(self, query: Query) -> Work:
        self._frontier.take(query)
        return _ProviderCall(self, query)


class _ProviderCall(Work):
    def __init__(self, task: AskProviders, query: Query) -> None:
        super().__init__(task.client.request(query), query.provider)
        self._task, self._query = task, query
        self._answer: tuple[Answer, OwnWords] | None = None

    async def parse(self, response: Response) -> AsyncIterator[Row]:
        if answer := await self._task.client.answer(self._query, response):
            self._answer = answer, await self._task.words_in(answer)
        return
        yield  # makes it a generator, of no rows

    def finish(self) -> None:
        if self._answer:
            self._task.take_answer(*self._answer)
        else:
            self._task.ask_later(self._query)

    def fail(self, error: BaseException) -> None:
        self._task.client.failed(self._query, error)
        self._task.ask_later(self._query)

    def put_back(self) -> None:
        self._task.client.gates[self._query.provider].cancel()
        self._task.ask_later(self._query)

    def abandon(self, error: BaseException) -> None:
        self.fail(error)
