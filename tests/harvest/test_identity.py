"""A record is the same from list to list and from harvest to harvest, and is changed only when its values are."""

import itertools
import time
from datetime import UTC, datetime
from uuid import uuid4

import pytest
from sqlalchemy import update

from smartcrawler.harvest.queries.seeds import QuerySeeds
from smartcrawler.store.db.schema import records as record_table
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


def paged_table(records, *, has_total=True):
    """Ten rows to a page, of those that have the query."""

    def answer(visit):
        query, start = visit.given["q"], int(visit.given.get("start", 0))
        found = [each() if callable(each) else each for each in records]
        found = [each for each in found if query in str(each.values())]
        if not found:
            return page("Results", "No results found")
        rows = "".join("<tr>" + "".join(f"<td>{value}" for value in each.values()) for each in found[start:][:10])
        more = f"<a rel=next href='/search?q={query}&start={start + 10}'>Next</a>" * (start + 10 < len(found))
        head = "".join(f"<th>{name}" for name in found[0])
        return page("Results", f"<p>{len(found)} results</p>" * has_total + f"<table><tr>{head}{rows}</table>{more}")

    return {"/": page("Home", SEARCH_FORM), "/search": answer}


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


def test_a_session_in_a_linked_value_is_no_change(shelf):
    def pages(session):
        return table(
            [{"Bird": f"<a href='/r?id={n}&PHPSESSID={session}'>{word(n)} bird</a>", "At": n} for n in range(2)]
        )

    assert [shelf.harvest(pages(session)) for session in ("a8f3c1d2", "b7e2d0c1")] == [(2, 0, 0), NOTHING]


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


@pytest.mark.parametrize(("column", "first"), [("Ref", 101), ("Year", 2001), ("Nummer", 0), ("Nummer", 1), ("ID", 1)])
@pytest.mark.parametrize("has_total", [True, False])
def test_rows_whose_own_numbers_count_up_are_stored_once(shelf, column, first, has_total):
    rows = [{column: first + n, "Species": f"{word(n)} {('gull', 'bird')[n % 3 > 0]}", "At": "Kent"} for n in range(25)]

    assert shelf.harvest(paged_table(rows, has_total=has_total)) == (25, 0, 0)
    assert shelf.harvest(paged_table(rows[:4] + rows[5:], has_total=has_total)) == (0, 0, 1)


def test_rows_that_differ_only_in_their_ids_are_all_stored(shelf):
    assert shelf.harvest(paged_table([{"ID": n, "Species": "grey bird", "At": "Kent"} for n in range(1, 26)]))[0] == 25


def test_a_rows_position_and_the_order_of_its_columns_are_no_change(shelf):
    def numbered(rows):
        return table([{"#": n} | row for n, row in enumerate(rows, 1)])

    shelf.harvest(numbered(grants()))

    assert shelf.harvest(numbered(grants()[1:])) == (0, 0, 1)
    assert shelf.harvest(numbered([dict(reversed(row.items())) for row in grants()[1:]])) == NOTHING


def test_rows_that_show_the_time_of_the_request_are_stored_once(shelf):
    def stamped(n):
        ticks = itertools.count()
        return lambda: {
            "Species": f"{word(n)} {('gull', 'bird')[n % 3 > 0]}",
            "Place": "Kent",
            "Read": f"{datetime.fromtimestamp(start + next(ticks) % 20, UTC):%d/%m/%Y %H:%M:%S}",
        }

    start = time.time() - 20
    pages = paged_table([stamped(n) for n in range(15)], has_total=False)

    assert [shelf.harvest(pages) for _ in range(2)] == [(15, 0, 0), NOTHING]


@pytest.mark.parametrize("kind_of", [lambda n: divmod(n, 12), lambda n: divmod(n, 2)[::-1]], ids=["apart", "mixed"])
def test_records_of_two_kinds_may_share_their_ids(shelf, kind_of):
    def pages(hits):
        def answer(visit):
            start = int(visit.given.get("offset", 0))
            following = f"{HOME}api?offset={start + 5}" if start + 5 < len(hits) else None
            return as_json({"total": len(hits), "next": following, "results": hits[start : start + 5]})

        return {"/api": answer}

    hits = [
        {"id": kind_of(n)[1], "type": ("book", "map")[kind_of(n)[0]], "title": f"{word(n)} heron"} for n in range(24)
    ]

    assert shelf.harvest(pages(hits), endpoint="api") == (24, 0, 0)
    assert shelf.harvest(pages(hits[1:]), endpoint="api") == (0, 0, 1)


def test_other_records_with_the_stored_titles_take_no_records_place(shelf):
    def minutes(numbers):
        return api(
            [{"id": n, "title": "Minutes", "url": f"/doc/{n}", "files": [{"name": f"{n}.pdf"}]} for n in numbers]
        )

    assert [shelf.harvest(minutes(range(n, n + 12)), endpoint="api") for n in (0, 12)] == [(12, 0, 0), (12, 0, 12)]


@pytest.mark.parametrize(
    "of_year",
    [
        lambda year: table([{"Station": f"{word(n)} bay", "Year": year, "Unit": "mm", "Rain": n} for n in range(6)]),
        lambda year: listing([f"<tr><td><a href='/r/{year}{n}'>{word(n)} bird report</a>" for n in range(6)]),
    ],
    ids=["rows", "links"],
)
def test_the_answers_to_a_question_overwrite_no_record_that_is_only_like_them(shelf, of_year):
    shelf.harvest(of_year(2020))

    assert shelf.harvest(of_year(2021), seeds=QuerySeeds("bird", ["bird"], only_given=True), is_question=True) == (
        6,
        0,
        0,
    )


def test_an_empty_value_that_is_filled_in_is_a_change(shelf):
    shelf.harvest(api([book | {"isbn": None} for book in books()]), endpoint="api")

    assert shelf.harvest(api([book | {"isbn": f"9{book['id']}"} for book in books()]), endpoint="api") == (0, 12, 0)


@pytest.mark.parametrize("title", ["Newsletter {n}", "Save the {word}", "Remember", "Clear {word} vase", "Reserve"])
def test_a_title_that_reads_like_a_command_is_still_a_record(title):
    rows = [f"<tr><td><a href='/item/{n}'>{title.format(n=n, word=word(n))}</a><td>{word(n)} bird" for n in range(12)]

    assert len(ScriptedHarvest(listing(rows), details="false").run().records) == 12


def test_rows_that_wait_hidden_behind_show_more_are_records():
    rows = [
        f"<tr class='hit{' hidden' * (n >= 10)}'><td><a href='/r/{n}'>{word(n)} bird</a><td>Kent" for n in range(30)
    ]

    assert len(ScriptedHarvest(listing(rows), details="false").run().records) == 30
