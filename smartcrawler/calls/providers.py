"""Calls to the providers, as Scrapy requests."""

import logging
import time
from collections.abc import Callable
from typing import Any
from urllib.parse import unquote, urlsplit

from scrapy import Request
from scrapy.http import Response
from scrapy.http.request import NO_CALLBACK
from w3lib.http import basic_auth_header

from smartcrawler.config import Config
from smartcrawler.middlewares.pacing import retry_after
from smartcrawler.pages.urls import locate
from smartcrawler.providers.base import Answer, Provider, ProviderError, Query
from smartcrawler.providers.gate import Gate

logger = logging.getLogger(__name__)

_TIMEOUT = 15


def _api_request(provider: Provider, query: Query, callback: Callable[..., Any], timeout: float) -> Request:
    """An API call is no crawl: it skips robots.txt and follows no redirect, so a key cannot leak."""
    headers: dict[str, str | bytes] = dict(provider.headers)
    if (parts := urlsplit(provider.url)).username:
        headers["Authorization"] = basic_auth_header(unquote(parts.username or ""), unquote(parts.password or ""))
    switches = ("is_api_call", "dont_obey_robotstxt", "dont_redirect", "dont_retry", "dont_merge_cookies")
    meta = {"download_timeout": timeout, **dict.fromkeys(switches, True)}
    return Request(locate(provider.url_for(query)).url, callback, headers=headers, meta=meta)


class ProviderCalls:
    """Keeps each provider's pace and cap, and gives up one that keeps failing."""

    def __init__(self, config: Config, timeout: float = _TIMEOUT) -> None:
        self._timeout = timeout
        self.gates = {provider.name: Gate(provider, config.provider_calls) for provider in config.build_providers()}
        self.sites = {name: locate(gate.provider.url).site for name, gate in self.gates.items()}

    def can_ask(self, name: str, within: float | None = None) -> bool:
        return name in self.gates and self.gates[name].is_ready(time.monotonic() + (within or 0))

    def request(self, query: Query, callback: Callable[..., Any] = NO_CALLBACK) -> Request:
        gate = self.gates[query.provider]
        gate.begin()
        return _api_request(gate.provider, query, callback, self._timeout)

    def answer(self, query: Query, response: Response) -> Answer | None:
        """None if the reply is no answer; the gate then knows the problem."""
        gate = self.gates[query.provider]
        try:
            answer = gate.provider.read(query, response.status, response.body)
        except ProviderError as error:
            self.failed(query, error, retry_after(response))
            return None
        gate.end(time.monotonic())
        return answer

    def failed(self, query: Query, error: ProviderError | None, pause: float | None = None) -> None:
        gate = self.gates[query.provider]
        gate.end(time.monotonic(), error, pause)
        if gate.is_dropped:
            logger.warning("Going on without %s: %s", query.provider, error)
