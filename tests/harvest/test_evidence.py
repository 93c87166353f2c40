"""Readings that are checked against the page or the site: where a record ends, which list it is in, and the total."""

import pytest

from smartcrawler.forms.model import Form
from smartcrawler.harvest.platforms.html.results import ResultReader
from smartcrawler.harvest.platforms.html.totals import Context, stated_total
from smartcrawler.harvest.records.ids import RecordIds
from smartcrawler.harvest.records.index import RecordIndex
from tests.support.harvesting import HOME, ScriptedHarvest
from tests.support.herbarium import GENERA, NOTHING, harvested, listed, matching, next_link, paged, select, site, title
from tests.support.reading import read
from tests.support.sites import Reply, as_xml, page, word

NAMES = [f"Carex {word(n)}" for n in range(6)]


def link(n):
    return f'<a href="/r/{n}">{NAMES[n]}</a>'


def each(row):
    return "".join(map(row, range(6)))


def results_in(html):
    return ResultReader("q").read(read(html, "http://example.org/s?q=carex"), "carex").results


UNLIKE = (
    "<section><h2>{}</h2><p>{}</section>",
    "<div class=hit><h3>{}</h3>{}</div>",
    "<div class=hit><h3>{}</h3>{}</div>",
)
LAYOUTS = {
    "grid of cells": f"<table>{each(lambda n: '<tr>' * (n % 3 == 0) + f'<td><div>{link(n)}</div><i>Fen {n}</i>')}</table>",
    "striped classes": f"<table>{each(lambda n: f'<tr><td><div class={NAMES[n % 2][6:]}>{link(n)}</div><td>Fen {n}')}</table>",
    "unlike neighbours": f"<div>{each(lambda n: UNLIKE[n % 3].format(link(n), f'Fen {n}'))}</div>",
    "two tables": each(
        lambda n: "</table><div><table><tr><th>Taxon<th>Place" * (n in (0, 4)) + f"<tr><td>{link(n)}<td>Fen {n}"
    ),
    "plain header": f"<table><tr><td>No<td>Taxon<td>Place{each(lambda n: f'<tr><td>A{n}<td>{link(n)}<td>Fen {n}')}</table>",
    "lines between rules": "<table>"
    + each(
        lambda n: f"<tr><td><b>{NAMES[n]}</b>" + "<tr><td>A carex in leaf" * (n % 2) + f"<tr><td>Fen {n}<tr><td><hr>"
    ),
    "three rows each": "<table>"
    + each(lambda n: f"<tr class=a><td>{NAMES[n]}<tr class=b><td><td>Fen {n}<tr class=c><td><td>Sheet {n} of carex"),
    "row that is a link": each(
        lambda n: f'<a href="/r/{n}"><span>A-10{n}</span><span>{NAMES[n]}</span><span>Fen {n}</span></a>'
    ),
    "attachments": "<table><tr><th>Name<th>Place<th>Files"
    + each(
        lambda n: (
            f"<tr><td>{NAMES[n]}<td>Fen {n}<td>"
            + "".join(f'<p><a href="/{n}{x}.pdf">Scan of side {x}</a>' for x in "abc")
        )
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_record_is_one_row(layout):
    results = results_in(LAYOUTS[layout])

    assert [result.title for result in results] == NAMES
    assert [[n for n in range(6) if f"Fen {n}" in result.text] for result in results] == [[n] for n in range(6)]


def test_two_linked_columns_are_no_grid_and_groups_of_like_rows_are_no_records():
    pairs = f"<table>{each(lambda n: f'<tr><td>{link(n)}<td><a href=/r/{n + 10}>Also carex {word(n + 9)}</a>')}</table>"
    groups = each(lambda n: "</ul><ul>" * (n % 2 == 0) + f"<li class='hit {'odd' if n % 2 else 'even'}'>{NAMES[n]}")

    assert [len(results_in(html)) for html in (pairs, groups)] == [6, 6]


def test_a_lone_hit_is_one_record_with_its_fields():
    facts = "".join(f"<tr><td><b>{name}</b><td>Carex {name.lower()} of Kent" for name in ("Place", "Soil", "Finder"))

    [result] = results_in(f"<div><h3>{link(0)}</h3><table>{facts}</table></div>")

    assert (result.title, result.address.path, result.data["Soil"]) == (NAMES[0], "/r/0", "Carex soil of Kent")


def test_a_header_names_the_cells_of_rows_that_are_links():
    header = "<div class=head><span>Sheet</span><span>Taxon</span><span>Place</span></div>"

    assert results_in(header + LAYOUTS["row that is a link"])[2].data == {
        "Sheet": "A-102",
        "Taxon": NAMES[2],
        "Place": "Fen 2",
    }


@pytest.mark.parametrize("href", ["/show.cgi?{n}0", "/show?pos={n}&nr={n}", "/show?row={n}&no={n}"])
def test_records_of_one_title_stay_apart(href):
    results = results_in(each(lambda n: f'<li><a href="{href.format(n=n)}">Carex acuta</a> Fen {n}'))

    assert (
        len(RecordIds(Form.from_pattern(HOME, HOME + "s?q={query}"), RecordIndex("form"), None, None).of(results)) == 6
    )


def test_a_list_that_is_the_same_on_the_next_page_is_not_the_results():
    news = "".join(
        f'<article><h3><a href="/news/{n}">News {word(n)}</a></h3>{"The garden is open. " * 9}</article>'
        for n in range(4)
    )
    pages = paged(next_link)
    results = pages["/search"]
    pages["/search"] = lambda visit: (html := results(visit)) + f"<div>{news}</div>" * (NOTHING not in html)

    harvest = harvested(pages)

    assert sorted(record.title for record in harvest.records.values()) == sorted(map(title, range(45)))


def test_the_part_of_a_row_that_heads_its_own_page_is_the_title():
    rows = "".join(f'<li><a href="/r/{n}">Gift of Mrs {word(n + 9)}</a> <span>{NAMES[n]}</span>' for n in range(6))
    pages = site(lambda visit: NOTHING if visit.given["q"] else rows)
    pages |= {
        f"/r/{n}": page("Herbarium", f"<h1>{NAMES[n]}</h1><p>Gift of Mrs {word(n + 9)}<p>Soil: peat") for n in range(6)
    }

    assert [record.title for record in ScriptedHarvest(pages).run().records.values()] == NAMES


@pytest.mark.parametrize(
    ("line", "context", "total"),
    [
        ("Hylky 1880-1990 (66)", Context(10, True, last_page=7), 66),
        ("Hylky 1880-1990 (66)", Context(10, True, last_page=9), None),
        ("Sagnir: 66", Context(10, True, is_usual=lambda line: line == "sagnir: 0"), 66),
        ("125 finds. Only the first 25 are displayed.", Context(25, False), 125),
        ("42 results of 107,093 opinions", Context(42, False), 42),
        ("10 results of 107,093", Context(10, True), 107_093),
        ("96 sujets • Page 1 sur 4 • 1, 2, 3, 4", Context(25, True, last_page=4), 96),
        ("</p><h1>696 Wohnungen in Kiel + 10 km</h1>", Context(10, True), 696),
        ("</p><h1>1914 and after</h1>", Context(10, True), None),
        ("1-10件表示/38件中", Context(10, True), 38),
        ("Treffer 1 - 50</p><p>von 3325", Context(50, True), 3325),
        ("Indexes from 1837 up to 1934 and from 1984", Context(10, True), None),
    ],
)
def test_a_number_is_the_total_if_the_evidence_fits(line, context, total):
    stated = stated_total(read(f"<p>{line}</p>").body, context).total

    assert (stated and stated.number) == total


def test_a_box_to_log_in_on_every_result_page_is_no_demand():
    box = '<form method=post action="/in"><input name=user><input type=password name=key><button>Log in</button></form>'

    assert harvested(site(lambda visit: box + listed(matching(visit.given["q"])))).outcome[:2] == (45, "exhausted")


UPDATES = {
    "bare rows": Reply,
    "xml": lambda rows: as_xml(f"<partial-response><update><![CDATA[{rows}]]></update></partial-response>"),
    "delta": lambda rows: Reply(f"{len(rows)}|updatePanel|up|{rows}|", headers={"Content-Type": "text/plain"}),
}


@pytest.mark.parametrize("update", UPDATES)
def test_a_partial_update_goes_on_with_the_columns_of_its_table(update):
    def rows(numbers):
        return "".join(f'<tr><td><a href="/r/{n}">{title(n)}</a></td><td>Fen {n}</td></tr>' for n in numbers)

    table = f'<p>14 results</p><table><tr><th>Taxon<th>Place{rows(range(10))}</table><a href="/more?q=&p=2">Next</a>'
    pages = site(lambda visit: NOTHING if visit.given["q"] else table) | {"/more": UPDATES[update](rows(range(10, 14)))}

    harvest = harvested(pages)

    assert harvest.outcome == (14, "complete", 14)
    assert [record.data["Place"] for record in harvest.records.values()] == [f"Fen {n}" for n in range(14)]


@pytest.mark.parametrize(
    "html",
    [
        each(lambda n: f"<li><b>{NAMES[n]}:</b> a sedge of the fens"),
        f"<h2>Search results: Ward 1</h2><table>{each(lambda n: f'<tr><td>{NAMES[n]}<td>190{n}<td>Fen')}</table>",
        f"<table>{each(lambda n: f'<tr><td>{link(n)}<td><a href=/r/1{n}>Scan</a><td><a href=/r/2{n}>Label</a>')}</table>",
        each(lambda n: f"</ul><h3>Parish {word(n)}</h3><ul>" * (n % 2 == 0) + f"<li>{NAMES[n]}, found 180{n}, 4{n} cm"),
    ],
    ids=["glossary", "heading with a 1", "linked columns", "under headings"],
)
def test_like_rows_are_neither_joined_nor_split(html):
    assert len(results_in(html)) == 6


def test_a_form_without_a_box_does_not_take_its_pages_news_for_results():
    news = "".join(
        f'<p><a href="/news/{n}">The garden opens on day {word(n)}</a> and all are welcome</p>' for n in range(3)
    )
    form = f'<form action="/search">{select("genus", GENERA, "Choose")}<button>Search</button></form><div>{news}</div>'

    def results(visit):
        return form + (listed(matching(visit.given["genus"])) if visit.given["genus"] else "<p>Choose a genus.</p>")

    assert sorted(record.title for record in harvested(site(results, form)).records.values()) == sorted(
        map(title, range(45))
    )


def test_two_records_with_one_link_both_stay():
    results = results_in("".join(f'<li><a href="/r/{n or 1}">Carex {word(n)}</a> Fen' for n in range(30)))
    ids = RecordIds(Form.from_pattern(HOME, HOME + "s?q={query}"), RecordIndex("form"), None, None)

    first = ids.of(results)

    assert (len(first), ids.of(results[1:2]).keys() <= first.keys()) == (30, True)
    assert ids.of(results[1:2]).keys() != ids.of(results[:1]).keys()


def test_groups_of_facets_are_no_results_though_they_have_more_text():
    values = "".join(f"<li>Carex of {word(n)} ({n + 20})" for n in range(9))

    results = results_in(
        each(lambda n: f"<div class=facet><h4>By {word(n)}</h4><ul>{values}</ul></div>")
        + each(lambda n: f"<p>{link(n)}")
    )

    assert [result.title for result in results] == NAMES
