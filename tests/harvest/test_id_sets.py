"""The compact sets and maps behave as Python's own, also once their ids are no longer at hand."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from smartcrawler.harvest.records import duplicates, id_sets
from smartcrawler.harvest.records.archive import Stored
from smartcrawler.harvest.records.duplicates import DuplicateMatcher, Route
from smartcrawler.harvest.records.id_sets import IdMap, IdSet, Numbering
from smartcrawler.harvest.records.record import Result

IDS = st.text("aé\0", max_size=3)


@pytest.fixture(autouse=True, scope="module")
def crowded():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(id_sets, "_BUCKETS", 2)
        patch.setattr(id_sets, "_RECENT_IDS", 2)
        yield


@given(st.sets(IDS), st.sets(IDS), IDS)
def test_sets_combine_as_pythons_do(first, second, other):
    numbering = Numbering()
    one, two = IdSet(numbering, first), IdSet(numbering, second)

    assert [set(one | two), set(one & two), set(one - two)] == [first | second, first & second, first - second]
    assert (len(one), one <= two, other in one) == (len(first), first <= second, other in first)


@given(st.lists(st.tuples(st.booleans(), IDS | st.tuples(IDS), IDS)))
def test_a_map_keeps_what_a_dictionary_would(steps):
    ours, plain = IdMap(Numbering()), {}
    for overwrites, key, value in steps:
        if overwrites:
            ours[key] = plain[key] = value
        else:
            assert ours.setdefault(key, value) == plain.setdefault(key, value)

    assert {key: ours.get(key) for key in [*plain, "absent"]} == plain | {"absent": None}


def test_a_key_takes_no_more_ids_than_it_may():
    ids = IdMap(Numbering())
    for each in "abcd":
        ids.add("owl", each, 3)

    assert (list(ids.all("owl")), list(ids.all("tern"))) == (["a", "b", "c"], [])


def test_a_record_that_is_no_longer_at_hand_is_compared_as_it_is_stored(monkeypatch):
    monkeypatch.setattr(duplicates, "_RECENT_RECORDS", 1)
    texts = {"kent": "shot in Kent by Gould", "fife": "ringed near Fife harbour", "last": "unknown"}

    class Archive:
        def find_all(self, ids):
            return (Stored(key, "", "Owl", texts[key], {}, "api", True) for key in ids)

    matcher = DuplicateMatcher(Numbering(), Archive())
    matcher.apply(Route("api", True), {key: Result(None, "Owl", text) for key, text in texts.items()})
    rows = {"1": Result(None, "Owl", "Ringed near Fife"), "2": Result(None, "Owl", "a plaster model")}

    assert list(matcher.apply(Route("form", False), rows)) == ["fife", "2"]
