"""What one run writes to the database."""

import time
from collections.abc import Callable, Iterable, Mapping
from copy import deepcopy
from dataclasses import fields
from functools import cache
from typing import Any, NamedTuple

from sqlalchemy import Table

from smartcrawler.compat import zstd
from smartcrawler.forms.copies import KnownForms
from smartcrawler.forms.model import Form, Role
from smartcrawler.harvest.listing import ResultList
from smartcrawler.harvest.probe import Answered, Trial
from smartcrawler.items import ITEM_CLASSES, TIMES, DocumentItem, Kind, PageItem, Reading, RecordItem, Row, seconds_of
from smartcrawler.pages.barriers import Barrier
from smartcrawler.pages.urls import Address, locate
from smartcrawler.ranking.events import Event
from smartcrawler.ranking.revisits import History
from smartcrawler.ranking.site import RELEVANT, Site
from smartcrawler.store.db import schema
from smartcrawler.store.db.database import Database
from smartcrawler.store.db.progress import StoredProgress, as_json
from smartcrawler.store.db.record_writes import RecordRow
from smartcrawler.store.db.schema import digest, encoded
from smartcrawler.store.db.writer import Writer
from smartcrawler.store.state.downloads import Saved
from smartcrawler.store.state.forms import key_of, stored_forms
from smartcrawler.store.state.journal import encode_event, encode_links
from smartcrawler.store.state.runs import Run
from smartcrawler.store.state.sites import unread_seed
from smartcrawler.store.state.verdicts import encode_sample
from smartcrawler.table.metadata import Common, CommonFields


class Provenance(NamedTuple):
    """What is stored of a record besides its feed row. The schema explains the names."""

    source: str
    own_key: str | None
    fingerprint: str | None
    is_whole: bool
    harvest: int | None
    common: Common
    is_for_feed: bool
    """Whether the record joins the feed; this is no column. A refresh stores a restated record without reporting it."""


class Recorder:
    """Turns what a run finds into rows, which wait until the next flush."""

    def __init__(self, database: Database, run: Run) -> None:
        self.run = run
        self._writer = Writer(database, run.topic)
        self.unsaved = 0
        """How many replies a crash would lose."""
        self.events = 0
        """How many events this run has added to the journal."""
        self._last_event_at = 0.0
        self._discovered: set[str] = set()
        self._forms: set[str] = set()
        self._known_forms = KnownForms()
        self.proven_roles: dict[str, Role | None] = {}
        """The roles that probes have settled, by the ids of their forms."""
        self._evidence: dict[str, tuple[Role, str]] = {}

    def load_forms(self, only: list[str] | None = None) -> None:
        """Learn the stored forms, optionally only some sites', so that their copies are known as such."""
        for stored in stored_forms(self._writer.database, self.run.topic, only):
            self._known_forms.add(stored.key, stored.form)
            if stored.is_proven and stored.is_live:
                self.proven_roles[stored.key] = stored.form.role

    async def flush(self, prepare: Callable[[], None]) -> None:
        """Commit what waits, with what `prepare` adds at the last moment and the run's own state."""
        saved = 0

        def close_batch() -> None:
            nonlocal saved
            prepare()
            saved, run = self.unsaved, self.run
            state = {"requests": run.requests, "outcome": run.outcome, "detail": run.detail}
            self._writer.change(schema.runs, id=run.id, seen_at=time.time(), **state)

        await self._writer.flush(close_batch)
        self.unsaved -= saved

    def include(self, kind: Kind, key: str) -> None:
        """Make a stored row part of this crawl's feed."""
        self._writer.add(schema.members, chain=self.run.chain, kind=kind, key=key)

    def include_records(self, ids: Iterable[str]) -> None:
        """Make records part of this crawl's feed, once they are stored."""
        self._writer.records.set_feed(ids, self.run.chain, is_in=True)

    def exclude_records(self, ids: Iterable[str]) -> None:
        self._writer.records.set_feed(ids, self.run.chain, is_in=False)

    def event(self, event: Event, page_key: str | None = None) -> None:
        """Add an event to the journal."""
        self.events += 1
        self.unsaved += 1
        self._last_event_at = max(self._last_event_at, time.time())
        encoded = encode_event(event, page_key)
        self._writer.add(schema.steps, run=self.run.id, number=self.events, at=self._last_event_at, step=encoded)

    def snapshot(self, signature: str, state: bytes) -> None:
        self._writer.put(schema.snapshots, chain=self.run.chain, signature=signature, state=state)

    def site(self, site: Site, max_pages: int, reasons: list[str]) -> None:
        is_sure = site.score >= RELEVANT or (site.pages > 0 and not site.is_undecided)
        (self._writer.put if is_sure else self._writer.offer)(
            schema.sites,
            site=site.name,
            url=site.entry.url,
            title=site.title,
            score=round(site.score, 4),
            relevant=site.pages > 0 and site.score >= RELEVANT,
            general=site.is_general,
            reasons=reasons,
            sample=encode_sample(site.text) if site.text else None,
            first_seen=time.time(),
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
        for key, form in site.forms.by_id.items():
            found = site.forms.role_of(form), site.forms.reason_for(form)
            is_news = self._evidence[key] != found if key in self._evidence else found[1]
            if is_news and not (form.proven or key in self.proven_roles):
                self._evidence[key] = found
                self._writer.change(schema.forms, key=key, role=found[0], evidence=found[1])

    def unvisited_seed(self, address: Address) -> None:
        """Store the site of a seed that is a template. Only its search is visited."""
        self._writer.add(schema.sites, **unread_seed(address, self.run.journal) | {"status": "explored", "visits": 1})
        self._writer.change(schema.sites, site=address.site, found_by="seed")

    def barrier(self, site: str, barrier: Barrier) -> None:
        self._writer.change(schema.sites, site=site, barrier=barrier)

    def discovery(self, site: str, requests: int) -> None:
        """Note how many requests it took to find this deep site."""
        if site not in self._discovered:
            self._discovered.add(site)
            self._writer.add(schema.harvests, run=self.run.id, site=site, requests=requests)

    def page(self, item: PageItem, reading: Reading) -> str:
        page = reading.page
        key, is_listed = (digest(page.address.key), not reading.is_centre_only and "noindex" not in page.directives)
        row = _values_of(item, schema.pages)
        self._writer.put(
            schema.pages,
            **row,
            key=key,
            state="live",
            misses=0,
            listed=is_listed,
            fingerprint=page.fingerprint,
            via=reading.via,
            etag=_plain(page.headers.get("etag")),
            last_modified=_plain(page.headers.get("last-modified")),
            text=page.text if is_listed else "",
            links=encode_links(reading.links),
        )
        self.include("page", key)
        return key

    def page_checked(self, key: str, at: float, history: History) -> None:
        self._writer.change(schema.pages, key=key, fetched_at=at, history=history.log_likelihoods, misses=0)

    def page_missed(self, key: str, misses: int) -> None:
        self._writer.change(schema.pages, key=key, misses=misses)

    def page_died(self, key: str) -> None:
        self._writer.change(schema.pages, key=key, state="dead", listed=False, text="", snippet="")

    def form(self, form: Form, allowed: bool | None) -> str:
        """Store a form, unless it is a copy of one that this run has stored, and return its id."""
        key = self._known_forms.id_of(form)
        if key not in self._forms:
            self._forms.add(key)
            page = locate(form.url)
            verdict: dict[str, Any] = {"searchable": form.searchable, "role": form.role, "live": True}
            verdict |= {} if allowed is None else {"allowed": allowed}
            first_seen = {"page": digest(page.key), "definition": form.to_dict(), "evidence": None, "is_proven": False}
            self._writer.put(schema.forms, key=key, site=page.site, **first_seen, **verdict)
            self.include("form", key)
        return key

    def trial(self, form: str, trial: Trial) -> None:
        self.proven_roles[form] = trial.role
        counts = {"size": trial.size, "matches": trial.matches}
        self._writer.change(schema.forms, key=form, role=trial.role, evidence=trial.reason, is_proven=True, **counts)

    def probe_reply(self, form: str, answered: Answered) -> None:
        query, request, reply = answered
        content = {"content_type": _plain(reply.headers.get("content-type")) or "", "body": zstd.compress(reply.body)}
        self._writer.put(
            schema.probes, form=form, key=key_of(request), query=query, url=reply.url, fetched_at=time.time(), **content
        )

    def drop_form(self, key: str) -> None:
        """Mark a form as gone. The next copy of it that is seen brings it back."""
        self._forms.discard(key)
        self._writer.change(schema.forms, key=key, live=False)

    def document(self, item: DocumentItem) -> str:
        key = digest(locate(item.url).key)
        row = _values_of(item, schema.documents)
        self._writer.add(schema.documents, key=key, **row)
        self.include("document", key)
        return key

    def record(self, item: RecordItem, provenance: Provenance, *, is_processed: bool) -> None:
        """Store a record. One that answers a question keeps the harvest that it belongs to."""
        source, own_key, fingerprint, is_whole, harvest, common, is_for_feed = provenance
        given = _values_of(item, schema.records)
        given["data"] = encoded(item.data)
        self._writer.records.put(
            RecordRow(
                topic=self.run.topic,
                key=item.id,
                form=item.form_id,
                harvest=harvest,
                common=encoded(common),
                is_whole=is_whole,
                is_processed=is_processed,
                source=source,
                own_key=own_key,
                fingerprint=fingerprint,
                **given,
            )
        )
        if is_for_feed:
            self.include_records([item.id])

    def conventions(self, source: str, site: str, reader: CommonFields, *, are_new: bool) -> None:
        """Store how a source's columns are read. If that is new to its stored records, they will be read again."""
        known = {"source": source, "votes": deepcopy(reader.conventions.votes), "declared": reader.declared}
        self._writer.add(schema.conventions, **known, site=site, is_applied=True)
        self._writer.change(schema.conventions, **known, **({"is_applied": False} if are_new else {}))

    def download(self, url: str, site: str, file: Saved) -> None:
        self._writer.put(schema.downloads, key=digest(url), site=site, **file._asdict())

    def record_listed(self, key: str, harvest: int | None, **changes: Any) -> None:
        """Note that a source still has a record, whose stored content stays."""
        if values := changes if harvest is None else changes | {"harvest": harvest}:
            self._writer.records.change([key], **values)

    def withdraw_records(self, keys: Iterable[str], at: float) -> None:
        self._writer.records.change(keys, withdrawn_at=at)
        if self.run.role == "refresh":
            self.include_records(keys)

    def drop_records(self, keys: Iterable[str]) -> None:
        self._writer.records.remove(keys)

    def move_records(self, keys: Iterable[str], form: str) -> None:
        self._writer.records.change(keys, form=form)

    def checkpoints(self, form: str, harvest: int, lists: Mapping[str, ResultList]) -> None:
        for key, listing in lists.items():
            self._writer.put(schema.queries, form=form, key=digest(key), listing=as_json(listing), harvest=harvest)

    def progress(self, form: str, stored: StoredProgress, allowed: bool | None) -> None:
        verdict = {} if allowed is None else {"allowed": allowed}
        self._writer.change(schema.forms, key=form, progress=as_json(stored), **verdict)

    def robots(self, origin: str, rules: str, fetched_at: float) -> None:
        where = {"journal": self.run.journal, "origin": origin, "site": locate(origin).site}
        self._writer.put(schema.robots, **where, rules=rules, fetched_at=fetched_at)

    def learned(self, model: dict[str, Any]) -> None:
        self._writer.change(schema.topics, id=self.run.topic, learned=model)


def _values_of(item: Row, table: Table) -> dict[str, Any]:
    """Copy and check the item's fields that the table has, so that a bad value fails its row and not a whole batch."""
    kinds, times = _columns(item.kind, table)
    given = vars(item)
    values = {name: given[name] for name in kinds}
    if not all(map(isinstance, values.values(), kinds.values())):
        name = next(name for name in kinds if not isinstance(values[name], kinds[name]))
        raise TypeError(
            f"cannot store {values[name]!r:.40} as a {item.kind}'s {name}, which must be {kinds[name][0].__name__}"
        )
    for name, is_optional in times.items():
        values[name] = None if given[name] is None and is_optional else seconds_of(given[name])
    return values


@cache
def _columns(kind: Kind, table: Table) -> tuple[dict[str, tuple[type, ...]], dict[str, bool]]:
    """Return the types of the fields that the table has, and apart from them whether each time may be missing."""
    columns = [table.c[field.name] for field in fields(ITEM_CLASSES[kind]) if field.name in table.c]
    kinds = {x.name: dict if x.name == "data" else x.type.python_type for x in columns if x.name not in TIMES}
    return (
        {name: (float, int) if own is float else (own,) for name, own in kinds.items()},
        {column.name: bool(column.nullable) for column in columns if column.name in TIMES},
    )


def _plain(header: str | None) -> str | None:
    return header if header and header.isascii() and header.isprintable() else None
