"""Each way in which a site leads to a list's next page, without a browser."""

import pytest

from tests.support.harvesting import ScriptedHarvest
from tests.support.herbarium import INTRODUCTION, harvested, listed, matching, next_link, paged, site, title
from tests.support.sites import SEARCH_FORM, Reply, as_json, page

RESUBMITTED = '<form action="/search" name="f"><input type=hidden name=q value="{q}"><input type=hidden name=p id=at>'
PAGERS = {
    "script link": RESUBMITTED + '</form><a href="javascript:to({p})">Next</a>'
    "<script>function to(n) {{ document.f.p.value = n; document.f.submit() }}</script>",
    "inline script": RESUBMITTED
    + """<button type=button onclick="document.getElementById('at').value={p}; this.form.submit()">›</button></form>""",
    "location": """<button onclick="location.href='/search?q={q}&p={p}'">Suivant</button>""",
    "data attribute": '<button data-url="/search?q={q}&p={p}">Load more</button>',
    "image button": '<form method=post action="/search"><input type=hidden name=q value="{q}">'
    '<input type=hidden name=p value={p}><input type=image name=n alt="Vorwärts blättern"></form>',
    "unknown word": '<a href="/search?q={q}&p={p}">Tovább</a>',
    "go to page": '<form action="/search"><input type=hidden name=q value="{q}">Page <input name=p value=1></form>',
}


@pytest.mark.parametrize("pager", PAGERS)
def test_a_list_is_read_to_its_end(pager):
    harvest = harvested(paged(lambda query, number: PAGERS[pager].format(q=query, p=number)))

    assert harvest.outcome == (45, "complete", 45)


def test_postbacks_go_on_past_the_numbers_in_view():
    def grid(visit):
        given = visit.given
        query, number = given.get("q", ""), int(given.get("__EVENTARGUMENT", "").removeprefix("Page$") or 1)
        found, first = matching(query) if visit.method == "POST" else [], (number - 1) // 2 * 2 + 1
        links = "".join(
            f"<td>{n}"
            if n == number
            else f"""<td><a href="javascript:__doPostBack('g','Page${n}')">{n if first <= n < first + 2 else "..."}</a>"""
            for n in range(max(1, first - 1), min(first + 3, (len(found) + 19) // 10))
        )
        return page(
            body=f'<form method=post action="/"><input type=hidden name=__VIEWSTATE value=x>{INTRODUCTION}'
            f"<input name=q value=\"{query}\"><a href=\"javascript:__doPostBack('find','')\">Search</a>"
            f"{listed(found[10 * number - 10 : 10 * number])}<table><tr>{links}</table></form>"
        )

    assert harvested({"/": grid}).outcome == (45, "exhausted", 45)


def test_more_rows_may_come_as_a_piece_of_a_table():
    def rows(query, start):
        found = matching(query)[start : start + 10]
        return "".join(f'<tr><td><a href="/sheet/{n}">{title(n)}</a><td>{1900 + n}' for n in found)

    def more(query, start):
        return f'<button data-href="/rows?q={query}&offset={start}">Show more</button>' * (start < len(matching(query)))

    pages = paged(None) | {
        "/search": lambda v: page(body=f"<table>{rows(v.given['q'], 0)}</table>{more(v.given['q'], 10)}"),
        "/rows": lambda v: rows(v.given["q"], int(v.given["offset"])),
    }

    assert harvested(pages).outcome == (45, "exhausted", 45)


def hits(visit, start):
    found = matching(visit.given["q"])
    return found, [{"title": title(n), "url": f"/sheet/{n}"} for n in found[start : start + 10]]


def by_offset(visit):
    found, docs = hits(visit, start := int(visit.given.get("start", 0)))
    facets = {"year": [{"value": str(year), "count": 1} for year in range(1900, 1945)]}
    return {"facet_counts": facets, "response": {"numFound": len(found), "start": start, "docs": docs}}


def by_unnamed_offset(visit):
    found, docs = hits(visit, int(visit.given.get("from", 0)))
    wrapped = [{"_index": "sheets", "_score": len(visit.given["q"]), "_source": doc} for doc in docs]
    return {"hits": {"total": {"value": len(found), "relation": "eq"}, "hits": wrapped}}


def by_page(visit):
    found, docs = hits(visit, 10 * (number := int(visit.given.get("pagina", 0))))
    return {"datos": docs, "paginacion": {"pagina": number, "totalPaginas": 5, "totalElementos": len(found)}}


def by_cursor(visit):
    found, docs = hits(visit, start := int(visit.given.get("pageToken", "c0")[1:]))
    return {"items": docs, "total": len(found), "nextPageToken": f"c{start + 10}" if start + 10 < len(found) else None}


def by_link(visit):
    found, docs = hits(visit, start := int(visit.given.get("at", 0)))
    links = [{"rel": "next", "href": f"/api?q={visit.given['q']}&at={start + 10}"}] * (start + 10 < len(found))
    return {"features": docs, "numberMatched": len(found), "links": links}


@pytest.mark.parametrize("api", [by_offset, by_unnamed_offset, by_page, by_cursor, by_link])
def test_a_json_list_is_read_to_its_end(api):
    harvest = harvested({"/api": lambda visit: as_json(api(visit))}, template="api?q={query}")

    assert harvest.outcome == (45, "complete", 45)
    assert {record.title for record in harvest.records.values()} == {title(n) for n in range(45)}


def test_a_json_list_whose_next_page_cannot_be_found_is_unreadable():
    def api(visit):
        found, docs = hits(visit, 0)
        return as_json({"total": len(found), "results": docs})

    assert harvested({"/api": api}, template="api?q={query}").outcome[1:] == ("unreadable", 45)


@pytest.mark.parametrize(
    "trap",
    [
        "<form method=post action=/mylist><input type=hidden name=set value=7><button>Add all to my list</button></form>",
        "<form method=post><input type=hidden name=__VIEWSTATE><button name=b>Subscribe for more</button></form>",
        "<form action=/setlanguage><select name=l><option>de<option>fr</select><button>›</button></form>",
    ],
)
@pytest.mark.parametrize("rows", [0, 10])
def test_no_control_that_writes_is_taken_for_the_way_on(trap, rows):
    visits = []

    def results(visit):
        visits.append(visit)
        found = matching(visit.given.get("q", "nothing"))
        return f"<p>{len(found)} results found</p>{listed(found[:rows]) * bool(rows)}{trap}"

    harvest = harvested(site(results))

    assert {visit.method for visit in visits} == {"GET"}
    assert all("/search?" in url for url in harvest.urls[1:])


def test_a_choice_that_subscribes_is_left_alone():
    radios = "<input type=radio name=alert value=no checked><input type=radio name=alert value=weekly><button"

    harvest = harvested(paged(next_link, SEARCH_FORM.replace("<button", radios)))

    assert (len(harvest.records), any("weekly" in url for url in harvest.urls)) == (45, False)


def held_in_session(failures=()):
    last, failures = {}, list(failures)

    def results(visit):
        last["q"], number = visit.given.get("q", last.get("q")), int(visit.given.get("p", 1))
        if number in failures:
            return Reply("", failures.pop() and 500)
        found = [] if last["q"] else matching("")
        pager = f'<a href="/search?p={number + 1}">Next</a>' * (10 * number < len(found))
        return page(body=listed(found[10 * number - 10 : 10 * number]) + pager)

    return site(None) | {"/search": results}


def test_a_list_in_the_sites_session_starts_again_after_an_error():
    assert harvested(held_in_session(failures=[3])).outcome == (45, "exhausted", 45)


def test_a_list_in_the_sites_session_starts_again_in_a_later_run():
    pages = held_in_session()
    first = ScriptedHarvest(pages, details="false").run(6)

    second = ScriptedHarvest(pages, details="false").resuming(first)

    assert (len(first.records), second.run().outcome) == (20, (25, "exhausted", 45))


@pytest.mark.parametrize(
    "results",
    [
        lambda visit: page(body=f'{listed(range(10))}<p>45 results<form action="/setlang">Page <input name=p></form>'),
        lambda visit: as_json({"items": [{"name": title(n)} for n in range(10)], "next": "/setlang?page=2"}),
    ],
)
def test_no_next_page_is_asked_for_where_that_would_change_a_setting(results):
    pages = site(None) | {"/search": lambda visit: as_json([]) if visit.given.get("q") else results(visit)}

    harvest = harvested(pages)

    assert len(harvest.records) == 10
    assert not any("setlang" in url for url in harvest.urls)
