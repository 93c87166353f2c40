"""Calls to the providers, as Scrapy requests."""

import asyncio
import logging
import time
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote, urlsplit

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import DownloadTimeoutError
from scrapy.http import Response
from scrapy.http.request import NO_CALLBACK
from w3lib.http import basic_auth_header

from smartcrawler.middlewares.pacing import retry_after
from smartcrawler.middlewares.refusals import NotNow, explain, is_own_fault
from smartcrawler.options.config import Config
from smartcrawler.pages.urls import locate
from smartcrawler.providers.base import Answer, NoReplyError, Provider, ProviderError, Query
from smartcrawler.providers.gate import Gate

logger = logging.getLogger(__name__)

_CALL_TIMEOUT_SECONDS = 15
_FILE_TIMEOUT_SECONDS = 120  # for a provider that is searched in one downloaded file


def api_request(provider: Provider, url: str, timeout: float = _CALL_TIMEOUT_SECONDS) -> Request:
    """Build the request for an API call. It skips robots.txt, and follows no redirect so that no key can leak."""
    headers: dict[str, str | bytes] = dict(provider.headers)
    if (parts := urlsplit(provider.url)).username:
        headers["Authorization"] = basic_auth_header(unquote(parts.username or ""), unquote(parts.password or ""))
    switches = ("is_api_call", "dont_obey_robotstxt", "dont_redirect", "dont_retry", "dont_merge_cookies")
    meta: dict[str, Any] = {"download_timeout": timeout, **dict.fromkeys(switches, True)}
    if provider.is_download:
        meta |= {"download_timeout": _FILE_TIMEOUT_SECONDS, "keep_if": provider.is_whole}
        meta["dont_redirect"] = "Authorization" in headers
    return Request(locate(url).url, NO_CALLBACK, headers=headers, meta=meta)


class ProviderClient:
    """Keeps each provider's pace and cap, and gives up a query or a provider that keeps failing."""

    def __init__(self, config: Config, timeout: float = _CALL_TIMEOUT_SECONDS, *, may_drop: bool = True) -> None:
        self._timeout = timeout
        self.gates = {
            each.name: Gate(each, config.provider_calls, may_drop=may_drop) for each in config.build_providers()
        }
        self.sites = {name: locate(gate.provider.url).site for name, gate in self.gates.items()}

    @property
    def providers(self) -> list[Provider]:
        return [gate.provider for gate in self.gates.values()]

    def can_ask(self, name: str, within: float | None = None) -> bool:
        return name in self.gates and self.gates[name].is_ready(time.monotonic() + (within or 0))

    def request(self, query: Query) -> Request:
        gate = self.gates[query.provider]
        gate.begin()
        return api_request(gate.provider, gate.provider.url_for(query), self._timeout)

    async def ask(self, crawler: Crawler, query: Query) -> Answer | None:
        """Make a call at once. Return None if it brings no answer; the provider's gate then has the problem."""
        try:
            return await self.answer(query, await crawler.engine.download_async(self.request(query)))
        except Exception as error:
            if is_own_fault(error):
                logger.exception("Error while asking %s", query.provider)
            self.failed(query, error)
            return None

    async def answer(self, query: Query, response: Response) -> Answer | None:
        """Read a provider's reply. Return None if it is no answer; the provider's gate then has the problem."""
        gate = self.gates[query.provider]
        read, reply = gate.provider.read, (query, response.status, response.body)
        try:
            answer = await asyncio.to_thread(read, *reply) if gate.provider.is_download else read(*reply)
        except ProviderError as error:
            self._note_failure(query, error, retry_after(response))
            return None
        gate.succeed(time.monotonic(), len(answer.hits))
        return answer

    def failed(self, query: Query, error: BaseException) -> None:
        """Record that a call raised an exception."""
        if isinstance(error, NotNow):
            self.gates[query.provider].cancel()
            return
        may_be_the_query = isinstance(error, DownloadTimeoutError) or is_own_fault(error)
        self._note_failure(query, (ProviderError if may_be_the_query else NoReplyError)(explain(error)))

    def fruitless(self) -> Iterator[str]:
        """Yield a sentence for each provider that was asked and named no page."""
        for name, gate in self.gates.items():
            if gate.problem and not gate.hits:
                yield f"The provider {name} failed: {gate.problem}."
            elif gate.answers and not gate.hits:
                yield f"The provider {name} had no hits. Try another keyword, or give seeds."

    def _note_failure(self, query: Query, error: ProviderError, pause: float | None = None) -> None:
        gate = self.gates[query.provider]
        gate.fail(time.monotonic(), query, error, pause)
        if gate.is_dropped:
            logger.warning("Going on without %s: %s", query.provider, error)
        elif gate.has_given_up(query):
            logger.warning("Going on without the %s query %r to %s: %s", query.kind, query.text, query.provider, error)
