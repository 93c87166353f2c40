"""A record's own page: its fields, and its text without the site's frame."""

import pytest

from smartcrawler.harvest.platforms.html.boilerplate import Boilerplate
from smartcrawler.harvest.platforms.html.details import read_details
from smartcrawler.harvest.records.record import Result
from tests.support.reading import read

TITLE = "Carex acuta"
PAD = "\n" + " " * 300


def details(body, head="", frame_pages=()):
    frame = Boilerplate()
    for html in frame_pages:
        frame.add(read(html))
    return read_details(read(f"<head>{head}</head><body><h1>{TITLE}</h1>{body}"), Result(None, TITLE, TITLE), frame)


@pytest.mark.parametrize(
    "field",
    [
        "<div><h3>{}</h3><div>{}</div></div>",
        "<h4>{}:</h4><p>{}</p>",
        f"<p>{PAD}{{}}:{PAD}{{}}{PAD}</p>",
        "<p><b>{}</b>: {}</p>",
        "<p>{} : {}</p>",
        "<span class=field-label>{}</span><span>{}</span><br>",
        "<div class=row><div class=narrow>{}</div><div class=wide>{}</div></div>",
        "<pre>{}:   {}\n</pre>",
        "<table><tr><td>{}<td>:<td>{}</table>",
    ],
)
def test_labelled_values_are_fields(field):
    fields = {"Locality": "Wicken Fen", "Collector": "A. Ansty", "Year": "1901"}

    assert details("".join(field.format(*pair) for pair in fields.items()).replace("</pre><pre>", "")).data == fields


def test_a_repeated_field_is_a_list_and_a_link_keeps_its_url():
    body = '<dl><dt>Collector<dd>Ansty<dd>Bewley<dt>Genus<dd><a href="/carex">Carex</a></dl>'

    assert details(body).data == {
        "Collector": ["Ansty", "Bewley"],
        "Genus": "Carex",
        "Genus URL": "http://example.org/carex",
    }


def test_citation_and_dublin_core_tags_are_fields_unless_every_page_has_them():
    site_wide = '<meta name="DC.publisher" content="The Herbarium">'
    tags = [("citation_author", "Ansty"), ("citation_author", "Bewley"), ("DC.date", "1901"), ("viewport", "wide")]
    head = site_wide + "".join(f'<meta name="{name}" content="{value}">' for name, value in tags)

    assert details("", head, [site_wide]).data == {"citation_author": ["Ansty", "Bewley"], "DC.date": "1901"}


def test_rdfa_gives_fields():
    body = '<div typeof="Book"><span property="author" typeof="Person"><span property="name">Ansty</span> (1850)</span></div>'

    assert details(body).data == {"author": "Ansty"}


def test_markup_names_the_values_that_have_no_label():
    body = '<p class="book-author">Ansty</p><time datetime="1901-05-17">17 May</time><a rel=tag href=/t>sedge</a>'

    assert details(f"{body}<div class=summary><p>A sedge of fens.</p></div>").data == {
        "author": "Ansty",
        "date": "1901-05-17",
        "tags": "sedge",
        "description": "A sedge of fens.",
    }


def test_a_line_is_frame_only_in_the_place_where_every_page_has_it():
    motto, latest = "<div class=top>Open daily</div>", "<p>A sedge of fens.</p>"
    others = [f"{motto}<ul><li>Ansty</ul>{latest}", f"{motto}<ul><li>Ansty</ul>"]

    record = details(f"{motto}{latest}<dl><dt>Collector<dd>Ansty</dl>", frame_pages=others)

    assert record.text == "Carex acuta A sedge of fens. Collector Ansty"
