"""The topic's table: its order, its facets and its downloads."""

import csv
import html
import re

import pytest

from tests.support.catalogues import HERONS, store_catalogues
from tests.support.project import wait_until
from tests.support.sites import word
from tests.web.test_pages import text_of


def titles(reply):
    found = re.findall(r'<th scope="row">\s*<a [^>]+>([^<]*)', reply.raise_for_status().text)
    return list(map(html.unescape, found))


def facets(reply):
    """Each entry's label, count and address."""
    found = re.findall(r'<li><a href="([^"]+)">([^<]*)</a> <span>([\d,]+)</span>', reply.text)
    return [(html.unescape(label), int(count.replace(",", "")), html.unescape(url)) for url, label, count in found]


@pytest.mark.usefixtures("on_each_database")
def test_columns_sort_by_value_and_each_count_of_a_facet_is_what_its_link_shows(stored, start_server):
    columns = {
        "Größe": ["984", "5,842", "9,692", "10,001"],
        "Depth": ["-12.5", "-3", "0.25", "2"],
        "Count": ["9", "10", "100", "n/a"],
        "Seen": ["3 May 1887", "12 January 1890", "2 April 1890", "1 February 1901"],
    }
    rows = [{"title": f"Row {n}", "data": {name: values[n] for name, values in columns.items()}} for n in (2, 0, 3, 1)]
    stored.records("a.test", rows, keyword="sizes")
    store_catalogues(stored.database)
    stored.databases(["library.test", "archive.test", "museum.test"], {"stop_reason": "complete"})
    server = start_server()

    for name in columns:
        assert titles(server.get(f"/records?keyword=sizes&sort=data.{name}")) == [f"Row {n}" for n in range(4)], name
    assert titles(server.get("/records?keyword=sizes&where=data.Größe>1000&sort=-data.Depth")) == [
        "Row 3",
        "Row 2",
        "Row 1",
    ]

    whole = server.get("/records?keyword=bird")
    assert (len(titles(whole)), titles(whole).count(HERONS)) == (7, 1)
    for shown in (whole, server.get("/records?keyword=bird&where=year<1900")):
        assert {"Birds of archive.test", "Ida Ames", "Reiher"} <= {label for label, _, _ in facets(shown)}
        for label, count, url in facets(shown):
            assert len(titles(server.get(url))) == count, label

    for ending in ("xlsx", "json", "jsonl", "geojson", "parquet"):
        assert server.get(f"/download/table?keyword=bird&format={ending}").status_code == 200
    assert server.get("/download/table?keyword=bird&format=ris&filter=heron&where=year<1900").text.count("ER  -") == 3
    own = server.get("/download/table?keyword=bird&form=library.test").content
    assert own.startswith("\ufefftitle,data.Author,data.Published,".encode())


def test_a_large_table_comes_at_once_and_its_copies_and_counts_follow(stored, start_server):
    rows = [
        {"title": f"The {word(n)} bird", "data": {"Author": "Gould, John", "Year": 1800 + n % 99}} for n in range(5000)
    ]
    stored.databases(["a.test", "b.test"], {"stop_reason": "complete"})
    stored.records("a.test", rows)
    stored.records("b.test", rows[:2])
    server, table = start_server(), "/records?keyword=bird"

    first = server.get(table)
    assert "Copies are not merged yet" in text_of(first) and "of 5,002 records" in text_of(first)
    link = html.unescape(re.search(r'href="([^"]+format=csv[^"]*)"', first.text)[1])
    wait_until(lambda: "of 5,000 rows" in text_of(server.get(table)))

    assert len(list(csv.DictReader(server.get(link).text.splitlines()))) == 5002
    later = html.unescape(re.search(r'data-more="([^"]+)"', server.get(table).text)[1])
    assert facets(server.get(table)) == []
    assert ("Gould, John", 5000, f"{table}&where=creators%3DGould%2C+John") in facets(server.get(later))
