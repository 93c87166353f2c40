"""The stored databases to which a search can be sent."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from itertools import zip_longest
from typing import Any, NamedTuple

from sqlalchemy import RowMapping, exists, func, select

from smartcrawler.forms.endpoint import Endpoint
from smartcrawler.forms.model import Form
from smartcrawler.harvest.progress import Progress
from smartcrawler.store.db.database import Database
from smartcrawler.store.db.derived import form_of, is_wanted, site_of_form
from smartcrawler.store.db.schema import forms, sites, trusted_sites
from smartcrawler.store.views.rows import (
    form_values,
    leads_of,
    names_within_sites,
    record_count,
    shown_progress,
    table_of,
)

_FAILURES = ("errors", "robots", "login", "unreadable")  # of an endpoint, for which its site's form is taken


class StoredSource(NamedTuple):
    """A database, with the one of its forms that is best asked."""

    key: str
    site: str
    title: str
    form: Form
    standing: float | None
    progress: Progress | None
    is_seed: bool
    is_trusted: bool
    form_id: str = ""
    estimated_total: int | None = None
    routes: Sequence[Form] = ()
    """The database's id and size, and all of its forms."""
    is_on_topic: bool = True
    """Whether it belongs to a topic that the query is about."""

    @property
    def takes_words(self) -> bool:
        has_failed = self.progress is not None and self.progress.state.own_reason in _FAILURES
        return bool(self.form.query_field) and not (isinstance(self.form, Endpoint) and has_failed)


def sources_of(database: Database, topics: Collection[int], only: Collection[str] = ()) -> list[StoredSource]:
    """Return each database once: the most trusted first, and every site's largest before any site's second.

    The search of a site's own pages counts only if that site has no database that takes words.
    """
    is_html = func.coalesce(forms.c.definition["protocol"].as_string(), "html") == "html"
    is_trusted = exists().where(trusted_sites.c.topic == forms.c.topic, trusted_sites.c.site == forms.c.site)
    found = select(forms, sites.c.title, (sites.c.found_by == "seed").label("is_seed"), is_trusted.label("is_trusted"))
    found = found.add_columns(record_count.label("records")).select_from(forms.join(sites, site_of_form))
    found = found.where(forms.c.searchable, forms.c.live, is_wanted, forms.c.topic.in_(topics))
    found = found.where(forms.c.site.in_(only)) if only else found
    order = (forms.c.role, forms.c.standing.desc().nulls_last(), record_count.desc(), is_html, sites.c.score.desc())
    rows: dict[str, RowMapping] = {}
    with database.reading() as connection:
        for row in connection.execute(found.order_by(*order, forms.c.key)).mappings():
            rows.setdefault(row["key"], row)  # several topics may have it
    by_site = defaultdict[str, list[RowMapping]](list)
    for row in rows.values():
        by_site[row["site"]].append(row)
    return [source for turn in zip_longest(*map(_databases_of_site, by_site.values())) for source in turn if source]


def _databases_of_site(rows: list[RowMapping]) -> list[StoredSource]:
    values: dict[str, dict[str, Any]] = {row["key"]: form_values(row) | {"table": table_of(row)} for row in rows}
    leads, routes = leads_of(list(values.values())), defaultdict[str, list[StoredSource]](list)
    for row in rows:
        own = (row["standing"], shown_progress(row["progress"]), row["is_seed"], row["is_trusted"])
        routes[leads[row["key"]]].append(StoredSource(row["key"], row["site"], row["title"], form_of(row), *own))
    best = {lead: next((each for each in its if each.takes_words), its[0]) for lead, its in routes.items()}
    if any(each.takes_words and each.form.role == "database" for each in best.values()):
        best = {lead: each for lead, each in best.items() if each.form.role == "database"}
    names = names_within_sites([values[lead] for lead in best])
    return [
        each._replace(
            title=": ".join(filter(None, (each.title, names[lead]))),
            form_id=lead,
            estimated_total=values[lead]["estimated_total"],
            routes=[route.form for route in routes[lead]],
        )
        for lead, each in best.items()
    ]
