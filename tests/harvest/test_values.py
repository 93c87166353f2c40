"""A record keeps every value that its source sent, and gets its own title."""

import csv
import io
import json
from itertools import count

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st
from openpyxl import load_workbook
from openpyxl.utils.escape import unescape

from smartcrawler import limits
from smartcrawler.harvest.platforms.html.boilerplate import Boilerplate
from smartcrawler.harvest.platforms.html.details import read_details
from smartcrawler.harvest.platforms.html.results import ResultReader
from smartcrawler.harvest.platforms.json.hits import hits_in, members_of, parse_json
from smartcrawler.harvest.platforms.values import record_of, values_in
from smartcrawler.harvest.records.fields import as_list
from smartcrawler.harvest.records.record import Result
from smartcrawler.pages.text import has_markup
from smartcrawler.pages.xml import parse_xml
from smartcrawler.workbook import XlsxExporter
from tests.support.harvesting import HOME, ScriptedHarvest
from tests.support.reading import read
from tests.support.repository import DESCRIPTIONS
from tests.support.sites import as_json, word
from tests.support.stored import Stored

VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text(max_size=6), inner, max_size=4),
    max_leaves=12,
)
NAMES = st.text() | st.sampled_from(["rank", "score", "sort", "@id", "@value", "_type", "name", "links", "data", "a.b"])
_topics = count()


def api(records):
    return {"/api": as_json({"total": len(records), "results": records})}


def hits(records):
    return hits_in(members_of(parse_json(json.dumps({"results": records}).encode())), HOME)


def exported(shelf, ending, keyword="bird"):
    shelf.library.export(keyword, file := io.BytesIO(), format=ending, kinds="record")
    return file


@settings(max_examples=60, suppress_health_check=list(HealthCheck))
@given(st.lists(st.dictionaries(NAMES, VALUES, max_size=6), min_size=1, max_size=3))
@example([{"location": {"name": "Kent", "lat": 51.2}, "files": [{"name": "a", "url": "/a"}], "by": [{"@value": "x"}]}])
@example([{"authors": [f"A{n}" for n in range(400)], "n" * 81: "a\n b ", **{f"f{n}": n for n in range(500)}}])
@example([{"geometry": {"type": "MultiPolygon", "coordinates": [[[[0.5, 1.5], [2, 3]]]]}, "rank": "SPECIES"}])
@example([{"note": "<b>rare</b> &amp; shy", "note text": "taken", "empty": "", "none": None, "list": []}])
def test_any_json_record_comes_back_unchanged_from_harvest_store_and_export(shelf, given):
    sent, keyword = [each | {"id": n, "title": word(n)} for n, each in enumerate(given)], f"topic{next(_topics)}"

    shelf.harvest(api(sent), endpoint="api", keyword=keyword)

    for record, row in zip(sent, json.loads(exported(shelf, "json", keyword).getvalue()), strict=True):
        assert json.dumps({name: row["data"][name] for name in record}) == json.dumps(record)
        in_markup = sum(any(isinstance(v, str) and has_markup(v) for v in as_list(value)) for value in record.values())
        assert len(row["data"]) == len(record) + in_markup


def test_numbers_that_json_cannot_hold_stay_as_text():
    assert parse_json(b"[NaN, -Infinity, 1e999, 1.5]") == ["NaN", "-Infinity", "1e999", 1.5]


def test_an_envelope_is_opened_and_nothing_in_or_around_it_is_lost():
    [feature] = hits([{"type": "Feature", "id": 1, "geometry": None, "properties": {"name": "Owl", "type": "skin"}}])

    assert feature.data == {"name": "Owl", "type": "skin", "type (2)": "Feature", "id": 1, "geometry": None}


def test_hits_without_an_id_that_differ_only_in_a_number_are_different_records():
    def answer(visit):
        number = int(visit.given.get("page", 1))
        following = f"/api?page={number + 1}" if number < 3 else None
        return as_json({"total": 3, "next": following, "results": [{"station": "Dover", "seen": number}]})

    assert ScriptedHarvest({"/api": answer}, endpoint="api").run().outcome == (3, "complete", 3)


@pytest.mark.parametrize(
    "hit",
    [
        lambda own, n: {"source_title": f"Journal {n}", "document_title": own},
        lambda own, n: {"venue_title": f"Meeting {n % 2}", "article_title": own},
        lambda own, n: {"title": {"type": "literal", "value": own}},
        lambda own, n: {"o:id": n, "dcterms:title": [{"type": "literal", "property_label": "Title", "@value": own}]},
        lambda own, n: {"type": "discover", "_embedded": {"indexableObject": {"uuid": n, "name": own}}},
        lambda own, n: {"title": "Museum of Birds", "name": own},
        lambda own, n: {"kind": "specimen", "what": own},
    ],
)
def test_a_hit_gets_its_own_title(hit):
    titles = [f"{word(n)} heron {'and so on ' * 40}".strip() if n == 0 and "what" not in hit("", 0) else word(n) for n in range(6)]  # fmt: skip

    assert [result.title for result in hits([hit(title, n) for n, title in enumerate(titles)])] == titles


def test_a_ckan_dataset_is_whole_and_its_files_keep_in_line_with_their_formats():
    files = [
        {"url": f"http://a.test/{n}", "format": kind, "size": n} for n, kind in enumerate(["CSV", "CSV", "", "PDF"])
    ]
    package = {"id": "a", "title": "Owls", "resources": files, "tags": [{"name": "owl", "id": "t"}], "num_tags": 1}
    pages = {"/api/3/action/package_search": as_json({"success": True, "result": {"count": 1, "results": [package]}})}

    [record] = ScriptedHarvest(pages, endpoint=DESCRIPTIONS["ckan"]).run().records.values()

    beside = {"file": [file["url"] for file in files], "format": ["CSV", "CSV", "", "PDF"], "tags text": "owl"}
    assert record.data == package | beside


def test_xml_keeps_repeats_line_breaks_attributes_and_every_subfield():
    dc = "<dc><title xml:lang='en'>Owls</title><creator>Li</creator><creator>Li</creator><note>a\nb</note></dc>"
    marc = "<record><controlfield tag='008'>1901 eng</controlfield><datafield tag='100'><subfield code='a'>Gould</subfield><subfield code='d'>1804-1881</subfield></datafield></record>"

    assert [record_of(values_in(parse_xml(text.encode()))).data for text in (dc, marc)] == [
        {"title": "Owls", "title@lang": "en", "creator": ["Li", "Li"], "note": "a\nb"},
        {"control@008": "1901 eng", "creator": "Gould", "100$d": "1804-1881"},
    ]


def cell_as_read(cell, style=""):
    rows = "".join(f"<tr><td><a href=/r/{n}>{word(n)} heron</a><td>{cell}" for n in range(4))
    html = f"<style>{style}</style><table><tr><th>Name<th>Value{rows}</table>"
    return ResultReader("q").read(read(html), "heron").results[0].data.get("Value")


@pytest.mark.parametrize(
    ("cell", "style", "seen"),
    [
        ("<span class=k>00001</span>3", ".k { display: none }", "3"),
        ("<span class=d-none>On loan</span> <span>Available</span>", "", "Available"),
        ("<i data-sort>1901</i>May", "@media screen { td > [data-sort] { visibility: hidden } }", "May"),
        ("<b class='s on'>In</b><b class=s>Out</b>", ".s.on { display: inline } .s { display: none }", "In"),
        ("<span class='d-none d-md-inline'>Shelf</span> 7", "", "Shelf 7"),
        ("<span class=k>Shelf</span> 7", "@media print { .k { display: none } } a:::b { display: none }", "Shelf 7"),
        ("<span class=hidden>only this</span>", "", "only this"),
        ("<img src=t.gif alt=yes>", "", "yes"),
        ("<i class='fa fa-lock' title='closed'></i>", "", "closed"),
        ("<input type=checkbox checked disabled>", "", "yes"),
    ],
)
def test_a_cell_holds_what_a_person_sees(cell, style, seen):
    assert cell_as_read(cell, style) == seen


def details(body):
    page = read(f"<h1>Owls</h1>{body}")
    return read_details(page, Result(None, "Owls", "Owls"), Boilerplate()).data, page.cut_by


def test_a_records_page_keeps_long_lists_long_values_and_folded_tabs():
    authors, text = [word(n) for n in range(400)], " ".join(map(word, range(2000)))
    fields = "".join(f"<dt>{word(n)}<dd><i>v</i><b>w</b><u>x</u><s>y</s><q>z</q>" for n in range(500))
    body = f"<dl><dt>By{''.join(f'<dd>{each}' for each in authors)}<dt>Text<dd>{text}<dt>Open<dd><img alt=yes>{fields}</dl>"

    data, cut_by = details(f"{body}<div class=d-none><dl><dt>Tab<dd>two</dl></div>")

    assert (data["By"], data["Text"], data["Open"], data["Tab"]) == (authors, text, "yes", "two")
    assert (len(data), cut_by) == (504, set())


def test_a_limit_that_a_records_page_meets_is_named(monkeypatch):
    monkeypatch.setattr(limits, "RECORD_ELEMENTS", 10)

    assert details("<p>a" * 20)[1] == {"record_elements"}


def test_tables_spread_nested_objects_into_columns(shelf):
    record = {"title": "Owl", "location": {"lat": 51.2}, "files": [{"name": "a"}, {"name": "b", "size": 2}]}
    shelf.harvest(api([record | {"location.lat": "odd", "_formatted": {"title": "<em>Owl</em>"}}]), endpoint="api")

    [row] = csv.DictReader(io.StringIO(exported(shelf, "csv").getvalue().decode()))
    cells = dict(zip(*load_workbook(exported(shelf, "xlsx")).active.values, strict=True))

    assert {name: value for name, value in row.items() if name.startswith("data.")} == {
        "data.title": "Owl",
        "data.location.lat": "51.2",
        "data.files.name": '["a", "b"]',
        "data.files.size": "[null, 2]",
        "data.location.lat (2)": "odd",
    }
    assert (cells["data.location.lat"], cells["data.files.name"]) == (51.2, "a; b")


@pytest.mark.parametrize("text", ["x" * 40_000, "🦉" * 20_000, "_x0020_" * 4000], ids=["long", "wide", "escaped"])
def test_a_text_that_no_cell_holds_is_cut_aloud(shelf, caplog, text):
    shelf.harvest(api([{"title": "Owl", "long": [text], "id": 1}]), endpoint="api")

    cells = dict(zip(*load_workbook(exported(shelf, "xlsx")).active.values, strict=True))

    assert cells["data.long"].endswith("JSON and CSV have all of it]")
    assert 32_700 < len(cells["data.long"].encode("utf-16-le")) // 2 <= 32_767
    assert "data.long" in caplog.text and ".jsonl" in caplog.text


@pytest.mark.parametrize(
    "text", ["<r>owl</r>", "<r></r>", "=1+1", "{=A1}", "http://a.org/", "a\u000bb_x0020_", " padded "]
)
def test_a_workbook_keeps_any_text_as_text(text):
    exporter = XlsxExporter(file := io.BytesIO())
    exporter.export_item({text: text})
    exporter.finish_exporting()

    assert [unescape(cell) for (cell,) in load_workbook(file).active.values] == [text, text]


def test_a_point_that_may_mark_thousands_makes_no_decimal(shelf):
    sent = [{"title": "Owl", "count": "1.234", "wing": "1.234"}, {"title": "Tern", "count": "12", "wing": "0.5"}]
    shelf.harvest(api(sent), endpoint="api")

    header, first, _ = load_workbook(exported(shelf, "xlsx")).active.values

    assert [first[header.index(name)] for name in ("data.count", "data.wing")] == ["1.234", 1.234]


def test_a_record_that_names_a_form_which_has_joined_another_leads_to_its_database(shelf):
    stored = Stored(shelf.database)
    stored.databases(["lead.test"], {"stop_reason": "complete"})
    stored.databases(["other.test"], {"stop_reason": "same_records", "same_as": "lead.test"})

    shelf.library.export("bird", file := io.BytesIO(), format="json", kinds="form")

    assert {row["id"]: row["same_as"] for row in json.loads(file.getvalue())} == {
        "lead.test": None,
        "other.test": "lead.test",
    }
