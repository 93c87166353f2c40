"""The common fields, from the names and the values that sources have."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from smartcrawler.table.metadata import METADATA, CommonFields, files_of, metadata_of

URL = "http://library.test/record/1"


def read(data):
    return CommonFields().read(URL, data)


def column(name, field, *values):
    return [common.get(field) for common in CommonFields().read_all([(URL, {name: value}) for value in values])]


@pytest.mark.parametrize(
    "data",
    [
        {"dc:creator": "Gould, John", "dcterms:issued": "1837-05", "dcterms:modified": "2020-01-01"},
        {"DC.creator": ["Gould, John, 1804-1881"], "DC.date": ["2019-03-01T10:00:00Z", "1837-05"]},
        {"citation_author": "Gould, John", "citation_publication_date": "1837/05", "citation_author_email": "a@b.c"},
        {"author": {"@type": "Person", "familyName": "Gould", "givenName": "John"}, "datePublished": "May 1837"},
        {"recordedBy": "Gould, John", "year": 1837, "month": 5, "scientificNameAuthorship": "Linnaeus, 1758"},
        {
            "metadata": [
                {"key": "dc.contributor.author", "value": "Gould, John"},
                {"key": "dc.date", "value": "1837-05"},
            ]
        },
        {"fields": [{"100": {"subfields": [{"a": "Gould, John,"}]}}, {"260": {"subfields": [{"c": "May 1837."}]}}]},
        {"author": 7, "author text": "Gould, John", "issued": {"date-parts": [[1837, 5]]}},
        {
            "author_names": "Gould, John [author]",
            "pubDate_s": "1837-05",
            "references": [{"author": "Lear", "year": 1832}],
        },
        {"Verfasser/in": "Gould, John", "Erscheinungsdatum": "Mai 1837", "Geändert am": "01.02.2020"},
        {"Auteur(s)": "Gould, John (1804-1881)", "Date de publication": "mai 1837"},
        {"Автор": "Gould, John", "Дата публикации": "май 1837"},
        {"著者": "Gould, John", "出版年月": "1837年5月", "更新日": "2021/06/01"},
        {"Collector": "leg. Gould, John", "Fotodatum": "V.1837", "Author's year of birth": "1804"},
    ],
)
def test_a_creator_and_a_date_are_found_under_any_usual_name(data):
    common = read(data)

    assert (common["creators"], common["date"], common["year"]) == (["Gould, John"], "1837-05", 1837)


@pytest.mark.parametrize(
    "data",
    [
        {"date": "n.d.", "author": "Unknown"},
        {"date": "1850s", "author": "https://library.test/people/7"},
        {"date": "before 1900", "author": 7},
        {"date": "03/04/87", "author id": "Gould"},
        {"updated_at": "2020-01-01", "birth date": "1804", "owner": {"name": "admin"}},
        {"year": "2563", "Date added": "2020-01-01"},
        {"catalogNumber": "7", "modified": "2020-01-01"},
        {"date": "1200 BC", "pmid": 0},
        {"date": "2500-2000 v. Chr.", "Au": "0.35 ppm", "La": "12.5"},
        {"date": -62135769600000},
    ],
)
def test_what_is_no_creator_or_date_stays_unknown(data):
    assert metadata_of(read(data)) == {
        name: [] if name in ("creators", "identifiers", "subjects") else None for name in METADATA
    }


def test_a_whole_column_decides_the_order_of_day_and_month():
    assert column("Date", "date", "03/04/1887", "13/05/1887") == ["1887-04-03", "1887-05-13"]
    assert column("Date", "date", "03/04/1887", "05/13/1887") == ["1887-03-04", "1887-05-13"]
    assert column("Date", "date", "03/04/1887", "04/04/1887") == ["1887", "1887-04-04"]
    assert column("Date", "date", "03/04/1887", "13/05/1887", "05/13/1887") == ["1887", "1887-05-13", "1887-05-13"]


def test_a_whole_column_decides_whether_a_comma_parts_two_people():
    either = "García Márquez, Gabriel José"

    assert column("by", "creators", either, "Gould, John")[0] == [either]
    assert column("by", "creators", "John Gould, Edward Lear", "Ann Gault")[0] == ["John Gould", "Edward Lear"]
    assert column("by", "creators", "Department of Health, Education, and Welfare") == [
        ["Department of Health, Education, and Welfare"]
    ]


def test_a_source_with_dates_of_its_own_does_not_fall_back_on_a_stamp():
    rows = [(URL, {"created_at": "2020-01-01"}), (URL, {"created_at": "2020-01-01", "year": "1837"})]

    assert [common.get("year") for common in CommonFields().read_all(rows)] == [None, 1837]
    assert CommonFields({"date": ["created_at"]}).read(*rows[1])["year"] == 2020


def test_identifiers_get_one_spelling_and_those_of_other_works_are_left_out():
    data = {"identifier": ["https://doi.org/10.5555/Ab", "oai:1"], "ISBN": "0-19-857099-6 (pbk.)", "pmid": 123}
    data |= {"relation": "doi:10.5555/other", "references": [{"doi": "10.5555/cited"}], "isbn_13": "9780000000001"}

    assert sorted(read(data)["identifiers"]) == ["doi:10.5555/ab", "isbn:9780198570998", "pmid:123"]


@pytest.mark.parametrize(
    ("data", "point"),
    [
        ({"Breitengrad": "51,5", "Längengrad": "-0,25"}, (51.5, -0.25)),
        ({"lat": "51° 30′ N", "lon": "0° 15′ W"}, (51.5, -0.25)),
        ({"geometry": {"type": "Point", "coordinates": [-0.25, 51.5]}}, (51.5, -0.25)),
        ({"location": {"lat": 51.5, "lng": 0}}, (51.5, 0.0)),
        ({"Coordinates": "51.5, -0.25"}, (51.5, -0.25)),
        ({"geometry": {"x": 530000, "y": 180000}}, (None, None)),
        ({"latitude": 0, "longitude": 0}, (None, None)),
        ({"latitude": 51.5}, (None, None)),
    ],
)
def test_a_point_is_read_in_degrees(data, point):
    common = read(data)

    assert (common.get("latitude"), common.get("longitude")) == point


def test_files_come_with_what_the_record_says_of_them():
    md5 = "9e107d9d372bb6826bd81d3542a419d6"
    data = {
        "resources": [{"url": "http://files.test/1", "name": "counts.csv", "size": 12, "hash": md5}],
        "citation_pdf_url": "http://library.test/get?id=1&api_key=secret1234",
        "Plate URL": "http://library.test/plates/1.tif",
        "thumbnail": "http://library.test/small/1.tif",
        "license_url": "http://library.test/licence.pdf",
    }

    assert [list(file.values()) for file in files_of(read(data))] == [
        ["http://files.test/1", "counts.csv", "text/csv", 12, f"md5:{md5}", None],
        ["http://library.test/get?id=1", None, "application/pdf", None, None, None],
        ["http://library.test/plates/1.tif", "1.tif", "image/tiff", None, None, None],
    ]


NAMES = st.sampled_from(
    "author date year month subject doi id isbn geometry lat lon files file url name value type family pages language"
    " place size checksum coordinates links subfields format x".split()
)
TEXTS = st.sampled_from(
    ["13/04/1887", "1837", "Gould, J.", "http://a.test/x.pdf", "/", "10.5555/x", "Point", "²", "51°"]
)
SCALARS = st.one_of(
    st.none(), st.booleans(), st.integers(), st.floats(allow_nan=False, allow_infinity=False), st.text(), TEXTS
)
VALUES = st.recursive(SCALARS, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(NAMES, inner, max_size=4))


@given(st.dictionaries(NAMES, VALUES, max_size=8))
def test_any_data_gives_values_of_the_promised_types(data):
    common = read(data)
    metadata = metadata_of(common)

    assert json.loads(json.dumps(common, allow_nan=False)) == common
    assert all(isinstance(x, str) and x for name in ("creators", "identifiers", "subjects") for x in metadata[name])
    assert metadata["year"] == (metadata["date"] and int(metadata["date"][:4]))
    assert all(file["url"].startswith("http") for file in files_of(common))


@pytest.mark.parametrize("name", ["Gould, John", "Gould, Editor", "Gould, Sir", "Museum, Kent", "Unknown, Author"])
def test_a_simple_name_is_read_as_one_in_a_list_is(name):
    alone, listed = CommonFields(), CommonFields()

    assert alone.read("", {"author": name}) == listed.read("", {"author": [name]})
    assert alone.conventions.votes == listed.conventions.votes
