"""What a revisit means for a stored page and its forms: unchanged, changed, missing or dead."""

import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable

from smartcrawler.crawl.page_fetcher import Fetched
from smartcrawler.forms.endpoint import Endpoint
from smartcrawler.forms.model import Form
from smartcrawler.items import Reading
from smartcrawler.pages.notices import LONGEST_NOTICE
from smartcrawler.pages.urls import locate
from smartcrawler.store.db.schema import digest
from smartcrawler.store.state.forms import StoredForm
from smartcrawler.store.state.pages import StoredPage
from smartcrawler.store.state.recorder import Recorder

# A page is dead once so many runs in a row have missed it. Guessed.
_MAX_MISSES_ON_A_LIVE_SITE = 2  # while the rest of its site answers
_MAX_MISSES = 3  # in any case


class PageLedger:
    """Records the outcome of each revisit for the page and its forms, and counts the outcomes."""

    def __init__(self, recorder: Recorder, forms: Iterable[StoredForm], store_form: Callable[[Form], str]) -> None:
        """`forms` are the topic's stored forms. `store_form` stores one that has moved to another page."""
        self.counts = Counter(dict.fromkeys(("unchanged", "changed", "new", "dead", "missing"), 0))
        self._recorder, self._store_form = recorder, store_form
        self._forms_on: defaultdict[str, list[StoredForm]] = defaultdict(list)
        for entry in forms:
            if entry.is_live:
                self._forms_on[digest(locate(entry.form.url).key)].append(entry)
        self._seen_forms: dict[str, Form] = {}
        self._live_sites: set[str] = set()
        self._doubtful: defaultdict[str, list[StoredPage]] = defaultdict(list)
        """The pages that are dead if their site proves to be live."""

    @property
    def has_read_a_page(self) -> bool:
        return bool(self._live_sites or self.counts["new"])

    def has_search_form(self, page: StoredPage) -> bool:
        return any(entry.form.searchable for entry in self._forms_on.get(page.key, ()))

    def note(self, fetched: Fetched, page: StoredPage | None) -> None:
        """Record one fetch. `page` is what was stored for its candidate, if anything was."""
        candidate, result, reading, forms, is_emptied = fetched
        self._seen_forms |= forms
        site, has_moved = candidate.address.site, reading and reading.page.address.key != candidate.address.key
        if page is None:
            if reading and reading.stored_as:
                self.counts["new"] += 1
        elif has_moved or (result.failure == "missing" and result.status in (200, 404, 410)):
            is_notice = is_emptied and time.time() - page.fetched_at < LONGEST_NOTICE
            self._note_miss(site, page, may_die=not is_notice)
        elif reading or result.status == 304:
            self._note_check(page, reading)
            self._live_sites.add(site)
            for missing in self._doubtful.pop(site, ()):
                self.counts["missing"] -= 1
                self._mark_dead(missing)

    def _note_miss(self, site: str, page: StoredPage, *, may_die: bool) -> None:
        misses = page.misses + 1
        self._recorder.page_missed(page.key, misses)
        self._include(page)
        if page.state == "dead":
            return
        if may_die and misses >= (_MAX_MISSES_ON_A_LIVE_SITE if site in self._live_sites else _MAX_MISSES):
            self._mark_dead(page)
            return
        self.counts["missing"] += 1
        if may_die and misses >= _MAX_MISSES_ON_A_LIVE_SITE:
            self._doubtful[site].append(page)

    def _note_check(self, page: StoredPage, reading: Reading | None) -> None:
        now, changed = time.time(), reading is not None and reading.page.fingerprint != page.fingerprint
        self.counts["new" if page.state == "dead" else "changed" if changed else "unchanged"] += 1
        self._recorder.page_checked(page.key, now, page.history.after(now - page.fetched_at, changed=changed))
        if reading and changed and reading.stored_as:
            self._drop_forms(page, kept={form.id for form in reading.forms})
        self._include(page)

    def _include(self, page: StoredPage) -> None:
        """Make the page and its forms part of this run's feed."""
        self._recorder.include("page", page.key)
        for entry in self._forms_on.get(page.key, ()):
            self._recorder.include("form", entry.key)

    def _mark_dead(self, page: StoredPage) -> None:
        self.counts["dead"] += 1
        self._recorder.page_died(page.key)
        self._drop_forms(page, kept=None)

    def _drop_forms(self, page: StoredPage, kept: set[str] | None) -> None:
        """Drop the forms that have left the page. A form lives on if this run has seen it on another page."""
        for entry in self._forms_on.get(page.key, ()):
            is_declared = entry.form.pattern is not None or isinstance(entry.form, Endpoint)
            if kept is None or not (entry.form.id in kept or is_declared):
                self._recorder.drop_form(entry.key)
                if (copy := self._seen_forms.get(entry.key)) and copy.url != entry.form.url:
                    self._store_form(copy)
