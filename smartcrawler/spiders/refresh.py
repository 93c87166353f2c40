"""Keeping stored pages and forms fresh."""

import time
from collections import Counter, defaultdict

from scrapy import Request

from smartcrawler.forms.model import Form
from smartcrawler.forms.scripted import has_scripts
from smartcrawler.items import Kind, Reading
from smartcrawler.pages.traps import reason_to_skip
from smartcrawler.pages.urls import Address, locate, locate_with_route
from smartcrawler.ranking.revisits import NEW_LINK_CHANCE, RevisitOrder, importance
from smartcrawler.ranking.steps import Lead, Visit
from smartcrawler.spiders.base import Stop
from smartcrawler.spiders.reading import ReadingSpider
from smartcrawler.store import recall, revisits, schema
from smartcrawler.store.revisits import StoredPage

_UNCHANGED, _GONE = "status 304", ("status 404", "status 410")


class RefreshSpider(ReadingSpider):
    """Revisits each page at most once a run, and follows the links that changed pages have gained."""

    name = "refresh"

    def kinds_made(self) -> list[Kind]:
        return [kind for kind in super().kinds_made() if kind != "site"]

    def open(self) -> None:
        super().open()
        self.counts = Counter(dict.fromkeys(("unchanged", "changed", "new", "dead"), 0))
        self._order = RevisitOrder()
        self._stored: dict[Lead, StoredPage] = {}
        self._old_links: dict[Lead, set[str]] = {}
        self._added: Counter[str] = Counter()
        self._forms_on: defaultdict[str, list[recall.StoredForm]] = defaultdict(list)
        self._copies: dict[str, Form] = {}

    async def prepare(self) -> None:
        stored = revisits.stored_pages(self.database, self.topic.id)
        self._known = {page.key for page in stored}
        sites = {seed.address.site for seed in self.arguments.seeds}
        live = [page for page in stored if page.state == "live" and (not sites or locate(page.url).site in sites)]
        if not live:
            raise Stop("nothing_to_do", f"no page is stored for {self.keyword!r}; run site_locator or in_site first")
        for entry in recall.stored_forms(self.database, self.topic.id):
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
                lead = Lead(locate_with_route(page.url), "body", page.depth, page.via, page.centre, promise=gain)
                self._stored[lead] = page
                self._order.add(lead)

    def next_request(self) -> Request | None:
        lead = self._order.best(self.is_open)
        if lead is None:
            return None
        self._order.take(lead)
        return self.request_for(lead, self._stored[lead].conditions if lead in self._stored else None)

    def has_work(self, within: float) -> bool:
        return self._order.best(lambda site: self.is_open(site, within)) is not None

    def put_back(self, lead: Lead) -> None:
        self._order.add(lead)

    def may_follow(self, lead: Lead, target: Address) -> bool:
        return target.site == lead.address.site

    def admit(self, lead: Lead, reading: Reading) -> bool:
        reading.is_centre_only = lead.address.site in self.centre_sites
        if page := self._stored.get(lead):
            self._old_links[lead] = revisits.linked_keys(self.database, self.topic.id, page.key)
        # Without a browser, an application's empty shell would replace what was rendered.
        return reading.page.rendered or not (page and page.rendered and has_scripts(reading.page))

    def keep_form(self, form: Form) -> str:
        key = super().keep_form(form)
        self._copies[key] = form
        return key

    def visited(self, lead: Lead, visit: Visit, reading: Reading | None) -> None:
        page, old_links = self._stored.pop(lead, None), self._old_links.pop(lead, set())
        self.recorder.unsaved += 1
        self.note_contact(visit.url, visit.detail if visit.failure == "failed" else None)
        if reading and not reading.is_centre_only:
            self._follow_new_links(lead, visit, old_links)
        if page is None:
            self.counts["new"] += bool(reading and reading.stored_as)
        elif visit.detail in _GONE or (reading and reading.page.address.key != lead.address.key):
            self._bury(page)
        elif reading or visit.detail == _UNCHANGED:
            self._note_check(page, reading)

    def _note_check(self, page: StoredPage, reading: Reading | None) -> None:
        now, changed = time.time(), reading is not None and reading.page.fingerprint != page.fingerprint
        self.counts["changed" if changed else "unchanged"] += 1
        history = page.history.after(now - page.fetched_at, changed=changed)
        self.recorder.writer.change(schema.pages, key=page.key, fetched_at=now, history=history.log_likelihoods)
        self.recorder.include("page", page.key)
        if reading and changed and reading.stored_as:
            self._drop_forms(page, kept={form.id for form in reading.forms})
        else:
            for entry in self._forms_on.get(page.key, ()):
                self.recorder.include("form", entry.key)

    def _bury(self, page: StoredPage) -> None:
        self.counts["dead"] += 1
        self.recorder.writer.change(schema.pages, key=page.key, state="dead", listed=False, text="", snippet="")
        self.recorder.include("page", page.key)
        self._drop_forms(page, kept=None)

    def _drop_forms(self, page: StoredPage, kept: set[str] | None) -> None:
        """A form that has left its page lives on if this run has seen it on another."""
        for entry in self._forms_on.pop(page.key, ()):
            is_declared = entry.form.pattern is not None
            if kept is None or not (entry.form.id in kept or is_declared):
                self.recorder.drop_form(entry.key)
                if (copy := self._copies.get(entry.key)) and copy.url != entry.form.url:
                    self.keep_form(copy)

    def _follow_new_links(self, lead: Lead, visit: Visit, old_links: set[str]) -> None:
        site = lead.address.site
        for link in visit.links if lead.depth < self.arguments.max_depth else ():
            is_wanted = link.address.site == site and link.kind in ("body", "menu", "frame", "refresh")
            if is_wanted and link.address.key not in old_links and self._added[site] < self.arguments.max_pages:
                key = schema.digest(link.address.key)
                if key not in self._known and not reason_to_skip(link):
                    self._known.add(key)
                    self._added[site] += 1
                    gain = NEW_LINK_CHANCE * (
                        importance(visit.score, has_form=False) if old_links else lead.promise / 2
                    )
                    self._order.add(Lead(link.address, link.kind, lead.depth + 1, visit.final_url, promise=gain))

    def tally(self) -> dict[str, int]:
        return dict(self.counts)
