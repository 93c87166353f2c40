"""How a topic's crawls went: its runs, its harvest curve and its sites."""

from collections.abc import Container

from sqlalchemy import select

from smartcrawler.items import exact_timestamp
from smartcrawler.pages.words import fold, unaccented
from smartcrawler.store.db.database import Database
from smartcrawler.store.db.derived import best_role, is_relevant, is_searchable
from smartcrawler.store.db.schema import harvests, sites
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
