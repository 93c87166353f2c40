"""The stored forms to which a search can be sent."""

from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import exists, func, select

from smartcrawler.forms.endpoint import Endpoint
from smartcrawler.forms.model import Form
from smartcrawler.harvest.progress import Progress
from smartcrawler.store.db.database import Database
from smartcrawler.store.db.derived import form_of, is_wanted, site_of_form
from smartcrawler.store.db.schema import forms, sites, trusted_sites
from smartcrawler.store.views.rows import shown_progress

_FAILURES = ("errors", "robots", "login", "unreadable")  # of an endpoint, for which its site's form is taken


class StoredSource(NamedTuple):
    key: str
    site: str
    title: str
    form: Form
    standing: float | None
    progress: Progress | None
    is_seed: bool
    is_trusted: bool

    @property
    def takes_words(self) -> bool:
        has_failed = self.progress is not None and self.progress.state.own_reason in _FAILURES
        return bool(self.form.query_field) and not (isinstance(self.form, Endpoint) and has_failed)


def sources_of(database: Database, topics: Collection[int], only: Collection[str] = ()) -> list[StoredSource]:
    """Each site's best form: databases first, then the most trusted. It takes words if any of the site's does."""
    is_html = func.coalesce(forms.c.definition["protocol"].as_string(), "html") == "html"
    is_trusted = exists().where(trusted_sites.c.topic == forms.c.topic, trusted_sites.c.site == forms.c.site)
    found = select(forms, sites.c.title, (sites.c.found_by == "seed").label("is_seed"), is_trusted.label("is_trusted"))
    found = found.select_from(forms.join(sites, site_of_form))
    found = found.where(forms.c.searchable, forms.c.live, is_wanted, forms.c.topic.in_(topics))
    found = found.where(forms.c.site.in_(only)) if only else found
    order = (forms.c.role, forms.c.standing.desc().nulls_last(), is_html, sites.c.score.desc())
    with database.reading() as connection:
        rows = connection.execute(found.order_by(*order)).all()
    best: dict[str, StoredSource] = {}
    for row in rows:
        if not ((earlier := best.get(row.site)) and earlier.takes_words):
            form, progress = form_of(row._asdict()), shown_progress(row.progress)
            source = StoredSource(
                row.key, row.site, row.title, form, row.standing, progress, row.is_seed, row.is_trusted
            )
            best[row.site] = source if source.takes_words or not earlier else earlier
    return list(best.values())
