"""Feed rows from the database: for the end of a crawl, for a resumed one and for export."""

from collections import Counter
from collections.abc import Collection, Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import fields
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, Select, Table, func, or_, select
from sqlalchemy import Row as StoredRow

from smartcrawler.errors import NotFoundError
from smartcrawler.harvest.platforms.registry import platforms
from smartcrawler.harvest.progress import Progress
from smartcrawler.harvest.stopping import HAS_EVERYTHING
from smartcrawler.items import ITEM_CLASSES, TIMES, Kind, RecordItem, Row, timestamp
from smartcrawler.pages.urls import locate, without_keys
from smartcrawler.store.db.database import Database
from smartcrawler.store.db.derived import best_role, form_of, is_in_feed, is_relevant, is_searchable
from smartcrawler.store.db.progress import StoredProgress
from smartcrawler.store.db.schema import documents, forms, holdings, is_not_rejected, members, pages, records, sites
from smartcrawler.store.state.downloads import saved_files
from smartcrawler.store.state.topics import Topic
from smartcrawler.store.views.news import Change
from smartcrawler.table.metadata import files_of, metadata_of

_TABLES: dict[Kind, Table] = {"site": sites, "page": pages, "form": forms, "document": documents, "record": records}
_OF_A_RECORD = (
    *("common", "url", "site", "key", "form", "score", "title", "text", "data", "query", "retired"),
    *("fetched_at", "first_seen", "changed_at", "withdrawn_at"),
)
_FIELD_PARTS = ("name", "type", "label", "value", "options")

_of_site = (pages.c.topic == sites.c.topic, pages.c.site == sites.c.site, pages.c.state != "dead")
page_count = select(func.count()).where(*_of_site).scalar_subquery()
last_seen = select(func.max(pages.c.fetched_at)).where(*_of_site).scalar_subquery()
best_sites_first = ((is_relevant & is_searchable).desc(), sites.c.score.desc(), sites.c.site)
is_live_record = records.c.withdrawn_at.is_(None)
_of_form = (holdings.c.topic == forms.c.topic, holdings.c.form == forms.c.key)
record_count, retired_count = (
    func.coalesce(select(count).where(*_of_form).scalar_subquery(), 0) for count in holdings.c["live", "retired"]
)


class Selection(NamedTuple):
    """A part of a topic's rows. What is left empty leaves none out."""

    sites: Collection[str] = ()
    forms: Collection[str] = ()
    """The ids of forms, which stand for their databases."""
    since: float | None = None
    """It applies to records, which alone have a history."""
    change: Change | None = None
    """It applies to a table of records."""

    def conditions(self, table: Table, topic: Topic) -> Iterator[ColumnElement[bool]]:
        """A rejected site has only its own row, unless it is named."""
        if table is not sites and not (self.sites or self.forms):
            yield is_not_rejected(table)
        if self.sites:
            yield table.c.site.in_(self.sites)
        if self.forms:
            named = forms.alias()
            lead = func.coalesce(named.c.progress["whole", "progress", "same_as"].as_string(), named.c.key)
            chosen = select(lead).where(named.c.topic == topic.id, named.c.key.in_(self.forms))
            if table in (records, holdings, forms):
                key = forms.c.key if table is forms else table.c.form
                yield key.in_(chosen) | key.in_(self.forms)
            else:
                yield table.c.site.in_(chosen.with_only_columns(named.c.site))
        yield from self.by_time() if table is records else ()

    def by_time(self) -> Iterator[ColumnElement[bool]]:
        if self.since is not None:
            yield or_(*(records.c[name] >= self.since for name in ("first_seen", "changed_at", "withdrawn_at")))


def stored_rows(
    database: Database,
    topic: Topic,
    kinds: Collection[Kind],
    *,
    chain: int | None = None,
    only: Selection | None = None,
) -> Iterator[tuple[str, Row]]:
    """The topic's rows with their keys, optionally only those of one crawl or of a selection."""
    with database.reading() as connection:
        for kind, table in _TABLES.items():
            if kind not in kinds:
                continue
            key = table.c.site if table is sites else table.c.key
            found = feed_columns(kind).add_columns(key.label("row_key")).where(table.c.topic == topic.id)
            if chain:
                in_feed = select(members.c.key).where(members.c.chain == chain, members.c.kind == kind)
                found = found.where(is_in_feed(chain) if table is records else key.in_(in_feed))
            found = found.where(*(only or Selection()).conditions(table, topic))
            for batch in connection.execute(found, execution_options={"yield_per": 500}).partitions():
                items = (
                    record_items(connection, topic, batch)
                    if table is records
                    else (_item(kind, topic, x) for x in batch)
                )
                yield from zip((row[-1] for row in batch), items, strict=True)


def check_selection(database: Database, topic: Topic, only: Selection) -> None:
    """Raise NotFoundError if it names a site or a form of which nothing is stored."""

    def has_rows(tables: Iterable[Table], part: Selection) -> bool:
        found = (select(x.c.topic).where(x.c.topic == topic.id, *part.conditions(x, topic)).limit(1) for x in tables)
        with database.reading() as connection:
            return any(connection.scalar(each) is not None for each in found)

    for site in only.sites:
        if not has_rows((sites, pages, forms, documents, holdings), Selection([site])):
            raise NotFoundError(f"no row is stored for the site {site}; a port is part of a site's name")
    for form in only.forms:
        if not has_rows((forms, holdings), Selection((), [form])):
            raise NotFoundError(f"no form has the id {form}; the list of databases has each one's form_id")


def has_other_records(database: Database, topic: Topic, chain: int, keys: Container[str]) -> bool:
    """Whether a crawl's feed has any record besides these."""
    with database.reading() as connection:
        own = select(records.c.key).where(records.c.topic == topic.id, is_in_feed(chain))
        return any(key not in keys for key in connection.scalars(own, execution_options={"yield_per": 5000}))


def shown_progress(stored: Any) -> Progress | None:
    """Return the progress of a form's whole harvest, or else of its last question, from its column."""
    return StoredProgress.from_json(stored).shown


def form_values(row: Mapping[Any, Any]) -> dict[str, Any]:
    """The feed's fields for a row of the forms table that has its record count. They show no API key."""
    form, progress = form_of(row), shown_progress(row["progress"])
    total = progress and progress.estimated_total
    if (
        progress and total is not None and total < row["records"]
    ):  # records of earlier harvests, which may or may not be gone
        total = row["records"] if progress.stop_reason in HAS_EVERYTHING else None
    return {
        "url": without_keys(form.url),
        "site": row["site"],
        "id": row["key"],
        "searchable": row["searchable"],
        "confidence": round(form.confidence, 4),
        "role": row["role"],
        "allowed": row["allowed"],
        "method": form.method,
        "action": without_keys(form.action),
        "query_field": form.query_field,
        "fields": [{part: getattr(field, part) for part in _FIELD_PARTS} for field in form.fields],
        "template": without_keys(form.template) if form.searchable and form.template else None,
        "records": row["records"] if progress else None,
        "estimated_total": total,
        "protocol": "json" if progress and progress.state.memory.reads_json else form.protocol,
        "platform": form.platform or None,
        "reason": form.reason,
        "stop_reason": progress and progress.stop_reason,
        "same_as": progress and progress.same_as,
    }


def one_for_each_database(forms: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
    """Leave out the form rows that are further routes to a database."""
    leads = leads_of(forms)
    return [form for form in forms if leads[form["id"]] == form["id"]]


def leads_of(forms: Sequence[dict[str, Any]]) -> dict[str, str]:
    """Map each form row's id to that of the form under which its database is shown.

    Known software shows which forms are routes to one database before any harvest.
    """
    ids = {form["id"] for form in forms}
    of_catalogue: dict[object, str] = {}
    leads: dict[str, str] = {}
    for form in sorted(forms, key=lambda form: (not form["stop_reason"], form["protocol"] == "html")):
        is_route = form["platform"] and not (form["protocol"] != "html" and platforms()[form["protocol"]].holds_rows)
        catalogue = (form["url"], form["platform"]) if is_route else form["id"]
        if form["same_as"] not in ids:
            lead = of_catalogue.setdefault(catalogue, form["id"])
            leads[form["id"]] = form["id"] if form["stop_reason"] else lead
    return {form["id"]: leads.get(form["id"]) or leads.get(form["same_as"], form["same_as"]) for form in forms}


def names_within_sites(forms: Sequence[dict[str, Any]]) -> dict[str, str]:
    """Name each database that shares its site with others, by its table or else its address. Others get ""."""
    on_site = Counter(form["site"] for form in forms)
    return {
        form["id"]: (form["table"] or locate(form["action"]).path) if on_site[form["site"]] > 1 else ""
        for form in forms
    }


def table_of(row: Mapping[Any, Any]) -> str:
    """Return the name of the table, layer or set that a row of the forms table stands for, if it is one."""
    return str(row["definition"]["text"]) if row["definition"].get("collection") else ""


def feed_columns(kind: Kind) -> Select[Any]:
    table = _TABLES[kind]
    shown: list[ColumnElement[Any]] = [table.c[f.name] for f in fields(ITEM_CLASSES[kind]) if f.name in table.c]
    match kind:
        case "site":
            derived = {"relevant": is_relevant, "searchable": is_searchable, "pages": page_count}
            derived |= {"role": best_role, "last_seen": last_seen}
            shown = [column for column in shown if column.name not in derived]
            return select(*shown, *(value.label(name) for name, value in derived.items())).order_by(*best_sites_first)
        case "page":
            return select(*shown).where(pages.c.state != "dead").order_by(pages.c.number)
        case "form":
            return select(forms, record_count.label("records")).where(forms.c.live).order_by(forms.c.site, forms.c.key)
        case "document":
            return select(*shown).order_by(documents.c.url)
        case "record":
            return select(*records.c[_OF_A_RECORD]).order_by(records.c.number)


def record_items(connection: Connection, topic: Topic, rows: Sequence[Sequence[Any]]) -> Iterator[Row]:
    """Make items of rows that begin with the feed's columns for a record, with the paths of their downloaded files."""
    saved = saved_files(connection, (file["url"] for row in rows for file in row[0].get("files", ())), topic.id)
    known = {url: file._asdict() for url, file in saved.items()}
    for common, url, site, key, form, score, title, text, data, query, retired, *times in rows:
        fetched_at, first_seen, changed_at, withdrawn_at = times[:4]
        yield RecordItem(
            keyword=topic.keyword,
            url=url,
            site=site,
            id=key,
            form_id=form,
            score=score,
            title=title,
            text=text,
            data=data,
            query=query,
            fetched_at=timestamp(fetched_at),
            first_seen=timestamp(first_seen),
            changed_at=None if changed_at is None else timestamp(changed_at),
            withdrawn_at=None if withdrawn_at is None else timestamp(withdrawn_at),
            retired=retired,
            metadata=metadata_of(common),
            files=files_of(common, known),
        )


def _item(kind: Kind, topic: Topic, row: StoredRow[*tuple[Any, ...]]) -> Row:
    values = row._asdict()
    del values["row_key"]
    values |= {name: timestamp(values[name]) for name in TIMES if values.get(name) is not None}
    if kind == "site":
        values |= {"reasons": values["reasons"] or [], "url": without_keys(values["url"])}
    return ITEM_CLASSES[kind](kind=kind, keyword=topic.keyword, **(form_values(values) if kind == "form" else values))
