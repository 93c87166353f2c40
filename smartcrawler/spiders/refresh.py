"""Keeping stored pages and forms fresh."""

import time
from collections import Counter, defaultdict

from scrapy import Request

from smartcrawler.forms.model import Form
from smartcrawler.forms.scripted import has_scripts
from smartcrawler.items import Kind, Reading
from smartcrawler.pages.barriers import BARRIERS
from smartcrawler.pages.traps import reason_to_skip
from smartcrawler.pages.urls import Address, locate, locate_with_route
from smartcrawler.ranking.events import Candidate, FetchResult
from smartcrawler.ranking.revisits import NEW_LINK_CHANCE, RevisitOrder, importance
from smartcrawler.ranking.site import CHALLENGES_IN_A_ROW
from smartcrawler.spiders.base import Stop
from smartcrawler.spiders.reading import ReadingSpider
from smartcrawler.store.db import schema
from smartcrawler.store.state import revisits
from smartcrawler.store.state.forms import StoredForm, stored_forms
from smartcrawler.store.state.revisits import StoredPage

# A page is dead once so many runs in a row have missed it: fewer if the rest of its site answers.
_MISSES_ON_A_LIVE_SITE, _MISSES = 2, 3
# A dead page may come back, so it is asked for until both of these have passed.
_LAST_MISS, _RETURN_SECONDS = 6, 30 * 86_400


class RefreshSpider(ReadingSpider):
    """Revisits each page at most once a run, and follows the links that changed pages have gained."""

    name = "refresh"

    def kinds_made(self) -> list[Kind]:
        return [kind for kind in super().kinds_made() if kind != "site"]

    def open(self) -> None:
        super().open()
        self.counts = Counter(dict.fromkeys(("unchanged", "changed", "new", "dead", "missing"), 0))
        self._order = RevisitOrder()
        self._stored: dict[Candidate, StoredPage] = {}
        self._old_links: dict[Candidate, set[str]] = {}
        self._added: Counter[str] = Counter()
        self._forms_on: defaultdict[str, list[StoredForm]] = defaultdict(list)
        self._copies: dict[str, Form] = {}
        self._live_sites: set[str] = set()
        self._doomed: defaultdict[str, list[StoredPage]] = defaultdict(list)
        """The pages that are dead if their site proves to be live."""
        self._challenges: Counter[str] = Counter()

    async def prepare(self) -> None:
        stored = revisits.stored_pages(self.database, self.topic.id)
        self._known = {page.key for page in stored}
        live = [page for page in stored if _is_worth_a_visit(page) and self._is_wanted(locate(page.url).site)]
        if not live:
            raise Stop("nothing_to_do", f"no page is stored for {self.keyword!r}; run site_locator or in_site first")
        for entry in stored_forms(self.database, self.topic.id):
            if entry.is_live:
                self._forms_on[schema.digest(locate(entry.form.url).key)].append(entry)
        done, now = revisits.pages_of_chain(self.database, self.run.chain), time.time()
        since_last_run = min((now - page.fetched_at for page in live if page.key not in done), default=0.0)
        for page in live:
            if page.key not in done:
                has_form = any(entry.form.searchable for entry in self._forms_on.get(page.key, ()))
                gain = page.history.gain(now - page.fetched_at, since_last_run) * importance(
                    page.score, has_form=has_form
                )
                lead = Candidate(locate_with_route(page.url), "body", page.depth, page.via, page.centre, p_form=gain)
                self._stored[lead] = page
                self._order.add(lead)

    def _is_wanted(self, site: str) -> bool:
        if self.own_seeds:
            return site in self.own_seeds
        return site in self.centre_sites or not self.is_skipped(site)

    def next_request(self) -> Request | None:
        lead = self._order.best(self.is_open)
        if lead is None:
            return None
        self._order.take(lead)
        return self.request_for(lead, self._stored[lead].conditions if lead in self._stored else None)

    def has_work(self, within: float) -> bool:
        return self._order.best(lambda site: self.is_open(site, within)) is not None

    def put_back(self, lead: Candidate) -> None:
        self._order.add(lead)

    def may_follow(self, lead: Candidate, target: Address) -> bool:
        return target.site == lead.address.site

    def admit(self, lead: Candidate, reading: Reading) -> bool:
        reading.is_centre_only = lead.address.site in self.centre_sites
        if page := self._stored.get(lead):
            self._old_links[lead] = revisits.linked_keys(self.database, self.topic.id, page.key)
        # Without a browser, an application's empty shell would replace what was rendered.
        return reading.page.rendered or not (page and page.rendered and has_scripts(reading.page))

    def keep_form(self, form: Form) -> str:
        key = super().keep_form(form)
        self._copies[key] = form
        return key

    def visited(self, lead: Candidate, visit: FetchResult, reading: Reading | None) -> None:
        page, old_links = self._stored.pop(lead, None), self._old_links.pop(lead, set())
        self.recorder.unsaved += 1
        self.note_contact(visit.url, visit.detail if visit.failure == "failed" else None)
        if reading and not reading.is_centre_only:
            self._follow_new_links(lead, visit, old_links)
        site, has_moved = lead.address.site, reading and reading.page.address.key != lead.address.key
        self._note_barrier(site, visit)
        if page is None:
            self.counts["new"] += bool(reading and reading.stored_as)
        elif has_moved or (visit.failure == "missing" and visit.status in (200, 404, 410)):
            self._note_miss(site, page)
        elif reading or visit.status == 304:
            self._note_check(page, reading)
            self._live_sites.add(site)
            for doomed in self._doomed.pop(site, ()):
                self.counts["missing"] -= 1
                self._bury(doomed)

    def _note_barrier(self, site: str, visit: FetchResult) -> None:
        if visit.failure in BARRIERS:
            self.recorder.writer.change(schema.sites, site=site, barrier=visit.failure)
        self._challenges[site] = self._challenges[site] + 1 if visit.failure == "challenge" else 0
        if self._challenges[site] >= CHALLENGES_IN_A_ROW:
            self._order.drop(site)

    def _note_miss(self, site: str, page: StoredPage) -> None:
        misses = page.misses + 1
        self.recorder.writer.change(schema.pages, key=page.key, misses=misses)
        self._keep(page)
        if page.state == "dead":
            return
        if misses >= (_MISSES_ON_A_LIVE_SITE if site in self._live_sites else _MISSES):
            self._bury(page)
            return
        self.counts["missing"] += 1
        if misses >= _MISSES_ON_A_LIVE_SITE:
            self._doomed[site].append(page)

    def _note_check(self, page: StoredPage, reading: Reading | None) -> None:
        now, changed = time.time(), reading is not None and reading.page.fingerprint != page.fingerprint
        self.counts["new" if page.state == "dead" else "changed" if changed else "unchanged"] += 1
        history = page.history.after(now - page.fetched_at, changed=changed)
        self.recorder.writer.change(
            schema.pages, key=page.key, fetched_at=now, history=history.log_likelihoods, misses=0
        )
        if reading and changed and reading.stored_as:
            self._drop_forms(page, kept={form.id for form in reading.forms})
        self._keep(page)

    def _keep(self, page: StoredPage) -> None:
        """Make the page and its forms part of this run's feed."""
        self.recorder.include("page", page.key)
        for entry in self._forms_on.get(page.key, ()):
            self.recorder.include("form", entry.key)

    def _bury(self, page: StoredPage) -> None:
        self.counts["dead"] += 1
        self.recorder.writer.change(schema.pages, key=page.key, state="dead", listed=False, text="", snippet="")
        self._drop_forms(page, kept=None)

    def _drop_forms(self, page: StoredPage, kept: set[str] | None) -> None:
        """A form that has left its page lives on if this run has seen it on another."""
        for entry in self._forms_on.get(page.key, ()):
            is_declared = entry.form.pattern is not None
            if kept is None or not (entry.form.id in kept or is_declared):
                self.recorder.drop_form(entry.key)
                if (copy := self._copies.get(entry.key)) and copy.url != entry.form.url:
                    self.keep_form(copy)

    def _follow_new_links(self, lead: Candidate, visit: FetchResult, old_links: set[str]) -> None:
        site = lead.address.site
        for link in visit.links if lead.depth < self.arguments.max_depth else ():
            is_wanted = link.address.site == site and link.kind in ("body", "menu", "frame", "refresh")
            if is_wanted and link.address.key not in old_links and self._added[site] < self.arguments.max_pages:
                key = schema.digest(link.address.key)
                if key not in self._known and not reason_to_skip(link):
                    self._known.add(key)
                    self._added[site] += 1
                    gain = NEW_LINK_CHANCE * (importance(visit.score, has_form=False) if old_links else lead.p_form / 2)
                    self._order.add(Candidate(link.address, link.kind, lead.depth + 1, visit.final_url, p_form=gain))

    def tally(self) -> dict[str, int]:
        return dict(self.counts)

    def why_nothing(self) -> list[str]:
        return [] if self._live_sites or self.counts["new"] else self.obstacles.lines()


def _is_worth_a_visit(page: StoredPage) -> bool:
    may_return = page.misses < _LAST_MISS or time.time() - page.fetched_at < _RETURN_SECONDS
    return page.state == "live" or (page.state == "dead" and may_return)
