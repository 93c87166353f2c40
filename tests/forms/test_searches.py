"""Which forms are searches, which box takes the query, and which forms are one."""

import json

import pytest

from smartcrawler.forms.copies import KnownForms
from smartcrawler.forms.model import Form, Submission
from tests.support.reading import forms_in

CRITERIA = "<label>Genus <input name=genus></label><label>County <input name=county></label>"


def select(name, *values):
    return f'<select name="{name}">' + "".join(f'<option value="{value}">{value}' for value in values) + "</select>"


@pytest.mark.parametrize(
    "html",
    [
        f"<form method=post action=/q>{CRITERIA}<textarea name=barcodes></textarea><button>Search</button></form>",
        f"<form method=post action=/search>{CRITERIA}<input type=file name=polygon><button>Submit</button></form>",
        "<form role=search action=/liste><input name=mot><button>Envoyer</button></form>",
        "<form action=/katalog><input type=search name=wort><button>Absenden</button></form>",
        f"<form action=/books>{select('language', '', 'en', 'de', 'fr')}<button>Search</button></form>",
        "<form action=/search><input name=p placeholder=Search><button>Go</button></form>",
    ],
)
def test_these_are_searches(html):
    assert [form.searchable for form in forms_in(html)] == [True]


@pytest.mark.parametrize(
    ("controls", "reason"),
    [
        (f"{CRITERIA}<textarea name=t></textarea><button>Submit query</button>", "it takes a message"),
        (f"{CRITERIA}<textarea name=t required></textarea><button>Search</button>", "it takes a message"),
        ("<input name=a title='Your name'><textarea name=t></textarea><button>Find it</button>", "it takes a message"),
        (f"{CRITERIA}<textarea name=t></textarea><button>Request a search</button>", "it takes a message"),
        (f"{CRITERIA}<input type=file name=f><button>Upload</button>", "it takes a file"),
        ("<input name=betreff><button>Absenden</button>", "its button could write"),
        (f"{select('l', 'en_GB', 'nl_NL')}<button>OK</button>", "it switches a setting"),
        (f"<input type=hidden name=q value=owl>{select('sortBy', 'date', 'name')}<button>Go</button>", "it only sorts"),
        ("<input type=hidden name=q value=owl>Seite <input name=n value=2><button>Los</button>", "it only goes to"),
        (f"{select('page', 1, 2, 3)}<button>Go</button>", "it only goes to"),
    ],
)
def test_a_rejected_form_says_why(controls, reason):
    [form] = forms_in(f"<form method=post action=/x>{controls}</form>")

    assert (form.searchable, form.reason[: len(reason)]) == (False, reason)


def test_a_file_box_is_sent_as_a_browser_sends_an_empty_one():
    controls = f"{CRITERIA}<input type=file name=area><button>Search</button>"
    [form] = forms_in(f'<form method=post enctype="multipart/form-data">{controls}</form>')

    assert b'name="area"; filename=""\r\nContent-Type: application/octet-stream\r\n\r\n\r\n' in form.submit("x").body


@pytest.mark.parametrize(
    "labels",
    [
        ("Date of search", "Shelf mark", "*Title"),
        ("Signatur", "Verfasser", "*Stichwort"),
        ("Année", "*Auteur", "Cote"),
        ("Without the words", "*All words"),
    ],
)
def test_the_query_goes_into_the_most_general_box(labels):
    boxes = "".join(f"<label>{label.strip('*')} <input name=f{n}></label>" for n, label in enumerate(labels))

    [form] = forms_in(f"<form action=/search>{boxes}<button>Search</button></form>")

    assert labels[int(form.query_field[1:])].startswith("*")


@pytest.mark.parametrize(
    ("name", "values", "databases"),
    [("db", ("birds", "plants", "birds"), 2), ("t", ("a81f03c2", "77e1b0d9"), 1), ("source", ("top", "body"), 1)],
)
def test_a_hidden_name_tells_databases_apart_also_in_a_later_run(name, values, databases):
    html = "<form action=/search><input type=hidden name={} value={}><input name=q><button>Search</button></form>"
    forms = [form for value in values for form in forms_in(html.format(name, value))]
    first, later = KnownForms(), KnownForms()

    ids = [first.id_of(form) for form in forms]
    for key, form in reversed(dict(zip(ids, forms, strict=True)).items()):
        later.add(key, form)

    assert (len(set(ids)), ids[0]) == (databases, forms[0].id)
    assert [later.id_of(form) for form in reversed(forms)] == ids[::-1]


def test_a_second_step_is_stored_with_the_request_that_opens_it():
    [form] = forms_in("<form><input type=search name=q></form>")
    form.opened_by = Submission("POST", "http://example.org/", b"db=\xe9", "text/plain")

    assert Form.from_dict(json.loads(json.dumps(form.to_dict()))) == form
