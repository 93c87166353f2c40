"""What one run writes to the database."""

import time
from collections.abc import Callable
from typing import Any

from itemadapter import ItemAdapter

from smartcrawler.forms.copies import KnownForms
from smartcrawler.forms.model import Form
from smartcrawler.items import DocumentItem, Kind, PageItem, Reading, RecordItem, seconds_of
from smartcrawler.pages.urls import locate
from smartcrawler.ranking.events import Event
from smartcrawler.ranking.site import Site
from smartcrawler.store.db import schema
from smartcrawler.store.db.database import Database
from smartcrawler.store.db.schema import digest
from smartcrawler.store.db.writer import Writer
from smartcrawler.store.state.forms import stored_forms
from smartcrawler.store.state.journal import encode_links, encode_step
from smartcrawler.store.state.runs import Run
from smartcrawler.surfacing.html.record_pages import Collection
from smartcrawler.surfacing.queries.progress import QueryProgress


class Recorder:
    def __init__(self, database: Database, run: Run) -> None:
        self.run = run
        self.writer = Writer(database, run.topic)
        self.unsaved = 0
        """The replies whose outcome a crash would lose."""
        self._steps = 0
        self._last_step_at = 0.0
        self._harvested: set[str] = set()
        self._forms: set[str] = set()
        self._known_forms = KnownForms()
        self.recall_forms()

    def recall_forms(self, site: str | None = None) -> None:
        """Learn the stored forms, so that their copies are known as such."""
        for stored in stored_forms(self.writer.database, self.run.topic, site):
            self._known_forms.add(stored.key, stored.form)

    async def flush(self, prepare: Callable[[], None]) -> None:
        saved = 0

        def close_batch() -> None:
            nonlocal saved
            prepare()
            saved, run = self.unsaved, self.run
            state = {"requests": run.requests, "outcome": run.outcome, "detail": run.detail}
            self.writer.change(schema.runs, id=run.id, seen_at=time.time(), **state)

        await self.writer.flush(close_batch)
        self.unsaved -= saved

    def include(self, kind: Kind, key: str) -> None:
        """Make a stored row part of this crawl's feed."""
        self.writer.add(schema.members, chain=self.run.chain, kind=kind, key=key)

    def step(self, step: Event, page_key: str | None = None) -> None:
        self._steps += 1
        self.unsaved += 1
        self._last_step_at = max(self._last_step_at, time.time())
        encoded = encode_step(step, page_key)
        self.writer.add(schema.steps, run=self.run.id, number=self._steps, at=self._last_step_at, step=encoded)

    def site(self, site: Site, max_pages: int) -> None:
        is_sure = site.is_relevant or (site.pages > 0 and not site.is_undecided)
        (self.writer.put if is_sure else self.writer.offer)(
            schema.sites,
            site=site.name,
            url=site.entry.url,
            title=site.title,
            score=round(site.relevance, 4),
            relevant=site.is_relevant,
            found_by=site.found_by,
            via=site.via,
            status=site.status(max_pages),
            stop_rule=site.stop_rule(max_pages) if site.pages else None,
            detail="" if site.pages else site.detail,
            barrier=site.barrier,
            visits=site.requests,
            journal=self.run.journal,
        )
        self.include("site", site.name)

    def harvest(self, site: str, requests: int) -> None:
        """Note how many requests it took to find this deep site."""
        if site not in self._harvested:
            self._harvested.add(site)
            self.writer.add(schema.harvests, run=self.run.id, site=site, requests=requests)

    def page(self, item: PageItem, reading: Reading) -> str:
        page = reading.page
        key, is_listed = (digest(page.address.key), not reading.is_centre_only and "noindex" not in page.directives)
        row = {name: value for name, value in ItemAdapter(item).items() if name in schema.pages.c}
        row["fetched_at"] = seconds_of(item.fetched_at)
        self.writer.put(
            schema.pages,
            **row,
            key=key,
            state="live",
            misses=0,
            listed=is_listed,
            fingerprint=page.fingerprint,
            via=reading.visit.via,
            etag=_plain(page.headers.get("etag")),
            last_modified=_plain(page.headers.get("last-modified")),
            text=page.text if is_listed else "",
            links=encode_links(reading.links),
        )
        self.include("page", key)
        return key

    def form(self, form: Form, allowed: bool | None) -> str:
        """Store the form, unless it is a copy of one that this run has stored, and give its id."""
        key = self._known_forms.id_of(form)
        if key not in self._forms:
            self._forms.add(key)
            page = locate(form.url)
            verdict: dict[str, Any] = {"searchable": form.searchable, "role": form.role, "live": True}
            verdict |= {} if allowed is None else {"allowed": allowed}
            first_seen = {"page": digest(page.key), "definition": form.to_dict()}
            self.writer.put(schema.forms, key=key, site=page.site, **first_seen, **verdict)
            self.include("form", key)
        return key

    def drop_form(self, key: str) -> None:
        """The next copy of it that is seen brings it back."""
        self._forms.discard(key)
        self.writer.change(schema.forms, key=key, live=False)

    def document(self, item: DocumentItem) -> str:
        key = digest(locate(item.url).key)
        row = {name: value for name, value in ItemAdapter(item).items() if name in schema.documents.c}
        self.writer.add(schema.documents, key=key, **row)
        self.include("document", key)
        return key

    def record(self, item: RecordItem) -> str:
        row = {name: value for name, value in ItemAdapter(item).items() if name in schema.records.c}
        row["fetched_at"] = seconds_of(item.fetched_at)
        self.writer.put(schema.records, **row, key=item.id, form=item.form_id, is_whole=item.is_whole)
        self.include("record", item.id)
        return item.id

    def listing(self, form: str, listing: QueryProgress) -> None:
        self.writer.put(schema.queries, form=form, key=digest(listing.key), listing=listing.to_dict())

    def progress(self, collection: Collection, allowed: bool | None) -> None:
        progress = collection.progress() | {"run": self.run.id}
        verdict = {} if allowed is None else {"allowed": allowed}
        self.writer.change(schema.forms, key=collection.source.id, progress=progress, **verdict)

    def robots(self, origin: str, rules: str, fetched_at: float) -> None:
        where = {"journal": self.run.journal, "origin": origin, "site": locate(origin).site}
        self.writer.put(schema.robots, **where, rules=rules, fetched_at=fetched_at)

    def learned(self, model: dict[str, Any]) -> None:
        self.writer.change(schema.topics, id=self.run.topic, learned=model)


def _plain(header: str | None) -> str | None:
    return header if header and header.isascii() and header.isprintable() else None
