"""The addresses that the user has given, and why some have led to no database."""

from sqlalchemy import select

from smartcrawler.forms.endpoint import stored_form
from smartcrawler.pages.barriers import BARRIERS
from smartcrawler.pages.urls import site_of
from smartcrawler.ranking.events import MOVED_TO
from smartcrawler.store.db.database import Database
from smartcrawler.store.db.derived import is_searchable
from smartcrawler.store.db.schema import forms, sites
from smartcrawler.store.state.runs import runs_of
from smartcrawler.store.state.topics import Topic
from smartcrawler.store.views.crawl import SITE_COLUMNS
from smartcrawler.store.views.report import Data
from smartcrawler.store.views.rows import page_count

_UNMET = {"status": None, "detail": "", "verdict": None, "barrier": None, "searchable": False, "pages": 0}


def fruitless_addresses(database: Database, topic: Topic) -> list[Data]:
    """Return the addresses that the user has given and that have led to no database, each with its site's row.

    A page that was given to start a search from need not have one, so it counts only if it could not be read.
    """
    given = {
        site_of(seed): (seed, run.role)
        for run in sorted(runs_of(database, topic.id), key=lambda run: run.role == "surface")
        for seed in run.call.get("arguments", {}).get("seeds", ())
        if run.role in ("locate", "explore", "surface")
    }
    found = select(*SITE_COLUMNS, sites.c.barrier, is_searchable.label("searchable"), page_count.label("pages"))
    with database.reading() as connection:
        rows = connection.execute(found.where(sites.c.topic == topic.id)).mappings() if given else ()
        stored: dict[str | None, Data] = {row["site"]: dict(row) for row in rows}
        others = select(forms.c.site, forms.c.definition).where(forms.c.topic == topic.id, ~forms.c.searchable)
        with_login = {x.site for x in connection.execute(others) if _has_password(x.definition)} if given else ()
    fruitless = []
    for site, (seed, role) in given.items():
        row = stored.get(site, _UNMET | {"site": site})
        row = stored.get(row["detail"].removeprefix(MOVED_TO), row)
        if row["verdict"] == "rejected" or not (row["searchable"] or (row["pages"] and role != "surface")):
            fruitless.append(row | {"address": seed, "has_login": row["site"] in with_login})
    return fruitless


def _has_password(form: Data) -> bool:
    return any(field.type == "password" for field in stored_form(form).fields)


def why_fruitless(site: Data) -> str:
    """Say why a site has given no database."""
    if site["verdict"] == "rejected":
        return "you have rejected its site"
    if site["barrier"]:
        return BARRIERS[site["barrier"]]
    if site["pages"]:
        return (
            "it shows a login, and no search form"
            if site.get("has_login")
            else "no search form or list of records was found"
        )
    return f"it could not be read: {site['detail']}" if site["detail"] else "it has not been read yet"
