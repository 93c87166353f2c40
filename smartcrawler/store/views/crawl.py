"""How a topic's crawls went: its runs, its harvest curve and its sites."""

from collections.abc import Container

from sqlalchemy import select

from smartcrawler.forms.endpoint import stored_form
from smartcrawler.items import exact_timestamp
from smartcrawler.pages.barriers import BARRIERS
from smartcrawler.pages.urls import site_of
from smartcrawler.pages.words import fold, unaccented
from smartcrawler.ranking.events import MOVED_TO
from smartcrawler.store.db.database import Database
from smartcrawler.store.db.derived import best_role, is_relevant, is_searchable
from smartcrawler.store.db.schema import forms, harvests, sites
from smartcrawler.store.state.runs import runs_of
from smartcrawler.store.state.sources import run_outlook
from smartcrawler.store.state.topics import Topic
from smartcrawler.store.views.outcomes import outlook_state, run_state
from smartcrawler.store.views.report import Data
from smartcrawler.store.views.rows import best_sites_first, page_count

SITE_COLUMNS = [
    *(sites.c[name] for name in ("site", "url", "title", "score", "found_by", "status", "stop_rule", "detail")),
    *(sites.c[name] for name in ("verdict", "note", "vetted_at")),
    is_relevant.label("relevant"),
    best_role.label("role"),
]

_UNMET = {"status": None, "detail": "", "verdict": None, "barrier": None, "searchable": False, "pages": 0}


def run_states(database: Database, topic: Topic, under_way: Container[int] = ()) -> list[Data]:
    """Return the state of each run, newest first. `earlier` is what the runs that it resumes have spent.

    The runs that are known to be `under_way` have not ended, however long they have been silent.
    """
    states = []
    for run in runs_of(database, topic.id):
        has_ended = not (run.is_alive or (run.id in under_way and not run.outcome))
        own = {"has_trouble": bool(run.detail), "earlier": max(run.max_requests - run.budget, 0)}
        own |= {"is_silent": has_ended and run.may_go_on}
        outlook = outlook_state(None if has_ended else run_outlook(database, run))
        states.append(run_state(run, has_ended=has_ended) | outlook | own)
    return states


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


def harvest_curve(database: Database, topic: Topic) -> list[tuple[int, int]]:
    """Return the count of today's deep sites against the requests spent on exploring, over all runs.

    A site that no run has noted as deep, such as one that the user has accepted, counts at the end.
    """
    deep = select(sites.c.site).where(sites.c.topic == topic.id, is_relevant, is_searchable)
    exploring = [run for run in reversed(runs_of(database, topic.id)) if run.role in ("locate", "explore")]
    found_at: dict[str, int] = {}
    spent = 0
    with database.reading() as connection:
        for run in exploring:
            noted = select(harvests.c.site, harvests.c.requests).where(harvests.c.run == run.id)
            for site, requests in connection.execute(noted):
                found_at.setdefault(site, spent + requests)
            spent += run.requests
        end = max(spent, *found_at.values(), 1)
        times = sorted(found_at.get(site, end) for site in connection.scalars(deep))
    return [(0, 0), *((requests, count) for count, requests in enumerate(times, 1)), (end, len(times))]


def site_rows(database: Database, topic: Topic) -> list[Data]:
    """Return a row for every site that has been named, the deep sites first."""
    found = select(*SITE_COLUMNS, is_searchable.label("searchable"), page_count.label("pages"), sites.c.visits)
    with database.reading() as connection:
        rows = connection.execute(found.where(sites.c.topic == topic.id).order_by(*best_sites_first))
        return [{**row, "vetted_at": exact_timestamp(row["vetted_at"])} for row in rows.mappings()]


def sites_named(database: Database, words: str) -> list[str]:
    """Return the sites, of any topic, that have all these words in their title or their name."""
    wanted = unaccented(fold(words)).split()
    with database.reading() as connection:
        rows = connection.execute(select(sites.c.site, sites.c.title).where(sites.c.visits > 0))
        return sorted({x.site for x in rows if all(word in unaccented(fold(" ".join(x))) for word in wanted)})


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
