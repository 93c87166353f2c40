"""A list's rows: where each begins and ends, and its title, link and fields."""

import pytest

from smartcrawler.forms.model import Form
from smartcrawler.harvest.platforms.html.results import ResultReader
from smartcrawler.harvest.platforms.html.totals import Context, stated_total
from smartcrawler.harvest.records.ids import RecordIds
from smartcrawler.harvest.records.index import RecordIndex
from tests.support.reading import read

NAMES = ["Carex acuta", "Carex nigra", "Carex flava", "Carex ovalis"]
HEADER = "<table><tr><th>No<th>Taxon<th>Place{}</table>"
LAYOUTS = {
    "two table rows": (HEADER, '<tr><td>{n}.<td><a href="/r/{n}">{name}</a><td>x<tr><td colspan=3>Fen {n}'),
    "group headings": (HEADER, '<tr><td colspan=3>Box {n}<tr><td>A{n}<td><a href="/r/{n}">{name}</a><td>Fen {n}'),
    "linked card": ("<div>{}</div>", '<a class=card href="/r/{n}"><span>Sheet</span><h3>{name}</h3><p>Fen {n}</p></a>'),
    "clicked row": (HEADER, """<tr onclick="location='/r/{n}'"><td>A{n}<td>{name}<td>Fen {n}"""),
    "script link": ("<ul>{}</ul>", """<li><a href="javascript:popup('/r/{n}')">{name}</a> Fen {n}"""),
    "downloads first": ("<ul>{}</ul>", '<li><a href="/{n}.pdf">PDF</a><a href="/r/{n}">{name}</a><span>Fen {n}</span>'),
    "shared link first": (HEADER, '<tr><td><a href="/genus">Sedges</a><td><a href="/r/{n}">{name}</a><td>Fen {n}'),
    "numbered link": (HEADER, '<tr><td><a href="/r/{n}">1923.45.{n}</a><td>{name}<td>Fen {n}'),
    "actions": (
        "<div>{}</div>",
        '<div class=hit><h3>{name}</h3>Fen {n} <a href="/s/{n}">Teilen</a> <a href="/r/{n}">Zur Ansicht</a></div>',
    ),
    "copies": (
        "<ol>{}</ol>",
        '<li><a href="/r/{n}">{name}</a> Fen {n}<table>'
        + '<tr><td><a href="/room/{n}/a">Cabinet room on the first floor</a><td>may be borrowed for a month' * 1
        + '<tr><td><a href="/room/{n}/b">Store in the basement of the annex</a><td>to be seen by appointment</table>',
    ),
}


def results_in(html, query="carex", reader=None):
    return (reader or ResultReader("q")).read(read(html, f"http://example.org/s?q={query}"), query).results


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_record_has_its_own_title_link_and_text(layout):
    frame, row = LAYOUTS[layout]

    results = results_in(frame.format("".join(row.format(n=n, name=name) for n, name in enumerate(NAMES, 1))))

    assert [(result.address.path, result.title) for result in results] == [
        (f"/r/{n}", name) for n, name in enumerate(NAMES, 1)
    ]
    assert all(f" Fen {n}" in result.text for n, result in enumerate(results, 1))


def test_spanning_cells_and_grouped_headers_name_each_value():
    header = "<tr><th rowspan=2>Taxon<th colspan=2>Collected<tr><th>Place<th>Year"
    rows = "<tr><td rowspan=2>Carex acuta<td>Fen<td>1901<tr><td>Moor<td>1902<tr><td>Carex nigra<td>Bog<td>1903"

    results = results_in(f"<table>{header}{rows}</table>")

    assert (results[1].text, results[1].data) == (
        "Carex acuta Moor 1902",
        {"Taxon": "Carex acuta", "Collected Place": "Moor", "Collected Year": "1902"},
    )


def test_rows_that_share_their_only_link_are_different_records():
    rows = "".join(f'<tr><td><a href="/taxon/{n % 2}">{NAMES[n % 2]}</a><td>K{n}<td>Fen' for n in range(4))

    results = results_in(f"<table><tr><th>Taxon<th>Sheet<th>Place{rows}</table>")

    assert [(result.address, result.data["Taxon URL"][-8:]) for result in results] == [
        (None, "/taxon/0"),
        (None, "/taxon/1"),
    ] * 2


def test_facets_and_sort_buttons_do_not_outweigh_a_single_hit():
    facets = "".join(f'<li><a href="/by/{year}">Collected in the year {year}</a> (1)' for year in range(1900, 1909))
    buttons = "".join(f"<li><button>Sort by {key}</button>" for key in ("taxon", "place", "year", "collector"))

    results = results_in(
        f'<ul class=a>{facets}</ul><ul class=b>{buttons}</ul><div class=hit><a href="/r/1">Carex</a></div>'
    )

    assert [result.title for result in results] == ["Carex"]


@pytest.mark.parametrize(
    ("link", "first_url"),
    [
        ("/show?id={id}&name={name}", "id=1&name=Carex%20acuta"),
        ("/show?hit_no={position}&set={query}", "hit_no=1&set=carex"),
    ],
    ids=["ids in order", "positions"],
)
def test_a_record_is_the_same_in_every_list(link, first_url):
    reader, ids = ResultReader("q"), RecordIds(Form("http://example.org/", "GET", ""), RecordIndex("form"), None, None)

    def listed(query, numbers):
        links = (
            link.format(id=n + 1, name=NAMES[n], position=place, query=query) for place, n in enumerate(numbers, 1)
        )
        rows = "".join(
            f'<li>{place}. <a href="{href}">{NAMES[n]}</a>'
            for place, (n, href) in enumerate(zip(numbers, links, strict=True), 1)
        )
        return ids.of(results_in(f"<ul>{rows}</ul>", query, reader))

    first, second = listed("carex", [0, 1, 2]), listed("sedge", [3, 2, 0])

    assert next(iter(first.values())).address.url.endswith(first_url)
    assert sorted(result.title for result in (first | second).values()) == sorted(NAMES)


@pytest.mark.parametrize(
    ("line", "total"),
    [
        ("Showing 1 through 10 of 1,290 matching records", (1290, "exact")),
        ("Specimens (75 total)", (75, "exact")),
        ("1’234 Treffer", (1234, "exact")),
        ("Treffer im Bestand (299)", (299, "exact")),
        ("Résultats 1 à 10 sur environ 2 400", (2400, "about")),
        ("More than 1000 results", (1000, "at_least")),
        ("1-10 of 100+", (100, "at_least")),
        ("全75件中 1～10件を表示", (75, "exact")),
        ("共 1,234 条", (1234, "exact")),
        ("Найдено записей: 66", (66, "exact")),
        ("Tulemused 1–10 kokku 75", (75, "exact")),
        ("Showing 10 out of 63 results. Page 1 of 7", (63, "exact")),
        ("<table><tr><td>Records found:<td>63</table>", (63, "exact")),
        ("Page 1 of 12", None),
        ("50 results per page", None),
        ("Basket: 14 items", None),
        ("10 results", None),
        ("© 1998-2024 The Herbarium, 12 Mill Lane", None),
    ],
)
def test_a_total_is_read_in_any_common_wording(line, total):
    stated = stated_total(read(f"<div>{line}</div>").body, Context(10, has_next=True))

    assert stated.total == total


@pytest.mark.parametrize("has_seen_a_list", [False, True])
def test_a_single_card_keeps_its_link(has_seen_a_list):
    card = '<div class=card><div class=cover><a href="/r/{0}"><img></a></div><div class=about><a href="/r/{0}"><p>{1}</p></a></div></div>'
    reader = ResultReader("q")
    for _ in range(3 * has_seen_a_list):
        results_in("".join(card.format(*pair) for pair in enumerate(NAMES)), reader=reader)

    results = results_in(f"<h2>1 result</h2>{card.format(7, 'Carex elata')}", "elata", reader)

    assert [(result.address.path, result.title) for result in results] == [("/r/7", "Carex elata")]


def test_a_list_that_is_read_again_and_again_keeps_its_titles():
    html = '<ul><li><a href="/r/1">Grey heron</a> A heron of lakes<li><a href="/r/2">Egret</a> A heron of marshes</ul>'
    reader = ResultReader("q")

    titles = {tuple(result.title for result in results_in(html, "heron", reader)) for _ in range(6)}

    assert titles == {("Grey heron", "Egret")}
