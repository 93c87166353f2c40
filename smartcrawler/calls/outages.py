"""Keeps a site's outage notice, in whatever language, from replacing the pages that are stored."""

import secrets

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http.request import NO_CALLBACK

from smartcrawler.calls.replies import failure_of_status, page_in
from smartcrawler.forms.scripted import is_shell
from smartcrawler.middlewares.refusals import is_own_fault
from smartcrawler.pages.notices import NOTICES, is_brief, wording
from smartcrawler.pages.page import Page
from smartcrawler.pages.urls import Address, locate
from smartcrawler.pages.words import words
from smartcrawler.ranking.steps import Failure
from smartcrawler.store import recall
from smartcrawler.store.database import Database
from smartcrawler.store.schema import digest

_TELLING_LOSS = 8  # words; a page that has lost fewer has only been edited
_LOST_SHARE = 0.3


class OutageCheck:
    """When a stored page comes back brief and much changed, it asks the site for another page.

    If that one says the same, both are a notice. Soft 404s are found in this way (Bar-Yossef and others, 2004).
    """

    def __init__(self, crawler: Crawler, database: Database, topic: int) -> None:
        self._crawler, self._database, self._topic = crawler, database, topic
        self._stored_keys = recall.live_page_keys(database, topic)
        self._notices: set[tuple[str, frozenset[str]]] = set()

    async def objection(self, asked: Address, page: Page) -> tuple[Failure, str] | None:
        """Why the page must not replace what is stored for the address that was asked for, if it must not."""
        is_stored = digest(asked.key) in self._stored_keys
        if not (is_stored or self._notices) or not is_brief(page):
            return None
        notice = (asked.site, wording(page))
        if notice not in self._notices:
            stored = recall.stored_version(self._database, self._topic, asked) if is_stored else None
            if stored is None or not _has_lost_much(stored.text, page.text):
                return None
            if stored.rendered and not page.rendered and is_shell(page):
                return "skipped", "it needs a browser"
            if await self._shows_more(stored.other_url or f"{asked.origin}/{secrets.token_hex(8)}", notice[1]):
                return None
            self._notices.add(notice)
        return "failed", NOTICES["outage"]

    async def _shows_more(self, url: str, notice: frozenset[str]) -> bool:
        """Whether the site works, and answers this URL with something else than the notice."""
        request = Request(url.partition("#")[0], NO_CALLBACK, meta={"verbatim_url": True, "html_only": True})
        try:
            response = await self._crawler.engine.download_async(request)
        except Exception as error:
            if is_own_fault(error):
                raise
            return False
        other = page_in(response, locate(response.url))
        return failure_of_status(response.status) != "failed" and not (other and wording(other) == notice)


def _has_lost_much(stored: str, text: str) -> bool:
    before = set(words(stored))
    return len(before - set(words(text))) >= max(_TELLING_LOSS, _LOST_SHARE * len(before))
