"""Which earlier run a new one continues, and with what budget."""

import pytest
from sqlalchemy import update

from smartcrawler.store.db import schema
from smartcrawler.store.state import runs

NO_SEEDS = {"seeds": []}


@pytest.fixture
def begin(database):
    def begin(role="locate", resume="auto", budget=100, arguments=NO_SEEDS, ends=None, spent=30, **options):
        """The run goes on unless it `ends` with an outcome, or as 'died'."""
        run = runs.begin(database, runs.Run(1, f"my_{role}", role, arguments, budget), resume, **options)
        ending = {"seen_at": 0} if ends == "died" else {"outcome": ends}
        with database.writing() as connection:
            connection.execute(update(schema.runs).where(schema.runs.c.id == run.id).values(requests=spent, **ending))
        return run

    return begin


@pytest.mark.parametrize(
    ("ends", "resume", "is_resumed", "budget"),
    [
        ("died", "auto", True, 70),
        ("shutdown", "auto", True, 70),
        ("closespider_itemcount", "auto", True, 70),
        ("shutdown", "false", False, 100),
        ("max_requests", "auto", False, 100),
        ("max_requests", "true", True, 100),
        ("finished", "true", True, 100),
        ("unreachable", "true", False, 100),
        (None, "true", False, 100),
    ],
)
def test_what_is_resumed(begin, ends, resume, is_resumed, budget):
    first, second = begin(ends=ends), begin(resume=resume)

    assert (second.is_resumed, second.budget) == (is_resumed, budget)
    assert (second.chain, second.journal) == (first.id if is_resumed else second.id,) * 2


def test_a_chain_spends_one_budget_until_it_is_given_another(begin):
    assert [begin(ends="died", budget=budget).budget for budget in (100, 100, 100, 500)] == [100, 70, 40, 500]


def test_other_arguments_are_another_crawl(begin):
    first = begin(ends="died")

    assert not begin(arguments={"seeds": ["a.org/"]}, ends="died").is_resumed
    assert begin().chain == first.id


def test_a_worker_joins_the_latest_journal_with_a_chain_of_its_own(begin, database):
    seeded = begin("explore", arguments={"seeds": ["a.org/"]}, ends="finished")
    assert runs.latest_journal(database, 1) == seeded.id
    old = begin(ends="finished")
    begin("explore", journal=old.id, ends="died")
    new = begin(ends="finished")
    begin(ends="unreachable")

    worker = begin("explore", journal=runs.latest_journal(database, 1))

    assert (worker.journal, worker.chain) == (new.id, worker.id)


def test_surface_runs_share_the_first_ones_pool(begin, database):
    first, second = begin("surface", shares_budget=True), begin("surface", budget=999, shares_budget=True)

    assert (second.journal, second.pool) == (first.id, None)
    assert [run.id for run in runs.peers(database, second)] == [first.id]
    assert sum(runs.draw_from_pool(database, run, 24)[0] for _ in range(40) for run in (first, second)) == 100
    assert runs.draw_from_pool(database, second, -5) == (-5, 5)


def test_an_interrupted_locator_goes_on_with_what_is_left_in_its_pool(begin, database):
    granted, _ = runs.draw_from_pool(database, begin(shares_budget=True, ends="died", spent=3), 10)

    assert (granted, begin(shares_budget=True).pool) == (10, 90)
