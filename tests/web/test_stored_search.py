"""Searching what is stored, with the same results on both databases."""

import pytest

from smartcrawler.errors import BadInputError
from smartcrawler.search.stored import stored_results
from smartcrawler.store.db import fulltext
from tests.support.sites import word

pytestmark = pytest.mark.usefixtures("on_each_database")

TITLES = [
    "Rüppell's vulture",
    "São Tomé ibis",
    "Heron/egret",
    "The Who",
    "Ringed at www.example.org",
    "Owl—barn",
    "白鹭",
]
FOUND = {
    "ruppell": 0,
    "RÜPPELL’S": 0,
    "sao tome": 1,
    "egrets": 2,
    "heron/egret": 2,
    "the who": 3,
    "example": 4,
    "barn": 5,
    "白鹭": 6,
}


def titles(stored, query, **options):
    return [record["title"] for record in stored_results(stored.database, query, **options)["records"]]


def test_accents_marks_and_small_words_hide_nothing(stored):
    stored.records("a.test", [{"title": title, "text": ""} for title in TITLES])

    assert {query: titles(stored, query) for query in FOUND} == {query: [TITLES[n]] for query, n in FOUND.items()}
    assert titles(stored, "egret/heron") == []


def test_every_match_can_be_reached_once_and_an_exact_title_comes_first(stored, monkeypatch):
    monkeypatch.setattr(fulltext, "BLOCK", 40)
    rows = [{"title": "Heron"}, *({"title": f"Heron {n}"} for n in range(130))]
    rows += [{"title": f"Ring {n}", "text": "a heron " * (n % 7 + 1)} for n in range(135)]
    stored.records("a.test", rows)
    stored.records("a.test", rows[:100], keyword="waders")

    pages = [stored_results(stored.database, "heron", limit=25)]
    while pages[-1]["next_page"]:
        pages.append(stored_results(stored.database, "heron", limit=25, page=pages[-1]["next_page"]))

    listed = [record["title"] for page in pages for record in page["records"]]
    assert listed[0] == "Heron"
    assert sorted(listed) == sorted(row["title"] for row in rows)
    assert (pages[0]["at_least"], pages[-1]["at_least"], pages[-1]["counts"]["records"]) == (["records"], [], 266)


def test_only_true_copies_are_folded(stored):
    specimens = [{"title": "Grey heron", "text": f"Grey heron, skin, taken in Kent in {1920 + n}"} for n in range(5)]
    stored.records("a.test", specimens)
    stored.records("b.test", [specimens[3], {"title": "Grey heron", "text": "Grey heron, skin, taken in Kent in 1888"}])
    stored.records("c.test", [{"title": "Grey heron"}])

    found = stored_results(stored.database, "heron")

    assert found["counts"]["records"] == 7
    assert ["1923" in record["snippet"] for record in found["records"] if record["also_at"]] == [True]
    assert found["sites"] == ["a.test", "b.test", "c.test"]
    assert len(titles(stored, "heron", only=["b.test"])) == 2


def test_a_slip_gets_a_suggestion_unless_it_has_matches(stored):
    stored.records("a.test", [{"title": "The bard of Avon"}])

    suggested = {
        query: stored_results(stored.database, query)["suggestion"] for query in ("birf", "brd", "brid", "bard", "newt")
    }

    assert suggested == {"birf": "bird", "brd": "bird", "brid": "bird", "bard": None, "newt": None}


def test_every_word_of_a_long_query_counts(stored):
    many = " ".join(map(word, range(140)))
    stored.records("a.test", [{"title": "Owl", "text": f"{many} owl"}, {"title": "Tern", "text": f"{many} tern"}])

    assert titles(stored, f"{many} tern") == ["Tern"]
    with pytest.raises(BadInputError, match="at most 150 words"):
        titles(stored, f"{many} {many}")
