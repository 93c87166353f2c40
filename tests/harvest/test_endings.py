"""A source that lacks records says so."""

import pytest

from smartcrawler.harvest.progress import Progress, joint_progress
from smartcrawler.harvest.records.index import KnownRecords, RecordIndex
from tests.support.harvesting import ScriptedHarvest
from tests.support.herbarium import harvested, listed, matching, next_link, paged, site
from tests.support.sites import Reply, word
from tests.support.webs import Catalogue


def cut_at_ten(line):
    def results(visit):
        found = matching(visit.given["q"])
        return (line.format(len(found)) if found else "") + listed(found[:10])

    return site(results)


@pytest.mark.parametrize(
    ("line", "total"),
    [
        ("", 47),
        ("<p>{} results</p>", 45),
        ("<p>10+ results</p>", 47),
        ("<p>Only the first 10 are shown.</p>", 47),
    ],
)
def test_lists_that_are_cut_end_as_capped(line, total):
    """Without a stated total, the size is estimated from how the lists overlap."""
    assert harvested(cut_at_ten(line)).outcome == (30, "capped", total)


@pytest.mark.parametrize(
    ("total", "reason"),
    [
        ("<p>{} results</p>", "complete"),
        ("<p>Yhteenveto: {} arkkia</p>", "complete"),
        ("<p>About {} results</p>", "exhausted"),
        ("", "exhausted"),
    ],
)
def test_only_an_exact_total_makes_a_harvest_complete(total, reason):
    assert harvested(paged(next_link, total=total)).outcome == (45, reason, 45)


def test_a_cap_is_forgotten_once_whole_lists_have_made_up_for_it():
    assert harvested(Catalogue(size=120, cap=20).pages).outcome == (120, "exhausted", 120)


def test_words_that_each_list_one_record_do_not_make_up_for_a_cap():
    def results(visit):
        query = visit.given["q"]
        return listed([n for n in range(45) if query == word(n)] or matching(query)[:10])

    assert harvested(site(results)).outcome[:2] == (30, "capped")


def test_pages_that_repeat_records_in_place_of_others_are_not_complete():
    def results(visit):
        start = 8 * int(visit.given.get("p", 0))
        pager = next_link("", start // 8 + 1) * (start < 24)
        return listed([]) if visit.given["q"] else f"<p>40 results</p>{listed(range(start, start + 10))}{pager}"

    assert harvested(site(results)).outcome == (34, "capped", 40)


def test_a_source_that_refuses_every_query_with_matches_is_capped():
    pages = site(lambda visit: "<p>Zu viele Treffer.</p>" if matching(visit.given["q"]) else listed([]))

    assert harvested(pages).outcome == (0, "capped", None)


@pytest.mark.parametrize("rest", ["<canvas></canvas>", '<a href="/chart">Show results</a>'])
def test_a_count_without_a_readable_list_is_our_shortcoming(rest):
    pages = site(lambda visit: f"<p>45 results</p>{rest}" if matching(visit.given["q"]) else listed([]))
    pages["/chart"] = "<canvas></canvas>"

    assert harvested(pages).outcome == (0, "unreadable", 45)


def test_a_pager_that_needs_a_browser_is_told():
    pages = paged(lambda query, number: "<button onclick='go()'>Next</button><script src=/a.js></script>", total="")

    assert harvested(pages).outcome[:2] == (30, "needs_browser")


@pytest.mark.parametrize(
    ("reply", "pauses"),
    [
        ("<p>Bitte warten Sie 2 Sekunden.</p>", [2.5, 4.5, 8.5, 16.5]),
        ("<p>Too many searches. Try again in 1 hour.</p>", []),
        (Reply("", 429), []),
    ],
)
def test_a_site_that_keeps_asking_for_a_pause_ends_as_throttled(reply, pauses):
    pages = paged(next_link)
    results = pages["/search"]
    pages["/search"] = lambda visit: reply if "p" in visit.given else results(visit)

    harvest = harvested(pages)

    assert (harvest.outcome, harvest.pauses) == ((10, "throttled", 45), pauses)


def test_a_later_run_keeps_each_verdict():
    for pages, reason in ((Catalogue(size=120, cap=20).pages, "exhausted"), (cut_at_ten(""), "capped")):
        second = ScriptedHarvest(pages, details="false").resuming(harvested(pages))

        assert second.run().outcome[:2] == (0, reason)


@pytest.mark.parametrize(("listed_too", "is_one"), [("abcx", True), ("awxyz", False), ("ab", False)])
def test_sources_are_one_database_once_they_share_most_of_some_records(listed_too, is_one):
    known = KnownRecords()
    first, second = RecordIndex("first", known), RecordIndex("second", known)
    first.add("abcdefgh")

    second.note_listed(listed_too)
    second.add(listed_too)

    assert (second.lead is first, first.size) == (is_one, 9 if is_one else 8)


@pytest.mark.parametrize(
    ("sources", "verdict"),
    [
        ([("capped", 90, 60), ("complete", 90, 90)], ("complete", 90)),
        ([("complete", 60, 60), ("exhausted", 90, 40)], ("exhausted", 90)),
        ([("exhausted", 90, 60), ("capped", 200, 40)], ("capped", 200)),
        ([("complete", 90, 90), ("unfinished", None, 10)], ("unfinished", None)),
    ],
)
def test_a_database_ends_as_its_sources_together_allow(sources, verdict):
    progress = joint_progress([Progress(reason, estimated_total=total, listed=n) for reason, total, n in sources], 90)

    assert (progress.stop_reason, progress.estimated_total) == verdict


def test_records_that_the_empty_page_promotes_are_records_too():
    def results(visit):
        query = visit.given["q"]
        found = [n for n in range(12) if query in ("carex", word(n))]
        return listed(found) if found else f"<p>No results. You may like:</p>{listed([0, 1])}"

    assert len(harvested(site(results)).records) == 12
