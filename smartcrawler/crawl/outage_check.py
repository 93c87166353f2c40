"""Keeps a site's outage notice, in whatever language, from replacing the pages that are stored."""

import time
from collections.abc import Awaitable, Callable
from functools import cached_property

from scrapy import Request
from scrapy.http import Response
from scrapy.http.request import NO_CALLBACK

from smartcrawler.crawl.responses import page_in
from smartcrawler.forms.detection import detect_forms
from smartcrawler.forms.scripted import awaits_scripts
from smartcrawler.harvest.platforms.html.messages import access_barrier
from smartcrawler.middlewares.refusals import is_own_fault
from smartcrawler.pages.notices import (
    EMPTIED,
    LONGEST_NOTICE,
    NOTICES,
    has_lost_much,
    is_bare,
    is_brief,
    is_replaced,
    wording,
)
from smartcrawler.pages.page import Page
from smartcrawler.pages.reply import Problem, failure_of_status
from smartcrawler.pages.urls import Address, locate
from smartcrawler.store.db.database import Database
from smartcrawler.store.db.schema import digest
from smartcrawler.store.state.forms import stored_forms
from smartcrawler.store.state.pages import live_page_keys, stored_version


class Emptied(Problem):
    """A stored page answers, but has lost its content. What stands in its place may be a passing notice."""


NEEDS_BROWSER = Problem("skipped", "it needs a browser")

_OUTAGE = Problem("failed", NOTICES["outage"])
_LOGIN = Problem("refused", "it asks for a login")
_EMPTIED = Emptied("missing", EMPTIED)


class OutageCheck:
    """Decides whether a fetched page may replace its stored version.

    When a page comes back brief and much changed, or as another text, the check fetches a second page of the site. If
    both say the same, they are an outage notice. Otherwise a page that has lost its search, or has next to nothing
    left, counts as missing until a later refresh finds it so again. A page with a search waits as long as a notice may
    stand. A login form never replaces a page.
    """

    def __init__(self, download: Callable[[Request], Awaitable[Response]], database: Database, topic: int) -> None:
        self._download, self._database, self._topic = download, database, topic
        self._notices: set[tuple[str, frozenset[str]]] = set()

    @cached_property
    def _stored_keys(self) -> set[str]:
        return live_page_keys(self._database, self._topic)

    async def objection(self, asked: Address, page: Page) -> Problem | None:
        """Return why the page must not replace the one stored for its own or the asked address, or None if it may."""
        known = next((address for address in (page.address, asked) if digest(address.key) in self._stored_keys), None)
        if self._notices and (page.address.site, wording(page)) in self._notices:
            return _OUTAGE
        stored = known and stored_version(self._database, self._topic, known)
        if not (known and stored):
            return None
        is_another_text = is_replaced(stored.text, page.text)
        if not (is_another_text or is_brief(page)):
            return None
        if is_another_text and access_barrier(page) == "login":
            return _LOGIN
        has_lost_search = is_another_text and self._has_lost_search(known, page)
        if not (has_lost_search or has_lost_much(stored.text, page.text)):
            return None
        if stored.rendered and awaits_scripts(page):
            return NEEDS_BROWSER
        is_down = await self._is_down(stored.other_url, page) if stored.other_url else None
        if is_down:
            self._notices.add((page.address.site, wording(page)))
            return _OUTAGE
        has_shrunk = is_bare(page) and 2 * len(page.text) <= len(stored.text)
        is_overdue = time.time() - stored.fetched_at > LONGEST_NOTICE
        is_confirmed = is_down is False and stored.misses > 0 and (is_overdue or not has_lost_search)
        is_doubtful = (has_lost_search or has_shrunk) and not is_confirmed
        return _EMPTIED if is_doubtful or not (page.text or page.links) else None

    def _has_lost_search(self, address: Address, page: Page) -> bool:
        stored = (entry.form for entry in stored_forms(self._database, self._topic, [address.site]) if entry.is_live)
        own = {form.id for form in stored if form.searchable and locate(form.url).key == address.key}
        return bool(own) and own.isdisjoint(form.id for form in detect_forms(page))

    async def _is_down(self, url: str, page: Page) -> bool | None:
        """Fetch another URL of the site, and return whether it fails too. Return None if the reply proves nothing."""
        request = Request(url.partition("#")[0], NO_CALLBACK, meta={"verbatim_url": True, "html_only": True})
        try:
            response = await self._download(request)
        except Exception as error:
            if is_own_fault(error):
                raise
            return None
        if failure := failure_of_status(response.status):
            return True if failure == "failed" else None
        other = page_in(response, locate(response.url))
        # A site that has been rebuilt may send all its old URLs to its new home page.
        if other is None or (other.address.key == page.address.key and not is_bare(page)):
            return None
        return wording(other) == wording(page)
