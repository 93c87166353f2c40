"""A record is the same from list to list and from harvest to harvest, and is changed only when its values are."""

import time
from datetime import UTC, datetime
from uuid import uuid4

import pytest
from sqlalchemy import update

from smartcrawler.store.db.schema import records as record_table
from smartcrawler.surfacing.queries.seeds import QuerySeeds
from tests.support.harvesting import HOME, ScriptedHarvest
from tests.support.sites import SEARCH_FORM, as_json, page, word

NOTHING = (0, 0, 0)


def listing(rows, head=""):
    """A form that lists these rows for any query but nonsense."""

    def answer(visit):
        if visit.given["q"] not in ("", "bird"):
            return page("Results", "No results found")
        return page("Results", f"<p>{len(rows)} results</p><table>{head}{''.join(rows)}</table>")

    return {"/": page("Home", SEARCH_FORM), "/search": answer}


def table(records):
    head = "<tr>" + "".join(f"<th>{name}" for name in records[0])
    return listing(["<tr>" + "".join(f"<td>{value}" for value in each.values()) for each in records], head)


def api(records):
    return {"/api": as_json({"total": len(records), "results": records})}


def grants(size=12):
    return [{"Ref": f"G-{n:03}", "Holder": f"{word(n)} trust", "Amount": 100 + 7 * n} for n in range(size)]


def books(size=12):
    return [{"id": n, "title": f"{word(n)} heron", "url": f"/book/{word(n)}", "place": {"lat": n}} for n in range(size)]


@pytest.mark.parametrize(
    "query", ["session_id=1{:02}", "key=ABC0{:02}", "token=abcdef{:02}", "pk_item={}", "sid=a1b2c3d4e5f6a7b8c9{:02}"]
)
def test_a_parameter_that_tells_records_apart_stays(query):
    links = [f"record?{query.format(n)}" for n in range(12)]
    pages = listing([f"<tr><td><a href='/{link}'>{word(n)} bird</a><td>Kent" for n, link in enumerate(links)])
    pages["/record"] = lambda visit: page("", f"<h1>{word(links.index(visit.target[len(HOME) :]))} bird</h1><dl><dt>At<dd>{visit.target}</dl>")  # fmt: skip

    found = ScriptedHarvest(pages, details="true").run().records.values()

    assert [(record.url, record.data["At"]) for record in found] == [(HOME + link,) * 2 for link in links]


def test_a_session_that_changes_makes_no_new_records(shelf):
    def pages(session):
        return listing([f"<tr><td><a href='/r?id={n}&session_id={session}'>{word(n)} bird</a>" for n in range(12)])

    assert [shelf.harvest(pages(session)) for session in ("a8f3c1d2", "b7e2d0c1", 4711)] == [(12, 0, 0), *[NOTHING] * 2]


@pytest.mark.parametrize("columns", [("Ref", "Holder", "Amount"), ("Holder", "Amount"), ("Amount", "Holder", "Ref")])
def test_rows_without_links_are_known_by_a_unique_column(shelf, columns):
    rows = [{name: row[name] for name in columns} for row in grants()]
    shelf.harvest(table(rows))
    ids = [record["id"] for record in shelf.records()]
    for row in rows[:3]:
        row["Amount"] += 1000

    assert [shelf.harvest(table(rows)) for _ in range(2)] == [(0, 3, 0), NOTHING]
    assert [(record["id"], record["data"]["Amount"]) for record in shelf.records()] == [
        (id, str(row["Amount"])) for id, row in zip(ids, rows, strict=True)
    ]


@pytest.mark.parametrize(
    "rows", [grants(), [{"Kind": f"{word(n % 3)} gull", "Place": f"{word(n // 3)} bay"} for n in range(12)]]
)
def test_a_column_that_is_added_leaves_the_same_rows(shelf, rows):
    shelf.harvest(table(rows))

    assert shelf.harvest(table([row | {"Status": "open"} for row in rows])) == NOTHING
    assert [record["data"]["Status"] for record in shelf.records()] == ["open"] * 12


def test_a_renamed_column_is_noticed_and_changes_no_record(shelf):
    shelf.harvest(table(grants()))

    assert (
        shelf.harvest(table([{n.replace("Amount", "Sum"): v for n, v in row.items()} for row in grants()])) == NOTHING
    )
    assert shelf.keeper.changes.lost_columns == ["Amount"]


def test_a_new_row_never_takes_the_place_of_another(shelf):
    rows = grants()
    shelf.harvest(table(rows))
    same_amount, same_holder = (
        rows.pop() | {"Ref": "G-900", "Holder": "Wader fund"},
        rows[0] | {"Ref": "G-901", "Amount": 5},
    )

    assert shelf.harvest(table([same_amount, same_holder, *rows])) == (2, 0, 1)


def test_the_answers_to_two_questions_do_not_replace_each_other(shelf):
    seeds = QuerySeeds("bird", ["bird"], only_given=True)
    for place in ("Kent", "Fife"):
        rows = [{"Kind": f"{word(n)} gull", "Place": place, "Count": n} for n in range(4)]
        assert shelf.harvest(table(rows), seeds=seeds, is_question=True) == (4, 0, 0)


@pytest.mark.parametrize(
    "moved",
    [
        lambda book: book | {"id": book["id"] + 500},
        lambda book: book | {"id": (book["id"] + 1) % 12},
        lambda book: book | {"url": f"/new{book['url']}", "id": f"x{book['id']}"},
    ],
    ids=["new ids", "ids change places", "ids and URLs"],
)
def test_records_whose_ids_move_stay_the_same(shelf, moved):
    shelf.harvest(api(books()), endpoint="api")
    before, after = shelf.records(), list(map(moved, books()))

    new, _, withdrawn = shelf.harvest(api(after), endpoint="api")

    assert (new, withdrawn, shelf.harvest(api(after), endpoint="api")) == (0, 0, NOTHING)
    assert [(row["id"], row["data"]) for row in shelf.records()] == [
        (old["id"], book) for old, book in zip(before, after, strict=True)
    ]


def test_new_ids_alone_are_no_change_and_a_new_record_may_have_an_old_id(shelf):
    shelf.harvest(api(books()), endpoint="api")
    shifted = [book | {"id": (book["id"] + 1) % 13} for book in books(13)]

    assert shelf.harvest(api(shifted), endpoint="api") == (1, 0, 0)
    assert [row["title"] for row in shelf.records()] == [book["title"] for book in shifted]


def test_a_nested_value_that_changes_is_a_change(shelf):
    found = books()
    shelf.harvest(api(found), endpoint="api")
    found[3]["place"]["lat"], found[4]["rank"] = 9.5, "SPECIES"

    assert shelf.harvest(api(found), endpoint="api") == (0, 2, 0)


@pytest.mark.parametrize(
    ("made", "size"),
    [
        (lambda run: datetime.now(UTC).isoformat(), 1),
        (lambda run: int(time.time() * 1000), 2),
        (lambda run: f"2001-01-0{run}T10:00:00Z", 12),
        (lambda run: f"https://files.test/a.pdf?signature={uuid4().hex}0a", 12),
    ],
    ids=["now", "milliseconds", "a slow clock", "a token"],
)
def test_a_field_that_is_made_for_each_request_is_no_change(shelf, made, size):
    def pages(run, **first):
        found = [book | {"served": made(run)} for book in books(size)]
        return api([found[0] | first, *found[1:]])

    outcomes = [shelf.harvest(pages(1), endpoint="api"), shelf.harvest(pages(2), endpoint="api")]

    assert [*outcomes, shelf.harvest(pages(3, note="torn"), endpoint="api")] == [(size, 0, 0), NOTHING, (0, 1, 0)]


def test_a_value_that_changes_in_every_record_is_still_a_change(shelf):
    def pages(price, due):
        return api([book | {"price": price, "due": due if book["id"] == 0 else ""} for book in books()])

    shelf.harvest(pages(5, "2001-01-01 10:00:00"), endpoint="api")

    assert shelf.harvest(pages(5, "2001-01-02 10:00:00"), endpoint="api") == (0, 1, 0)
    assert shelf.harvest(pages(6, "2001-01-02 10:00:00"), endpoint="api") == (0, 12, 0)


def test_the_time_on_a_records_page_is_no_change(shelf):
    def pages(state):
        listed = listing([f"<tr><td><a href='/r/{n}'>{word(n)} bird</a>" for n in range(4)])
        body = "<h1>{} bird</h1><p>It is {} in the loft of the east wing. Made at {}</p>"
        return listed | {"*": lambda v: page("", body.format(word(int(v.path[3:])), state, datetime.now(UTC)))}

    outcomes = [shelf.harvest(pages(state), details="true") for state in ("kept", "kept", "lost")]

    assert outcomes == [(4, 0, 0), NOTHING, (0, 4, 0)]


@pytest.mark.parametrize("named", [True, False], ids=["with ids", "without"])
def test_a_record_of_an_earlier_release_that_only_gains_values_is_not_changed(shelf, named):
    old = [{"title": f"{word(n)} heron", "place": "Kent", "year": 1900 + n} | ({"id": n} if named else {}) for n in range(6)]  # fmt: skip
    shelf.harvest(api(old), endpoint="api")
    with shelf.database.writing() as connection:
        connection.execute(update(record_table).values(fingerprint=None))
    whole = [each | {"place": {"name": "Kent", "county": "KEN"}, "rank": "SPECIES"} for each in old]
    whole[0]["year"] = 1066

    assert shelf.harvest(api(whole), endpoint="api") == (0, 1, 0)
    assert [row["data"] for row in shelf.records()] == whole
